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

func (cl *commandLine) historyCommand() *cobra.Command {
	var (
		dir    string
		limit  int
		format = "markdown"
	)
	about := func(do func(context.Context, store.Conversation) error) func(context.Context, []string) error {
		return func(ctx context.Context, args []string) error {
			found, err := cl.findConversation(ctx, append(args, "last")[0], dir)
			if err != nil {
				return err
			}
			return do(ctx, found)
		}
	}
	export := cl.command("export [ID|last]", "Print a conversation as Markdown, or its events as JSON lines", cobra.MaximumNArgs(1),
		about(func(ctx context.Context, c store.Conversation) error { return cl.export(ctx, c, format) }))
	export.Flags().Var(oneOf[string]{&format, []string{"markdown", "json"}}, "format", "the export's format")
	command := cl.withList("history", "List, show and export conversations",
		func(ctx context.Context, _ []string) error { return cl.listHistory(ctx, dir, limit) },
		cl.command("show [ID|last]", "Show a conversation", cobra.MaximumNArgs(1), about(cl.showHistory)), export)
	workspaceFlag(command, &dir)
	command.PersistentFlags().IntVar(&limit, "limit", 50, "list at most this many `conversations`")
	return command
}

func (cl *commandLine) listHistory(ctx context.Context, dir string, limit int) error {
	dir, err := optionalFolder(dir)
	if err != nil {
		return err
	}
	conversations, err := cl.Store.Conversations(ctx, dir, limit)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, c := range conversations {
		rows = append(rows, []string{c.ID, c.Updated.Format(time.DateTime), c.Workspace, c.Title})
	}
	cl.table("There are no conversations yet.", []string{"ID", "UPDATED", "FOLDER", "TITLE"}, rows)
	return nil
}

func (cl *commandLine) showHistory(ctx context.Context, c store.Conversation) error {
	cl.out.Line(fmt.Sprintf("Conversation %s in %s", c.ID, terminal.Name(c.Workspace)))
	display := terminal.NewDisplay(cl.out, cl.out)
	ended := true
	for e, err := range cl.Store.Transcript(ctx, c.ID) {
		if err != nil {
			return err
		}
		display.Replay(e)
		switch e.Data.(type) {
		case *event.RunStarted:
			ended = false
		case *event.RunFinished, *event.Rewound:
			ended = true
		}
	}
	if !ended && cl.Store.ConversationLocked(c.ID) {
		cl.out.Line("This run is still in progress.")
	} else if !ended {
		cl.out.Line("Interrupted: Ambit stopped in the middle of this run. To continue: ambit run --resume " + c.ID)
	}
	return nil
}

func (cl *commandLine) export(ctx context.Context, c store.Conversation, format string) error {
	if format == "json" || !terminal.IsTerminal(os.Stdout) {
		return history.WriteConversation(ctx, cl.Store, c.ID, format == "json", os.Stdout)
	}
	var text strings.Builder
	err := history.WriteConversation(ctx, cl.Store, c.ID, false, &text)
	cl.out.Line(strings.TrimSuffix(text.String(), "\n"))
	return err
}
