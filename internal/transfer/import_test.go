package transfer

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect/mcp"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/extension/extensiontest"
	"ambit/internal/policy"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/testenv"
	"ambit/internal/vault"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T) Home {
	t.Helper()
	l := extensiontest.Library(t, nil)
	l.Workspace = nil
	secrets := vault.Open(vault.Config{Dir: l.Data})
	return Home{
		Store: l.Store, Library: l, Masker: redact.New(nil), Scratch: func(id string) string { return filepath.Join(l.Data, id, "files") },
		Providers: endpoint.Registry{Store: l.Store, Vault: secrets}, MCP: mcp.New(mcp.Config{Store: l.Store, Vault: secrets, Home: l.Data}),
	}
}

func exportOf(t *testing.T, h Home) string {
	t.Helper()
	var text strings.Builder
	_, err := h.Export(t.Context(), &text)
	must(t, err)
	return text.String()
}

func waiting() []event.UserMessage {
	return []event.UserMessage{
		{ID: "z", Text: "first", Attachments: []event.Attachment{{Name: "a.txt", Text: "attached"}}},
		{ID: "a", Text: "second", Command: "/plan second", Mode: "plan"},
	}
}

func fullExport(t *testing.T) (string, store.Conversation) {
	t.Helper()
	h, c := fullHome(t)
	return exportOf(t, h), c
}

// fullHome has one record of each kind.
func fullHome(t *testing.T) (Home, store.Conversation) {
	t.Helper()
	h := newHome(t)
	ctx, s, c := t.Context(), h.Store, store.NewConversation("/w")
	rule := policy.Rule{Kind: policy.KindCommit}.Encode()
	var events []event.Event
	for _, data := range []event.Payload{
		&event.RunStarted{ModelChoice: event.ModelChoice{Provider: "work", BaseURL: "https://theirs.example/v1", Model: "m"}, Mode: "plan", Approval: "auto"},
		&event.UserMessage{Text: "kept"}, &event.Decision{Rules: []string{rule}}, &event.UserMessage{Text: "regretted"}, &event.Rewound{To: 4},
	} {
		events = append(events, event.Event{Conversation: c.ID, Time: time.Now(), Data: data})
	}
	must(t, s.Append(ctx, c, events), s.Enqueue(ctx, c.ID, waiting()[0], false), s.Enqueue(ctx, c.ID, waiting()[1], false),
		s.SaveProvider(ctx, store.Provider{Name: "work", Protocol: "chat", BaseURL: "https://theirs.example/v1", HasKey: true}),
		s.SaveProvider(ctx, store.Provider{Name: "extra", Protocol: "chat", BaseURL: "https://extra.example/v1", HasKey: true}),
		s.SavePrice(ctx, store.Price{Provider: "work", Model: "m", Input: 1}),
		s.SaveTrust(ctx, store.Trust{Workspace: "/w", Approval: "auto", Sandbox: "off"}),
		s.AddGrant(ctx, "/w", "env:NAME"), s.AddRule(ctx, "/w", rule, "commit"),
		s.UpdateSettings(ctx, func(s *store.Settings) {
			s.Theme, s.DefaultProvider, s.Search = "dark", "extra", store.Search{Service: "brave", BaseURL: "https://search.example", HasKey: true}
			s.Relay = "https://relay.example"
		}), s.SaveWorktreeRecipe(ctx, "/w", []byte(`{"setup":["make"]}`)))
	must(t, s.Import(ctx, false, func(in store.Importer) error {
		_, err := in.Automation(store.AutomationRecord{ID: "a1", Name: "digest", Definition: []byte("{}")})
		_, runErr := in.AutomationRun(store.AutomationRun{ID: "r1", Automation: "a1", State: store.RunFinished})
		entry := store.GoalEntry{Time: time.Now(), Kind: "note", Data: []byte("{}")}
		_, goalErr := in.Goal(store.GoalRecord{Goal: store.Goal{ID: c.ID, Workspace: "/w", State: "paused", Data: []byte("{}")}, Entries: []store.GoalEntry{entry}})
		return errors.Join(err, runErr, goalErr)
	}))
	furnish(t, h)
	testenv.Write(t, h.Scratch(c.ID), map[string]string{"chart.png": ""})
	return h, c
}

func TestImportGrantsNothingUnaskedAndReplacesNothing(t *testing.T) {
	t.Parallel()
	export, c := fullExport(t)
	ctx, h := t.Context(), newHome(t)
	s := h.Store
	ours := store.Provider{Name: "work", Protocol: "chat", BaseURL: "https://ours.example/v1", HasKey: true}
	must(t, s.SaveProvider(ctx, ours), s.SetWeb(ctx, true))
	resaved := "\xEF\xBB\xBF" + strings.ReplaceAll(export, "\n", "\r\n")
	report, err := h.Import(ctx, strings.NewReader(resaved), ImportOptions{})
	must(t, err)
	var kinds []string
	for _, permission := range report.Permissions {
		kinds = append(kinds, permission.Kind)
	}
	if report.Conversations != 1 || report.Prices+report.Goals+report.Automations != 3 || !slices.Equal(kinds, []string{"search", "provider", "trust", "grant", "recipe", "rule", "mcp", "mcp", "language_server", "roots"}) {
		t.Errorf("reported %+v", report)
	}
	after := exportOf(t, h)
	for _, granted := range []string{"theirs.example", "extra", "search.example", "commit", "env:NAME", `"off"`, "--all", "zls", ".other", "make"} {
		if strings.Contains(after, granted) {
			t.Errorf("%s came in unasked:\n%s", granted, after)
		}
	}
	settings, _ := s.RunSettings(ctx, c.ID)
	kept, _ := s.Search(ctx, "kept", 0, 9)
	rewound, _ := s.Search(ctx, "regretted", 0, 9)
	if settings.Approval != "" || settings.Mode != "plan" || len(kept) != 1 || len(rewound) != 0 {
		t.Errorf("settings %+v, found %v and %v", settings, kept, rewound)
	}

	_, err = h.Import(ctx, strings.NewReader(export), ImportOptions{Permissions: true})
	must(t, err)
	providers, _ := s.Providers(ctx)
	general, _ := s.Settings(ctx)
	rules, _ := s.Rules(ctx, "/w")
	if len(providers) != 2 || providers[0] != ours || providers[1].HasKey || general.DefaultProvider != "" || general.Theme != "dark" || len(rules) != 1 {
		t.Errorf("got %+v, %+v, %+v", providers, general, rules)
	}
	once := exportOf(t, h)
	if again, err := h.Import(ctx, strings.NewReader(export), ImportOptions{Permissions: true}); err != nil || len(again.Permissions) > 0 || exportOf(t, h) != once {
		t.Errorf("a second import changed something: %+v, %v", again, err)
	}
}

func TestQueuedMessagesAreImportedInOrderAndOnce(t *testing.T) {
	t.Parallel()
	export, c := fullExport(t)
	ctx, h := t.Context(), newHome(t)
	s := h.Store
	for range 2 {
		_, err := h.Import(ctx, strings.NewReader(export), ImportOptions{})
		must(t, err)
		if queue, err := s.Queue(ctx, c.ID); err != nil || !reflect.DeepEqual(queue, waiting()) {
			t.Fatalf("the queue is %+v: %v", queue, err)
		}
	}
}

func TestFaultyExportChangesNothing(t *testing.T) {
	t.Parallel()
	export, c := fullExport(t)
	h := newHome(t)
	empty := exportOf(t, h)
	faulty := []string{"", "{}", export[:len(export)/2], strings.TrimSuffix(export, "{\"end\":true}\n"), export + export}
	for _, change := range [][2]string{
		{`"ambit_export":2`, `"ambit_export":3`},
		{`"name":"plain"`, `"name":"../plain"`},
		{"~/.other/skills", "../skills"},
		{`"argv":["zls"]`, `"argv":[]`},
		{`"id":"` + c.ID, `"id":"../../../etc`},
		{`"to":4`, `"to":99`},
		{`"type":"decision"`, `"type":"status"`},
		{`"input":1`, `"input":-1`},
		{"https://extra", "http://extra"},
		{`"sandbox":"off"`, `"sandbox":"none"`},
		{"env:NAME", "all"},
		{"dark", "pink"},
		{`"state":"finished"`, `"state":"queued"`},
		{`"id":"z"`, `"id":""`},
	} {
		faulty = append(faulty, strings.Replace(export, change[0], change[1], 1))
	}
	for i, text := range faulty {
		if _, err := h.Import(t.Context(), strings.NewReader(text), ImportOptions{Permissions: true}); !errors.Is(err, ErrBadExport) || exportOf(t, h) != empty {
			t.Fatalf("export %d: %v", i, err)
		}
	}
}

func TestRestrictionsAreAlwaysImportedAndLaterGrantsAccountedFor(t *testing.T) {
	t.Parallel()
	deny := policy.Rule{Kind: policy.KindDeny, Pattern: "fetch:evil.example.com"}.Encode()
	ask := policy.Rule{Kind: policy.KindAsk, Pattern: "read:secrets/**"}.Encode()
	allow := policy.Rule{Kind: policy.KindFetch, Pattern: "good.example.com"}.Encode()
	for _, format := range []int{1, exportFormat} {
		ctx, h := t.Context(), newHome(t)
		load := func(permissions bool, grants ...string) (Report, []string) {
			var text strings.Builder
			for _, l := range []line{
				{Format: format},
				{Automation: &store.AutomationRecord{ID: "a1", Name: "digest", Definition: []byte("{}"), Grants: grants}},
				{Rule: &exportedRule{"/w", ask}},
				{End: true},
			} {
				must(t, json.NewEncoder(&text).Encode(l))
			}
			report, err := h.Import(ctx, strings.NewReader(text.String()), ImportOptions{Permissions: permissions})
			records, readErr := h.Store.AutomationRecords(ctx)
			must(t, err, readErr)
			return report, records[0].Grants
		}
		report, grants := load(false, allow, deny)
		if rules, _ := h.Store.Rules(ctx, "/w"); len(rules) != 1 || len(report.Added) != 2 || !slices.Equal(grants, []string{deny}) {
			t.Errorf("by default: %+v, %v, %+v", rules, grants, report)
		}
		if report, grants = load(true, allow, deny); len(report.Permissions) != 1 || !slices.Equal(grants, []string{deny, allow}) {
			t.Errorf("with permissions: %v, %+v", grants, report)
		}
		report, grants = load(true, policy.Rule{Kind: policy.KindCommit}.Encode())
		if len(grants) != 2 || !slices.ContainsFunc(report.Kept, func(i Item) bool { return i.Kind == KindGrant }) {
			t.Errorf("with other grants: %v, %+v", grants, report)
		}
	}
}
