package history

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/store"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func exportOf(t *testing.T, s *store.Store) string {
	t.Helper()
	var text strings.Builder
	must(t, Export(t.Context(), s, &text))
	return text.String()
}

func waiting() []event.UserMessage {
	return []event.UserMessage{
		{ID: "z", Text: "first", Attachments: []event.Attachment{{Name: "a.txt", Text: "attached"}}},
		{ID: "a", Text: "second", Command: "/plan second", Mode: "plan"},
	}
}

// fullExport has one record of each kind.
func fullExport(t *testing.T) (string, store.Conversation) {
	t.Helper()
	ctx, s, c := t.Context(), newStore(t), store.NewConversation("/w")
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
			s.Theme, s.DefaultProvider, s.Search = "dark", "extra", store.Search{Service: "searxng", BaseURL: "https://search.example"}
		}))
	return exportOf(t, s), c
}

func TestImportGrantsNothingUnaskedAndReplacesNothing(t *testing.T) {
	t.Parallel()
	export, c := fullExport(t)
	ctx, s := t.Context(), newStore(t)
	ours := store.Provider{Name: "work", Protocol: "chat", BaseURL: "https://ours.example/v1", HasKey: true}
	must(t, s.SaveProvider(ctx, ours), s.SetWeb(ctx, true))
	resaved := "\xEF\xBB\xBF" + strings.ReplaceAll(export, "\n", "\r\n")
	report, err := Import(ctx, s, strings.NewReader(resaved), ImportOptions{})
	must(t, err)
	var kinds []string
	for _, permission := range report.Permissions {
		kinds = append(kinds, permission.Kind)
	}
	if report.Conversations != 1 || report.Prices != 1 || !slices.Equal(kinds, []string{"search", "provider", "trust", "grant", "rule"}) {
		t.Errorf("reported %+v", report)
	}
	after := exportOf(t, s)
	for _, granted := range []string{"theirs.example", "extra", "search.example", "commit", "env:NAME", `"off"`} {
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

	_, err = Import(ctx, s, strings.NewReader(export), ImportOptions{Permissions: true})
	must(t, err)
	providers, _ := s.Providers(ctx)
	general, _ := s.Settings(ctx)
	rules, _ := s.Rules(ctx, "/w")
	if len(providers) != 2 || providers[0] != ours || providers[1].HasKey || general.DefaultProvider != "" || general.Theme != "dark" || len(rules) != 1 {
		t.Errorf("got %+v, %+v, %+v", providers, general, rules)
	}
	once := exportOf(t, s)
	if again, err := Import(ctx, s, strings.NewReader(export), ImportOptions{Permissions: true}); err != nil || len(again.Permissions) > 0 || exportOf(t, s) != once {
		t.Errorf("a second import changed something: %+v, %v", again, err)
	}
}

func TestQueuedMessagesAreImportedInOrderAndOnce(t *testing.T) {
	t.Parallel()
	export, c := fullExport(t)
	ctx, s := t.Context(), newStore(t)
	for range 2 {
		_, err := Import(ctx, s, strings.NewReader(export), ImportOptions{})
		must(t, err)
		if queue, err := s.Queue(ctx, c.ID); err != nil || !reflect.DeepEqual(queue, waiting()) {
			t.Fatalf("the queue is %+v: %v", queue, err)
		}
	}
}

func TestFaultyExportChangesNothing(t *testing.T) {
	t.Parallel()
	export, c := fullExport(t)
	s := newStore(t)
	empty := exportOf(t, s)
	faulty := []string{"", "{}", export[:len(export)/2], strings.TrimSuffix(export, "{\"end\":true}\n"), export + export}
	for _, change := range [][2]string{
		{`"ambit_export":1`, `"ambit_export":2`},
		{c.ID, "../../../etc"},
		{`"to":4`, `"to":99`},
		{`"type":"decision"`, `"type":"status"`},
		{`"input":1`, `"input":-1`},
		{"https://extra", "http://extra"},
		{`"sandbox":"off"`, `"sandbox":"none"`},
		{"env:NAME", "all"},
		{"dark", "pink"},
		{`"id":"z"`, `"id":""`},
	} {
		faulty = append(faulty, strings.Replace(export, change[0], change[1], 1))
	}
	for i, text := range faulty {
		if _, err := Import(t.Context(), s, strings.NewReader(text), ImportOptions{Permissions: true}); !errors.Is(err, ErrBadExport) || exportOf(t, s) != empty {
			t.Fatalf("export %d: %v", i, err)
		}
	}
}
