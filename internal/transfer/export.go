package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"ambit/internal/connect/mcp"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/history"
	"ambit/internal/store"
)

// exportFormat is raised when an older Ambit could misread an export.
const exportFormat = 2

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
	Run          *store.AutomationRun    `json:"automation_run,omitempty"`
	Conversation *exportedConversation   `json:"conversation,omitempty"`
	Event        *exportedEvent          `json:"event,omitempty"`
	Queued       *event.UserMessage      `json:"queued,omitempty"`

	Memory          string                 `json:"memory,omitempty"`
	Extension       *extension.Portable    `json:"extension,omitempty"`
	Roots           json.RawMessage        `json:"roots,omitempty"`
	SwitchedOff     *store.OptedOut        `json:"switched_off,omitempty"`
	MCP             *mcp.Portable          `json:"mcp,omitempty"`
	LanguageServers *store.LanguageServers `json:"language_servers,omitempty"`
	Notices         *store.NoticeChannels  `json:"notices,omitempty"`
	Connection      *store.Connection      `json:"connection,omitempty"`
	LeftOut         *Item                  `json:"left_out,omitempty"`

	// Goal follows all conversations.
	Goal *store.GoalRecord `json:"goal,omitempty"`
	// Audit is a line of the audit trail from outside any conversation.
	Audit *history.Entry `json:"audit,omitempty"`
	End   bool           `json:"end,omitempty"`
}

type exportedWorkspace struct {
	store.Trust
	Grants []string `json:"grants,omitempty"`
	// Recipe is how its worktrees are prepared.
	Recipe json.RawMessage `json:"recipe,omitempty"`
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

// Export writes the user's data as JSON lines. It returns what had to be left out, beside what always is.
func (h Home) Export(ctx context.Context, w io.Writer) (leftOut []Item, _ error) {
	out := json.NewEncoder(w)
	for _, part := range []func(context.Context) ([]line, error){h.configuration, h.services, h.extensions, h.scratchFolders} {
		unchecked, err := part(ctx)
		var lines []line
		for _, l := range unchecked {
			lines = append(lines, h.withoutSecrets(l)...)
		}
		for i := 0; i < len(lines) && err == nil; i++ {
			if err = out.Encode(lines[i]); lines[i].LeftOut != nil {
				leftOut = append(leftOut, *lines[i].LeftOut)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return leftOut, exportHistory(ctx, h.Store, out)
}

// scratchFolders names those that hold files. Like a workspace, one can be of any size and hold secrets, so it stays behind.
func (h Home) scratchFolders(ctx context.Context) (lines []line, _ error) {
	conversations, err := h.Store.Conversations(ctx, "", -1)
	for _, c := range conversations {
		if files, _ := os.ReadDir(h.Scratch(c.ID)); len(files) > 0 { // most have none
			lines = append(lines, line{LeftOut: &Item{KindFile, h.Scratch(c.ID)}})
		}
	}
	return lines, err
}

func exportHistory(ctx context.Context, records *store.Store, out *json.Encoder) error {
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
	for entry, err := range history.Audit(ctx, records, store.Filter{Outside: true}) {
		if err == nil {
			err = out.Encode(line{Audit: &entry})
		}
		if err != nil {
			return err
		}
	}
	return out.Encode(line{End: true})
}

func (h Home) configuration(ctx context.Context) ([]line, error) {
	records := h.Store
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
		// In an export, HasKey stands for any credential that must be given again.
		saved := h.Providers.SavedCredentials(ctx, p)
		p.HasKey = p.HasKey || saved.KeyCommand || saved.SignedIn || len(saved.Headers) > 0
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
		runs, err := records.AutomationRuns(ctx, store.RunFilter{Automation: a.ID, States: endedStates()})
		if err != nil {
			return nil, err
		}
		for _, run := range slices.Backward(runs) {
			lines = append(lines, line{Run: &run})
		}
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
		recipe, err := records.WorktreeRecipe(ctx, trust.Workspace)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		lines = append(lines, line{Workspace: &exportedWorkspace{trust, grants, recipe}})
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
