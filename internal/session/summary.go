package session

import (
	"maps"
	"slices"
	"time"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/tool"
)

// runSummary adds up the latest run from its events, so that its summary is as true after a crash as without one.
type runSummary struct {
	end     event.RunFinished
	changed pathSet
	// created holds the changed paths that did not exist before the run.
	created     pathSet
	began, last time.Time
	// pending lists the background commands that were running when they were last reported on.
	pending []int
}

func (t *runSummary) observe(e event.Event) {
	t.last = e.Time
	usage, charge := event.Spent(e.Data)
	t.end.Usage, t.end.Charge = t.end.Usage.Add(usage), t.end.Charge.Add(charge)
	switch data := e.Data.(type) {
	case *event.Hooked:
		t.addChanges(data.Changes, data.Unlisted)
	case *event.RunStarted:
		*t = runSummary{changed: pathSet{}, created: pathSet{}, began: e.Time, last: e.Time}
	case *event.Reply:
		t.end.Steps++
		t.end.Answer = ""
		if len(data.Message.Calls()) == 0 && !data.Message.Incomplete {
			t.end.Answer = data.Message.Text()
		}
	case *event.ToolStarted:
		if command := data.Effects.Command; command != nil {
			t.end.Grants = slices.DeleteFunc(t.end.Grants, func(grant string) bool { return slices.Contains(command.Grants, grant) })
		}
	case *event.ToolFinished:
		t.addChanges(data.Result.Changes, data.Result.Unlisted)
		t.pending = slices.DeleteFunc(t.pending, func(id int) bool { return id == data.Result.Background })
		if data.Result.BackgroundPending {
			t.pending = append(t.pending, data.Result.Background)
		}
		for _, grant := range data.Result.Grants {
			t.end.Grants = appendNew(t.end.Grants, grant)
		}
	}
}

func (t *runSummary) addChanges(changes []tool.FileChange, unlisted tool.Unlisted) {
	t.end.AddUnlisted(unlisted)
	for _, change := range changes {
		name := change.Name()
		if change.Op == tool.Delete && t.forgetCreated(name) {
			continue
		}
		if (change.Op == tool.Create || change.Op == tool.Move) && !t.changed[name] {
			t.created[name] = true
		}
		if change.Op == tool.Move && t.forgetCreated(change.From) {
			change.From = ""
		}
		t.changed.add([]tool.FileChange{change})
		if change.Files == 0 {
			continue
		}
		if t.end.Folders == nil {
			t.end.Folders = map[string]int{}
		}
		t.end.Folders[name] += change.Files
	}
}

// forgetCreated takes a path that is gone off the list, if the run made it, and reports that.
func (t *runSummary) forgetCreated(name string) bool {
	if !t.created[name] {
		return false
	}
	delete(t.created, name)
	delete(t.changed, name)
	delete(t.end.Folders, name)
	return true
}

// until returns the summary of a run that ended at that time, less how it ended.
func (t *runSummary) until(end time.Time) *event.RunFinished {
	summary := t.end
	summary.Files, summary.DurationMS = t.changed.sorted(), end.Sub(t.began).Milliseconds()
	summary.BackgroundPending = len(t.pending) > 0
	summary.Folders = maps.Clone(summary.Folders)
	return &summary
}

// summary returns the summary of a run whose work is over, less how it ended.
func (r *run) summary() *event.RunFinished {
	c := r.conversation
	var late change.Outcome
	if c.toolset.EndRun != nil {
		late = c.toolset.EndRun(r.id)
	}
	for _, warning := range late.Warnings {
		c.Notify(warning.Map(c.masker.Mask))
	}
	return view(c.log, func(s *state) *event.RunFinished {
		s.summary.addChanges(late.Changes, late.Unlisted)
		return s.summary.until(time.Now())
	})
}
