package change

import (
	"context"
	"errors"
	"io/fs"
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
func (j *Journal) Runs(ctx context.Context) ([]Run, error) {
	all, err := j.data.runs()
	var runs []Run
	for _, names := range all {
		h, err := j.data.history(names)
		switch {
		case isDamage(err):
			runs = append(runs, Run{Title: "(its record is damaged)", Time: time.Unix(0, names.began()), Damaged: true})
		case errors.Is(err, fs.ErrNotExist): // evicted just now
		case err != nil || ctx.Err() != nil:
			return nil, errors.Join(err, ctx.Err())
		case len(h.paths)+len(h.changedRepositories())+len(h.gaps) > 0:
			run := h.run()
			run.Files = len(j.overview(ctx, h)) + len(h.changedRepositories())
			runs = append(runs, run)
		}
	}
	return runs, err
}

func (h *history) run() Run {
	origin, changes, undone := h.first.Origin, condense(h.entries()), 0
	run := Run{ID: origin.Run, Conversation: origin.Conversation, Title: origin.Title, Time: time.Unix(0, h.first.Began)}
	for _, c := range changes {
		if h.paths[c.Path].undone {
			undone++
		}
		halfMoved := c.from != "" && h.paths[c.from].undone != h.paths[c.Path].undone
		if halfMoved || h.paths[c.Path].awaits(byUndo) && h.paths[c.Path].awaits(byRedo) {
			run.Undone = PartlyUndone
		}
	}
	for _, g := range h.changedRepositories() {
		if len(g.pending(byUndo)) == 0 {
			undone++
		} else if len(g.pending(byRedo)) > 0 {
			run.Undone = PartlyUndone
		}
	}
	if undone > 0 && undone < len(changes)+len(h.changedRepositories()) {
		run.Undone = PartlyUndone
	} else if undone > 0 && run.Undone == NotUndone {
		run.Undone = WhollyUndone
	}
	return run
}

// Show gives a run's net changes, with text passed through mask. run is an ID
// or the start of one. If it changed nothing, the error is ErrUnknownRun.
func (j *Journal) Show(ctx context.Context, run string, mask func(string) string) (Detail, error) {
	h, err := j.data.find(run)
	if err != nil {
		return Detail{}, err
	}
	detail, err := j.detail(ctx, h, mask)
	detail.Files = append(detail.Files, j.gitFiles(h, mask)...)
	detail.Run.Files = len(detail.Files)
	return detail, err
}

func (j *Journal) detail(ctx context.Context, h *history, mask func(string) string) (Detail, error) {
	files, err := j.files(ctx, h, j.overview(ctx, h), mask)
	run := h.run()
	run.Files = len(files)
	return Detail{Run: run, Files: files, Uncovered: h.gaps}, err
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
