// Package notify tells the user of their automations: always in the app, and
// where they choose on the desktop and at a webhook URL.
//
// A notice is a fixed sentence and the automation's name, or a reminder's own text.
// Nothing that a run read or wrote can get into one, so it is no way for data to leave.
package notify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/vault"
)

const timeout = 15 * time.Second

// Kind is what a notice is about.
type Kind string

// The values of Kind.
const (
	Parked       Kind = "parked"
	Failed       Kind = "failed"
	Paused       Kind = "paused"
	DayBudget    Kind = "day_budget"
	VaultLocked  Kind = "vault_locked"
	SignedOut    Kind = "signed_out"
	Review       Kind = "review"
	Finished     Kind = "finished"
	Disconnected Kind = "disconnected"
	Unchecked    Kind = "unchecked"
	ItemsSkipped Kind = "passed_over"
	Full         Kind = "full"
	Reminder     Kind = "reminder"
)

func (k Kind) sentence(name string) string {
	return fmt.Sprintf("“%s” %s", name, map[Kind]string{
		Parked:       "waits for your approval in the inbox.",
		Failed:       "did not finish. Its history says why.",
		Paused:       "has been paused, since it cannot do its work. Its page says why.",
		DayBudget:    "has used up today's budget.",
		VaultLocked:  "cannot run while the vault is locked. Open Ambit to unlock it.",
		SignedOut:    "was refused by a service: a key or a sign-in is no longer valid.",
		Review:       "has left work for you to review. Its history leads to it.",
		Finished:     "has finished.",
		Disconnected: "needs a connection that has been removed, switched off or made read-only.",
		Unchecked:    "cannot ask the service of its trigger for news. Its page says why.",
		ItemsSkipped: "has passed over some of what its trigger found. Its history says why.",
		Full:         "has too many runs waiting, and takes no more until some have ended.",
	}[k])
}

// Notifier sends notices.
type Notifier struct {
	Store   *store.Store
	Vault   *vault.Vault
	HTTP    egress.Doer
	Environ []string
}

// Record puts a notice into the app, and returns the function that sends it on. That may be slow.
// Only a reminder keeps the text that it is given.
func (n Notifier) Record(ctx context.Context, notice store.AutomationNotice) (send func(context.Context) error, err error) {
	if kind := Kind(notice.Kind); kind != Reminder {
		notice.Text = kind.sentence(notice.Name)
	}
	id, err := n.Store.AddNotice(ctx, notice)
	return func(ctx context.Context) error {
		if err := n.send(ctx, notice.Text); err != nil {
			return n.Store.NoticeFailed(ctx, id, msg.Of(err))
		}
		return nil
	}, err
}

// Test sends a sentence to each chosen place, and says what went wrong.
func (n Notifier) Test(ctx context.Context) error {
	if channels, err := n.Store.NoticeChannels(ctx); err == nil && channels == (store.NoticeChannels{}) {
		return msg.New("notify.no_channel", "notices go only to the app; choose the desktop or a webhook first")
	}
	return n.send(ctx, "This is a test. Notices about your automations will arrive here.")
}

func (n Notifier) send(ctx context.Context, text string) error {
	channels, err := n.Store.NoticeChannels(ctx)
	if channels.Desktop {
		err = n.toDesktop(ctx, text)
	}
	if channels.WebhookHost != "" {
		err = errors.Join(err, n.toWebhook(ctx, channels.WebhookHost, text))
	}
	return err
}

// Choose changes where notices go. A nil argument changes nothing, and an empty address removes the webhook.
func (n Notifier) Choose(ctx context.Context, desktop *bool, address *string) (store.NoticeChannels, error) {
	channels, err := n.Store.NoticeChannels(ctx)
	if err != nil {
		return channels, err
	}
	if address != nil {
		if channels.WebhookHost, err = n.keepAddress(ctx, *address); err != nil {
			return channels, err
		}
	}
	if desktop != nil {
		channels.Desktop = *desktop
	}
	return channels, n.Store.SetNoticeChannels(ctx, channels)
}
