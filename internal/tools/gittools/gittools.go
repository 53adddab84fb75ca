// Package gittools holds the tools git_status, git_diff and git_commit.
//
// They see only the workspace, also when that is a subfolder of a repository,
// and name files relative to it. Git says which files differ; the diffs are made
// here, from whole files that are masked first, so that a secret cannot slip out
// as part of a hunk. A sensitive file, or one renamed from it, is only named.
// No argument from a model reaches Git where it could be an option or a pattern.
//
// Reading runs nothing that a repository names. Committing runs its hooks, so
// every Git command that changes the repository goes through the sandbox. Only signing does not.
package gittools

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// maxResultBytes bounds what a model is shown of a status or of diffs.
const maxResultBytes = 32 << 10

const onlyTheWorkspace = "The Git tools cover only the workspace, so run git as a command, with unsandboxed if it finds its folder read-only"

// Config sets up the tools.
type Config struct {
	Workspace *workspace.Workspace
	// Git runs in the workspace's folder.
	Git      *git.Client
	Masker   *redact.Masker
	Commands Commands
}

// New returns the tools.
func New(config Config) []*tool.Tool {
	t := tools{config}
	spec := func(name string, consent tool.Consent, description string) tool.Spec {
		return tool.Spec{Name: name, Description: description, Connection: tool.ConnectionWorkspace, Consent: consent}
	}
	return []*tool.Tool{
		tool.New(spec("git_status", tool.PreApproved, "Show the branch, changed and untracked files."), t.prepareStatus),
		tool.New(spec("git_diff", tool.PreApproved, "Diff tracked files; by default unstaged."), t.prepareDiff),
		tool.New(spec("git_commit", tool.AlwaysAsk, "Commit files, new ones too; a partly staged one as staged."), t.prepareCommit),
	}
}

type tools struct {
	Config
}

// repo is Git.Repo with advice for a model.
func (t tools) repo(ctx context.Context) (git.Repo, error) {
	repo, err := t.Git.Repo(ctx)
	if errors.Is(err, git.ErrNoRepo) {
		err = fmt.Errorf("the workspace is %w. The Git tools do not work here; use the file tools", err)
	}
	return repo, err
}

// line returns the one line that a Git command prints. Status 1, by which such
// commands say "there is none", gives an empty one.
func (t tools) line(ctx context.Context, args ...string) (string, error) {
	output, err := t.Git.Output(ctx, args...)
	if git.ExitCode(err) == 1 {
		return "", nil
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// fields returns what a Git command prints with -z.
func (t tools) fields(ctx context.Context, args ...string) ([]string, error) {
	output, err := t.Git.Output(ctx, args...)
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 }), err
}

// commitID returns the id of the commit that a revision names, or "".
func (t tools) commitID(ctx context.Context, revision string) (string, error) {
	return t.line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
}

// treeOf returns commit or, if that is empty, the empty tree.
func (t tools) treeOf(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	return t.line(ctx, "hash-object", "-t", "tree", "--stdin")
}

// scope is a file or folder of the workspace; "." is all of it.
type scope string

func (t tools) scope(name string) (scope, error) {
	if name == "" {
		return ".", nil
	}
	path, err := t.Workspace.ResolveEntry(name)
	if err != nil {
		return "", err
	}
	if path.Added {
		return "", fmt.Errorf("%s is in an added folder. %s", shown(name), onlyTheWorkspace)
	}
	return scope(path.Rel), nil
}

func (s scope) covers(path string) bool {
	return s == "." || path == string(s) || strings.HasPrefix(path, string(s)+"/")
}

// literal makes a path a pathspec that is no pattern.
func literal(path string) string { return ":(literal)" + path }

// shown quotes a name that would otherwise break its line or mislead.
func shown(name string) string {
	if strings.ContainsAny(name, "\n\t") || proc.EscapeInvisible(name) != name {
		return strconv.Quote(name)
	}
	return name
}

// some lists the first few of names.
func some(names []string) string {
	const few = 20
	var list []string
	for _, name := range names[:min(len(names), few)] {
		list = append(list, shown(name))
	}
	if len(names) > few {
		list = append(list, fmt.Sprintf("and %d more", len(names)-few))
	}
	return strings.Join(list, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
