package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/terminal"
)

const restoredShown = 50

// restoreCommand is undo, or redo.
func (cl *commandLine) restoreCommand(redo bool) *cobra.Command {
	var (
		dir       string
		selection change.Selection
	)
	use, short := "undo [RUN]", "Undo the file changes of the last run, or of the run that you name"
	if redo {
		use, short = "redo [RUN]", "Reapply changes that you undid"
	}
	command := cl.command(use, short, cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error {
		if len(args) > 0 && args[0] != "last" {
			selection.Run = args[0]
		}
		return cl.inEnclosingWorkspace(ctx, dir, func(f *app.Folder) error {
			if selection.Run == "" && !redo {
				if err := cl.refuseAfterWorktree(ctx, f); err != nil {
					return err
				}
			}
			selection.Paths, selection.Keep = relativeTo(f, selection.Paths), relativeTo(f, selection.Keep)
			return cl.restore(ctx, f, selection, redo)
		})
	})
	command.Long = short + `.

RUN is an ID from ambit changes, or a unique prefix of it.
A file that has changed since then is left alone, and the command exits with 1.`
	workspaceFlag(command, &dir)
	command.Flags().StringArrayVar(&selection.Paths, "file", nil, "restore only this `path` (repeatable)")
	command.Flags().StringArrayVar(&selection.Keep, "keep", nil, "leave this `path` as it is (repeatable)")
	command.Flags().BoolVarP(&selection.Confirmed, "yes", "y", false, "do not ask before including changes that may be your own")
	return command
}

// refuseAfterWorktree keeps an undo that is meant for the work in a worktree from taking an older run of the folder.
func (cl *commandLine) refuseAfterWorktree(ctx context.Context, f *app.Folder) error {
	work, err := cl.LaterWorktreeWork(ctx, f)
	if work == nil {
		return err
	}
	lines := []*msg.Message{msg.New("restore.in_worktree", "nothing was undone, since the latest work ({title}) was in a worktree, not in this folder.\nTo undo it there: {command}",
		terminal.Name(cmp.Or(work.Conversation.Title, "untitled")), terminal.Name(proc.Join([]string{"ambit", "undo", "--workspace", work.Conversation.Workspace})))}
	if _, err := cl.Worktree(ctx, work.Conversation.ID); err == nil {
		lines = append(lines, msg.New("restore.drop_worktree", "To drop the whole worktree: ambit worktree discard {id}", work.Conversation.ID))
	}
	if work.Earlier != "" {
		lines = append(lines, msg.New("restore.earlier_run", "To undo the earlier run in this folder: ambit undo {id}", work.Earlier))
	}
	return msg.Join("\n", lines...)
}

// relativeTo reads paths as a shell user means them: from the current folder if
// that is in the workspace, and else from the workspace's root.
func relativeTo(f *app.Folder, paths []string) []string {
	base, err := realFolder("")
	if rel, _ := filepath.Rel(f.Dir(), base); err != nil || !filepath.IsLocal(rel) {
		base = f.Dir()
	}
	var result []string
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(base, path)
		}
		if rel, err := filepath.Rel(f.Dir(), path); err == nil {
			path = rel
		}
		result = append(result, filepath.ToSlash(path))
	}
	return result
}

func (cl *commandLine) restore(ctx context.Context, f *app.Folder, selection change.Selection, redo bool) error {
	selection.Progress = cl.err.Say
	report, err := f.Restorer.Restore(ctx, selection, redo)
	var doubt *change.NeedsConfirmation
	if errors.As(err, &doubt) {
		if err = cl.confirmUndo(ctx, doubt); err == nil {
			selection.Run, selection.Confirmed = doubt.Run.ID, true
			report, err = f.Restorer.Restore(ctx, selection, redo)
		}
	}
	if len(report.Restored) > 0 && redo {
		cl.out.Say(msg.New("restore.redid", "Redid run {id} ({title}):", report.Run.ID, runTitle(report.Run)))
	} else if len(report.Restored) > 0 {
		cl.out.Say(msg.New("restore.undid", "Undid run {id} ({title}):", report.Run.ID, runTitle(report.Run)))
	}
	for i, path := range report.Restored {
		if rest := len(report.Restored) - i; i == restoredShown && rest > 1 {
			cl.out.Say(msg.New("restore.more", "  and {count} more; `ambit changes {id}` lists them all", rest, report.Run.ID))
			break
		}
		cl.out.Line("  " + terminal.Name(path))
	}
	cl.showCaveats(report)
	if err == nil && len(report.Conflicts) > 0 {
		err = msg.New("restore.conflicts", "{files} could not be restored; `ambit changes {id}` shows what the run did", terminal.Files(len(report.Conflicts)), report.Run.ID)
	}
	return hintAtRuns(err)
}

func (cl *commandLine) showCaveats(report change.Report) {
	for _, conflict := range report.Conflicts {
		cl.out.Line(terminal.Name(cl.out.Text(msg.New("restore.conflict", "Conflict, left alone: {path} ({reason})", conflict.Path, conflict.Reason))))
	}
	for _, note := range report.Notes {
		cl.out.Say(note)
	}
}

func (cl *commandLine) confirmUndo(ctx context.Context, doubt *change.NeedsConfirmation) error {
	cl.err.Say(msg.New("restore.doubt", "These files changed during a background command, after a crash or in a new repository, so the changes may be your own:"))
	for _, path := range doubt.Paths {
		cl.err.Line("  " + terminal.Name(path))
	}
	cl.err.Flush()
	if cl.console != nil {
		if yes, err := cl.console.Confirm(ctx, cl.console.Screen.Text(msg.New("restore.ask", "Undo them too?"))); yes || err != nil {
			return err
		}
	}
	return msg.New("restore.unconfirmed", "nothing was undone. Pass --yes to confirm, and --keep PATH for each file that should stay as it is")
}
