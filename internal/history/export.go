package history

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"ambit/internal/event"
	"ambit/internal/store"
)

// exportFormat is raised when an older Ambit could misread an export.
const exportFormat = 1

// line is one line of an export, and has one of its fields. Format comes first
// and End last, so that a file which was cut short is noticed. A conversation's events
// follow it, and then the messages that wait in its queue.
type line struct {
	Format       int                     `json:"ambit_export,omitempty"`
	Settings     *store.Settings         `json:"settings,omitempty"`
	Provider     *store.Provider         `json:"provider,omitempty"`
	Price        *store.Price            `json:"price,omitempty"`
	Workspace    *exportedWorkspace      `json:"workspace,omitempty"`
	Rule         *exportedRule           `json:"rule,omitempty"`
	Automation   *store.AutomationRecord `json:"automation,omitempty"`
	Conversation *exportedConversation   `json:"conversation,omitempty"`
	Event        *exportedEvent          `json:"event,omitempty"`
	Queued       *event.UserMessage      `json:"queued,omitempty"`
	// Goal follows all conversations.
	Goal *store.GoalRecord `json:"goal,omitempty"`
	// Audit is a line of the audit trail from outside any conversation.
	Audit *Entry `json:"audit,omitempty"`
	End   bool   `json:"end,omitempty"`
}

type exportedWorkspace struct {
	store.Trust
	Grants []string `json:"grants,omitempty"`
}

type exportedRule struct {
	Workspace string `json:"workspace"`
	Encoded   string `json:"rule"`
}

type exportedConversation struct {
	store.Conversation
	Settings store.RunSettings `json:"settings"`
}

type exportedEvent struct {
	Seq  int64           `json:"seq"`
	Run  string          `json:"run,omitempty"`
	Time time.Time       `json:"time"`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

// WriteConversation writes a conversation as it now stands in Markdown, or its whole log as one JSON event a line.
func WriteConversation(ctx context.Context, records *store.Store, id string, asJSON bool, w io.Writer) error {
	events := records.Transcript(ctx, id)
	if asJSON {
		events = records.Walk(ctx, store.Filter{Conversation: id})
	}
	lines := json.NewEncoder(w)
	for e, err := range events {
		if err == nil && asJSON {
			err = lines.Encode(e)
		} else if err == nil {
			_, err = io.WriteString(w, Markdown(e))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Export writes all of the user's records, but no secret, as JSON lines.
func Export(ctx context.Context, records *store.Store, w io.Writer) error {
	out := json.NewEncoder(w)
	lines, err := configuration(ctx, records)
	for i := 0; i < len(lines) && err == nil; i++ {
		err = out.Encode(lines[i])
	}
	if err != nil {
		return err
	}
	conversations, err := records.Conversations(ctx, "", -1)
	for i := len(conversations) - 1; i >= 0 && err == nil; i-- {
		err = exportConversation(ctx, records, conversations[i], out)
	}
	if err == nil {
		err = exportGoals(ctx, records, conversations, out)
	}
	if err != nil {
		return err
	}
	for entry, err := range Audit(ctx, records, store.Filter{Outside: true}) {
		if err == nil {
			err = out.Encode(line{Audit: &entry})
		}
		if err != nil {
			return err
		}
	}
	return out.Encode(line{End: true})
}

func configuration(ctx context.Context, records *store.Store) ([]line, error) {
	settings, err := records.Settings(ctx)
	if err != nil {
		return nil, err
	}
	lines := []line{{Format: exportFormat}, {Settings: &settings}}
	providers, err := records.Providers(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range providers {
		lines = append(lines, line{Provider: &p})
	}
	prices, err := records.Prices(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range prices {
		lines = append(lines, line{Price: &p})
	}
	automations, err := records.AutomationRecords(ctx)
	if err != nil {
		return nil, err
	}
	for _, a := range automations {
		lines = append(lines, line{Automation: &a})
	}
	consents, err := consents(ctx, records)
	return append(lines, consents...), err
}

func consents(ctx context.Context, records *store.Store) (lines []line, _ error) {
	trusted, err := records.Trusted(ctx)
	if err != nil {
		return nil, err
	}
	for _, trust := range trusted {
		grants, err := records.Grants(ctx, trust.Workspace)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line{Workspace: &exportedWorkspace{trust, grants}})
	}
	rules, err := records.Rules(ctx, "")
	for _, rule := range rules {
		lines = append(lines, line{Rule: &exportedRule{rule.Workspace, rule.Encoded}})
	}
	return lines, err
}

func exportConversation(ctx context.Context, records *store.Store, c store.Conversation, out *json.Encoder) error {
	settings, err := records.RunSettings(ctx, c.ID)
	if err == nil {
		err = out.Encode(line{Conversation: &exportedConversation{c, settings}})
	}
	if err != nil {
		return err
	}
	// The queue is read before the log, so that a message which is delivered meanwhile is in one of them.
	queue, err := records.Queue(ctx, c.ID)
	if err != nil {
		return err
	}
	for e, err := range records.Walk(ctx, store.Filter{Conversation: c.ID}) {
		if err == nil {
			err = out.Encode(line{Event: exported(e)})
		}
		if err != nil {
			return err
		}
		if delivered, ok := e.Data.(*event.UserMessage); ok {
			queue = slices.DeleteFunc(queue, func(m event.UserMessage) bool { return m.ID == delivered.ID })
		}
	}
	for _, message := range queue {
		if err := out.Encode(line{Queued: &message}); err != nil {
			return err
		}
	}
	return nil
}

func exported(e event.Event) *exportedEvent {
	data, _ := json.Marshal(e.Data) // it was read from JSON
	return &exportedEvent{e.Seq, e.Run, e.Time, e.Data.Type(), data}
}
