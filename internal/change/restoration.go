package change

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// restoration is one Undo or Redo in one folder.
type restoration struct {
	Report
	lock      *writeLock
	history   *history
	direction How
	view      *swap.View
	// destroyed names some of what the run has destroyed for good, in any folder.
	destroyed []string
	wanted    []swap.Move
	// moves are those of wanted that can be made.
	moves []swap.Move
	// inPlace holds the paths that need no move.
	inPlace []entry
	git     []*gitRestoration
	// known is read from all the folder's steps when it is first needed.
	known *provenance
}

// restorations has one for each folder that is still there. run is the one that the quota must not evict meanwhile.
func (all parts) restorations(locks writeLocks, run string, direction How) (work []*restoration) {
	var destroyed []string
	for _, p := range all {
		if p.takenFromGone {
			destroyed = append(destroyed, p.journal.name("./"))
		}
		for _, st := range p.steps {
			destroyed = append(destroyed, without(p.journal.nameEach(st.Destroyed), destroyed)...)
		}
	}
	for _, p := range all {
		if w := locks[p.journal]; w != nil {
			w.run = run
			work = append(work, &restoration{lock: w, history: p.history, direction: direction, view: swap.NewView(w.root), destroyed: destroyed})
		}
	}
	return work
}

// ready plans the moves in every folder, and fails unless all of them may be made and can be.
func (all parts) ready(ctx context.Context, work []*restoration, s Selection) error {
	var mayBeUsers []string
	for _, r := range work {
		if err := r.plan(ctx, s.in(r.lock.Journal)); err != nil {
			return err
		}
		mayBeUsers = append(mayBeUsers, r.lock.nameEach(shorten(r.needsConfirmation(), r.lock.foldersOf(r.history)))...)
	}
	if len(mayBeUsers) > 0 && !s.Confirmed {
		return &NeedsConfirmation{all.run(), mayBeUsers}
	}
	for _, r := range work {
		if err := r.checkCopies(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) plan(ctx context.Context, s Selection) (err error) {
	r.considerAll(s.pick(r.history, r.direction))
	r.leaveLastCopies(s)
	r.leaveWhatCannotBeKept(s)
	r.leaveFilesInUse()
	r.leaveWhatHasNoCopy()
	if err := r.considerGit(ctx, s); err != nil {
		return err
	}
	r.keepDates(ctx)
	r.moves, err = r.arrange(s)
	return err
}

func (r *restoration) commit(ctx context.Context, s Selection) error {
	origin := r.history.first.Origin
	origin.Call = ""
	st := r.lock.newStep(r.direction, origin)
	st.Since, st.Entries = r.history.since, r.inPlace
	st.Partial = len(s.Paths) > 0 || st.Since != 0
	if err := r.transact(ctx, st, r.moves); err != nil {
		return err
	}
	_, _ = r.lock.makeRoom(0) // what was removed is kept for redo; the next change tries again
	r.finishReport(ctx, st)
	return nil
}

func (r *restoration) considerAll(picked []*pathHistory) {
	spellings := map[string][]string{}
	for path := range r.history.paths {
		spellings[strings.ToLower(path)] = append(spellings[strings.ToLower(path)], path)
	}
	for _, l := range picked {
		if r.view.AnySameFile(spellings[strings.ToLower(l.Path)]) {
			r.conflict(l.entry, msg.New("conflict.case", "only the case of its name changed, which this file system ignores; rename it by hand"))
		} else {
			r.consider(l)
		}
	}
	r.recogniseMoves()
}

func (r *restoration) consider(l *pathHistory) {
	expected, target := l.ends(r.direction)
	found, err := r.view.Lookup(l.Path, expected, target)
	if err == nil && expected.Sum.IsStamp() && needHashes(found.State, expected) && !found.SameContent(target) {
		// A later undo may have restored it with a new date.
		expected = r.hashed(l.Path, expected)
		found, err = r.view.Lookup(l.Path, expected, target)
	}
	switch {
	case err != nil:
		r.conflict(l.entry, msg.New("conflict.unreadable", "it cannot be read: {cause}", workspace.Cause(err)))
	case matches(found.State, target, expected):
		r.inPlace = append(r.inPlace, entry{Path: l.Path, Before: found.State, After: found.State})
	case r.direction == byUndo && r.changedBetweenSteps(l):
		r.conflict(l.entry, msg.New("conflict.between_steps", "someone else changed it between two steps of the run"))
	case target.Unknown():
		r.conflict(l.entry, msg.New("conflict.not_saved", "its content after the run was not saved"))
	case expected.Unknown() && found.Kind != swap.Absent:
		r.conflict(l.entry, msg.New("conflict.unsaveable", "what it holds now could not be saved; move it away and undo again"))
	case matches(found.State, expected, target) || expected.Unknown():
		r.wanted = append(r.wanted, swap.Move{Path: l.Path, From: found.StampedAs(expected), To: target, TakesCopy: l.Generated != ""})
	case found.Kind == swap.Absent:
		r.conflict(l.entry, msg.New("conflict.deleted", "it has been deleted since"))
	default:
		r.conflict(l.entry, msg.New("conflict.changed", "it has changed since"))
	}
}

func (r *restoration) conflict(e entry, reason *msg.Message) {
	r.Conflicts = append(r.Conflicts, Conflict{e.shownPath(), reason})
}

func (r *restoration) arrange(s Selection) ([]swap.Move, error) {
	folderMode, err := r.lock.newFolderMode()
	if err != nil {
		return nil, err
	}
	moves, refused := r.view.Plan(r.wanted, folderMode)
	var stayed []string
	for _, refusal := range refused {
		e := r.history.paths[refusal.Path].entry
		if refusal.To.Kind != swap.Absent {
			r.conflict(e, refusal.Reason)
		} else if len(s.Paths) == 0 && !slices.ContainsFunc(stayed, func(p string) bool { return beneath(p, e.Path) }) {
			stayed = append(stayed, e.shownPath())
		}
	}
	if len(stayed) > 0 {
		r.Notes = append(r.Notes, msg.New("undo.not_empty", "Not empty, so not removed: {paths}.", enumerate(stayed)))
	}
	slices.SortFunc(r.Conflicts, func(a, b Conflict) int { return strings.Compare(a.Path, b.Path) })
	return moves, nil
}

func (r *restoration) needsConfirmation() (paths []string) {
	inNewRepository := r.newRepositories()
	for _, m := range r.moves {
		if l := r.history.paths[m.Path]; l != nil && r.direction == byUndo && (l.how.mayBeUsers() || inNewRepository(m.Path)) {
			paths = append(paths, l.shownPath())
		}
	}
	for _, g := range r.git {
		if g.how.mayBeUsers() && r.direction == byUndo {
			paths = append(paths, r.lock.gitPath(g.Worktree))
		}
	}
	return paths
}

// checkCopies reads every copy that is needed before anything is touched.
func (r *restoration) checkCopies(ctx context.Context) error {
	var lost []string
	var cause error
	carried := swap.Carried(r.moves)
	for _, m := range r.moves {
		if err := ctx.Err(); err != nil {
			return err
		}
		if m.Replaces() && carried[m.Path] == "" {
			if err := r.lock.data.blobs.Check(m.To.Sum); err != nil {
				lost, cause = append(lost, r.lock.name(m.Path)), err
			}
		}
	}
	if cause != nil {
		return msg.New("undo.lost", "no file was changed: {paths} cannot be restored: {cause}; add --keep PATH for each to {direction} the rest", enumerate(lost), cause, r.direction.verb())
	}
	return nil
}

// finishReport completes the Report once the step is done.
func (r *restoration) finishReport(ctx context.Context, st *step) {
	r.history.mark(st)
	var restored []entry
	for _, e := range st.Entries {
		if l := r.history.paths[e.Path]; l != nil {
			restored = append(restored, l.entry)
		}
	}
	for _, c := range condense(restored) {
		if r.Restored = append(r.Restored, c.shownPath()); c.from != "" {
			r.Restored = append(r.Restored, c.from)
		}
	}
	headMoved := r.reportGit()
	slices.Sort(r.Restored)
	var split []string
	for _, m := range r.moves {
		if m.BreaksHardLink() {
			split = append(split, m.Path)
		}
	}
	if len(split) > 0 {
		r.Notes = append(r.Notes, msg.New("undo.links_split", "Restored as separate files, no longer hard links: {paths}.", enumerate(split)))
	}
	if r.direction == byUndo && !headMoved {
		r.Notes = append(r.Notes, r.lock.commitNote(ctx, r.history.first.Head, r.Restored)...)
	}
}
