package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/change"
	"ambit/internal/terminal"
)

func (a *app) changesCommand() *cobra.Command {
	var dir string
	command := a.command("changes [RUN|last]", "List the runs that changed files, or show one's diff", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error {
		return a.inWorkedFolder(ctx, dir, func(f *folder) error {
			runs, err := f.journal.Runs(ctx)
			switch {
			case err != nil:
				return err
			case len(args) == 0 || len(runs) == 0:
				a.listChanges(f, runs)
				return nil
			case args[0] == "last":
				return a.showChanges(ctx, f, runs[0].ID)
			}
			return a.showChanges(ctx, f, args[0])
		})
	})
	workspaceFlag(command, &dir)
	return command
}

func (a *app) listChanges(f *folder, runs []change.Run) {
	var rows [][]string
	for _, run := range runs {
		state := string(run.Undone)
		if run.Damaged {
			state = "damaged"
		}
		rows = append(rows, []string{run.ID, run.Time.Local().Format(time.DateTime), strconv.Itoa(run.Files), state, run.Title})
	}
	a.table("No run has changed anything in "+terminal.Name(f.Dir())+".", []string{"RUN", "TIME", "FILES", "STATE", "TASK"}, rows)
}

func (a *app) showChanges(ctx context.Context, f *folder, run string) error {
	detail, err := f.journal.Show(ctx, run, a.masker().Mask)
	if err != nil {
		return hintAtRuns(err)
	}
	a.out.Line(fmt.Sprintf("Run %s: %s", detail.Run.ID, terminal.Name(detail.Run.Title)))
	for _, file := range detail.Files {
		var notes []string
		if file.How != change.ByEdit {
			notes = append(notes, file.How.Label())
		}
		if file.Undone {
			notes = append(notes, "undone")
		}
		a.out.File(file.FileChange, terminal.Whole, notes...)
	}
	for _, uncovered := range detail.Uncovered {
		a.out.Line("Changed, but not covered by undo: " + terminal.Name(uncovered))
	}
	return nil
}

func hintAtRuns(err error) error {
	if errors.Is(err, change.ErrUnknownRun) {
		return usageError("%w; `ambit changes` lists them", err)
	}
	return err
}
