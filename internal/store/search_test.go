package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pressly/goose/v3"
	"golang.org/x/text/unicode/norm"

	"ambit/internal/event"
)

func found(t *testing.T, s *Store, words string) (texts []string) {
	t.Helper()
	events, err := s.Search(t.Context(), words, 0, 10)
	must(t, err)
	for _, e := range events {
		texts = append(texts, MessageText(e.Data))
	}
	return texts
}

func TestSearchFindsWordsInAnyScript(t *testing.T) {
	t.Parallel()
	s, c := open(t, t.TempDir()), NewConversation("")
	messages := []string{"내일 팀회의를 합니다", "Café API를 refactoring", "東京タワーへ行く", "call os.ReadFile OR not", "회사 의자", "go"}
	for _, text := range messages {
		must(t, s.Append(t.Context(), c, runOf(c, norm.NFD.String(text))))
	}
	for words, want := range map[string][]int{
		"회의": {0}, norm.NFD.String("회의"): {0}, "팀회의": {0}, "회": {4, 0}, "를": {1, 0}, "합니다 내일": {0}, "내일 의자": nil,
		"cafe": {1}, "REFACT": {1}, "api를": {1}, "タワー": {2}, "京": {2}, "os.readfile": {3}, "OR": {3}, `"call" NOT*`: {3},
		"go": {5}, "ca": nil, `a"b`: nil, "-": nil, "x\x00y": nil, "": nil,
	} {
		var texts []string
		for _, i := range want {
			texts = append(texts, messages[i])
		}
		if got := found(t, s, words); !slices.Equal(got, texts) {
			t.Errorf("%q found %q, want %q", words, got, texts)
		}
	}
}

func TestDeletedConversationIsInNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, doomed, kept := open(t, dir), NewConversation(""), NewConversation("")
	doomed.Title = "zanzibar"
	for i := range 60 {
		must(t, s.Append(t.Context(), doomed, runOf(doomed, strings.Repeat("zanzibar ", 1+i*i))))
		must(t, s.Append(t.Context(), kept, runOf(kept, "harmless")))
		must(t, s.Index(t.Context()))
	}
	text := filepath.Join(s.KeptDir(doomed.ID), "1")
	must(t, os.MkdirAll(filepath.Dir(text), 0o700))
	must(t, os.WriteFile(text, []byte("zanzibar"), 0o600))
	holders := func() (names []string) {
		paths, _ := filepath.Glob(filepath.Join(dir, "ambit.db*"))
		for _, path := range append(paths, text) {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("zibar")) {
				names = append(names, path)
			}
		}
		return names
	}
	lock, err := s.LockConversation(doomed.ID)
	must(t, err)
	if err := s.DeleteConversation(t.Context(), doomed.ID); !errors.Is(err, ErrBusy) || len(holders()) == 0 {
		t.Fatalf("deleting an open conversation: %v", err)
	}
	must(t, lock.Close())
	must(t, s.DeleteConversation(t.Context(), doomed.ID))
	if left := holders(); len(left) > 0 || len(found(t, s, "harmless")) != 10 {
		t.Errorf("left in %v", left)
	}
}

// upgraded fills a database of an earlier format, and opens it.
func upgraded(t *testing.T, format int64, fill string) *Store {
	t.Helper()
	dir := t.TempDir()
	old, err := sql.Open("sqlite", source(filepath.Join(dir, "ambit.db"), ""))
	must(t, err)
	files, _ := fs.Sub(migrations, "migrations")
	migrator, err := goose.NewProvider(goose.DialectSQLite3, old, files)
	must(t, err)
	_, err = migrator.UpTo(t.Context(), format)
	must(t, err)
	_, err = old.Exec(fill)
	must(t, errors.Join(err, old.Close()))
	return open(t, dir)
}

func TestFirstFormatIsUpgraded(t *testing.T) {
	t.Parallel()
	s := upgraded(t, 1, `INSERT INTO conversations VALUES ('abc', '/w', 'Old', x'00', 1, 2);
		INSERT INTO events VALUES (1, 'abc', 'r', 1, 'run_started', '{"model":"m","mode":"plan"}'), (2, 'abc', 'r', 1, 'user_message', '{"text":"walrus"}'),
			(3, 'abc', 'r', 1, 'reply', 'damaged')`)
	listed, _, err := s.ListConversations(t.Context(), ConversationFilter{Limit: 5})
	must(t, err)
	settings, err := s.RunSettings(t.Context(), "abc")
	if err != nil || len(listed) != 1 || listed[0].Title != "Old" || settings.Model != "m" || settings.Mode != "plan" || len(found(t, s, "walrus")) != 1 {
		t.Errorf("got %+v, %+v, %v", listed, settings, err)
	}
}

func TestPagesMissAndRepeatNothing(t *testing.T) {
	t.Parallel()
	s, at := open(t, t.TempDir()), time.Now()
	var c Conversation
	for i := range 7 {
		c = NewConversation("")
		must(t, s.Append(t.Context(), c, []event.Event{{Conversation: c.ID, Time: at, Data: &event.RunStarted{}}}))
		must(t, s.UpdateConversation(t.Context(), c.ID, ConversationUpdate{Pinned: new(i%3 == 0)}))
	}
	whole, _, err := s.ListConversations(t.Context(), ConversationFilter{Limit: 7})
	must(t, err)
	var paged []Conversation
	for cursor, more := "", true; more; more = cursor != "" {
		var page []Conversation
		page, cursor, err = s.ListConversations(t.Context(), ConversationFilter{Limit: 2, Cursor: cursor})
		must(t, err)
		paged = append(paged, page...)
	}
	if len(whole) != 7 || !whole[2].Pinned || whole[3].Pinned || !slices.EqualFunc(whole, paged, func(a, b Conversation) bool { return a.ID == b.ID }) {
		t.Errorf("whole %v, paged %v", whole, paged)
	}

	for _, size := range []int{400, 5000, 400, 400} {
		must(t, s.Append(t.Context(), c, runOf(c, strings.Repeat("x", size))[1:]))
	}
	var counts []int
	for filter, more := (Filter{Conversation: c.ID, NewestFirst: true}), true; more; {
		var page []event.Event
		page, more, err = s.EventPage(t.Context(), filter, 100, 1000)
		must(t, err)
		counts, filter.Before = append(counts, len(page)), page[len(page)-1].Seq
	}
	if !slices.Equal(counts, []int{2, 1, 2}) {
		t.Errorf("pages of %v", counts)
	}
}

// crowded holds 100,000 messages of 60 words, a third of them Korean, in 20 conversations.
func crowded(b *testing.B) (*Store, Conversation) {
	s, err := Open(context.Background(), b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { s.Close() })
	rank := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)
	var c Conversation
	for range 20 {
		c = NewConversation("")
		events := runOf(c, "start")
		for range 5000 {
			var text strings.Builder
			for range 20 {
				n := rank.Uint64()
				fmt.Fprintf(&text, "word%d the %c%c를 ", rank.Uint64(), '가'+rune(n%300), '나'+rune(n/300))
			}
			events = append(events, runOf(c, text.String()+"refactoring")[1])
		}
		if err := s.Append(b.Context(), c, events); err != nil {
			b.Fatal(err)
		}
	}
	return s, c
}

func BenchmarkAmong100000Messages(b *testing.B) {
	s, c := crowded(b)
	began := time.Now()
	if err := s.Index(b.Context()); err != nil {
		b.Fatal(err)
	}
	indexing := time.Since(began)
	repeat := func(name string, do func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := do(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, words := range []string{"the", "word4711", "word1", "word", "refactor", "가나", "를", "word77 각나", "absent"} {
		repeat("search "+words, func() error { _, err := s.Search(b.Context(), words, 0, 50); return err })
	}
	repeat("newest events", func() error {
		_, _, err := s.EventPage(b.Context(), Filter{Conversation: c.ID, NewestFirst: true}, 200, 512<<10)
		return err
	})
	b.Run("delete", func(b *testing.B) {
		for b.Loop() {
			if err := s.DeleteConversation(b.Context(), c.ID); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(indexing.Seconds(), "s-to-index-all")
	})
}

func TestSearchFindsATitleByItsConversationsFirstMessage(t *testing.T) {
	t.Parallel()
	s, c, ctx := open(t, t.TempDir()), NewConversation(""), t.Context()
	rewound := runOf(c, "rewound")
	must(t, s.Append(ctx, c, rewound))
	must(t, s.Append(ctx, c, []event.Event{{Conversation: c.ID, Data: &event.Rewound{To: rewound[1].Seq}}}))
	must(t, s.Append(ctx, c, slices.Concat(runOf(c, "first plan"), runOf(c, "second plan"))))
	must(t, s.UpdateConversation(ctx, c.ID, ConversationUpdate{Title: new("Café plan, 팀회의")}))
	for words, want := range map[string][]string{
		"CAFE": {"first plan"}, "회의 caf": {"first plan"}, "plan": {"second plan", "first plan"}, "afe": nil, "cafe other": nil,
	} {
		if got := found(t, s, words); !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", words, got, want)
		}
	}
}
