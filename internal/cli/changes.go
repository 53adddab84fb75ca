package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/terminal"
)

func (cl *commandLine) changesCommand() *cobra.Command {
	var dir string
	command := cl.command("changes [RUN|last]", "List the runs that changed files, or show a run's diff", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error {
		return cl.inEnclosingWorkspace(ctx, dir, func(f *app.Folder) error {
			runs, err := f.Journal.Runs(ctx)
			switch {
			case err != nil:
				return err
			case len(args) == 0 || len(runs) == 0:
				cl.listChanges(f, runs)
				return nil
			case args[0] == "last":
				return cl.showChanges(ctx, f, runs[0].ID)
			}
			return cl.showChanges(ctx, f, args[0])
		})
	})
	workspaceFlag(command, &dir)
	return command
}

func (cl *commandLine) listChanges(f *app.Folder, runs []change.Run) {
	var rows [][]string
	for _, run := range runs {
		state := string(run.Undone)
		if run.Damaged {
			state = "damaged"
		}
		rows = append(rows, []string{run.ID, run.Time.Local().Format(time.DateTime), strconv.Itoa(run.Files), state, runTitle(run)})
	}
	cl.table(cl.err.Text(msg.New("changes.none", "No run has changed anything in {folder}.", terminal.Name(f.Dir()))), []string{"RUN", "TIME", "FILES", "STATE", "TASK"}, rows)
}

func (cl *commandLine) showChanges(ctx context.Context, f *app.Folder, run string) error {
	detail, err := f.Journal.Show(ctx, run, cl.Masker().Mask)
	if err != nil {
		return hintAtRuns(err)
	}
	cl.out.Say(msg.New("changes.run", "Run {id}: {title}", detail.Run.ID, runTitle(detail.Run)))
	for _, file := range detail.Files {
		var notes []string
		if file.How != change.ByEdit {
			notes = append(notes, cl.out.Text(file.How.Label()))
		}
		if file.Undone {
			notes = append(notes, cl.out.Text(msg.New("changes.undone", "undone")))
		}
		cl.out.File(file.FileChange, terminal.Whole, notes...)
	}
	for _, uncovered := range detail.Uncovered {
		cl.out.Say(msg.New("changes.uncovered", "Changed, but not covered by undo: {what}", terminal.Name(cl.out.Text(uncovered))))
	}
	return nil
}

func hintAtRuns(err error) error {
	if errors.Is(err, change.ErrUnknownRun) {
		return exitError{exitUsage, msg.New("changes.hint", "{cause}; `ambit changes` lists the runs", err)}
	}
	return err
}

// runTitle is safe to print. A run has no title once its conversation is deleted.
func runTitle(run change.Run) string { return terminal.Name(cmp.Or(run.Title, "untitled")) }
