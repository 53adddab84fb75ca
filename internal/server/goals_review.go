package server

import (
	"context"

	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/server/api"
)

// maxTimelinePage bounds a page of entries, since each may hold the output of checks.
const maxTimelinePage = 200

func (s *Server) listGoalTimeline(ctx context.Context, in *api.GoalPage) (none api.Page[api.GoalEntry], _ error) {
	before, err := in.Position()
	if err == nil {
		_, err = s.goals.Get(ctx, in.ID)
	}
	if err != nil {
		return none, goalError(err)
	}
	limit, next := min(in.Limit, maxTimelinePage), int64(0)
	entries, err := s.goals.Timeline(ctx, in.ID, before, limit+1)
	if len(entries) > limit {
		entries, next = entries[:limit], entries[limit-1].Seq
	}
	return api.NewPage(each(entries, api.DescribeGoalEntry), next), err
}

func (s *Server) getGoalSpending(ctx context.Context, in *api.InGoal) (none api.GoalSpending, _ error) {
	g, err := s.goals.Get(ctx, in.ID)
	if err != nil {
		return none, goalError(err)
	}
	samples, err := s.goals.Samples(ctx, g)
	return api.GoalSpending{Samples: each(samples, func(e goal.Entry) api.GoalSample {
		return api.GoalSample{Time: e.Time, Spent: api.GoalSpent(*e.Spent), Budget: api.GoalBudget(*e.Budget)}
	})}, err
}

func (s *Server) getGoalDiff(ctx context.Context, in *api.GoalPage) (none api.GoalDiff, _ error) {
	offset, err := in.Position()
	if err != nil {
		return none, err
	}
	g, err := s.goals.Get(ctx, in.ID)
	if err != nil {
		return none, goalError(err)
	}
	diff, err := s.goals.Diff(ctx, g, int(offset), in.Limit, s.App.VaultMasker(ctx, nil).Mask)
	next := offset + int64(len(diff.Files))
	if next >= int64(diff.Total) {
		next = 0
	}
	return api.GoalDiff{
		Total: diff.Total, Tree: diff.Tree,
		Omitted: api.List(msg.Texts(diff.Omitted)), OmittedMsg: diff.Omitted, Unchecked: diff.Unchecked, Page: api.NewPage(diff.Files, next),
	}, goalError(err)
}

func (s *Server) returnToCheckpoint(ctx context.Context, in *api.GoalBody[api.GoalReturn]) (api.Restoration, error) {
	report, err := s.goals.RewindTo(ctx, in.ID, in.Body.Checkpoint, in.Body.Confirmed)
	return describeReport(report), goalError(err)
}

func (s *Server) applyGoal(ctx context.Context, in *api.GoalBody[api.GoalReview]) (api.GoalSettlement, error) {
	done, err := s.goals.Apply(ctx, in.ID, in.Body.Tree)
	return s.describeSettlement(ctx, done, err)
}

func (s *Server) keepGoal(ctx context.Context, in *api.GoalBody[api.GoalReview]) (api.GoalSettlement, error) {
	done, err := s.goals.Keep(ctx, in.ID, in.Body.Tree)
	return s.describeSettlement(ctx, done, err)
}

func (s *Server) discardGoal(ctx context.Context, in *api.InGoal) (api.GoalSettlement, error) {
	done, err := s.goals.Discard(ctx, in.ID)
	return s.describeSettlement(ctx, done, err)
}

func (s *Server) describeSettlement(ctx context.Context, done goal.WorktreeResult, err error) (api.GoalSettlement, error) {
	if err != nil {
		return api.GoalSettlement{}, goalError(err)
	}
	return api.GoalSettlement{
		Goal: api.DescribeGoal(ctx, s.goals, done.Goal), Files: api.List(done.Files), Merged: api.List(done.Merged),
		Omitted: api.List(msg.Texts(done.Omitted)), OmittedMsg: done.Omitted,
	}, nil
}
