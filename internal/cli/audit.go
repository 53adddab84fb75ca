package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/history"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

func (cl *commandLine) auditCommand() *cobra.Command {
	var (
		since  time.Duration
		asJSON bool
	)
	command := cl.command("audit [CONVERSATION|last]", "Show the log of approvals, changes, commands and outbound requests", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error {
		var filter store.Filter
		if since > 0 {
			filter.Since = time.Now().Add(-since)
		}
		if len(args) > 0 {
			found, err := cl.findConversation(ctx, args[0], "")
			if err != nil {
				return err
			}
			filter.Conversation = found.ID
		}
		return cl.audit(ctx, filter, asJSON)
	})
	command.Flags().DurationVar(&since, "since", 0, "show only the entries within this `duration`, such as 24h")
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON entry per line")
	return command
}

func (cl *commandLine) audit(ctx context.Context, filter store.Filter, asJSON bool) error {
	lines := json.NewEncoder(os.Stdout)
	empty := true
	for entry, err := range history.Audit(ctx, cl.Store, filter) {
		if empty = false; err == nil && asJSON {
			err = lines.Encode(entry)
		} else if err == nil {
			cl.out.Line(fmt.Sprintf("%s  %-12s  %-7s  %s", entry.Time.Format(time.DateTime), cmp.Or(entry.Conversation, "-"), entry.Kind, terminal.Name(entry.What)))
		}
		if err != nil {
			return err
		}
	}
	if empty {
		cl.err.Line("The audit log has no entries to show.")
	}
	return nil
}
