package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/event"
	"ambit/internal/history"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

func (a *app) historyCommand() *cobra.Command {
	var (
		dir    string
		limit  int
		format = "markdown"
	)
	about := func(do func(context.Context, store.Conversation) error) func(context.Context, []string) error {
		return func(ctx context.Context, args []string) error {
			found, err := a.findConversation(ctx, append(args, "last")[0], dir)
			if err != nil {
				return err
			}
			return do(ctx, found)
		}
	}
	export := a.command("export [ID|last]", "Print a conversation as Markdown, or its events as JSON lines", cobra.MaximumNArgs(1),
		about(func(ctx context.Context, c store.Conversation) error { return a.export(ctx, c, format) }))
	export.Flags().Var(oneOf[string]{&format, []string{"markdown", "json"}}, "format", "the form of the export")
	command := a.withList("history", "List, show and export conversations",
		func(ctx context.Context, _ []string) error { return a.listHistory(ctx, dir, limit) },
		a.command("show [ID|last]", "Show a conversation", cobra.MaximumNArgs(1), about(a.showHistory)), export)
	workspaceFlag(command, &dir)
	command.PersistentFlags().IntVar(&limit, "limit", 50, "list at most this many `conversations`")
	return command
}

func (a *app) listHistory(ctx context.Context, dir string, limit int) error {
	dir, err := optionalFolder(dir)
	if err != nil {
		return err
	}
	conversations, err := a.store.Conversations(ctx, dir, limit)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, c := range conversations {
		rows = append(rows, []string{c.ID, c.Updated.Format(time.DateTime), c.Workspace, c.Title})
	}
	a.table("There are no conversations yet.", []string{"ID", "UPDATED", "FOLDER", "TITLE"}, rows)
	return nil
}

func (a *app) showHistory(ctx context.Context, c store.Conversation) error {
	a.out.Line(fmt.Sprintf("Conversation %s in %s", c.ID, terminal.Name(c.Workspace)))
	display := terminal.NewDisplay(a.out, a.out)
	ended := true
	for e, err := range a.store.Events(ctx, store.Filter{Conversation: c.ID}) {
		if err != nil {
			return err
		}
		display.Replay(e)
		switch e.Data.(type) {
		case *event.RunStarted:
			ended = false
		case *event.RunFinished:
			ended = true
		}
	}
	if !ended && a.store.ConversationLocked(c.ID) {
		a.out.Line("This run is still going on.")
	} else if !ended {
		a.out.Line("Interrupted: Ambit was ended in the middle of this run. To carry on: ambit run --resume " + c.ID)
	}
	return nil
}

func (a *app) export(ctx context.Context, c store.Conversation, format string) error {
	if format == "json" || !terminal.IsTerminal(os.Stdout) {
		return history.WriteConversation(ctx, a.store, c.ID, format == "json", os.Stdout)
	}
	var text strings.Builder
	err := history.WriteConversation(ctx, a.store, c.ID, false, &text)
	a.out.Line(strings.TrimSuffix(text.String(), "\n"))
	return err
}
