package gittools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
)

const (
	branchPrefix = "refs/heads/"
	// commitTimeout allows for hooks that run a project's tests.
	commitTimeout = 10 * time.Minute
	// signTimeout allows for typing a passphrase or touching a key.
	signTimeout = 2 * time.Minute
)

// Commands runs sandboxed commands.
type Commands interface {
	Exec(context.Context, tool.Invocation, command.Exec) (tool.Result, error)
	LeftBehind() []string
	Level(context.Context) (tool.Sandbox, error)
	Unprotected(context.Context) ([]tool.Unprotected, error)
}

func (t tools) prepareCommit(ctx context.Context, in commitInput) (*tool.Action, error) {
	approved, err := t.plan(ctx, in)
	if err != nil {
		return nil, err
	}
	effects := approved.effects()
	if len(approved.Hooks) > 0 { // Git itself changes no file of the workspace
		if effects.Unprotected, err = t.Commands.Unprotected(ctx); err != nil {
			return nil, err
		}
	}
	title := fmt.Sprintf("Commit %s on %s", count(len(approved.Files), "file"), shown(approved.Branch))
	if in.Amend {
		title = "Amend the last commit on " + shown(approved.Branch)
	}
	return &tool.Action{
		Title:   title,
		Effects: effects,
		Run: func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
			now, err := t.plan(ctx, in)
			if err != nil {
				return tool.Result{}, err
			}
			if !now.sameAs(approved) {
				return tool.Result{}, errors.New("the files, the branch or the hooks changed while the commit awaited approval, so nothing was committed. Check git_status, then call git_commit again")
			}
			return (&committer{tools: t, plan: now, call: call}).commit(ctx)
		},
	}, nil
}

// sameAs goes by the files' sums, not their diffs, which vary as the Masker learns secrets.
func (p *plan) sameAs(other *plan) bool {
	same := func(a, b tool.FileChange) bool {
		return a.Path == b.Path && a.From == b.From && a.Before == b.Before && a.After == b.After && a.Note == b.Note
	}
	return p.head == other.head && p.current == other.current && p.NewBranch == other.NewBranch && p.Sandbox == other.Sandbox &&
		p.Signed == other.Signed && p.pushedTo == other.pushedTo &&
		slices.Equal(p.Hooks, other.Hooks) && slices.EqualFunc(p.Files, other.Files, same)
}

// step is a Git command that writes.
type step struct {
	args []string
	// paths go to its standard input.
	paths []string
	env   []string
}

// onPaths is a step that reads paths as pathspecs.
func onPaths(paths []string, args ...string) step {
	s := step{args: append(args, "--pathspec-from-file=-", "--pathspec-file-nul")}
	for _, path := range paths {
		s.paths = append(s.paths, literal(path))
	}
	return s
}

// committer carries out one plan.
//
// The commit is built in an index of its own, so the real one changes only once it is made.
type committer struct {
	tools
	plan  *plan
	call  tool.Invocation
	index string
	// result gathers what the steps changed, and the words of those that matter.
	result tool.Result
	output []string
}

func (c *committer) commit(ctx context.Context) (tool.Result, error) {
	stagedBefore, err := c.differing(ctx, "--cached")
	edited, editedErr := c.editedOutside(ctx)
	if err = cmp.Or(err, editedErr); err != nil {
		return tool.Result{}, err
	}
	c.index = newIndexPath(c.plan.gitDir)
	defer os.Remove(c.index)
	if err := c.writeIndex(ctx); err != nil {
		return tool.Result{}, fmt.Errorf("nothing was committed: %w", err)
	}
	reversals, ready := c.setUp(ctx)
	if ready && ctx.Err() == nil {
		c.makeCommit(ctx)
	}
	summary, err := c.conclude(ctx, stagedBefore, reversals)
	if err != nil {
		return tool.Result{}, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := c.keepEditsVisible(ctx, edited); err != nil {
		c.output = append(c.output, "The files outside the workspace could not be checked afterwards: "+err.Error())
	}
	c.result.Text = c.Masker.Mask(strings.Join(c.output, "\n"))
	return c.result.WithSummary(summary), nil
}

// makeCommit runs Git's filters and the hooks in the sandbox, which has no key to sign with.
func (c *committer) makeCommit(ctx context.Context) {
	if len(c.plan.fromDisk) > 0 {
		add := step{args: []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, paths: c.plan.fromDisk, env: c.indexVariables()}
		if _, ok := c.run(ctx, add); !ok {
			return
		}
	}
	// Housekeeping would go on in the background, and be cut off.
	args := []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace"}
	if c.plan.Amends != "" {
		args = append(args, "--amend")
	}
	if c.plan.keepsMessage {
		args = append(args, "--no-edit")
	} else {
		args = append(args, "--message="+c.plan.Message)
	}
	if output, ok := c.run(ctx, step{args: args, env: c.indexVariables()}); ok && len(c.plan.Hooks) > 0 {
		c.output = append(c.output, "The hooks said:\n"+output)
	}
}

// sign replaces the commit with a signed copy, which is made outside the sandbox.
func (c *committer) sign(ctx context.Context, unsigned string) (signed string, ok bool) {
	waiting, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	signed, err := c.Git.Sign(waiting, unsigned)
	if err != nil {
		c.output = append(c.output, "The commit could not be signed: "+err.Error()+"\nAsk the user to unlock their key in its agent, since there is no terminal for a passphrase.")
		return "", false
	}
	_, ok = c.run(context.WithoutCancel(ctx), step{args: []string{"update-ref", "-m", "commit: signed", "HEAD", signed, unsigned}})
	return signed, ok
}

// setUp switches the branch. It returns the steps that reverse what it did.
func (c *committer) setUp(ctx context.Context) (reversals []step, ok bool) {
	// A step that was cut short might or might not need reversing.
	ctx = context.WithoutCancel(ctx)
	p, ref := c.plan, branchPrefix+c.plan.Branch
	var pairs [][2]step
	if p.NewBranch && p.head != "" {
		pairs = append(pairs, [2]step{
			{args: []string{"update-ref", "-m", "branch: Created from HEAD", ref, p.head, ""}},
			{args: []string{"update-ref", "-d", ref, p.head}},
		})
	}
	if p.Branch != p.current {
		back := []string{"symbolic-ref", "HEAD", branchPrefix + p.current}
		if p.current == "" {
			back = []string{"update-ref", "--no-deref", "HEAD", p.head}
		}
		// `git switch -` finds the previous branch by these words.
		reason := "checkout: moving from " + cmp.Or(p.current, p.head) + " to " + p.Branch
		pairs = append(pairs, [2]step{{args: []string{"symbolic-ref", "-m", reason, "HEAD", ref}}, {args: back}})
	}
	for _, pair := range pairs {
		if _, ok := c.run(ctx, pair[0]); !ok {
			return reversals, false
		}
		reversals = append(reversals, pair[1])
	}
	return reversals, true
}

// run keeps the output of a step that fails.
func (c *committer) run(ctx context.Context, s step) (output string, ok bool) {
	var result tool.Result
	var stdin strings.Builder
	for _, path := range s.paths {
		stdin.WriteString(path + "\x00")
	}
	program, err := c.Git.Program()
	if err == nil {
		result, err = c.Commands.Exec(ctx, c.call, command.Exec{
			Argv: append([]string{program}, s.args...), Env: s.env, Stdin: stdin.String(), Label: "git commit", Timeout: commitTimeout, GitWritable: true,
		})
	}
	c.result.Changes = append(c.result.Changes, result.Changes...)
	c.result.AddUnlisted(result.Unlisted)
	c.result.Grants = append(c.result.Grants, result.Grants...)
	c.result.Outside = c.result.Outside || result.Outside
	if err != nil {
		result.Text, result.IsError = err.Error(), true
	}
	if result.IsError {
		c.output = append(c.output, result.Text)
	}
	return result.Text, !result.IsError
}

func (c *committer) rollBack(ctx context.Context, reversals []step) *msg.Message {
	verdict := "Nothing was committed; the index and the branch are as they were. Fix what is reported, then call git_commit again."
	restored := true
	for _, reversal := range slices.Backward(reversals) {
		if _, restored = c.run(ctx, reversal); !restored {
			verdict = "Nothing was committed, and the branch could not be put back. Check git_status and tell the user."
			break
		}
	}
	if restored {
		c.result.Git, c.result.GitMsg = nil, nil
	}
	c.result.IsError, c.output = true, append(c.output, verdict)
	return msg.New("summary.not_committed", "not committed")
}

// conclude signs and reports the commit as it was made, which a hook may have added to. It returns the summary.
func (c *committer) conclude(cancellable context.Context, stagedBefore []string, reversals []step) (*msg.Message, error) {
	ctx := context.WithoutCancel(cancellable)
	// HEAD tells the outcome: a commit stands even if its last hook was cut short.
	head, err := c.commitID(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	if head == c.plan.head {
		return c.rollBack(ctx, reversals), nil
	}
	parent, err := c.treeOf(ctx, c.plan.head)
	if err != nil {
		return nil, err
	}
	committed, err := c.differing(ctx, parent, head)
	stagedNow, stagedErr := c.differing(ctx, "--cached")
	if err = cmp.Or(err, stagedErr); err != nil {
		return nil, fmt.Errorf("commit %.10s was made, but could not be read back: %w", head, err)
	}
	// To a sandboxed hook the paths beyond the workspace look deleted, so `git add -u` would commit their removal.
	if beyond := slices.DeleteFunc(slices.Clone(committed), filepath.IsLocal); len(beyond) > 0 {
		c.output = append(c.output, "A hook staged files outside the workspace, which it cannot see: "+some(beyond)+
			". The user can show them to it with --add-dir and the repository's top folder, or work from there.")
		return c.withdraw(ctx, head, reversals), nil
	}
	if c.plan.Signed {
		signed, ok := c.sign(cancellable, head)
		if !ok {
			return c.withdraw(ctx, head, reversals), nil
		}
		head = signed
	}
	var added, outdated []string
	for _, path := range committed {
		approved := slices.Contains(c.plan.paths, path)
		if !approved {
			added = append(added, path)
		}
		if slices.Contains(stagedNow, path) && (approved || !slices.Contains(stagedBefore, path)) {
			outdated = append(outdated, path)
		}
	}
	// Otherwise the real index would revert them in the next commit.
	if len(outdated) > 0 {
		c.run(ctx, onPaths(outdated, "reset", "--quiet"))
	}
	c.output = append(c.plan.report(head, committed, added), c.output...)
	return msg.New("summary.committed", "{id:.10s} on {branch}", head, shown(c.plan.Branch)), nil
}

// report tells the model of a commit that was made.
func (p *plan) report(head string, committed, added []string) []string {
	lines := []string{fmt.Sprintf("Committed %.10s on %s: %s", head, shown(p.Branch), cmp.Or(some(committed), "a new message"))}
	if p.Amends != "" {
		lines = append(lines, fmt.Sprintf("It replaces %.10s.", p.Amends))
	}
	if len(p.asStaged) > 0 {
		lines = append(lines, "Only what was staged was committed of: "+some(p.asStaged)+". The rest is still uncommitted.")
	}
	if len(added) > 0 {
		lines = append(lines, "A hook added: "+some(added))
	}
	if note := p.leftOutNote(); note != "" {
		lines = append(lines, note)
	}
	return lines
}

// withdraw takes back a commit that must not stand.
func (c *committer) withdraw(ctx context.Context, head string, reversals []step) *msg.Message {
	back := step{args: []string{"update-ref", "-m", "commit withdrawn", "HEAD", c.plan.head, head}}
	if c.plan.head == "" {
		back.args = []string{"update-ref", "-d", "HEAD", head}
	}
	return c.rollBack(ctx, append(reversals, back))
}

// differing lists the paths of a diff, also those beyond the workspace, which a hook could stage.
func (c *committer) differing(ctx context.Context, operands ...string) ([]string, error) {
	paths, err := c.fields(ctx, slices.Concat([]string{"diff", "-z", "--name-only", "--no-renames", "--no-relative"}, operands, []string{"--"})...)
	for i, path := range paths {
		inside, ok := strings.CutPrefix(path, c.plan.prefix)
		if paths[i] = inside; !ok {
			paths[i] = strings.Repeat("../", strings.Count(c.plan.prefix, "/")) + path
		}
	}
	slices.Sort(paths)
	return paths, err
}
