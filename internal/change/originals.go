package change

import (
	"context"
	"slices"

	"ambit/internal/change/swap"
)

// Originals is what a conversation has changed in the workspace itself since a position, with what was there before.
type Originals struct {
	// Changes is sorted by path.
	Changes []PathChange
	// Incomplete says that the conversation may have changed further paths, which were not recorded or whose record was dropped.
	Incomplete bool

	journal *Journal
	before  map[string]swap.State
	// first holds, for a new file that was changed again, what it held until then.
	first map[string]swap.State
}

// PathChange is one path's net change.
type PathChange struct {
	Path string
	// Existed and Exists say that a file or a link was there and is, and WasFolder and IsFolder that a folder was and is.
	Existed, Exists, WasFolder, IsFolder bool
	// Rewritten says that the file is new, and was changed again by a later edit or command.
	Rewritten bool
	// Generated says that a command changed it in a folder of installed packages, build output or a cache.
	Generated bool
}

// Originals reads the journal. later are positions taken since, by which it tells whether steps were dropped.
// What someone else has made of a path after the conversation changed it is no original, since it may hold that change.
func (j *Journal) Originals(ctx context.Context, conversation string, since Position, later []Position) (*Originals, error) {
	w, err := j.acquireCurrent(ctx, "", nil, allPaths)
	if err != nil {
		return nil, err
	}
	defer w.release()
	folders, err := j.openJournalSet()
	if err != nil {
		return nil, err
	}
	defer folders.close()
	_, dropped := folders.since(conversation, Position(w.nextSeq()), later)
	names, err := j.data.stepsOf(conversation)
	if err != nil {
		return nil, err
	}
	h, err := j.data.foldAfter(names, since)
	if err != nil {
		return nil, err
	}
	o := &Originals{journal: j, before: map[string]swap.State{}, first: map[string]swap.State{}, Incomplete: dropped != nil || len(h.gaps) > 0}
	for _, st := range slices.Backward(h.steps) {
		for _, e := range st.Entries {
			if e.Before.HasContent() {
				o.first[e.Path] = e.Before
			}
		}
	}
	view := swap.NewView(j.root)
	for _, l := range h.pathHistories() {
		before, after := l.Before, l.After
		if l.Generated == "" {
			after = present(view, l)
		}
		if before.Same(after) {
			continue
		}
		first, again := o.first[l.Path]
		o.before[l.Path] = before
		o.Changes = append(o.Changes, PathChange{
			Path: l.Path, Existed: before.HasContent(), Exists: after.HasContent(),
			WasFolder: before.Kind == swap.Folder, IsFolder: after.Kind == swap.Folder,
			Rewritten: again && before.Kind == swap.Absent && !first.Same(l.After), Generated: l.Generated != "",
		})
	}
	return o, nil
}

// present is what a path holds now, as far as that is certain, and else what the conversation left there.
func present(view *swap.View, l *pathHistory) swap.State {
	if l.After.Unknown() || l.After.Sum.IsStamp() {
		return l.After
	}
	found, err := view.Lookup(l.Path, l.After, l.Before)
	if err != nil || matches(found.State, l.After, l.Before) {
		return l.After
	}
	return found.State
}

// Before returns what a changed path held, which is nothing if no file was there.
func (o *Originals) Before(path string) ([]byte, error) { return o.read(o.before[path]) }

// FirstWritten returns what a Rewritten file held at first.
func (o *Originals) FirstWritten(path string) ([]byte, error) { return o.read(o.first[path]) }

func (o *Originals) read(s swap.State) ([]byte, error) {
	if !s.HasContent() {
		return nil, nil
	}
	return o.journal.data.blobs.Read(s.Sum)
}
