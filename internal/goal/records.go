package goal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"ambit/internal/msg"
	"ambit/internal/store"
)

// draft is a goal being changed, with the entries that the change adds.
type draft struct {
	Goal
	entries []Entry
	// changed says that it is to be saved.
	changed bool
}

func (d *draft) add(e Entry) { d.entries = append(d.entries, e) }

// setState puts the goal in a state.
func (d *draft) setState(state State, reason Reason, detail *msg.Message) {
	d.State, d.Reason, d.Detail, d.DetailMsg = state, reason, detail.Error(), detail
	d.add(Entry{Kind: KindState, State: state, Reason: reason, Text: d.Detail, TextMsg: detail})
}

func (d *draft) encode() (store.GoalChange, error) {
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
	return store.GoalChange{Goal: record, Entries: entries}, failed
}

// decode shows a record that cannot be read as an abandoned goal, which can still be listed and deleted.
func decode(record store.Goal) Goal {
	g := Goal{ID: record.ID, Workspace: record.Workspace, State: State(record.State), Created: record.Created, Updated: record.Updated}
	if err := errors.Join(json.Unmarshal(record.Data, &g), json.Unmarshal(record.Terms, &g.Permissions)); err != nil {
		g.DetailMsg = msg.New("goal.damaged", "Its record is damaged: {cause}.", err)
		g.State, g.Reason, g.Detail = Abandoned, "", g.DetailMsg.Text
	}
	if _, number := g.Group(); number == 0 {
		g.Attempt = nil
	}
	return g
}

// decodeAll reads what the store has for an id, and tells each attempt what the others have spent.
func decodeAll(id string, records []store.Goal) (goals []Goal) {
	for _, record := range records {
		if g := decode(record); g.Attempt != nil {
			goals = append(goals, g)
		} else if g.ID == id {
			return []Goal{g}
		}
	}
	for i := range goals {
		goals[i].others = spentTogether(slices.Concat(goals[:i], goals[i+1:]))
		goals[i].others.Seconds = 0 // each has the whole time
		goals[i].groupOpen = slices.ContainsFunc(goals, unended)
	}
	return goals
}

// pick returns the goal or the group that has an id.
func pick(id string, goals []Goal) (Goal, error) {
	if g, ok := find(goals, func(g Goal) bool { return g.ID == id }); ok {
		return g, nil
	}
	if _, number := store.SplitAttempt(id); number > 0 || len(goals) == 0 {
		return Goal{}, store.ErrNotFound
	}
	return groupOf(goals), nil
}

// Get returns a goal or a group of attempts, or store.ErrNotFound.
func (s *Service) Get(ctx context.Context, id string) (Goal, error) {
	records, err := s.store.GoalWithAttempts(ctx, id)
	if err != nil {
		return Goal{}, err
	}
	g, err := pick(id, decodeAll(id, records))
	if err == nil && g.State == Blocked && !g.served() {
		g.Held, err = s.held(ctx, id)
	}
	return g, err
}

// held returns nil once the automation's run of a goal has ended.
func (s *Service) held(ctx context.Context, id string) (*msg.Message, error) {
	run, err := s.store.AutomationRun(ctx, id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case err != nil || !run.State.Open():
		return nil, err
	case run.State == store.RunParked:
		return msg.New("goal.held_in_inbox", "its automation continues it once you have answered in the inbox"), nil
	case run.ReasonMsg != nil:
		return msg.New("goal.held_because", "its automation continues it later, since {cause}", run.ReasonMsg), nil
	}
	return msg.New("goal.held", "its automation is about to continue it"), nil
}

// List lists goals, newest first. A group stands for its attempts.
func (s *Service) List(ctx context.Context, listing store.GoalFilter) ([]Goal, error) {
	offset, limit := listing.Offset, cmp.Or(listing.Limit, math.MaxInt32)
	listing.NoAttempts, listing.Offset, listing.Limit = true, 0, offset+limit
	goals, err := s.records(ctx, listing)
	attempts, attemptsErr := s.store.Attempts(ctx, listing)
	groups := map[string][]store.Goal{}
	for _, record := range attempts {
		id := record.ID
		if decode(record).Attempt != nil {
			id, _ = store.SplitAttempt(id)
		}
		groups[id] = append(groups[id], record)
	}
	for id, records := range groups {
		if g, err := pick(id, decodeAll(id, records)); err == nil && (listing.State == "" || listing.State == string(g.State)) {
			goals = append(goals, g)
		}
	}
	slices.SortFunc(goals, func(a, b Goal) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.ID, b.ID)) })
	return window(goals, offset, limit), errors.Join(err, attemptsErr)
}

// records lists goals as they are stored: an attempt stands alone, and does not know what the others have spent.
func (s *Service) records(ctx context.Context, listing store.GoalFilter) ([]Goal, error) {
	records, err := s.store.Goals(ctx, listing)
	goals := make([]Goal, len(records))
	for i, record := range records {
		goals[i] = decode(record)
	}
	return goals, err
}

// update changes a goal in one transaction, which a context that has ended does not prevent. For a group, it changes the attempts that have not ended.
func (s *Service) update(ctx context.Context, id string, change func(*draft) error) (Goal, error) {
	return s.updateEach(ctx, id, unended, change)
}

func unended(g Goal) bool { return !g.Ended() }

// updateEach is update for those attempts of a group that a change concerns.
func (s *Service) updateEach(ctx context.Context, id string, concerns func(Goal) bool, change func(*draft) error) (g Goal, _ error) {
	err := s.store.UpdateGoals(context.WithoutCancel(ctx), id, func(records []store.Goal) (changes []store.GoalChange, err error) {
		goals := decodeAll(id, records)
		if g, err = pick(id, goals); err != nil {
			return nil, err
		}
		drafts := make([]*draft, len(goals))
		for i := range goals {
			drafts[i] = &draft{Goal: goals[i]}
		}
		targets := g.targets(concerns)
		for _, d := range drafts {
			if d.changed = slices.Contains(targets, d.ID); d.changed {
				if err := change(d); err != nil {
					return nil, err
				}
			}
		}
		for i, d := range drafts {
			if d.Attempt != nil && slices.Contains(targets, d.ID) {
				d.settle(goals[i], drafts)
			}
		}
		for i, d := range drafts {
			if d.changed {
				d.Updated = time.Now()
				encoded, err := d.encode()
				if err != nil {
					return nil, err
				}
				changes = append(changes, encoded)
			}
			goals[i] = d.Goal
		}
		g, err = pick(id, goals)
		return changes, err
	})
	return g, err
}

// targets lists the ids that a change is for. If it concerns no attempt of a group, it is for the one that stands for the group, which may refuse it.
func (g Goal) targets(concerns func(Goal) bool) (ids []string) {
	if !g.IsGroup() {
		return []string{g.ID}
	}
	for _, a := range g.Attempts {
		if concerns(a) {
			ids = append(ids, a.ID)
		}
	}
	if len(ids) == 0 {
		return []string{leader(g.Attempts).ID}
	}
	return ids
}
