package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/extension"
	"ambit/internal/extension/memory"
	"ambit/internal/terminal"
)

func (cl *commandLine) memoryCommand() *cobra.Command {
	sub := func(use, short string, args cobra.PositionalArgs, do func(context.Context, memory.Memory, []string) error) *cobra.Command {
		return cl.command(use, short, args, func(ctx context.Context, args []string) error {
			return cl.InLibrary(ctx, "", func(l *extension.Library) error { return do(ctx, memory.Memory{Library: l, Masker: cl.Masker()}, args) })
		})
	}
	command := sub("memory", "Show or edit the notes that every conversation remembers", cobra.NoArgs, cl.showMemory)
	command.SetFlagErrorFunc(dashHint("text that starts with a dash"))
	command.AddCommand(
		sub("add TEXT", "Add a line to the memory", cobra.MinimumNArgs(1), cl.addToMemory),
		sub("path", "Print the memory file's path, to open it in your editor", cobra.NoArgs, func(_ context.Context, m memory.Memory, _ []string) error {
			cl.out.Line(m.File().Path)
			return nil
		}),
		sub("changes", "Show the latest changes made through Ambit", cobra.NoArgs, cl.listMemoryChanges),
		sub("undo", "Undo the latest change to the memory", cobra.NoArgs, cl.restoreMemory(false, "Undid")),
		sub("redo", "Reapply the change that you last undid", cobra.NoArgs, cl.restoreMemory(true, "Redid")),
	)
	return command
}

func (cl *commandLine) showMemory(_ context.Context, m memory.Memory, _ []string) error {
	text, problems := m.PromptText()
	switch {
	case len(problems) > 0:
		return usageError("%s", problems[0])
	case text == "":
		cl.err.Line("The memory is empty. It is kept in " + terminal.Name(m.File().Path))
	default:
		cl.out.Line(m.Masker.Mask(text))
	}
	return nil
}

func (cl *commandLine) addToMemory(ctx context.Context, m memory.Memory, words []string) error {
	change, err := m.Propose("", strings.Join(words, " "))
	if err != nil {
		return exitError{exitUsage, err}
	}
	if err = m.Apply(ctx, change, "", "Added by you"); err == nil {
		cl.out.File(change.File, terminal.Whole)
	}
	return err
}

func (cl *commandLine) listMemoryChanges(ctx context.Context, m memory.Memory, _ []string) error {
	all, err := m.History(ctx)
	for _, past := range all {
		cl.out.Line(strings.TrimSpace(fmt.Sprintf("%s  %s  %s", past.Time.Local().Format(time.DateTime), runTitle(past.Run), past.Undone)))
		cl.out.File(past.File, terminal.Whole)
	}
	if err == nil && len(all) == 0 {
		cl.err.Line("Ambit has not changed the memory.")
	}
	return err
}

func (cl *commandLine) restoreMemory(redo bool, did string) func(context.Context, memory.Memory, []string) error {
	return func(ctx context.Context, m memory.Memory, _ []string) error {
		run, err := m.Restore(ctx, redo)
		if err == nil {
			cl.out.Line(fmt.Sprintf("%s a change to the memory (%s).", did, runTitle(run)))
		}
		return err
	}
}
