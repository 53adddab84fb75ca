package change

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"ambit/internal/change/durable"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// history is a run's steps folded into one net change for each path.
type history struct {
	// first is the run's earliest step.
	first *step
	steps []*step
	// since, if set, says that the run has steps up to that position, which are left out.
	since        Position
	paths        map[string]*pathHistory
	repositories []*gitHistory
	gaps         []*msg.Message
	// takenFromGone says that the run took files out of a folder that cannot be opened now.
	takenFromGone bool
	// closed is byUndo or byRedo if the last thing done to the run was that, to the whole of it.
	closed How
}

// pathHistory is what a run did to one path.
type pathHistory struct {
	entry
	// how is the least certain of the ways in which it was changed.
	how How
	// firstHow is the way of its first change.
	firstHow How
	// recorded is the Seq of its last change.
	recorded int64
	undone   bool
	// breaks holds where a step did not find what the one before had left.
	breaks []stepBreak
	// final is set while only the run's later steps are undone, and After is the state before them. It is what redo restores.
	final *swap.State
}

// stepBreak is the time from one step's leaving a path to the next one's finding it.
type stepBreak struct {
	left, found swap.State
	from, to    int64
}

func (b stepBreak) isClosed() bool {
	return b.to < b.from || b.left.Same(b.found) || b.left.Kind == swap.Folder && b.found.Kind == swap.Folder
}

// broken says that someone else changed the path between two of the run's steps. Where only hashes can tell, it is false.
func (l *pathHistory) broken() bool {
	return slices.ContainsFunc(l.breaks, func(b stepBreak) bool { return !needHashes(b.left, b.found) })
}

// overlap is for a command that came to the path before other steps recorded it, and so knows better what it held.
func (l *pathHistory) overlap(e entry) {
	if e.Noted < l.Noted {
		l.Before, l.Noted = e.Before, e.Noted
	}
	for i := range l.breaks {
		if b := &l.breaks[i]; e.Noted < b.to {
			b.found, b.to = e.Before, e.Noted
		}
	}
}

// awaits says whether the direction, byUndo or byRedo, has work for the path.
func (l *pathHistory) awaits(direction How) bool {
	if direction == byRedo {
		return l.undone || l.final != nil
	}
	return !l.undone
}

// ends returns what the path should hold before and after it is restored in a direction.
func (l *pathHistory) ends(direction How) (expected, target swap.State) {
	expected, target = l.After, l.Before
	if l.undone {
		expected = l.Before
	}
	if direction == byRedo {
		target = *cmp.Or(l.final, &l.After)
	}
	return expected, target
}

func fold(steps []*step) *history {
	h := &history{steps: steps, paths: map[string]*pathHistory{}}
	for _, st := range steps {
		if h.first == nil || st.Began < h.first.Began {
			h.first = st
		}
		if st.How == byUndo || st.How == byRedo {
			h.mark(st)
			continue
		}
		for _, e := range st.Entries {
			h.extend(e, st)
			h.closed = ""
		}
		h.foldGit(st)
		h.gaps = append(h.gaps, except(st.gaps(), msg.Texts(h.gaps))...)
	}
	maps.DeleteFunc(h.paths, func(_ string, l *pathHistory) bool { return l.Before.Same(l.After) && !l.broken() })
	return h
}

func (h *history) mark(st *step) {
	h.foldGit(st)
	h.closed = st.How
	if st.Partial {
		h.closed = ""
	}
	for _, e := range st.Entries {
		switch l := h.paths[e.Path]; {
		case l == nil:
		case st.How == byRedo && l.final != nil:
			l.After, l.final, l.undone = *l.final, nil, false
		case int64(st.Since) >= h.first.Began && !matches(e.After, l.Before, l.After):
			l.final = cmp.Or(l.final, new(l.After))
			l.After = e.After
		case (st.How == byUndo) == matches(e.After, l.Before, l.After):
			l.undone = st.How == byUndo
			if l.undone && e.Before.Same(l.After) {
				l.After = e.Before // with the attributes that only undo has read
			}
		}
	}
}

// after narrows a run to the steps that began after a position, less what is undone.
func (h *history) after(position Position) *history {
	if Position(h.first.Began) > position {
		return h
	}
	later := fold(slices.DeleteFunc(slices.Clone(h.steps), func(st *step) bool { return Position(st.Began) <= position }))
	later.first, later.since = cmp.Or(later.first, h.first), position
	maps.DeleteFunc(later.paths, func(path string, _ *pathHistory) bool {
		if whole := h.paths[path]; whole != nil {
			return whole.undone
		}
		return h.closed == byUndo // the run left it as it was, so no undo names it
	})
	for _, g := range later.repositories {
		g.dropUndone(position)
	}
	return later
}

// matches says that a path is at one end of a change. A folder's mode counts
// only if the other end is a folder too.
func matches(now, end, otherEnd swap.State) bool {
	return now.Same(end) || now.Kind == swap.Folder && end.Kind == swap.Folder && otherEnd.Kind != swap.Folder
}

func (h *history) extend(e entry, st *step) {
	l, how := h.paths[e.Path], st.How
	e.Noted = cmp.Or(e.Noted, st.Seq)
	switch {
	case l != nil && !l.undone && e.Noted < l.recorded:
		l.overlap(e)
	case l == nil || l.undone || l.Before.Same(l.After) && !l.broken():
		h.paths[e.Path] = &pathHistory{entry: e, how: how, firstHow: how, recorded: st.Seq}
		return
	case l.After.Same(e.After) && (how.mayBeUsers() || !l.After.Same(e.Before)):
		return // the same change, found again by a scan or after a crash
	default:
		l.breaks = append(l.breaks, stepBreak{l.After, e.Before, l.recorded, e.Noted})
	}
	l.breaks = slices.DeleteFunc(l.breaks, stepBreak.isClosed)
	l.After, l.final, l.Generated = e.After, nil, cmp.Or(l.Generated, e.Generated)
	l.recorded = st.Seq
	if l.how == ByEdit || how.mayBeUsers() {
		l.how = how
	}
}

// pathHistories is sorted by path.
func (h *history) pathHistories() []*pathHistory {
	return slices.SortedFunc(maps.Values(h.paths), func(a, b *pathHistory) int { return strings.Compare(a.Path, b.Path) })
}

func (h *history) sortedPaths() []string { return slices.Sorted(maps.Keys(h.paths)) }

func (h *history) entries() (entries []entry) {
	for _, l := range h.pathHistories() {
		entries = append(entries, l.entry)
	}
	return entries
}

// runNames is the steps of one run, oldest first.
type runNames []stepName

func (r runNames) began() int64 {
	return slices.MinFunc(r, func(a, b stepName) int { return cmp.Compare(a.began, b.began) }).began
}

// lastUndo is 0 for a run that was never undone.
func (r runNames) lastUndo() int64 {
	for _, name := range slices.Backward(r) {
		if name.how == byUndo {
			return name.seq
		}
	}
	return 0
}

// runs groups the steps by run, the one that began last first, without reading them.
func (d dataDir) runs() ([]runNames, error) {
	names, err := d.list(doneSteps)
	byKey := map[string]runNames{}
	for _, name := range names {
		byKey[name.run] = append(byKey[name.run], name)
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b runNames) int { return cmp.Compare(b.began(), a.began()) }), err
}

func (d dataDir) readAll(names []stepName) ([]*step, error) {
	steps := make([]*step, len(names))
	for i, name := range names {
		var err error
		if steps[i], err = d.read(doneSteps, name); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

func (d dataDir) history(run runNames) (*history, error) {
	steps, err := d.readAll(run)
	if err != nil {
		return nil, msg.New("undo.run_unreadable", "cannot read the record of a run: {cause}", err)
	}
	return fold(steps), nil
}

func isDamage(err error) bool { return errors.Is(err, durable.ErrDamaged) }

// find returns what a run has done in this folder.
func (d dataDir) find(run string) (*history, error) {
	names, err := d.list(doneSteps)
	key := runKey(run)
	if names = slices.DeleteFunc(names, func(name stepName) bool { return name.run != key }); len(names) == 0 {
		return nil, cmp.Or(err, error(ErrUnknownRun))
	}
	return d.history(names)
}
