package automation

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
)

// InboxItem is a parked run with the question that it waits on.
type InboxItem struct {
	Name     string              `json:"name" doc:"The automation's."`
	Run      store.AutomationRun `json:"run"`
	Question *event.Question     `json:"question" doc:"Its rules are the grants that always would add. Without any, it can be allowed only once."`
}

// Inbox lists the runs that wait for the user, the oldest first.
func (s *Service) Inbox(ctx context.Context) (items []InboxItem, _ error) {
	if err := s.tidyInbox(ctx); err != nil {
		return nil, err
	}
	runs, err := s.runs(ctx, "", store.RunParked)
	if err != nil {
		return nil, err
	}
	for _, run := range slices.Backward(runs) {
		a, err := s.record(ctx, run.Automation)
		question, questionErr := s.question(ctx, run)
		if err = errors.Join(err, questionErr); err == nil {
			question.Rules = ruleTexts(grantsFor(question))
			items = append(items, InboxItem{a.Name, run, question})
		} else if !errors.Is(err, store.ErrNotFound) { // else it has just been deleted
			return nil, err
		}
	}
	return items, nil
}

// question returns the one that a run parked on.
func (s *Service) question(ctx context.Context, run store.AutomationRun) (*event.Question, error) {
	question, _, err := s.findQuestion(ctx, store.Filter{Conversation: run.ID, After: run.Work.Question - 1, Before: run.Work.Question + 1})
	return question, err
}

// AskedBefore reports whether a parked run has put another question than the one that it waits on.
func (s *Service) AskedBefore(ctx context.Context, run store.AutomationRun) (bool, error) {
	_, _, err := s.findQuestion(ctx, store.Filter{Conversation: run.ID, Before: run.Work.Question})
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (s *Service) lastQuestion(ctx context.Context, conversation string) (*event.Question, int64, error) {
	return s.findQuestion(ctx, store.Filter{Conversation: conversation, NewestFirst: true})
}

func (s *Service) findQuestion(ctx context.Context, filter store.Filter) (*event.Question, int64, error) {
	filter.Types = []event.Payload{new(event.Question)}
	for e, err := range s.Store.Events(ctx, filter) {
		if question, ok := e.Data.(*event.Question); ok || err != nil {
			return question, e.Seq, err
		}
	}
	return nil, 0, store.ErrNotFound
}

// Answer answers a parked run's question, which queues the run again. The action is
// then prepared anew, and a yes counts only if it still has the hash that the user saw.
// Always also grants the question's rules to the automation, and any yes grants its remembered ones.
func (s *Service) Answer(ctx context.Context, id string, answer session.Answer) (store.AutomationRun, error) {
	seen, err := s.Store.AutomationRun(ctx, id)
	if err != nil {
		return seen, err
	}
	question, err := s.question(ctx, seen)
	if errors.Is(err, store.ErrNotFound) || err == nil && question.Hash != answer.Hash {
		return seen, app.ErrNoQuestion
	} else if err != nil {
		return seen, err
	}
	var grants []string
	if answer.Choice == session.Always {
		grants = grantsFor(question)
	}
	if answer.Choice != session.No {
		grants = withGrants(grants, rememberedGrants(question)...)
	}
	if answer.Choice == session.Always && len(grants) == 0 {
		return seen, invalid(msg.New("automation.only_once", "no grant can allow this action; it can be allowed only once"))
	}
	run, err := s.Store.UpdateRun(ctx, id, func(run *store.AutomationRun, a *store.StoredAutomation) error {
		if run.State != store.RunParked || run.Work.Question != seen.Work.Question {
			return app.ErrNoQuestion
		}
		run.Work.Reply = &store.RunAnswer{Hash: answer.Hash, Allowed: answer.Choice != session.No, Reason: answer.Reason}
		verdict{state: store.RunQueued}.apply(run)
		if len(grants) > 0 && decodeRecord(*a).Workspace != run.Workspace {
			return invalid(msg.New("automation.folder_changed", "the automation has been given another folder since"))
		}
		a.Grants = withGrants(a.Grants, grants...)
		if answer.Choice != session.No && answer.Choice != session.Always && run.Cause == Trial {
			propose(run, question)
		}
		return nil
	})
	if len(grants) > 0 {
		_, err = s.changed(ctx, run.Automation, err, "was granted "+strings.Join(ruleTexts(grants), ", "))
	}
	return run, err
}

// tidyInbox ends the parked runs that the user has taken over.
func (s *Service) tidyInbox(ctx context.Context) error {
	runs, err := s.runs(ctx, "", store.RunParked)
	for _, run := range runs {
		if _, closeErr := s.closeIfTakenOver(ctx, run); !errors.Is(closeErr, errAlreadyClaimed) {
			err = errors.Join(err, closeErr)
		}
	}
	return err
}

// closeIfTakenOver ends a run whose question no longer stands, since its conversation has gone on or is gone, or its goal was abandoned or taken back.
func (s *Service) closeIfTakenOver(ctx context.Context, run store.AutomationRun) (gone bool, _ error) {
	if g, err := s.Goals.Get(ctx, run.Goal); err == nil && g.State == goal.Abandoned {
		return true, s.close(ctx, run, stoppedByUser())
	} else if err == nil && g.Progress.Rewound {
		return true, s.close(ctx, run, takenOver())
	}
	since, _, err := s.Store.EventPage(ctx, store.Filter{
		Conversation: run.ID, After: run.Work.Question - 1, NewestFirst: true,
		Types: []event.Payload{new(event.Question), new(event.RunStarted), new(event.Rewound)},
	}, 1, 0)
	if err != nil || len(since) == 1 && since[0].Seq == run.Work.Question {
		return false, err
	}
	return true, s.close(ctx, run, takenOver())
}
