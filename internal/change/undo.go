package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// Report is what an Undo or Redo did.
type Report struct {
	// Run is the run afterwards.
	Run Run
	// Restored lists the paths that now hold what they should; a folder's ends in a slash.
	// A folder of installed packages or build output stands for the paths in it, here and in Conflicts, and a .git for its repository.
	Restored  []string
	Conflicts []Conflict
	// Notes are sentences for the user, also when the error is ErrNothingToDo.
	Notes []*msg.Message
}

// Conflict is a path that was left alone.
type Conflict struct {
	Path   string
	Reason *msg.Message
}

// NeedsConfirmation is the error of an Undo that would revert changes which
// the user may have made. Nothing was changed.
type NeedsConfirmation struct {
	Run   Run
	Paths []string
}

func (e *NeedsConfirmation) Error() string {
	return fmt.Sprintf("%s changed while a background command ran, after a crash or in a new repository, so you may have made that change yourself; "+
		"add --yes to undo it too, or --keep PATH for each file to keep", enumerate(e.Paths))
}

// Undo reverts a run's changes. Paths that have changed since are left alone
// and reported; the rest is restored all or nothing.
func (j *Journal) Undo(ctx context.Context, s Selection) (Report, error) {
	return j.restore(ctx, s, byUndo)
}

// Pending lists the paths that an Undo has yet to revert, and those of them that need confirmation.
func (j *Journal) Pending(s Selection) (paths, mayBeUsers []string, err error) {
	h, _, err := s.choose(j, byUndo)
	if err != nil {
		return nil, nil, err
	}
	for _, l := range s.pick(h, byUndo) {
		paths = append(paths, l.shownPath())
		if l.how.mayBeUsers() {
			mayBeUsers = append(mayBeUsers, l.shownPath())
		}
	}
	for _, g := range j.pickGit(s, h, byUndo) {
		paths = append(paths, j.gitPath(g.worktree))
		if g.how.mayBeUsers() {
			mayBeUsers = append(mayBeUsers, j.gitPath(g.worktree))
		}
	}
	folders := j.foldersOf(h)
	return shorten(paths, folders), shorten(mayBeUsers, folders), nil
}

// Redo makes undone changes again, by the same rules.
func (j *Journal) Redo(ctx context.Context, s Selection) (Report, error) {
	return j.restore(ctx, s, byRedo)
}

func (j *Journal) restore(ctx context.Context, s Selection, direction How) (Report, error) {
	s.Paths, s.Keep = cleanPaths(s.Paths), cleanPaths(s.Keep)
	w, err := j.acquireCurrent(ctx, "", s.Progress, allPaths)
	if err != nil {
		return Report{}, err
	}
	defer w.release()
	h, notes, err := s.choose(j, direction)
	r := restoration{lock: w, history: h, direction: direction, view: swap.NewView(j.root)}
	r.Notes = append(j.takeNotices(), notes...)
	if err == nil {
		w.run = h.first.Origin.Run
		err = r.run(ctx, s)
	}
	if err != nil {
		return Report{Notes: r.Notes}, err
	}
	return r.Report, nil
}

// restoration is one Undo or Redo.
type restoration struct {
	Report
	lock      *writeLock
	history   *history
	direction How
	view      *swap.View
	wanted    []swap.Move
	// inPlace holds the paths that need no move.
	inPlace []entry
	git     []*gitRestoration
	// known is read from all the workspace's steps when it is first needed.
	known *provenance
}

func (r *restoration) run(ctx context.Context, s Selection) error {
	origin := r.history.first.Origin
	if err := s.check(r.lock.Journal, r.history); err != nil {
		return err
	}
	if r.direction == byUndo && s.Since == 0 && r.history.onlyUncovered() {
		return r.history.nothingCovered()
	}
	picked := s.pick(r.history, r.direction)
	if len(picked)+len(r.lock.pickGit(s, r.history, r.direction)) == 0 && (len(s.Keep) == 0 || r.history.closed == r.direction) {
		return msg.New("undo.nothing_in_run", "there is nothing to {direction} in run {run}", r.direction.verb(), origin.Run).Wrapping(ErrNothingToDo)
	}
	r.considerAll(picked)
	moves, err := r.ready(ctx, s)
	if err != nil {
		return err
	}
	origin.Call = ""
	st := r.lock.newStep(r.direction, origin)
	st.Since, st.Entries = r.history.since, r.inPlace
	st.Partial = len(s.Paths) > 0 || st.Since != 0
	if err := r.transact(ctx, st, moves); err != nil {
		return err
	}
	_, _ = r.lock.makeRoom(0) // what was removed is kept for redo; the next change tries again
	r.finishReport(ctx, st, moves)
	r.shortenReport()
	return nil
}

// ready returns the moves for what was considered, if they may be made and can be.
func (r *restoration) ready(ctx context.Context, s Selection) ([]swap.Move, error) {
	r.leaveLastCopies(s)
	r.leaveWhatCannotBeKept(s)
	r.leaveFilesInUse()
	r.leaveWhatHasNoCopy()
	if err := r.considerGit(ctx, s); err != nil {
		return nil, err
	}
	r.keepDates(ctx)
	moves, err := r.arrange(s)
	if err != nil {
		return nil, err
	}
	if mayBeUsers := r.needsConfirmation(moves); len(mayBeUsers) > 0 && !s.Confirmed {
		return nil, &NeedsConfirmation{r.history.run(), shorten(mayBeUsers, r.lock.foldersOf(r.history))}
	}
	return moves, r.checkCopies(ctx, moves)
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

func (r *restoration) needsConfirmation(moves []swap.Move) (paths []string) {
	inNewRepository := r.newRepositories()
	for _, m := range moves {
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
func (r *restoration) checkCopies(ctx context.Context, moves []swap.Move) error {
	var lost []string
	var cause error
	carried := swap.Carried(moves)
	for _, m := range moves {
		if err := ctx.Err(); err != nil {
			return err
		}
		if m.Replaces() && carried[m.Path] == "" {
			if err := r.lock.data.blobs.Check(m.To.Sum); err != nil {
				lost, cause = append(lost, m.Path), err
			}
		}
	}
	if cause != nil {
		return msg.New("undo.lost", "no file was changed: {paths} cannot be restored: {cause}; add --keep PATH for each to {direction} the rest", enumerate(lost), cause, r.direction.verb())
	}
	return nil
}

// finishReport completes the Report once the step is done.
func (r *restoration) finishReport(ctx context.Context, st *step, moves []swap.Move) {
	r.history.mark(st)
	r.Run = r.history.run()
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
	for _, m := range moves {
		if m.BreaksHardLink() {
			split = append(split, m.Path)
		}
	}
	if len(split) > 0 {
		r.Notes = append(r.Notes, msg.New("undo.links_split", "Restored as separate files, no longer hard links: {paths}.", enumerate(split)))
	}
	if len(r.Conflicts) > 0 && st.Since == 0 {
		r.Notes = append(r.Notes, msg.New("undo.retry_conflicts", "To try the conflicts again, name the run: `ambit {command} {run}`.", r.direction, r.Run.ID))
	}
	if r.direction == byUndo {
		r.noteGaps()
	}
	if r.direction == byUndo && !headMoved {
		r.Notes = append(r.Notes, r.lock.commitNote(ctx, r.history.first.Head, r.Restored)...)
	}
}

func (r *restoration) noteGaps() {
	if len(r.history.gaps) > 0 {
		r.Notes = append(r.Notes, msg.New("undo.changed_uncovered", "Changed but not covered by undo: {files}.", r.history.gaps))
	}
}
