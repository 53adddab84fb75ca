package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/automation"
	"ambit/internal/automation/notify"
)

func (cl *commandLine) automationNoticeCommands() []*cobra.Command {
	var all bool
	notices := cl.command("notices", "List the new notices, and mark them as read", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		found, err := cl.Store.Notices(ctx, !all)
		if err != nil {
			return err
		}
		var rows [][]string
		for _, notice := range found {
			rows = append(rows, []string{notice.Time.Local().Format(time.DateTime), notice.Text, notice.Problem})
		}
		if cl.table("There are no new notices.", []string{"WHEN", "NOTICE", "NOT DELIVERED"}, rows); len(found) == 0 {
			return nil
		}
		return cl.Store.ReadNotices(ctx, found[0].ID)
	})
	notices.Flags().BoolVar(&all, "all", false, "also list the notices that you have read")
	return []*cobra.Command{notices, cl.notifyCommand()}
}

func (cl *commandLine) notifyCommand() *cobra.Command {
	var (
		desktop, test bool
		address       string
		command       *cobra.Command
	)
	command = cl.command("notify", "Send notices to your desktop or a webhook, or show where they go", cobra.NoArgs, cl.withAutomations(func(ctx context.Context, s *automation.Service, _ []string) error {
		channels, err := cl.Store.NoticeChannels(ctx)
		if command.Flags().Changed("webhook") {
			channels, err = s.Notifier.Choose(ctx, nil, &address)
		}
		if err == nil && command.Flags().Changed("desktop") {
			channels, err = s.Notifier.Choose(ctx, &desktop, nil)
		}
		if errors.Is(err, notify.ErrAddress) {
			return exitError{exitUsage, err}
		} else if err != nil {
			return err
		}
		state := "off"
		if channels.Desktop {
			state = "on"
		}
		cl.out.Line("Desktop  " + state)
		if cl.out.Line("Webhook  " + cmp.Or(channels.WebhookHost, "none")); test {
			return s.Notifier.Test(ctx)
		}
		return nil
	}))
	command.Flags().BoolVar(&desktop, "desktop", false, "show notices on the desktop; --desktop=false turns that off")
	command.Flags().StringVar(&address, "webhook", "", "post notices to this `URL`, such as a Slack or ntfy webhook; an empty URL turns that off")
	command.Flags().BoolVar(&test, "test", false, "send a test notice")
	return command
}
