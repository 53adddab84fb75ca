package gittools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

const (
	maxMessageBytes = 16 << 10
	maxCommitFiles  = 2000
	// maxApprovalBytes bounds the diffs that an approval shows.
	maxApprovalBytes = 1 << 20
)

type commitInput struct {
	Message string   `json:"message"`
	Paths   []string `json:"paths,omitempty" jsonschema:"default all changes"`
	Branch  string   `json:"branch,omitempty" jsonschema:"created if new"`
	Amend   bool     `json:"amend,omitempty" jsonschema:"adds only paths"`
}

// plan is a commit worked out from the repository as it is now.
type plan struct {
	tool.Commit
	// head is empty before the first commit, and current when HEAD is detached.
	head, current string
	// prefix leads from the top of the repository to the workspace.
	prefix string
	gitDir string
	// paths is every name that the commit touches. Of those, fromDisk are taken as they are on disk, and asStaged as they are staged.
	paths, fromDisk, asStaged []string
	// keepsMessage says that an amended commit's message stays. pushedTo is a remote's branch that has that commit.
	keepsMessage bool
	pushedTo     string
	// notAmended says that there are changes, and that an amendment names none.
	notAmended bool
	// leftOut has each change that is skipped, with the reason.
	leftOut []string
}

func (p *plan) effects() tool.Effects {
	effects := tool.Effects{Commit: &p.Commit}
	if slices.ContainsFunc(p.Files, withheld) {
		effects.Warn(msg.New("commit.diffs_too_large", "The diffs come to over {limit} MB, so some files are only listed.", maxApprovalBytes>>20))
	}
	if p.pushedTo != "" {
		effects.Warn(msg.New("commit.amends_pushed", "The commit that this replaces was pushed: {branch} has it.", p.pushedTo))
	}
	return effects
}

func (t tools) plan(ctx context.Context, in commitInput) (*plan, error) {
	p := &plan{Commit: tool.Commit{Message: strings.TrimSpace(strings.ReplaceAll(in.Message, "\r\n", "\n"))}}
	if err := t.checkMessage(p.Message); err != nil && (p.Message != "" || !in.Amend) {
		return nil, err
	}
	repo, err := t.repo(ctx)
	if err != nil {
		return nil, err
	}
	if operation := unfinished(repo); operation != "" {
		return nil, fmt.Errorf("a %s is in progress, which git_commit cannot conclude. Run git add, then git %s --continue", operation, operation)
	}
	if _, err := t.Git.Output(ctx, "var", "GIT_AUTHOR_IDENT"); git.ExitCode(err) > 0 {
		return nil, errors.New("Git does not know who the author is. Ask the user to set user.name and user.email with `git config --global`")
	}
	if err := t.planBranch(ctx, p, strings.TrimSpace(in.Branch)); err != nil {
		return nil, err
	}
	if in.Amend {
		if err := t.planAmendment(ctx, p); err != nil {
			return nil, err
		}
	}
	if err := t.planFiles(ctx, p, in.Paths); err != nil {
		return nil, err
	}
	signs, err := t.line(ctx, "config", "--type=bool", "commit.gpgSign")
	if err != nil {
		return nil, err
	}
	p.prefix, p.gitDir, p.Hooks, p.Signed = repo.Prefix, repo.GitDir, commitHooks(repo, in.Amend), signs == "true"
	p.Sandbox, err = t.Commands.Level(ctx)
	return p, err
}

func (t tools) checkMessage(message string) error {
	switch {
	case message == "":
		return errors.New("the message is empty. Say what the commit changes and why")
	case len(message) > maxMessageBytes:
		return fmt.Errorf("the message is over the limit of %d KB. Shorten it", maxMessageBytes>>10)
	case strings.Contains(message, "\x00"):
		return errors.New("the message holds a NUL character. Leave it out")
	case redact.HasPlaceholder(message) || t.Masker.HoldsSecret(message):
		return errors.New("the message holds what looks like a secret, or the placeholder of one. Word it without that")
	}
	return nil
}

func (t tools) planBranch(ctx context.Context, p *plan, branch string) (err error) {
	if p.head, err = t.commitID(ctx, "HEAD"); err != nil {
		return err
	}
	ref, err := t.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return err
	}
	p.current = strings.TrimPrefix(ref, branchPrefix)
	if branch == "" || branch == p.current {
		if p.Branch = p.current; p.Branch == "" {
			return errors.New("HEAD is on no branch, where a commit is easily lost. Give a new branch's name in branch")
		}
		return nil
	}
	p.Branch, ref = branch, branchPrefix+branch
	if _, err := t.Git.Output(ctx, "check-ref-format", ref); err != nil || branch[0] == '-' || branch == "HEAD" || branch == "@" {
		return fmt.Errorf("%s is not a valid name for a branch. Use one like fix/empty-input", shown(branch))
	}
	tip, err := t.commitID(ctx, ref)
	if p.NewBranch = tip == ""; err != nil || p.NewBranch {
		return err
	}
	tree, err := t.line(ctx, "for-each-ref", "--format=%(worktreepath)", ref)
	if err == nil && (tip != p.head || tree != "") {
		err = fmt.Errorf("the branch %s exists, at another commit or in another working tree, and git_commit does not check files out. Give a new name, or leave branch out", shown(branch))
	}
	return err
}

// planFiles finds how the named paths of the working tree differ from HEAD.
func (t tools) planFiles(ctx context.Context, p *plan, names []string) error {
	tree, err := t.treeOf(ctx, p.head)
	if err != nil {
		return err
	}
	candidates, err := t.uncommitted(ctx, tree)
	if err != nil {
		return err
	}
	candidates, asStaged, err := t.withStaging(ctx, tree, candidates)
	if err != nil {
		return err
	}
	inner, err := t.submoduleEntries(ctx, diffInput{Base: "HEAD"})
	if err != nil {
		return err
	}
	candidates = append(candidates, inner...)
	if p.Amends != "" && len(names) == 0 {
		// What the last commit left out may be the user's own work.
		candidates, p.notAmended = nil, len(candidates) > 0
	} else if candidates, err = t.named(candidates, names); err != nil {
		return err
	}
	if len(names) == 0 {
		if err := t.checkFurtherFolders(ctx); err != nil {
			return err
		}
	}
	var entries []entry
	behind := t.Commands.LeftBehind()
	for _, e := range candidates {
		reason := t.whyNotCommitted(e)
		if slices.Contains(behind, workspace.Absolute(t.Workspace.Dir(), e.path)) {
			reason = "it differs only because a change to it was not approved"
		}
		if reason != "" {
			p.leftOut = append(p.leftOut, e.path+" ("+reason+")")
		} else {
			entries = append(entries, e)
		}
	}
	if len(entries) > maxCommitFiles {
		return fmt.Errorf("%d files are over the limit of %d for one commit. Name fewer in paths, or add generated ones to .gitignore", len(entries), maxCommitFiles)
	}
	if p.Files, err = t.describe(ctx, entries, maxApprovalBytes); err != nil {
		return err
	}
	if len(p.Files) == 0 && (p.Amends == "" || p.keepsMessage) {
		return errors.New(strings.TrimSpace("there is nothing to commit. " + p.leftOutNote()))
	}
	for _, e := range entries {
		p.paths = append(p.paths, e.paths()...)
		if asStaged[e.path] {
			p.asStaged = append(p.asStaged, e.path)
		} else {
			p.fromDisk = append(p.fromDisk, e.paths()...)
		}
	}
	for i, file := range p.Files {
		if asStaged[file.Path] {
			p.Files[i].AddNote(msg.New("note.as_staged", "only what is staged"))
		}
	}
	return nil
}

// checkFurtherFolders refuses to commit "all changes" when the repository has some in an added folder, which would be left out.
func (t tools) checkFurtherFolders(ctx context.Context) error {
	repo, err := t.Git.Repo(ctx)
	for _, dir := range t.Workspace.Writable() {
		if _, inside := workspace.Within(repo.Top, dir); err != nil || !inside {
			continue
		}
		if changed, _ := t.fields(ctx, "status", "--porcelain", "-z", "--", literal(dir), ":(exclude)."); len(changed) > 0 {
			return fmt.Errorf("%s has changes too. %s. To commit only the workspace's, give paths", shown(dir), onlyTheWorkspace)
		}
	}
	return err
}

func (p *plan) leftOutNote() string {
	if p.notAmended {
		return "The uncommitted changes were left out. To amend the commit with some of them, name them in paths."
	}
	if len(p.leftOut) == 0 {
		return ""
	}
	return "Left out, for the user to commit if they wish: " + some(p.leftOut)
}

// uncommitted lists all that differs between a tree and the working tree, untracked files too.
func (t tools) uncommitted(ctx context.Context, tree string) ([]entry, error) {
	entries, err := t.entries(ctx, "diff-index", tree)
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, e := range entries {
		listed[e.path], listed[e.from] = true, true
	}
	names, err := t.untracked(ctx, ".")
	for _, name := range names {
		if info, err := t.Workspace.Root().Lstat(name); err == nil && !listed[name] {
			entries = append(entries, entry{path: name, before: side{mode: modeAbsent}, after: side{mode: modeOf(info.Mode())}, untracked: true})
		}
	}
	return entries, err
}

func modeOf(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return modeSubmodule
	case mode&fs.ModeSymlink != 0:
		return modeLink
	case mode&0o100 != 0:
		return modeProgram
	}
	return modeFile
}

// named keeps what lies in the named files and folders, each of which must hold a change.
func (t tools) named(entries []entry, names []string) ([]entry, error) {
	if len(names) == 0 {
		return entries, nil
	}
	var scopes []scope
	for _, name := range names {
		s, err := t.scope(name)
		if err != nil {
			return nil, err
		}
		if name == "" || !slices.ContainsFunc(entries, func(e entry) bool { return e.within(s) }) {
			return nil, fmt.Errorf("%q has no change to commit, or is ignored. Give files or folders that git_status lists, not patterns", name)
		}
		scopes = append(scopes, s)
	}
	covered := func(path string) bool {
		return slices.ContainsFunc(scopes, func(s scope) bool { return s.covers(path) })
	}
	var kept []entry
	for _, e := range entries {
		// Of a rename with one name given, the other half stays staged.
		kept = append(kept, e.narrowed(covered)...)
	}
	return kept, nil
}

// whyNotCommitted says why a change is not committed, if so.
func (t tools) whyNotCommitted(e entry) string {
	if e.is(t.unreadable) {
		return "denied by a rule" // sandboxed Git cannot read it either
	}
	if e.owner != nil {
		return "inside a submodule"
	}
	isNew := e.op() == tool.Create || e.from != "" && !workspace.Sensitive(e.from)
	if isNew && workspace.Sensitive(strings.TrimSuffix(e.path, "/")) {
		return "sensitive"
	}
	if e.untracked && e.after.mode == modeSubmodule {
		return "a repository of its own"
	}
	return ""
}

// planAmendment takes the last commit's message if there is no other, and finds whether the commit was pushed.
func (t tools) planAmendment(ctx context.Context, p *plan) (err error) {
	if p.head == "" {
		return errors.New("there is no commit to amend yet. Leave amend out")
	}
	p.Amends = p.head
	if p.Message == "" {
		message, err := t.line(ctx, "log", "--max-count=1", "--format=%B", p.head, "--")
		if err != nil {
			return err
		}
		p.Message, p.keepsMessage = t.Masker.Mask(strings.TrimSpace(message)), true
	}
	p.pushedTo, err = t.line(ctx, "for-each-ref", "--count=1", "--sort=-refname", "--format=%(refname:short)", "--contains="+p.head, "refs/remotes")
	return err
}

// commitHooks lists the hooks that committing would run.
func commitHooks(repo git.Repo, amends bool) []string {
	names := []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-index-change", "reference-transaction"}
	if amends {
		names = append(names, "post-rewrite")
	}
	var hooks []string
	for _, name := range names {
		info, err := os.Stat(filepath.Join(repo.HooksDir, name))
		if err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			hooks = append(hooks, name)
		}
	}
	return hooks
}
