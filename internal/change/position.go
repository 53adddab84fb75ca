package change

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"ambit/internal/msg"
)

// Position is a point in what a conversation has done to a workspace: its latest
// step then. The zero Position is before the first.
type Position int64

// PositionAt returns the point after the steps that had begun by a time.
func PositionAt(t time.Time) Position { return Position(t.UnixNano()) }

// ErrDropped says that the steps between then and now are not all there.
var ErrDropped = msg.New("undo.not_kept", "the undo data for that is not here: it was dropped to stay under the quota, or stayed on another machine")

// Position returns the present point, after recording what background commands have changed.
func (j *Journal) Position(ctx context.Context, conversation string) (Position, error) {
	r, err := j.openJournalSet()
	if err != nil {
		return 0, err
	}
	defer r.close()
	locks, err := r.present().acquireCurrent(ctx, "", nil, allPaths)
	if err != nil {
		return 0, err
	}
	defer locks.release()
	var latest Position
	for _, each := range r.journals {
		names, err := each.data.stepsOf(conversation)
		if err != nil {
			return 0, err
		}
		if len(names) > 0 {
			latest = max(latest, Position(names[len(names)-1].seq))
		}
	}
	return latest, nil
}

// stepsOf lists a conversation's steps, oldest first.
func (d dataDir) stepsOf(conversation string) (names []stepName, _ error) {
	runs, err := d.runs()
	for _, run := range runs {
		switch first, err := d.read(doneSteps, run[0]); {
		case isDamage(err) || errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case first.Origin.Conversation == conversation:
			names = append(names, run...)
		}
	}
	slices.SortFunc(names, func(a, b stepName) int { return cmp.Compare(a.seq, b.seq) })
	return names, err
}

// since folds a conversation's steps after a position, in each folder.
// It fails unless the steps of the needed positions are still there.
func (r *journalSet) since(conversation string, mark Position, needed []Position) (all parts, _ error) {
	kept := map[Position]bool{0: true}
	for _, j := range r.journals {
		names, err := j.data.stepsOf(conversation)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			kept[Position(name.seq)] = true
		}
		h, err := j.data.foldAfter(names, mark)
		if err != nil {
			return nil, err
		}
		all = append(all, newPart(j, h))
	}
	if slices.ContainsFunc(needed, func(position Position) bool { return !kept[position] }) {
		return nil, ErrDropped
	}
	return all, nil
}

// foldAfter folds those of a conversation's steps that follow a position. An undo is one more change there.
func (d dataDir) foldAfter(names []stepName, mark Position) (*history, error) {
	steps, err := d.readAll(slices.DeleteFunc(names, func(name stepName) bool { return Position(name.seq) <= mark }))
	for _, st := range steps {
		if st.How == byUndo || st.How == byRedo {
			st.How = ByEdit
		}
	}
	h := fold(steps)
	h.first = cmp.Or(h.first, &step{})
	return h, err
}

// ShowConversation is Show for all that a conversation has changed. Its Run means nothing.
// It fails if the steps of a later position, which the caller supplies, have been dropped.
func (j *Journal) ShowConversation(ctx context.Context, conversation string, positions []Position, mask func(string) string) (Detail, error) {
	r, err := j.openJournalSet()
	if err != nil {
		return Detail{}, err
	}
	defer r.close()
	all, err := r.since(conversation, 0, positions)
	if err != nil {
		return Detail{}, err
	}
	return all.detail(func(p part) ([]File, error) { return p.overviewFiles(ctx, mask) })
}

// RewindRequest asks for the files that a conversation has changed to be as they were at a position.
type RewindRequest struct {
	// Origin names the conversation, and the new run as which this can be undone.
	Origin Origin
	To     Position
	// Later are positions taken since, at least one for each run.
	Later []Position
	// Confirmed allows taking back changes that the user may have made.
	Confirmed bool
}

// Rewind carries out a RewindRequest by the rules of Undo.
func (j *Journal) Rewind(ctx context.Context, to RewindRequest) (report Report, _ error) {
	folders, err := j.openJournalSet()
	if err != nil {
		return Report{}, err
	}
	defer folders.close()
	locks, err := folders.present().acquireCurrent(ctx, to.Origin.Run, nil, allPaths)
	if err != nil {
		return Report{}, err
	}
	defer locks.release()
	all, err := folders.since(to.Origin.Conversation, to.To, to.Later)
	if err != nil {
		return Report{}, err
	}
	work := all.restorations(locks, to.Origin.Run, byUndo)
	if err := all.ready(ctx, work, Selection{Confirmed: to.Confirmed}); err != nil {
		return Report{}, err
	}
	for _, r := range work {
		if len(r.moves)+len(r.git) > 0 {
			if err := r.transact(ctx, r.lock.newStep(ByEdit, to.Origin), r.moves); err != nil {
				return report, err
			}
		}
		for _, m := range r.moves {
			r.Restored = append(r.Restored, entry{Path: m.Path, Before: m.From.State, After: m.To}.shownPath())
		}
		r.reportGit()
		report.include(r)
	}
	report.noteGaps(all)
	return report, nil
}
