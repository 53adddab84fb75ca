package change

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"ambit/internal/change/swap"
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
	w, err := j.acquireCurrent(ctx, "", nil, allPaths)
	if err != nil {
		return 0, err
	}
	defer w.release()
	names, err := j.data.stepsOf(conversation)
	if len(names) == 0 {
		return 0, err
	}
	return Position(names[len(names)-1].seq), err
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

// since folds a conversation's steps after a position, in which an undo is one more change.
// It fails unless the steps of the needed positions are still there.
func (d dataDir) since(conversation string, mark Position, needed []Position) (*history, error) {
	names, err := d.stepsOf(conversation)
	if err != nil {
		return nil, err
	}
	for _, need := range needed {
		if need != 0 && !slices.ContainsFunc(names, func(name stepName) bool { return Position(name.seq) == need }) {
			return nil, ErrDropped
		}
	}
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
	h, err := j.data.since(conversation, 0, positions)
	if err != nil {
		return Detail{}, err
	}
	return j.detail(ctx, h, mask)
}

// ConversationFiles lists every file that a conversation has changed, in generated folders too.
func (j *Journal) ConversationFiles(ctx context.Context, conversation string, mask func(string) string) ([]File, error) {
	h, err := j.data.since(conversation, 0, nil)
	if err != nil {
		return nil, err
	}
	return j.files(ctx, h, condense(h.entries()), mask)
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
func (j *Journal) Rewind(ctx context.Context, to RewindRequest) (Report, error) {
	w, err := j.acquireCurrent(ctx, to.Origin.Run, nil, allPaths)
	if err != nil {
		return Report{}, err
	}
	defer w.release()
	h, err := j.data.since(to.Origin.Conversation, to.To, to.Later)
	if err != nil {
		return Report{}, err
	}
	r := restoration{lock: w, history: h, direction: byUndo, view: swap.NewView(j.root)}
	r.considerAll(h.pathHistories())
	moves, err := r.ready(ctx, Selection{Confirmed: to.Confirmed})
	if err == nil && len(moves)+len(r.git) > 0 {
		err = r.transact(ctx, w.newStep(ByEdit, to.Origin), moves)
	}
	if err != nil {
		return Report{}, err
	}
	for _, m := range moves {
		r.Restored = append(r.Restored, entry{Path: m.Path, Before: m.From.State, After: m.To}.shownPath())
	}
	r.reportGit()
	r.noteGaps()
	r.shortenReport()
	return r.Report, nil
}
