package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"ambit/internal/event"
	"ambit/internal/testenv"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runOf(c Conversation, text string) []event.Event {
	return []event.Event{
		{Conversation: c.ID, Time: time.Now(), Data: &event.RunStarted{}},
		{Conversation: c.ID, Time: time.Now(), Data: &event.UserMessage{Text: text}},
	}
}

func read(t *testing.T, s *Store, filter Filter) []event.Event {
	t.Helper()
	var all []event.Event
	for e, err := range s.Events(t.Context(), filter) {
		must(t, err)
		all = append(all, e)
	}
	return all
}

func TestEventsComeBackInOrderFromAnOddlyNamedFolder(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my data #1 50% 한글")
	s, c, other := open(t, dir), NewConversation("/a"), NewConversation("/b")
	must(t, s.Append(t.Context(), c, runOf(c, "it's '; DROP TABLE events; \x00")))
	must(t, s.Append(t.Context(), other, runOf(other, "other")))
	must(t, s.Close())

	s = open(t, dir)
	got := read(t, s, Filter{Conversation: c.ID, Types: []event.Payload{new(event.UserMessage)}})
	if len(got) != 1 || got[0].Seq != 2 || got[0].Data.(*event.UserMessage).Text != "it's '; DROP TABLE events; \x00" {
		t.Errorf("got %+v", got)
	}
	if found, err := s.Conversation(t.Context(), c.ID[:8]); err != nil || found.Workspace != "/a" {
		t.Errorf("by prefix: %+v, %v", found, err)
	}
	if all, _ := s.Conversations(t.Context(), "", 9); len(all) != 2 || all[0].ID != other.ID {
		t.Errorf("newest first: %+v", all)
	}
	if info, _ := os.Stat(filepath.Join(dir, "ambit.db")); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestDatabaseThatCannotBeReadIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	newer := t.TempDir()
	s := open(t, newer)
	must(t, s.exec(t.Context(), "PRAGMA user_version = 999"))
	must(t, s.Close())
	garbage := testenv.Dir(t, map[string]string{"ambit.db": strings.Repeat("not a database ", 100)})

	for dir, want := range map[string]string{newer: "newer Ambit", garbage: "moving it away"} {
		before := testenv.Read(t, dir, "ambit.db")
		if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if testenv.Read(t, dir, "ambit.db") != before {
			t.Errorf("%s: the file changed", want)
		}
	}
}

func TestOpenersThatStartTogetherLoseNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			s, err := Open(t.Context(), dir)
			if err != nil {
				return err
			}
			c := NewConversation("")
			for range 10 {
				err = errors.Join(err, s.Append(t.Context(), c, runOf(c, "x")))
			}
			return errors.Join(err, s.Close())
		})
	}
	must(t, group.Wait())
	if got := len(read(t, open(t, dir), Filter{})); got != 160 {
		t.Errorf("%d events, want 160", got)
	}
}

func TestDamagedRecordIsReportedAndTheRestLoad(t *testing.T) {
	t.Parallel()
	s, c := open(t, t.TempDir()), NewConversation("")
	must(t, s.Append(t.Context(), c, append(runOf(c, "one"), runOf(c, "two")...)))
	must(t, s.exec(t.Context(), "UPDATE events SET data = substr(data, 1, 5) WHERE seq = 2"))
	got := read(t, s, Filter{})
	if damaged, ok := got[1].Data.(*event.Damaged); !ok || damaged.Was != "user_message" || len(got) != 4 {
		t.Errorf("got %+v", got)
	}
}

func TestFullDiskStoresAllOrNoneAndRecovers(t *testing.T) {
	t.Parallel()
	s, c := open(t, t.TempDir()), NewConversation("")
	must(t, s.Append(t.Context(), c, runOf(c, "old")))
	must(t, s.exec(t.Context(), "PRAGMA max_page_count = 1"))
	large := runOf(c, strings.Repeat("x", 1<<16))
	if err := s.Append(t.Context(), c, large); err == nil || large[0].Seq != 0 || len(read(t, s, Filter{})) != 2 {
		t.Fatalf("error %v, seq %d", err, large[0].Seq)
	}
	must(t, s.exec(t.Context(), "PRAGMA max_page_count = 100000"))
	must(t, s.Append(t.Context(), c, large))
	if got := len(read(t, s, Filter{})); got != 4 {
		t.Errorf("%d events, want 4", got)
	}
}

func TestConversationHasOneOwnerAtATime(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	lock, err := s.LockConversation("a")
	must(t, err)
	if _, err := s.LockConversation("a"); !errors.Is(err, ErrBusy) || !s.ConversationLocked("a") {
		t.Errorf("second owner: %v", err)
	}
	must(t, lock.Close())
	if s.ConversationLocked("a") {
		t.Error("still owned")
	}
}

func TestRevokingTrustTakesGrantsAndRulesWithIt(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, t.TempDir()), t.Context()
	for _, dir := range []string{"/a", "/b"} {
		must(t, s.SaveTrust(ctx, Trust{Workspace: dir, Approval: "ask"}))
		must(t, s.AddGrant(ctx, dir, "port:1"))
		must(t, s.AddRule(ctx, dir, "{}", "commit"))
	}
	must(t, s.SaveTrust(ctx, Trust{Workspace: "/b", Approval: "auto"}))
	must(t, s.RevokeTrust(ctx, "/a"))
	gone, _ := s.Grants(ctx, "/a")
	kept, _ := s.Grants(ctx, "/b")
	rules, _ := s.Rules(ctx, "")
	if _, err := s.Trust(ctx, "/a"); !errors.Is(err, ErrNotFound) || len(gone) != 0 || len(kept) != 1 || len(rules) != 1 {
		t.Errorf("trust %v, grants %v and %v, rules %v", err, gone, kept, rules)
	}
}

func TestEachMigrationSetsItsOwnVersion(t *testing.T) {
	t.Parallel()
	steps, err := fs.Glob(migrations, "migrations/*.sql")
	for i, step := range steps {
		text, _ := fs.ReadFile(migrations, step)
		if want := fmt.Sprintf("PRAGMA user_version = %d;\n", i+1); !strings.HasSuffix(string(text), want) {
			t.Errorf("%s must end with %q, or every start runs the migrator", step, want)
		}
	}
	if err != nil || len(steps) == 0 {
		t.Fatalf("%d migrations: %v", len(steps), err)
	}
}

func TestWatchWakesAtWritesOfThisProcessAndOfAnother(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var stores [2]*Store
	for i := range stores {
		var err error
		if stores[i], err = Open(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		defer stores[i].Close()
	}
	// Each look makes the next write, so a write that woke nobody would hang.
	var written int64
	err := stores[0].Watch(t.Context(), time.Hour, func() bool {
		if seen, _ := stores[0].LastSeq(t.Context()); seen < written {
			return true
		}
		written++
		return stores[written%2].AppendAudit(t.Context(), &event.Configured{}) == nil && written < 6
	})
	if err != nil || written != 6 {
		t.Errorf("%d writes: %v", written, err)
	}
}
