package gittools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
)

// Commands runs sandboxed commands.
type Commands interface {
	Exec(context.Context, tool.Invocation, command.Exec) (tool.Result, error)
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
	return &tool.Action{
		Title:   fmt.Sprintf("Commit %s on %s", count(len(approved.Files), "file"), shown(approved.Branch)),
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
		slices.Equal(p.Hooks, other.Hooks) && slices.EqualFunc(p.Files, other.Files, same)
}

// step is a Git command that writes.
type step struct {
	args []string
	// paths go to its standard input.
	paths []string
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
// The commit itself is Git's --only, which builds it in an index of its own and
// discards that on failure. What must be done before it is taken back here.
type committer struct {
	tools
	plan *plan
	call tool.Invocation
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
	reversals, ready := c.setUp(ctx)
	if ready && ctx.Err() == nil {
		// Housekeeping would go on in the background, and be cut off.
		output, ok := c.run(ctx, onPaths(c.plan.paths, "-c", "gc.auto=0", "-c", "maintenance.auto=false",
			"commit", "--quiet", "--only", "--cleanup=whitespace", "--message="+c.plan.Message))
		if ok && len(c.plan.Hooks) > 0 {
			c.output = append(c.output, "The hooks said:\n"+output)
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err := c.keepEditsVisible(ctx, edited); err != nil {
		c.output = append(c.output, "The files outside the workspace could not be checked afterwards: "+err.Error())
	}
	// HEAD tells the outcome: a commit stands even if its last hook was cut short.
	head, err := c.commitID(ctx, "HEAD")
	if err != nil {
		return tool.Result{}, err
	}
	if head == c.plan.head {
		return c.rollBack(ctx, reversals), nil
	}
	return c.conclude(ctx, head, stagedBefore, reversals)
}

// setUp switches the branch and makes new files known to Git. It returns the
// steps that reverse what it did.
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
	if len(p.untracked) > 0 {
		pairs = append(pairs, [2]step{
			onPaths(p.untracked, "add", "--force", "--intent-to-add"),
			{args: []string{"update-index", "--force-remove", "-z", "--stdin"}, paths: p.untracked},
		})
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
			Argv: append([]string{program}, s.args...), Stdin: stdin.String(), Label: "git commit", Timeout: commitTimeout, GitWritable: true,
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

func (c *committer) rollBack(ctx context.Context, reversals []step) tool.Result {
	verdict := "Nothing was committed; the index and the branch are as they were. Fix what is reported, then call git_commit again."
	for _, reversal := range slices.Backward(reversals) {
		if _, ok := c.run(ctx, reversal); !ok {
			verdict = "Nothing was committed, and the index or the branch could not be put back. Check git_status and tell the user."
			break
		}
	}
	c.result.IsError = true
	return c.finish(msg.New("summary.not_committed", "not committed"), append(c.output, verdict))
}

// conclude reports the commit as it was made, which a hook may have added to.
func (c *committer) conclude(ctx context.Context, head string, stagedBefore []string, reversals []step) (tool.Result, error) {
	parent, err := c.treeOf(ctx, c.plan.head)
	if err != nil {
		return tool.Result{}, err
	}
	committed, err := c.differing(ctx, parent, head)
	stagedNow, stagedErr := c.differing(ctx, "--cached")
	if err = cmp.Or(err, stagedErr); err != nil {
		return tool.Result{}, fmt.Errorf("commit %.10s was made, but could not be read back: %w", head, err)
	}
	if beyond := slices.DeleteFunc(slices.Clone(committed), filepath.IsLocal); len(beyond) > 0 {
		return c.revertCommit(ctx, head, beyond, reversals), nil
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
	// What a hook stages never reaches the real index, which would then revert it in the next commit.
	if len(outdated) > 0 {
		c.run(ctx, onPaths(outdated, "reset", "--quiet"))
	}
	lines := []string{fmt.Sprintf("Committed %.10s on %s: %s", head, shown(c.plan.Branch), some(committed))}
	if len(added) > 0 {
		lines = append(lines, "A hook added: "+some(added))
	}
	if note := c.plan.leftOutNote(); note != "" {
		lines = append(lines, note)
	}
	return c.finish(msg.New("summary.committed", "{id:.10s} on {branch}", head, shown(c.plan.Branch)), append(lines, c.output...)), nil
}

// revertCommit reverts a commit to which a hook added paths beyond the workspace.
// To a sandboxed hook those look deleted, so `git add -u` would commit their removal.
func (c *committer) revertCommit(ctx context.Context, head string, beyond []string, reversals []step) tool.Result {
	back := step{args: []string{"update-ref", "-m", "commit withdrawn", "HEAD", c.plan.head, head}}
	if c.plan.head == "" {
		back.args = []string{"update-ref", "-d", "HEAD", head}
	}
	c.output = append(c.output, "A hook staged files outside the workspace, which it cannot see: "+some(beyond)+
		". The user can show them to it with --add-dir and the repository's top folder, or work from there.")
	return c.rollBack(ctx, append(reversals, onPaths(c.plan.paths, "reset", "--quiet"), back))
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

func (c *committer) finish(summary *msg.Message, lines []string) tool.Result {
	c.result.Text = c.Masker.Mask(strings.Join(lines, "\n"))
	return c.result.WithSummary(summary)
}
