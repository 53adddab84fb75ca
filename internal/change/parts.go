package change

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// runSteps is the steps of one run, by the folder that they are in.
type runSteps map[*Journal]runNames

func (r runSteps) all() runNames {
	names := slices.Concat(slices.Collect(maps.Values(r))...)
	slices.SortFunc(names, func(a, b stepName) int { return cmp.Compare(a.seq, b.seq) })
	return names
}

// ownRuns is dataDir.runs, less those that were made from another workspace than the owner's.
func (j *Journal) ownRuns() ([]runNames, error) {
	runs, err := j.data.runs()
	if !j.isAdded() {
		return runs, err
	}
	return slices.DeleteFunc(runs, func(run runNames) bool {
		first, err := j.data.read(doneSteps, run[0])
		return err != nil || first.Origin.Workspace != j.owner.workspace
	}), err
}

// runs lists the workspace's runs, the one that began last first.
func (r *journalSet) runs() ([]runSteps, error) {
	byKey, began := map[string]runSteps{}, map[string]int64{}
	for _, j := range r.journals {
		runs, err := j.ownRuns()
		if err != nil {
			return nil, err
		}
		for _, names := range runs {
			key := names[0].run
			if byKey[key] == nil {
				byKey[key], began[key] = runSteps{}, names.began()
			}
			byKey[key][j], began[key] = names, min(began[key], names.began())
		}
	}
	var runs []runSteps
	for _, key := range slices.SortedFunc(maps.Keys(byKey), func(a, b string) int { return cmp.Compare(began[b], began[a]) }) {
		runs = append(runs, byKey[key])
	}
	return runs, nil
}

// part is what a run, or a conversation, did in one folder.
type part struct {
	journal *Journal
	*history
}

// newPart keeps only a gap for a folder that is gone.
func newPart(j *Journal, h *history) part {
	if j.root == nil {
		lost := h.changesSomething() && h.closed != byUndo
		h.takenFromGone = lost && slices.ContainsFunc(h.entries(), func(e entry) bool { return e.Before.HasContent() && e.After.Kind == swap.Absent })
		h.paths, h.repositories, h.gaps = map[string]*pathHistory{}, nil, nil
		if lost {
			h.gaps = []*msg.Message{msg.New("gap.folder_gone", "the folder cannot be opened")}
		}
	}
	return part{j, h}
}

func (h *history) changesSomething() bool { return len(h.paths)+len(h.changedRepositories()) > 0 }

// parts is what a run did in all its folders. It is never empty.
type parts []part

func (r *journalSet) read(run runSteps) (all parts, _ error) {
	for _, j := range r.journals {
		if names := run[j]; names != nil {
			h, err := j.data.history(names)
			if err != nil {
				return nil, err
			}
			all = append(all, newPart(j, h))
		}
	}
	return all, nil
}

// find takes a run's ID or the start of one, or else the ID of a conversation with one run, such as an automation's.
func (r *journalSet) find(id string) (parts, error) {
	runs, err := r.runs()
	if err != nil {
		return nil, err
	}
	key := runKey(id)
	if i := slices.IndexFunc(runs, func(run runSteps) bool { return run.all()[0].run == key }); i >= 0 {
		return r.read(runs[i])
	}
	isConversation := false
	runs = slices.DeleteFunc(runs, func(run runSteps) bool {
		for j, names := range run {
			if st, err := j.data.read(doneSteps, names[0]); err == nil && (strings.HasPrefix(st.Origin.Run, id) || st.Origin.Conversation == id) {
				isConversation = st.Origin.Conversation == id
				return false
			}
		}
		return true
	})
	switch len(runs) {
	case 0:
		return nil, msg.New("undo.run_not_kept", "{cause}: {id:q} changed nothing in this workspace, or its data was dropped to stay under the quota", ErrUnknownRun, id)
	case 1:
		return r.read(runs[0])
	}
	if isConversation {
		return nil, msg.New("undo.several_runs", "{cause}: {id:q} names a conversation in which {count} runs changed files", ErrUnknownRun, id, len(runs))
	}
	return nil, msg.New("undo.ambiguous_run", "{count} runs start with {id:q}; give more of the ID", len(runs), id)
}

// first is the run's earliest step.
func (all parts) first() *step {
	return slices.MinFunc(all, func(a, b part) int { return cmp.Compare(a.first.Began, b.first.Began) }).first
}

func (all parts) id() string { return all.first().Origin.Run }

func (all parts) changeSomething() bool { return slices.ContainsFunc(all, part.changesSomething) }

func (all parts) gaps() (gaps []*msg.Message) {
	for _, p := range all {
		gaps = append(gaps, p.journal.placed(p.gaps)...)
	}
	return gaps
}

func (all parts) onlyUncovered() bool { return !all.changeSomething() && len(all.gaps()) > 0 }

// closedBy says that the last thing done to the whole run was an undo, or a redo.
func (all parts) closedBy(direction How) bool {
	return slices.ContainsFunc(all, func(p part) bool { return p.closed == direction }) &&
		!slices.ContainsFunc(all, func(p part) bool { return p.closed != direction && p.changesSomething() })
}

// nothingCovered is the error for undoing a run that is onlyUncovered.
func (all parts) nothingCovered() error {
	return msg.New("undo.nothing_covered", "nothing was undone, because run {run} changed only what undo does not cover: {files}",
		all.id(), enumerate(msg.Texts(all.gaps()))).Wrapping(ErrNothingToDo)
}

func (all parts) run() Run {
	first, states := all.first(), map[UndoState]bool{}
	run := Run{ID: first.Origin.Run, Conversation: first.Origin.Conversation, Title: first.Origin.Title, Time: time.Unix(0, first.Began)}
	for _, p := range all {
		if p.changesSomething() {
			run.Undone = p.undoState()
			states[run.Undone] = true
		}
	}
	if len(states) > 1 {
		run.Undone = PartlyUndone
	}
	return run
}
