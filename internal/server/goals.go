package server

import (
	"context"
	"errors"
	"strings"

	"ambit/internal/app"
	"ambit/internal/budget"
	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/goal/proof"
	"ambit/internal/proc"
	"ambit/internal/server/api"
	"ambit/internal/store"
	"ambit/internal/workspace/git"
	"ambit/internal/worktree"
)

func (s *Server) addGoalRoutes(r *router) {
	r.tag = "goals"
	changed, listed := changes(event.TopicGoals), changes(event.TopicGoals, event.TopicConversations)
	route(r, "GET /goals", "listGoals", s.listGoals, "List goals, newest first")
	route(r, "POST /goals", "createGoal", s.createGoal, "Start a goal", large, listed)
	route(r, "GET /goals/suggestions", "suggestGoal", s.suggestGoal, "Suggest checks and more for a goal in a folder")
	route(r, "GET /goals/{id}", "getGoal", s.getGoal, "Get a goal with its plan and its latest receipt")
	routeAction(r, "DELETE /goals/{id}", "deleteGoal", s.deleteGoal, "Stop a goal, and delete it and its conversation for good", listed)
	route(r, "GET /goals/{id}/timeline", "listGoalTimeline", s.listGoalTimeline, "List what a goal has been through, newest first")
	route(r, "GET /goals/{id}/spending", "getGoalSpending", s.getGoalSpending, "Get a goal's spending over time, against its budget")
	route(r, "GET /goals/{id}/diff", "getGoalDiff", s.getGoalDiff, "Get all that a goal has changed, as one diff")
	route(r, "POST /goals/{id}/pause", "pauseGoal", s.goalAction((*goal.Service).Pause), "Stop working on a goal for now", changed)
	route(r, "POST /goals/{id}/resume", "resumeGoal", s.resumeGoal, "Go on with a goal, after any top-up", changed)
	route(r, "POST /goals/{id}/top-up", "topUpGoal", s.topUpGoal, "Give a goal so much more to spend", changed)
	route(r, "POST /goals/{id}/accept", "acceptGoal", s.goalAction((*goal.Service).Accept), "Complete a goal that needs the user's review", changed)
	route(r, "POST /goals/{id}/abandon", "abandonGoal", s.goalAction((*goal.Service).Abandon), "Give a goal up, and leave its files as they are", changed)
	route(r, "POST /goals/{id}/back", "returnToCheckpoint", s.returnToCheckpoint, "Put a goal's files and plan back as they were at a checkpoint", changed)
	route(r, "POST /goals/{id}/apply", "applyGoal", s.applyGoal, "Make a worktree's changes in the workspace, undoably, and remove it", changed)
	route(r, "POST /goals/{id}/keep", "keepGoal", s.keepGoal, "Commit a worktree's changes to its branch, and remove it", changed)
	route(r, "POST /goals/{id}/discard", "discardGoal", s.discardGoal, "Remove a worktree and its branch", changed)
}

// goalError gives the errors of goals their codes.
func goalError(err error) error {
	if conflicts, ok := errors.AsType[worktree.Conflicts](err); ok {
		return api.Fail(api.Conflicts, err).With(api.Params{Paths: each(conflicts, func(c change.Conflict) string { return c.Path })})
	}
	switch {
	case errors.As(err, new(goal.Invalid)) || errors.Is(err, app.ErrNoPrice):
		return api.Fail(api.InvalidGoal, err)
	case errors.Is(err, goal.ErrWrongState) || errors.Is(err, goal.ErrLocked):
		return api.Fail(api.WrongState, err)
	case errors.Is(err, goal.ErrStale) || errors.Is(err, change.ErrStale):
		return api.Fail(api.Stale, err)
	case errors.Is(err, change.ErrDropped):
		return api.Fail(api.NothingToRestore, err)
	}
	return missing("goal", err)
}

func (s *Server) detailGoal(ctx context.Context, g goal.Goal, err error) (api.GoalDetail, error) {
	if err != nil {
		return api.GoalDetail{}, goalError(err)
	}
	return api.DetailGoal(ctx, s.goals, g)
}

func (s *Server) goalAction(do func(*goal.Service, context.Context, string) (goal.Goal, error)) func(context.Context, *api.InGoal) (api.GoalDetail, error) {
	return func(ctx context.Context, in *api.InGoal) (api.GoalDetail, error) {
		g, err := do(s.goals, ctx, in.ID)
		return s.detailGoal(ctx, g, err)
	}
}

func (s *Server) getGoal(ctx context.Context, in *api.InGoal) (api.GoalDetail, error) {
	return s.goalAction((*goal.Service).Get)(ctx, in)
}

func (s *Server) listGoals(ctx context.Context, in *api.GoalFilter) (none api.Page[api.Goal], _ error) {
	offset, err := in.Position()
	if err != nil {
		return none, err
	}
	found, err := s.goals.List(ctx, store.GoalFilter{Workspace: listedFolder(in.Workspace), State: in.State, Offset: int(offset), Limit: in.Limit + 1})
	describe := func(g goal.Goal) api.Goal { return api.DescribeGoal(ctx, s.goals, g) }
	if len(found) > in.Limit {
		return api.NewPage(each(found[:in.Limit], describe), offset+int64(in.Limit)), err
	}
	return api.NewPage(each(found, describe), 0), err
}

func (s *Server) suggestGoal(ctx context.Context, in *api.InWorkspace) (none api.GoalSuggestions, _ error) {
	w, err := openFolder(in.Workspace)
	if err != nil {
		return none, err
	}
	defer w.Close()
	recipe, err := s.goals.Recipe(ctx, w.Dir())
	_, noCommit := git.New(w.Dir(), s.App.Environ).Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	return api.GoalSuggestions{
		Checks: each(proof.Suggest(w.Root()), func(c proof.Suggestion) api.SuggestedCheck {
			return api.SuggestedCheck{Command: proc.Join(c.Argv), Source: c.Source}
		}),
		Recipe:        api.WorktreeRecipe{Setup: proc.Join(recipe.Setup), Copy: recipe.Copy},
		DefaultBudget: api.GoalBudget{Tokens: goal.DefaultTokens}, Worktree: noCommit == nil,
	}, err
}

func (s *Server) createGoal(ctx context.Context, in *api.Body[api.NewGoal]) (api.GoalDetail, error) {
	var g goal.Goal
	spec, err := s.goalSpec(ctx, in.Body)
	if err == nil {
		g, err = s.goals.Create(ctx, spec)
	}
	return s.detailGoal(ctx, g, badChoice(api.NoModel, err))
}

func (s *Server) goalSpec(ctx context.Context, given api.NewGoal) (spec goal.Spec, err error) {
	spec = goal.Spec{Objective: given.Objective, Budget: budget.Amount(given.Budget), Worktree: given.Worktree}
	spec.NoReviewer, spec.MayChange = given.NoReviewer, given.MayChange
	if spec.Workspace, err = s.trustedFolder(ctx, given.Workspace); err != nil {
		return spec, err
	}
	if spec.Checks, err = goal.ParseChecks(given.Checks); err != nil {
		return spec, err
	}
	if spec.Model, spec.Permissions, err = s.goalSettings(ctx, given.Settings, goal.Permissions{}); err != nil {
		return spec, err
	}
	spec.Attempts, spec.Compare = given.Attempts, given.Compare
	for _, named := range given.AttemptModels {
		choice := spec.Model
		if named.Provider != "" && named.Provider != choice.Provider {
			choice = event.ModelChoice{Provider: named.Provider, Effort: choice.Effort}
		}
		choice.Model = strings.TrimSpace(named.Model)
		spec.Models = append(spec.Models, choice)
	}
	spec.Uncommitted = given.Uncommitted
	if recipe := given.Recipe; recipe != nil {
		if spec.Recipe = (&worktree.Recipe{Copy: recipe.Copy}); strings.TrimSpace(recipe.Setup) != "" {
			spec.Recipe.Setup, err = goal.ParseCommand(recipe.Setup)
		}
	}
	if err != nil {
		return spec, err
	}
	spec.Attachments, err = s.attach(ctx, store.NewConversation(spec.Workspace), given.Attachments)
	return spec, err
}

func (s *Server) goalSettings(ctx context.Context, given api.ConversationSettings, terms goal.Permissions) (event.ModelChoice, goal.Permissions, error) {
	settings := readSettings(given)
	terms.Mode, terms.Approval = given.Mode, given.Approval
	return settings.ModelChoice, terms, s.App.CheckSettings(ctx, settings)
}

func (s *Server) deleteGoal(ctx context.Context, in *api.InGoal) (api.None, error) {
	return api.None{}, goalError(s.goals.Delete(ctx, in.ID))
}

func (s *Server) resumeGoal(ctx context.Context, in *api.GoalBody[api.GoalResumption]) (api.GoalDetail, error) {
	amendment := goal.Update{More: budget.Amount(in.Body.More), Guidance: in.Body.Message}
	g, err := s.goals.Get(ctx, in.ID)
	if err == nil {
		err = s.App.RequireTrust(ctx, g.Workspace)
	}
	if err == nil && in.Body.Settings != nil {
		if amendment.Permissions = &g.Permissions; !g.IsGroup() { // each attempt keeps its model
			amendment.Model = &g.Model
		}
		g.Model, g.Permissions, err = s.goalSettings(ctx, *in.Body.Settings, g.Permissions)
	}
	if err == nil {
		g, err = s.goals.Resume(ctx, in.ID, amendment)
	}
	return s.detailGoal(ctx, g, badChoice(api.NoModel, err))
}

func (s *Server) topUpGoal(ctx context.Context, in *api.GoalBody[api.GoalBudget]) (api.GoalDetail, error) {
	g, err := s.goals.TopUp(ctx, in.ID, budget.Amount(in.Body))
	return s.detailGoal(ctx, g, err)
}
