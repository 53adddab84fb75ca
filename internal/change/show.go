package change

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"time"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

// showBudget is how many bytes of files Show gives diffs for.
const showBudget = 64 << 20

// ErrUnknownRun says that no recorded run has the given ID.
var ErrUnknownRun = msg.New("undo.unknown_run", "no such run")

// UndoState says how much of a run is undone.
type UndoState string

// The values of UndoState.
const (
	NotUndone    UndoState = ""
	PartlyUndone UndoState = "partly undone"
	WhollyUndone UndoState = "undone"
)

// Run is a run that changed the workspace.
type Run struct {
	ID, Conversation, Title string
	// Time is when it first wrote, or began the command that did.
	Time time.Time
	// Files counts the changes that Show lists. Only Runs and Show set it.
	Files  int
	Undone UndoState
	// Damaged says that its record cannot be read; then only Time is known for sure.
	Damaged bool
}

// File is a run's net change to one file, to a generated folder, or to a repository, whose path is that of its .git.
type File struct {
	tool.FileChange
	How    How
	Undone bool
}

// Detail is all that a run changed.
type Detail struct {
	Run   Run
	Files []File
	// Uncovered names, each with the reason, what is known to have changed but cannot be undone.
	Uncovered []*msg.Message
}

// Runs lists the runs that changed something, newest first.
func (j *Journal) Runs(ctx context.Context) ([]Run, error) { return j.LatestRuns(ctx, math.MaxInt) }

// LatestRuns is Runs, up to a limit.
func (j *Journal) LatestRuns(ctx context.Context, limit int) (runs []Run, _ error) {
	r, err := j.openJournalSet()
	if err != nil {
		return nil, err
	}
	defer r.close()
	found, err := r.runs()
	for _, steps := range found {
		if len(runs) == limit {
			break
		}
		all, err := r.read(steps)
		switch {
		case isDamage(err):
			runs = append(runs, Run{Title: "(its record is damaged)", Time: time.Unix(0, steps.all().began()), Damaged: true})
		case errors.Is(err, fs.ErrNotExist): // evicted just now
		case err != nil || ctx.Err() != nil:
			return nil, errors.Join(err, ctx.Err())
		case all.changeSomething() || all.onlyUncovered():
			run := all.run()
			for _, p := range all {
				run.Files += len(p.journal.overview(ctx, p.history)) + len(p.changedRepositories())
			}
			runs = append(runs, run)
		}
	}
	return runs, err
}

func (h *history) undoState() UndoState {
	changes, undone := condense(h.entries()), 0
	for _, c := range changes {
		l := h.paths[c.Path]
		if halfMoved := c.from != "" && h.paths[c.from].undone != l.undone; halfMoved || l.awaits(byUndo) && l.awaits(byRedo) {
			return PartlyUndone
		}
		if l.undone {
			undone++
		}
	}
	for _, g := range h.changedRepositories() {
		if len(g.pending(byUndo)) == 0 {
			undone++
		} else if len(g.pending(byRedo)) > 0 {
			return PartlyUndone
		}
	}
	switch undone {
	case 0:
		return NotUndone
	case len(changes) + len(h.changedRepositories()):
		return WhollyUndone
	}
	return PartlyUndone
}

// Show gives a run's net changes, with text passed through mask. run is an ID
// or the start of one. If it changed nothing, the error is ErrUnknownRun.
func (j *Journal) Show(ctx context.Context, run string, mask func(string) string) (Detail, error) {
	r, err := j.openJournalSet()
	if err != nil {
		return Detail{}, err
	}
	defer r.close()
	all, err := r.find(run)
	if err != nil {
		return Detail{}, err
	}
	return all.detail(func(p part) ([]File, error) {
		files, err := p.overviewFiles(ctx, mask)
		return append(files, p.journal.gitFiles(p.history, mask)...), err
	})
}

// Undone says how much of a run is undone.
func (j *Journal) Undone(run string) (UndoState, error) {
	r, err := j.openJournalSet()
	if err != nil {
		return NotUndone, err
	}
	defer r.close()
	all, err := r.find(run)
	if err != nil {
		return NotUndone, err
	}
	return all.run().Undone, nil
}

// detail joins the files that list gives for each part.
func (all parts) detail(list func(part) ([]File, error)) (Detail, error) {
	detail := Detail{Run: all.run(), Uncovered: all.gaps()}
	for _, p := range all {
		files, err := list(p)
		if err != nil {
			return Detail{}, err
		}
		for _, file := range files {
			file.FileChange = p.journal.nameChange(file.FileChange)
			detail.Files = append(detail.Files, file)
		}
	}
	detail.Run.Files = len(detail.Files)
	return detail, nil
}

func (p part) overviewFiles(ctx context.Context, mask func(string) string) ([]File, error) {
	return p.journal.files(ctx, p.history, p.journal.overview(ctx, p.history), mask)
}

func (j *Journal) files(ctx context.Context, h *history, changes []netChange, mask func(string) string) (files []File, _ error) {
	d := j.newDescriber(mask, showBudget)
	for _, c := range changes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		paths := c.members
		if paths == nil {
			paths = []*pathHistory{h.paths[c.Path]}
		}
		file, mixed := File{d.describe(c), ByEdit, true}, false
		for _, l := range paths {
			if file.How == ByEdit || l.how.mayBeUsers() {
				file.How = l.how
			}
			// Undo leaves a folder that still holds something.
			file.Undone = file.Undone && (l.undone || c.members != nil && l.isFolder())
			mixed = mixed || l.broken()
		}
		if mixed {
			file.AddNote(msg.New("note.mixed", "includes someone else's change between two steps"))
		}
		files = append(files, file)
	}
	return files, nil
}
