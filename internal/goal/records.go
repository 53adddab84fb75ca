package goal

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"ambit/internal/msg"
	"ambit/internal/store"
)

// draft is a goal being changed, with the entries that the change adds.
type draft struct {
	Goal
	entries []Entry
}

func (d *draft) add(e Entry) { d.entries = append(d.entries, e) }

// setState puts the goal in a state.
func (d *draft) setState(state State, reason Reason, detail *msg.Message) {
	d.State, d.Reason, d.Detail, d.DetailMsg = state, reason, detail.Error(), detail
	d.add(Entry{Kind: KindState, State: state, Reason: reason, Text: d.Detail, TextMsg: detail})
}

func (d *draft) encode() (store.Goal, []store.GoalEntry, error) {
	record := store.Goal{ID: d.ID, Workspace: d.Workspace, State: string(d.State), Created: d.Created, Updated: d.Updated}
	if d.HasWorktree() {
		record.Worktree = d.Folder()
	}
	var failed error
	encoded := func(value any) json.RawMessage {
		text, err := json.Marshal(value)
		failed = errors.Join(failed, err)
		return text
	}
	record.Terms, record.Data = encoded(d.Permissions), encoded(d.Goal)
	var entries []store.GoalEntry
	for _, e := range d.entries {
		entries = append(entries, store.GoalEntry{Time: d.Updated, Kind: string(e.Kind), Data: encoded(e)})
	}
	return record, entries, failed
}

// decode shows a record that cannot be read as an abandoned goal, which can still be listed and deleted.
func decode(record store.Goal) Goal {
	g := Goal{ID: record.ID, Workspace: record.Workspace, State: State(record.State), Created: record.Created, Updated: record.Updated}
	if err := errors.Join(json.Unmarshal(record.Data, &g), json.Unmarshal(record.Terms, &g.Permissions)); err != nil {
		g.DetailMsg = msg.New("goal.damaged", "Its record is damaged: {cause}.", err)
		g.State, g.Reason, g.Detail = Abandoned, "", g.DetailMsg.Text
	}
	return g
}

// Get returns a goal, or store.ErrNotFound.
func (s *Service) Get(ctx context.Context, id string) (Goal, error) {
	record, err := s.store.Goal(ctx, id)
	if err != nil {
		return Goal{}, err
	}
	return decode(record), nil
}

// List lists goals, newest first.
func (s *Service) List(ctx context.Context, listing store.GoalFilter) ([]Goal, error) {
	records, err := s.store.Goals(ctx, listing)
	goals := make([]Goal, len(records))
	for i, record := range records {
		goals[i] = decode(record)
	}
	return goals, err
}

// update changes a goal in one transaction, which a context that has ended does not prevent.
func (s *Service) update(ctx context.Context, id string, change func(*draft) error) (Goal, error) {
	var d draft
	err := s.store.UpdateGoal(context.WithoutCancel(ctx), id, func(record *store.Goal) (entries []store.GoalEntry, err error) {
		d = draft{Goal: decode(*record)}
		if err := change(&d); err != nil {
			return nil, err
		}
		d.Updated = time.Now()
		*record, entries, err = d.encode()
		return entries, err
	})
	return d.Goal, err
}
