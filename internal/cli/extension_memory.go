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

func (a *app) memoryCommand() *cobra.Command {
	sub := func(use, short string, args cobra.PositionalArgs, do func(context.Context, memory.Memory, []string) error) *cobra.Command {
		return a.command(use, short, args, func(ctx context.Context, args []string) error {
			return asUsage(a.InLibrary(ctx, "", func(l *extension.Library) error { return do(ctx, memory.Memory{Library: l, Masker: a.masker()}, args) }))
		})
	}
	command := sub("memory", "Show and change what every conversation is told", cobra.NoArgs, a.showMemory)
	command.SetFlagErrorFunc(dashHint("text that starts with a dash"))
	command.AddCommand(
		sub("add TEXT", "Add a line", cobra.MinimumNArgs(1), a.addToMemory),
		sub("path", "Print the file's path, for your editor", cobra.NoArgs, func(_ context.Context, m memory.Memory, _ []string) error {
			a.out.Line(m.File().Path)
			return nil
		}),
		sub("changes", "Show the latest changes made through Ambit", cobra.NoArgs, a.listMemoryChanges),
		sub("undo", "Take back the latest change", cobra.NoArgs, a.restoreMemory(false)),
		sub("redo", "Make an undone change again", cobra.NoArgs, a.restoreMemory(true)),
	)
	return command
}

func (a *app) showMemory(_ context.Context, m memory.Memory, _ []string) error {
	text, problems := m.PromptText()
	switch {
	case len(problems) > 0:
		return usageError("%s", problems[0])
	case text == "":
		a.err.Line("The memory is empty. It is kept in " + terminal.Name(m.File().Path))
	default:
		a.out.Line(m.Masker.Mask(text))
	}
	return nil
}

func (a *app) addToMemory(ctx context.Context, m memory.Memory, words []string) error {
	change, err := m.Propose("", strings.Join(words, " "))
	if err != nil {
		return exitError{exitUsage, err}
	}
	if err = m.Apply(ctx, change, "", "Added by you"); err == nil {
		a.out.File(change.File, terminal.Whole)
	}
	return err
}

func (a *app) listMemoryChanges(ctx context.Context, m memory.Memory, _ []string) error {
	all, err := m.History(ctx)
	for _, past := range all {
		a.out.Line(strings.TrimSpace(fmt.Sprintf("%s  %s  %s", past.Time.Local().Format(time.DateTime), terminal.Name(past.Title), past.Undone)))
		a.out.File(past.File, terminal.Whole)
	}
	if err == nil && len(all) == 0 {
		a.err.Line("Ambit has not changed the memory.")
	}
	return err
}

func (a *app) restoreMemory(redo bool) func(context.Context, memory.Memory, []string) error {
	return func(ctx context.Context, m memory.Memory, _ []string) error {
		run, err := m.Restore(ctx, redo)
		if err == nil {
			a.out.Line(fmt.Sprintf("%s a change to the memory (%s).", map[bool]string{false: "Undid", true: "Redid"}[redo], terminal.Name(run.Title)))
		}
		return err
	}
}
