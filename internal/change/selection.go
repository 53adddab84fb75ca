package change

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"ambit/internal/msg"
)

// ErrNothingToDo says that there is nothing to undo, or to redo.
var ErrNothingToDo = errors.New("there is nothing to undo or redo")

// Selection says what to undo or redo. Paths are relative to the workspace; a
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

func cleanPaths(paths []string) []string {
	cleaned := make([]string, len(paths))
	for i, p := range paths {
		cleaned[i] = path.Clean(filepath.ToSlash(p))
	}
	return cleaned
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
func (s Selection) choose(j *Journal, direction How) (h *history, notes []*msg.Message, err error) {
	data := j.data
	if s.Run != "" {
		if h, err = data.find(s.Run); err == nil {
			h = h.after(s.Since)
		}
		return h, nil, err
	}
	runs, err := data.runs()
	if err != nil {
		return nil, nil, err
	}
	if direction == byRedo {
		runs = slices.DeleteFunc(runs, func(r runNames) bool { return r.lastUndo() == 0 })
		slices.SortFunc(runs, func(a, b runNames) int { return cmp.Compare(b.lastUndo(), a.lastUndo()) })
	}
	var uncovered *history // a newer run that a plain undo must not pass over
	for _, run := range runs {
		if h, err = data.history(run); err != nil {
			return nil, nil, msg.New("undo.name_earlier", "{cause}; name an earlier run from `ambit changes`", err)
		}
		switch suits := s.suits(j, h, direction); {
		case suits && uncovered != nil:
			return nil, nil, msg.New("undo.name_run_before", "{cause}; to undo the run before it, use `ambit undo {run}`", uncovered.nothingCovered(), h.first.Origin.Run).Wrapping(ErrNothingToDo)
		case suits:
			return h, notes, nil
		case direction == byUndo && h.onlyUncovered() && len(s.Paths) > 0:
			notes = append(notes, msg.New("undo.only_uncovered", "Run {run} changed only what undo does not cover: {files}.", h.first.Origin.Run, enumerate(msg.Texts(h.gaps))))
		case direction == byUndo && h.onlyUncovered():
			uncovered = cmp.Or(uncovered, h)
		case uncovered != nil && h.closed == byUndo && run.lastUndo() > uncovered.first.Seq:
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

func (h *history) onlyUncovered() bool {
	return len(h.paths)+len(h.changedRepositories()) == 0 && len(h.gaps) > 0
}

// nothingCovered is the error for undoing a run that is onlyUncovered.
func (h *history) nothingCovered() error {
	return msg.New("undo.nothing_covered", "nothing was undone, because run {run} changed only what undo does not cover: {files}",
		h.first.Origin.Run, enumerate(msg.Texts(h.gaps))).Wrapping(ErrNothingToDo)
}

func (s Selection) suits(j *Journal, h *history, direction How) bool {
	if len(s.Paths) == 0 && h.closed == direction {
		return false
	}
	if len(j.pickGit(Selection{Paths: s.Paths}, h, direction)) > 0 {
		return true
	}
	return slices.ContainsFunc(h.pathHistories(), func(l *pathHistory) bool {
		return l.awaits(direction) && (len(s.Paths) == 0 || named(s.Paths, l.Path))
	})
}

// check refuses a mistyped path, above all one to keep.
func (s Selection) check(j *Journal, h *history) error {
	changed := h.sortedPaths()
	for _, g := range h.changedRepositories() {
		changed = append(changed, j.gitPath(g.worktree))
	}
	for _, p := range slices.Concat(s.Paths, s.Keep) {
		if !slices.ContainsFunc(changed, func(path string) bool { return named([]string{p}, path) }) {
			return msg.New("undo.not_in_run", "no file was changed: run {run} has no change to {path}; `ambit changes {run}` lists its files", h.first.Origin.Run, p, h.first.Origin.Run)
		}
	}
	return nil
}
