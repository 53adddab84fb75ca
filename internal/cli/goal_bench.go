package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/goal/proof"
	"ambit/internal/llm"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/tool"
)

// goalService takes a nil hub outside the workbench.
func (a *app) goalService(hub *session.Hub) *goal.Service {
	return goal.New(goal.Config{
		Store: a.store, Hub: hub, Machine: a, Home: a.home, Environ: a.environ, Secrets: a.providers.Secrets(),
		// Beside the data folder, since commands cannot see into that.
		Worktrees: cmp.Or(a.getenv("AMBIT_WORKTREES"), a.home+"-worktrees"),
	})
}

// goalBench is a goal's open conversation.
type goalBench struct {
	*bench
	site goal.Site
}

func (b goalBench) Site() goal.Site { return b.site }

// OpenGoal implements goal.Machine.
func (a *app) OpenGoal(ctx context.Context, g goal.Goal, config session.Config, own []*tool.Tool) (goal.Bench, error) {
	b, err := a.newBench(ctx, config.Record.Workspace)
	if err != nil {
		return nil, err
	} else if !b.trusted {
		return nil, goal.ErrUntrusted
	}
	b.added, b.level = g.Terms.Added, cmp.Or(g.Terms.Sandbox, b.level)
	b.fit = func(tools []*tool.Tool) []*tool.Tool {
		// A commit would write to the Git folder that a worktree shares with the user.
		commits := func(t *tool.Tool) bool { return g.Worktree != nil && t.Name == "git_commit" }
		return append(slices.DeleteFunc(tools, commits), own...)
	}
	if err := b.open(ctx, config); err != nil {
		return nil, err
	}
	examiner := func() (proof.Examiner, func() error, error) {
		apart, err := b.sandbox.NewIsolatedDir()
		if err != nil {
			return proof.Examiner{}, nil, err
		}
		box, runner := b.newRunner(ctx, b.conversation, apart)
		return proof.Examiner{Runner: runner, Apart: apart}, func() error { return errors.Join(runner.Close(), box.Close()) }, nil
	}
	return goalBench{b, goal.Site{Workspace: b.folder.Workspace, Git: b.folder.git, Journal: b.folder.journal, Commands: b.commands, Examiner: examiner}}, nil
}

// ChooseModel implements goal.Machine.
func (a *app) ChooseModel(ctx context.Context, choice *event.ModelChoice) error {
	_, err := a.providers.Choose(ctx, choice, event.ModelChoice{})
	return err
}

// Price implements goal.Machine.
func (a *app) Price(ctx context.Context, choice event.ModelChoice) *llm.Price {
	return a.providers.Facts(ctx, choice).Price
}

// Caches implements goal.Machine.
func (a *app) Caches(ctx context.Context, dir string) []string {
	box := sandbox.New(a.sandboxConfig(ctx, dir, ""))
	defer box.Close()
	return box.Caches()
}
