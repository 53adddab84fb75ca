package automation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ambit/internal/app"
	"ambit/internal/automation/schedule"
	"ambit/internal/connect"
	"ambit/internal/goal"
	"ambit/internal/modeltest"
	"ambit/internal/store"
	"ambit/internal/testenv"
	"ambit/internal/vault"
)

// machine is a data folder, a model service and a clock that the test sets.
// What needs tools is tested with the whole workbench, in package server.
type machine struct {
	*testing.T
	home    string
	model   *modeltest.Server
	clock   atomic.Int64
	servers []*Service
	// helpdesk is the service that can be connected.
	helpdesk *helpdesk
}

// newMachine starts some servers on one data folder, each with its own connections to the database and its own locks.
func newMachine(t *testing.T, now string, servers int) *machine {
	t.Helper()
	t.Parallel()
	m := &machine{T: t, home: testenv.Dir(t, nil), model: modeltest.New(t)}
	m.clock.Store(instant(now).UnixNano())
	m.helpdesk = &helpdesk{now: m.now}
	for range servers {
		m.servers = append(m.servers, m.server())
	}
	m.must(m.servers[0].Store.SaveProvider(t.Context(), store.Provider{Name: "fake", Protocol: "chat", BaseURL: m.model.URL("chat"), Model: modeltest.Model}))
	return m
}

func instant(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at
}

func (m *machine) now() time.Time { return time.Unix(0, m.clock.Load()) }

func (m *machine) must(errs ...error) {
	m.Helper()
	if err := errors.Join(errs...); err != nil {
		m.Fatal(err)
	}
}

func (m *machine) server() *Service {
	a, err := app.Open(m.Context(), app.Config{Home: m.home, UserHome: m.TempDir(), Services: []connect.Service{m.helpdesk.service()}, Vault: vault.Open})
	m.must(err)
	s := New(a, goal.New(a))
	s.Now = m.now
	m.Cleanup(func() {
		s.wait()
		m.must(a.Close())
	})
	return s
}

func dailyAtNine(zone string) Definition {
	return Definition{Trigger: Trigger{Kind: Schedule, Schedule: &schedule.Timetable{Every: "day", At: "09:00", Zone: zone}}}
}

func (m *machine) create(name string, d Definition) string {
	m.Helper()
	d.Instruction = name
	a, err := m.servers[0].Create(m.Context(), Draft{Name: name, Definition: d}, false)
	m.must(err)
	return a.ID
}

func (m *machine) replies(count int, turn modeltest.Turn) {
	m.model.Add(slices.Repeat([]modeltest.Turn{turn}, count)...)
}

// strike sets the clock, and has all servers look at it at once.
func (m *machine) strike(now time.Time) {
	m.clock.Store(now.UnixNano())
	var passes sync.WaitGroup
	for _, s := range m.servers {
		passes.Go(func() {
			if err := s.tick(m.Context()); err != nil {
				m.Error(err)
			}
		})
	}
	passes.Wait()
}

// at is strike, and then waits until no run is left to do.
func (m *machine) at(now time.Time) {
	m.Helper()
	m.strike(now)
	m.drain()
}

// drain does the queued runs.
func (m *machine) drain() {
	m.Helper()
	for {
		m.must(m.servers[0].dispatch(m.Context()))
		for _, s := range m.servers {
			s.wait()
		}
		open, err := m.servers[0].runs(m.Context(), "", store.RunQueued, store.RunRunning)
		if m.must(err); !slices.ContainsFunc(open, store.AutomationRun.Busy) {
			return
		}
	}
}

// runs lists an automation's runs, oldest first.
func (m *machine) runs(id string) []store.AutomationRun {
	m.Helper()
	runs, err := m.servers[0].runs(m.Context(), id)
	m.must(err)
	slices.Reverse(runs)
	return runs
}

// history checks each run's due time in UTC, state and code.
func (m *machine) history(id string, want ...string) {
	m.Helper()
	var got []string
	for _, run := range m.runs(id) {
		words := []string{run.Due.UTC().Format("01-02 15:04"), string(run.State)}
		if run.Code != "" {
			words = append(words, run.Code)
		}
		if run.Late {
			words = append(words, "late")
		}
		if run.Missed > 0 {
			words = append(words, fmt.Sprint(run.Missed))
		}
		got = append(got, strings.Join(words, " "))
	}
	if !slices.Equal(got, want) {
		m.Errorf("the history is\n%q, want\n%q", got, want)
	}
}

func (m *machine) get(id string) Automation {
	m.Helper()
	a, err := m.servers[0].Get(m.Context(), id)
	m.must(err)
	return a
}

func (m *machine) asked(want int) {
	m.Helper()
	if got := len(m.model.Requests()); got != want {
		m.Errorf("the model was asked %d times, want %d", got, want)
	}
}

func (m *machine) noticed(want ...string) {
	m.Helper()
	notices, err := m.servers[0].Store.Notices(m.Context(), false)
	m.must(err)
	var got []string
	for _, notice := range slices.Backward(notices) {
		got = append(got, notice.Kind)
	}
	if !slices.Equal(got, want) {
		m.Errorf("the notices are %q, want %q", got, want)
	}
}
