package change

import (
	"context"
	"fmt"
	"slices"

	"ambit/internal/msg"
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
	r, err := j.openJournalSet()
	if err != nil {
		return nil, nil, err
	}
	defer r.close()
	all, _, err := s.choose(r, byUndo)
	for _, p := range all {
		pending, doubtful := p.pending(s.in(p.journal))
		paths, mayBeUsers = append(paths, p.journal.nameEach(pending)...), append(mayBeUsers, p.journal.nameEach(doubtful)...)
	}
	return paths, mayBeUsers, err
}

func (p part) pending(s Selection) (paths, mayBeUsers []string) {
	add := func(path string, how How) {
		paths = append(paths, path)
		if how.mayBeUsers() {
			mayBeUsers = append(mayBeUsers, path)
		}
	}
	for _, l := range s.pick(p.history, byUndo) {
		add(l.shownPath(), l.how)
	}
	for _, g := range p.journal.pickGit(s, p.history, byUndo) {
		add(p.journal.gitPath(g.worktree), g.how)
	}
	folders := p.journal.foldersOf(p.history)
	return shorten(paths, folders), shorten(mayBeUsers, folders)
}

// Redo makes undone changes again, by the same rules.
func (j *Journal) Redo(ctx context.Context, s Selection) (Report, error) {
	return j.restore(ctx, s, byRedo)
}

func (j *Journal) restore(ctx context.Context, s Selection, direction How) (report Report, _ error) {
	r, err := j.openJournalSet()
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	locks, err := r.present().acquireCurrent(ctx, "", s.Progress, allPaths)
	if err != nil {
		return Report{}, err
	}
	defer locks.release()
	all, notes, err := s.choose(r, direction)
	for _, each := range r.journals {
		report.Notes = append(report.Notes, each.placed(each.takeNotices())...)
	}
	report.Notes = append(report.Notes, notes...)
	if err == nil {
		err = s.checkWork(all, direction)
	}
	if err != nil {
		return report, err
	}
	work := all.restorations(locks, all.id(), direction)
	if len(s.Paths) > 0 || s.Since != 0 {
		work = slices.DeleteFunc(work, func(r *restoration) bool { return !s.picksAny(part{r.lock.Journal, r.history}, direction) })
	}
	if err := all.ready(ctx, work, s); err != nil {
		return report, err
	}
	for _, r := range work {
		if err := r.commit(ctx, s); err != nil {
			return report, err
		}
		report.include(r)
		ctx = context.WithoutCancel(ctx)
	}
	if direction == byUndo {
		report.noteGaps(all)
	}
	if madeIn := all.first().Origin.Workspace; madeIn != "" && madeIn != j.workspace {
		report.Notes = append(report.Notes, msg.New("undo.made_elsewhere", "This run was made in {folder}, and this is only a part of it. `ambit {command} {run}` there does the rest.", madeIn, direction, all.id()))
	}
	if report.Run = all.run(); len(report.Conflicts) > 0 && Position(all.first().Began) > s.Since {
		report.Notes = append(report.Notes, msg.New("undo.retry_conflicts", "To try the conflicts again, name the run: `ambit {command} {run}`.", direction, all.id()))
	}
	return report, nil
}

// checkWork fails if the selection is mistyped, or leaves nothing to do.
func (s Selection) checkWork(all parts, direction How) error {
	if err := s.check(all); err != nil {
		return err
	}
	if direction == byUndo && s.Since == 0 && all.onlyUncovered() {
		return all.nothingCovered()
	}
	if !slices.ContainsFunc(all, func(p part) bool { return s.picksAny(p, direction) }) && (len(s.Keep) == 0 || all.closedBy(direction)) {
		return msg.New("undo.nothing_in_run", "there is nothing to {direction} in run {run}", direction.verb(), all.id()).Wrapping(ErrNothingToDo)
	}
	return nil
}

// include adds what was done in one folder.
func (report *Report) include(r *restoration) {
	r.shortenReport()
	j := r.lock.Journal
	report.Restored, report.Notes = append(report.Restored, j.nameEach(r.Restored)...), append(report.Notes, j.placed(r.Notes)...)
	for _, conflict := range r.Conflicts {
		report.Conflicts = append(report.Conflicts, Conflict{j.name(conflict.Path), conflict.Reason})
	}
}

func (report *Report) noteGaps(all parts) {
	if gaps := all.gaps(); len(gaps) > 0 {
		report.Notes = append(report.Notes, msg.New("undo.changed_uncovered", "Changed but not covered by undo: {files}.", gaps))
	}
}
