package change

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"ambit/internal/msg"
)

// ErrNothingToDo says that there is nothing to undo, or to redo.
var ErrNothingToDo = errors.New("there is nothing to undo or redo")

// Selection says what to undo or redo. Paths are relative to the workspace, or absolute; a
// folder stands for all that is in it.
type Selection struct {
	// Run is an ID or the start of one. If it is empty, Undo takes the latest run
	// that is not undone yet and Redo the one undone last; with Paths, the latest
	// such run that changed one of them.
	Run string
	// Paths, if set, are the only files to restore.
	Paths []string
	// Keep are files to leave as they are.
	Keep []string
	// Since, if set, narrows an Undo of Run to the edits and commands that began after it.
	Since Position
	// Confirmed allows undoing changes that the user may have made.
	Confirmed bool
	// Progress, if set, is told of waiting for another writer.
	Progress func(*msg.Message)
}

// in returns the selection with its paths as one folder's steps have them.
func (s Selection) in(j *Journal) Selection {
	locate := func(names []string) (paths []string) {
		for _, name := range names {
			rel, _ := j.locate(name)
			paths = append(paths, rel)
		}
		return paths
	}
	s.Paths, s.Keep = locate(s.Paths), locate(s.Keep)
	return s
}

func named(paths []string, candidate string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return p == "." || p == candidate || beneath(candidate, p) })
}

// pick returns the lineages that the direction, byUndo or byRedo, has work for.
// Along with named files go the folders that came or went around them.
func (s Selection) pick(h *history, direction How) (picked []*pathHistory) {
	for _, l := range h.pathHistories() {
		around := l.folderOnly() && slices.ContainsFunc(s.Paths, func(p string) bool { return beneath(p, l.Path) })
		if l.awaits(direction) && !named(s.Keep, l.Path) && (len(s.Paths) == 0 || around || named(s.Paths, l.Path)) {
			picked = append(picked, l)
		}
	}
	return picked
}

// choose finds the run. With Paths, it adds notes on newer ones that had nothing to restore.
func (s Selection) choose(r *journalSet, direction How) (all parts, notes []*msg.Message, err error) {
	if s.Run != "" {
		all, err = r.find(s.Run)
		for i := range all {
			if all[i].journal.root != nil {
				all[i].history = all[i].after(s.Since)
			}
		}
		return all, nil, err
	}
	runs, err := r.runs()
	if err != nil {
		return nil, nil, err
	}
	if direction == byRedo {
		runs = slices.DeleteFunc(runs, func(run runSteps) bool { return run.all().lastUndo() == 0 })
		slices.SortFunc(runs, func(a, b runSteps) int { return cmp.Compare(b.all().lastUndo(), a.all().lastUndo()) })
	}
	var uncovered parts // a newer run that a plain undo must not pass over
	for _, run := range runs {
		if all, err = r.read(run); err != nil {
			return nil, nil, msg.New("undo.name_earlier", "{cause}; name an earlier run from `ambit changes`", err)
		}
		switch suits := s.suits(all, direction); {
		case suits && uncovered != nil:
			return nil, nil, msg.New("undo.name_run_before", "{cause}; to undo the run before it, use `ambit undo {run}`", uncovered.nothingCovered(), all.id()).Wrapping(ErrNothingToDo)
		case suits:
			return all, notes, nil
		case direction == byUndo && all.onlyUncovered() && len(s.Paths) > 0:
			notes = append(notes, msg.New("undo.only_uncovered", "Run {run} changed only what undo does not cover: {files}.", all.id(), enumerate(msg.Texts(all.gaps()))))
		case direction == byUndo && all.onlyUncovered() && uncovered == nil:
			uncovered = all
		case uncovered != nil && all.closedBy(byUndo) && run.all().lastUndo() > uncovered.first().Seq:
			uncovered = nil // the user has gone past it by naming this run
		}
	}
	if uncovered != nil {
		return nil, nil, uncovered.nothingCovered()
	}
	if len(s.Paths) > 0 {
		return nil, notes, msg.New("undo.nothing_for", "there is nothing to {direction} for {paths}", direction.verb(), enumerate(s.Paths)).Wrapping(ErrNothingToDo)
	}
	return nil, notes, msg.New("undo.nothing_here", "there is nothing to {direction} in this workspace", direction.verb()).Wrapping(ErrNothingToDo)
}

func (s Selection) suits(all parts, direction How) bool {
	if len(s.Paths) == 0 && all.closedBy(direction) {
		return false
	}
	return slices.ContainsFunc(all, func(p part) bool {
		only := Selection{Paths: s.Paths}.in(p.journal)
		awaits := func(l *pathHistory) bool {
			return l.awaits(direction) && (len(only.Paths) == 0 || named(only.Paths, l.Path))
		}
		return len(p.journal.pickGit(only, p.history, direction)) > 0 || slices.ContainsFunc(p.pathHistories(), awaits)
	})
}

// picksAny says that the direction has work in a part.
func (s Selection) picksAny(p part, direction How) bool {
	s = s.in(p.journal)
	return len(s.pick(p.history, direction))+len(p.journal.pickGit(s, p.history, direction)) > 0
}

// check refuses a mistyped path, above all one to keep.
func (s Selection) check(all parts) error {
	for _, name := range slices.Concat(s.Paths, s.Keep) {
		if !slices.ContainsFunc(all, func(p part) bool { return p.changes(name) }) {
			return msg.New("undo.not_in_run", "no file was changed: run {run} has no change to {path}; `ambit changes {run}` lists its files", all.id(), name, all.id())
		}
	}
	return nil
}

// changes says that the part has a change at or beneath a name.
func (p part) changes(name string) bool {
	rel, _ := p.journal.locate(name)
	changed := slices.Collect(maps.Keys(p.paths))
	for _, g := range p.changedRepositories() {
		changed = append(changed, p.journal.gitPath(g.worktree))
	}
	return slices.ContainsFunc(changed, func(path string) bool { return named([]string{rel}, path) })
}
