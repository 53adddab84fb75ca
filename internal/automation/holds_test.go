package automation

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"ambit/internal/automation/webhook"
	"ambit/internal/modeltest"
	"ambit/internal/store"
)

// hook makes an automation with a webhook, and returns a function that delivers to it by way of a server.
func (m *machine) hook(d Definition) (id string, deliver func(server int, body string) error) {
	m.Helper()
	d.Instruction, d.Trigger = "Look.", Trigger{Kind: Webhook}
	a, err := m.servers[0].Create(m.Context(), Draft{Name: "hook", Definition: d}, false)
	m.must(err)
	return a.ID, func(server int, body string) error {
		_, _, err := m.servers[server].Deliver(m.Context(), a.ID, webhook.Delivery{Token: a.Secret, Body: []byte(body)})
		return err
	}
}

// outcomes checks each run's subject, state and code, oldest first.
func (m *machine) outcomes(id string, want ...string) {
	m.Helper()
	var got []string
	for _, run := range m.runs(id) {
		got = append(got, strings.TrimSpace(fmt.Sprint(run.Subject, " ", run.State, " ", run.Code)))
	}
	if !slices.Equal(got, want) {
		m.Errorf("the history is\n%q, want\n%q", got, want)
	}
}

func TestDeliveriesToTwoServersAreClaimedOnce(t *testing.T) {
	m := newMachine(t, monday, 2)
	id, deliver := m.hook(Definition{})
	var want []string
	for _, body := range numbered(20) {
		other := make(chan error)
		go func() { other <- deliver(1, body) }()
		m.must(deliver(0, body), <-other)
		want = append(want, body+" finished")
	}
	m.work(20)
	m.outcomes(id, want...)
}

func TestDeliveriesWaitForTheNextDaysBudget(t *testing.T) {
	m := newMachine(t, monday, 2)
	id, deliver := m.hook(Definition{PerDay: DayBudget{Tokens: 1000}})
	m.replies(3, modeltest.Turn{Text: "Done.", Usage: &modeltest.Usage{Input: 600}})
	m.must(deliver(0, "a"), deliver(1, "b"), deliver(0, "c"))
	m.at(m.now())
	m.outcomes(id, "a finished", "b finished", "c queued day_budget")
	m.noticed("day_budget")
	if run, err := m.servers[0].Await(t.Context(), m.runs(id)[2].ID); err != nil || !run.Held() {
		t.Errorf("whoever waits for it gets %+v, %v", run, err)
	}
	m.at(m.now().AddDate(0, 0, 1))
	m.outcomes(id, "a finished", "b finished", "c finished")
}

func TestDeliveriesWaitWhileFailuresHavePausedTheAutomation(t *testing.T) {
	m := newMachine(t, monday, 1)
	s := m.servers[0]
	id, deliver := m.hook(Definition{})
	m.replies(3, modeltest.Turn{Status: http.StatusBadRequest, Error: "no such model"})
	m.must(deliver(0, "a"), deliver(0, "b"), deliver(0, "c"), deliver(0, "d"))
	m.at(m.now())
	m.must(deliver(0, "e"))
	_, err := s.RunNow(t.Context(), id, "", nil) // to see whether it works again
	m.must(err)
	m.work(1)
	failed := []string{"a failed error", "b failed error", "c failed error"}
	m.outcomes(id, append(failed, "d queued paused", "e queued paused", "finished")...)

	_, err = s.Pause(t.Context(), id)
	if m.must(err); !errors.Is(deliver(0, "f"), ErrPaused) {
		t.Error("a delivery was taken although the user had switched the webhook off")
	}
	_, err = s.Resume(t.Context(), id)
	m.must(err)
	m.work(2)
	m.outcomes(id, append(failed, "d finished", "e finished", "finished")...)
}

func TestOnlyASchedulesParkedRunGivesWay(t *testing.T) {
	m := newMachine(t, "2027-05-01T00:00:00Z", 1)
	id := m.create("job", dailyAtNine("UTC"))
	for _, cause := range []string{Schedule, Manual, Webhook, Files, Connection} {
		a, err := m.servers[0].record(t.Context(), id)
		m.must(err)
		_, err = m.servers[0].fire(t.Context(), a, cause, occurrence{missed: new(parked())})
		m.must(err)
	}
	m.replies(1, done)
	m.clock.Store(instant("2027-05-01T09:00:00Z").UnixNano())
	a, err := m.servers[0].record(t.Context(), id)
	m.must(err, m.servers[0].keepSchedule(t.Context(), a))
	m.drain()
	waits := string(store.RunParked) + " approval"
	m.outcomes(id, "superseded gave_way", waits, waits, waits, waits, "finished")
}
