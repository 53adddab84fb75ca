package automation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/store"
	"ambit/internal/vault"
)

const monday = "2026-03-02T09:00:00Z"

func TestEachItemSinceArmingFiresOnceAsOutsideContent(t *testing.T) {
	m := newMachine(t, monday, 3)
	m.open("before")
	m.clock.Add(int64(time.Second))
	id := m.atDesk()
	m.open("a", "b")
	m.after(0, id)
	if payload, _ := m.servers[0].Store.RunPayload(t.Context(), m.runs(id)[0].ID); len(payload) != 1 || !payload[0].Outside || payload[0].Text != "ticket a" || m.runs(id)[0].Cause != Connection {
		t.Errorf("the payload is %+v", payload)
	}
	m.work(2)
	m.open("c")
	m.after(4*time.Minute, id)
	m.claimed(id, "a", "b")
	m.servers = []*Service{m.server()} // a restart
	m.after(time.Minute, id)
	m.after(5*time.Minute, id)
	m.claimed(id, "a", "b", "c")
	if polling := m.get(id).Polling; !polling.Checked.Equal(m.now()) || polling.Trouble != nil {
		t.Errorf("the polling stands at %+v", polling)
	}
	m.noticed()
}

func TestLateListingsAndFailuresNeitherLoseNorRepeat(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m, random := newMachine(t, monday, 1), rand.New(rand.NewPCG(seed, 1))
			id := m.atDesk()
			m.helpdesk.timeless = seed%2 == 0
			minutes := func(most int) time.Duration { return time.Duration(random.IntN(most+1)) * time.Minute }
			for i := range 40 {
				m.open(fmt.Sprint("t", i))
				m.helpdesk.tickets[i].indexed = m.now().Add(minutes(10))
				m.helpdesk.failure = []error{nil, nil, errors.New("offline")}[random.IntN(3)]
				m.after(minutes(12), id)
			}
			m.helpdesk.failure = nil
			m.after(time.Hour, id)
			accounted := 0
			for _, run := range m.runs(id) {
				accounted += max(run.Missed, 1)
			}
			if accounted != 40 {
				t.Errorf("the history accounts for %d of 40 items", accounted)
			}
			m.after(time.Hour, id)
			m.after(time.Hour, id)
			if a, _ := m.servers[0].record(t.Context(), id); len(readCursor(a.StoredAutomation).Seen) > 0 {
				t.Errorf("the cursor keeps growing: %s", a.Cursor)
			}
		})
	}
}

func TestAClockThatIsSetBackRepeatsAndSkipsNothing(t *testing.T) {
	m := newMachine(t, monday, 1)
	id := m.atDesk()
	m.open("a")
	m.after(0, id)
	m.after(24*time.Hour, id)
	m.after(time.Hour, id) // by now the cursor has forgotten a
	m.clock.Add(int64(-25 * time.Hour))
	m.open("b")
	m.after(0, id)
	m.claimed(id, "a", "b")
}

func TestAnItemWhoseRunHasLeftTheHistoryDoesNotFireAgain(t *testing.T) {
	m := newMachine(t, monday, 1)
	id := m.atDesk()
	m.open("a")
	m.after(0, id)
	m.work(1)
	// The store prunes only after a thousand runs. To add the automation anew empties its history too.
	records := m.servers[0].Store
	stored, err := records.Automation(t.Context(), id)
	m.must(err, records.DeleteAutomation(t.Context(), id), records.AddAutomation(t.Context(), stored, nil))
	m.after(5*time.Minute, id)
	if m.claimed(id); m.helpdesk.polls != 2 {
		t.Errorf("it polled %d times", m.helpdesk.polls)
	}
}

func TestABacklogRunsAsFarAsAPollReachesAndTellsOfTheRest(t *testing.T) {
	m := newMachine(t, monday, 1)
	id := m.atDesk()
	m.open(numbered(150)...)
	m.after(time.Hour, id)
	m.after(5*time.Minute, id)
	m.claimed(id, append([]string{"backlog 0"}, numbered(150)[50:]...)...)
	if entry := m.runs(id)[0]; !strings.Contains(entry.Reason, "only the newest 100") {
		t.Errorf("the entry is %+v", entry)
	}
	m.noticed("passed_over")
}

func TestItemsThatDoNotFitInTheQueueWaitAtTheService(t *testing.T) {
	m := newMachine(t, monday, 1)
	id, all := m.atDesk(), numbered(maxOpen+3)
	for some := range slices.Chunk(all, 70) {
		m.open(some...)
		m.after(5*time.Minute, id)
	}
	m.after(time.Hour, id)
	m.claimed(id, all[:maxOpen]...)
	m.noticed("full", "full")
	for _, run := range m.runs(id)[:3] {
		m.must(m.servers[0].Stop(t.Context(), run.ID))
	}
	m.after(time.Hour, id)
	m.claimed(id, all...)
}

func TestAPollThatDiesHalfWayIsFinishedByTheNext(t *testing.T) {
	m := newMachine(t, monday, 1)
	id := m.atDesk()
	m.open(numbered(8)...)
	m.clock.Add(int64(time.Hour))
	life, kill := context.WithCancel(t.Context())
	defer kill()
	m.helpdesk.load = func(key string) error {
		if key == "t6" {
			kill() // nothing is written from here on
		}
		return nil
	}
	if err := m.servers[0].keepPolling(life, id, false); !errors.Is(err, context.Canceled) {
		t.Errorf("the poll gave %v", err)
	}
	m.claimed(id, numbered(5)...)
	m.servers = []*Service{m.server()}
	m.after(0, id)
	m.claimed(id, numbered(8)...)
}

func TestAnItemThatCannotBeReadIsTriedAgainOrRecorded(t *testing.T) {
	m := newMachine(t, monday, 1)
	id := m.atDesk()
	m.open("a", "b", "c")
	failures := map[string]error{"a": &connect.Failure{Reason: msg.Plain("forbidden")}, "b": &connect.Failure{Reason: msg.Plain("busy"), Transient: true}}
	m.helpdesk.load = func(key string) error { return failures[key] }
	m.after(0, id)
	m.claimed(id, "unreadable 1")
	delete(failures, "b")
	m.after(time.Minute, id)
	m.claimed(id, "unreadable 1", "b", "c")
	m.noticed("passed_over")
}

func TestFailuresBackOffAreShownAndPauseNothing(t *testing.T) {
	t.Parallel()
	for code, c := range map[string]struct {
		failure error
		waits   []time.Duration
		// notice comes with the failure of this number.
		notice string
		at     int
	}{
		"unreachable":  {&connect.Failure{Reason: msg.Plain("offline"), Transient: true}, []time.Duration{1, 2, 4, 8, 15, 15, 15}, "unchecked", 6},
		"rate_limit":   {&connect.Failure{Reason: msg.Plain("slow down"), Wait: time.Hour}, []time.Duration{60, 60}, "", 0},
		"vault_locked": {vault.ErrLocked, []time.Duration{1, 1}, "vault_locked", 1},
		"signed_out":   {oauth.ErrSignIn, []time.Duration{1, 2}, "signed_out", 1},
		"error":        {&connect.Failure{Reason: msg.Plain("a scope is missing")}, []time.Duration{1, 2}, "unchecked", 1},
	} {
		t.Run(code, func(t *testing.T) {
			m := newMachine(t, monday, 1)
			m.clock.Store(time.Date(2026, 3, 2, 9, 0, 0, 0, time.Local).UnixNano()) // notices count the machine's days
			id := m.atDesk()
			m.open("a")
			m.helpdesk.failure = fmt.Errorf("Desk: %w", c.failure)
			for i, wait := range c.waits {
				m.after(time.Second, id)
				m.after(wait*time.Minute-time.Second, id)
				a := m.get(id)
				if trouble := a.Polling.Trouble; m.helpdesk.polls != i+1 || a.Paused != nil || trouble.Code != code || trouble.Reason != m.helpdesk.failure.Error() {
					t.Fatalf("after %d polls, the trouble is %+v", m.helpdesk.polls, trouble)
				}
				if c.notice != "" && i+1 >= c.at {
					m.noticed(c.notice)
				} else {
					m.noticed()
				}
			}
			m.helpdesk.failure = nil
			m.after(time.Second, id)
			if m.claimed(id, "a"); m.get(id).Polling.Trouble != nil {
				t.Error("the trouble has outlasted its cause")
			}
		})
	}
}

func TestARemovedConnectionIsToldAndCaughtUpOn(t *testing.T) {
	m := newMachine(t, monday, 1)
	id := m.atDesk()
	m.must(m.servers[0].Store.RemoveConnection(t.Context(), "desk"))
	m.open("a")
	m.after(0, id)
	if trouble := m.get(id).Polling.Trouble; trouble.Code != "disconnected" || !strings.Contains(trouble.Reason, "ambit connect desk") {
		t.Errorf("the trouble is %+v", trouble)
	}
	m.noticed("disconnected")
	m.connectDesk(store.Connection{})
	m.after(time.Minute, id)
	m.claimed(id, "a")
}

func TestOnlyAnotherQueryOrAPauseStartsAnew(t *testing.T) {
	m := newMachine(t, monday, 1)
	id, s := m.atDesk(), m.servers[0]
	change := func(watched WatchedConnection) {
		draft := m.get(id).Draft
		draft.Trigger.Connection = &watched
		m.clock.Add(int64(time.Second))
		_, err := s.Update(t.Context(), id, draft)
		m.must(err)
	}
	m.after(0, id)
	m.open("bug-1")
	change(WatchedConnection{Trigger: " Desk_Ticket", Minutes: 1})
	m.after(time.Minute, id)
	m.open("bug-2")
	change(WatchedConnection{Trigger: "desk_ticket", Query: " bug\n"})
	m.open("bug-3", "praise")
	m.after(0, id)
	_, err := s.Pause(t.Context(), id)
	m.open("bug-4")
	m.after(time.Hour, id)
	_, resumeErr := s.Resume(t.Context(), id)
	m.must(err, resumeErr)
	m.open("bug-5")
	m.after(0, id)
	m.claimed(id, "bug-1", "bug-3", "paused 1", "bug-5")
}

func TestAnItemFoundUnderOldSettingsDoesNotFire(t *testing.T) {
	m := newMachine(t, monday, 1)
	id := m.atDesk()
	m.open("a")
	m.helpdesk.load = func(string) error {
		_, err := m.servers[0].Pause(t.Context(), id)
		return err
	}
	m.after(0, id)
	m.claimed(id)
}

func TestAParkedRunForAnItemDoesNotGiveWay(t *testing.T) {
	m := newMachine(t, monday, 1)
	id := m.atDesk()
	m.open("a", "b")
	m.after(0, id)
	_, err := m.servers[0].Store.UpdateRun(t.Context(), m.runs(id)[0].ID, func(run *store.AutomationRun, _ *store.StoredAutomation) error {
		parked().apply(run)
		return nil
	})
	m.must(err)
	m.work(1)
	if !slices.ContainsFunc(m.runs(id), func(run store.AutomationRun) bool { return run.State == store.RunParked }) {
		t.Errorf("the runs are %+v", m.runs(id))
	}
}
