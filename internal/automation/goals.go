package automation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ambit/internal/budget"
	"ambit/internal/goal"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
)

func (d Definition) spec() (goal.Spec, error) {
	checks, err := goal.ParseChecks(d.Goal.Checks)
	return goal.Spec{
		Workspace: d.Workspace, Objective: d.Instruction, Checks: checks, Model: d.Model.choice(), Worktree: d.Goal.Worktree,
		Budget: d.PerRun.amount(), MayChange: d.Goal.MayChange,
	}, err
}

// runGoal works on the run's goal, and returns how to judge the outcome. Other runs
// spend while a goal is parked, so each attempt gives it only what the run and the day have left now.
func (at *attempt) runGoal(ctx context.Context) func(activity) verdict {
	terms := goal.Permissions{Approval: at.a.approval(), Allow: allowed(at.a, at.run), OnlyAllow: true}
	g, err := at.Goals.Get(ctx, at.run.Goal)
	if errors.Is(err, store.ErrNotFound) && at.run.Spent.Tokens == 0 { // else the user has deleted it
		g, err = at.createGoal(ctx, terms)
	}
	waited := slices.Contains([]goal.Reason{goal.ReasonVaultLocked, goal.ReasonTokens, goal.ReasonCost}, g.Reason)
	if err == nil && !g.Adopted && (g.State == goal.Active || waited || at.answer != nil) {
		if usedUp, broke := at.left.usedUp(llm.Charge{}); broke && g.Progress.PassedRevision == "" {
			return func(activity) verdict { return usedUp }
		}
		terms.Mode = g.Permissions.Mode // a slash command may have set it
		g, err = at.Goals.Work(ctx, g.ID, goal.WorkOptions{Approver: at, Answer: at.answer, Budget: new(at.goalBudget()), Permissions: &terms, UpdatePermissions: func(ctx context.Context, terms *goal.Permissions) error {
			return at.dropRevoked(ctx, &terms.Approval, &terms.Allow)
		}})
	}
	cause, completed := context.Cause(ctx), verdict{}
	if err == nil && g.State == goal.Completed {
		completed, err = at.judgeResult(context.WithoutCancel(ctx), g)
	}
	return func(did activity) verdict {
		switch {
		case err == nil && g.State == goal.Completed && !g.Adopted:
			return completed
		case errors.Is(cause, session.ErrStopped) && g.State != goal.Completed:
			return stoppedByUser()
		case cause != nil && (err != nil || g.State == goal.Active):
			return verdict{state: store.RunQueued} // the next server carries on
		case g.Adopted || errors.Is(err, goal.ErrLocked):
			return takenOver()
		case errors.Is(err, goal.ErrWrongState): // it parked with nothing left, or the user has ended it since
			if usedUp, is := at.left.usedUp(did.spent); is {
				return usedUp
			}
			return verdict{store.RunStopped, "goal_blocked", msg.Of(err)}
		case err != nil:
			return failure(err)
		}
		return at.judgeGoal(g, did)
	}
}

// goalBudget is the limit on all that the goal spends, in earlier attempts too.
func (at *attempt) goalBudget() budget.Amount {
	run, day := at.left.run, at.left.day
	// The day's limit as the goal counts: it has not seen what the day's other runs spent, and counts its own of any day.
	if day.Limit.Tokens > 0 {
		day.Limit.Tokens = run.Spent.Tokens + day.Left().Tokens
	}
	if day.Limit.Cost > 0 {
		day.Limit.Cost = run.Spent.Cost + day.Left().Cost
	}
	return budget.Tighter(run.Limit, day.Limit)
}

func (at *attempt) createGoal(ctx context.Context, terms goal.Permissions) (goal.Goal, error) {
	spec, err := at.a.spec()
	if err != nil {
		return goal.Goal{}, err
	}
	spec.ID, spec.Automation, spec.Permissions, spec.Attachments = at.run.Goal, at.a.ID, terms, at.attachments()
	spec.Budget = at.goalBudget()
	return at.Goals.Create(ctx, spec)
}

// judgeResult says what a completed goal leaves for the user to look at, since nobody has seen its receipt.
func (at *attempt) judgeResult(ctx context.Context, g goal.Goal) (verdict, error) {
	if !g.HasWorktree() {
		return verdict{state: store.RunFinished}, nil
	}
	diff, err := at.Goals.Diff(ctx, g, 0, 0, nil)
	if diff.Total == 0 {
		return verdict{state: store.RunFinished}, err
	}
	return verdict{store.RunFinished, "goal_result", msg.New("automation.goal_result", "its checks passed, and its result waits in a worktree for your review")}, err
}

func (at *attempt) judgeGoal(g goal.Goal, did activity) verdict {
	switch g.State {
	case goal.Paused:
		return verdict{store.RunStopped, codeTakenOver, msg.New("automation.goal_paused", "you paused its goal")}
	case goal.Abandoned:
		return stoppedByUser()
	}
	switch g.Reason {
	case goal.ReasonApproval:
		return parked()
	case goal.ReasonReview:
		return verdict{store.RunFinished, "goal_review", cmp.Or(g.DetailMsg, msg.Plain(g.Detail))}
	case goal.ReasonTime:
		return at.left.runUsedUp(budget.Time)
	case goal.ReasonTokens, goal.ReasonCost:
		if usedUp, is := at.left.usedUp(did.spent); is {
			return usedUp
		}
		return verdict{store.RunLimited, "goal_blocked", cmp.Or(g.DetailMsg, msg.Plain(g.Detail))}
	case goal.ReasonVaultLocked, goal.ReasonUnauthorized, goal.ReasonUntrusted:
		return verdict{store.RunFailed, string(g.Reason), cmp.Or(g.DetailMsg, msg.Plain(g.Detail))}
	}
	return verdict{store.RunFailed, "goal_blocked", cmp.Or(g.DetailMsg, msg.Plain(g.Detail))}
}

// releaseGoal leaves no goal of an ended run active or waiting for an answer, unless the user has made it theirs.
// The worktree of one that is over goes if it holds no work, or else each run would leave one behind.
func (s *Service) releaseGoal(ctx context.Context, run store.AutomationRun) error {
	if run.Goal == "" || run.State.Open() {
		return nil
	}
	g, err := s.Goals.Get(ctx, run.Goal)
	switch {
	case err != nil || g.Adopted:
	case run.State == store.RunSuperseded || run.State == store.RunStopped && run.Code != codeTakenOver:
		g, err = s.Goals.Abandon(ctx, g.ID)
	case g.State == goal.Active:
		_, err = s.Goals.Pause(ctx, g.ID)
	}
	if err == nil && !g.Adopted && g.Ended() && g.HasWorktree() {
		var diff goal.Diff
		if diff, err = s.Goals.Diff(ctx, g, 0, 0, nil); err == nil && diff.Total+len(diff.Omitted) == 0 {
			_, err = s.Goals.Discard(ctx, g.ID)
		}
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, goal.ErrWrongState) {
		return nil
	}
	return err
}
