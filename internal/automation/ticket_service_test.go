package automation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/connect"
	"ambit/internal/modeltest"
	"ambit/internal/store"
)

// helpdesk is a service whose trigger lists tickets. The whole way over HTTP is tested with Slack, in package e2e.
type helpdesk struct {
	now func() time.Time

	mu      sync.Mutex
	tickets []ticket
	polls   int
	// failure is that of each poll, and load is called before a ticket is read.
	failure error
	load    func(key string) error
	// timeless hides the tickets' times, as a search for mail does.
	timeless bool
}

// ticket is listed from the time indexed on.
type ticket struct {
	key         string
	at, indexed time.Time
}

func (d *helpdesk) service() connect.Service {
	plan := func(context.Context, *connect.Client, struct{}) (connect.Plan, error) { return connect.Plan{}, nil }
	return connect.Service{
		Name: "desk", Title: "Desk",
		Tools: func() []connect.Tool {
			return []connect.Tool{connect.Write("desk_reply", "Reply.", plan), connect.Pay("desk_refund", "Refund.", plan)}
		},
		Triggers: []connect.Trigger{
			{Name: "desk_ticket", Poll: d.poll, Query: connect.Field{Name: "query", Optional: true}},
			{Name: "desk_call"},
			{Name: "desk_queue", Query: connect.Field{Name: "queue", Label: connect.Localized{En: "Queue"}}},
		},
	}
}

func (d *helpdesk) poll(_ context.Context, _ *connect.Client, query string, since time.Time) (items []connect.Item, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.polls++
	for _, t := range slices.Backward(d.tickets) {
		if t.at.Before(since) || t.indexed.After(d.now()) || !strings.Contains(t.key, query) || len(items) == connect.MaxItems {
			continue
		}
		item := connect.Item{Key: t.key, Load: func(context.Context) (_ string, err error) {
			if d.load != nil {
				err = d.load(t.key)
			}
			return "ticket " + t.key, err
		}}
		if !d.timeless {
			item.Time = t.at
		}
		items = append(items, item)
	}
	return items, d.failure
}

// open adds tickets, each a second after the one before, and moves the clock along.
func (m *machine) open(keys ...string) {
	for _, key := range keys {
		m.clock.Add(int64(time.Second))
		m.helpdesk.tickets = append(m.helpdesk.tickets, ticket{key: key, at: m.now()})
	}
}

func numbered(count int) (keys []string) {
	for i := range count {
		keys = append(keys, fmt.Sprint("t", i+1))
	}
	return keys
}

func (m *machine) connectDesk(c store.Connection) {
	m.Helper()
	c.Name = "desk"
	m.must(m.servers[0].Store.SaveConnection(m.Context(), c, "connected"))
}

func onTickets() Definition {
	return Definition{Trigger: Trigger{Kind: Connection, Connection: &WatchedConnection{Trigger: "desk_ticket"}}}
}

// atDesk makes an automation that asks for tickets every five minutes.
func (m *machine) atDesk() string {
	m.Helper()
	m.connectDesk(store.Connection{})
	return m.create("tickets", onTickets())
}

// after moves the clock, and has all servers poll at once if that is due. No lock keeps them apart.
func (m *machine) after(d time.Duration, id string) {
	m.clock.Add(int64(d))
	var polls sync.WaitGroup
	for _, s := range m.servers {
		polls.Go(func() {
			if err := s.keepPolling(m.Context(), id, false); err != nil {
				m.Error(err)
			}
		})
	}
	polls.Wait()
}

// claimed checks the history, oldest first: the item of each run, or how many an entry stands for.
func (m *machine) claimed(id string, want ...string) {
	m.Helper()
	var got []string
	for _, run := range m.runs(id) {
		if run.State == store.RunMissed {
			got = append(got, fmt.Sprint(run.Code, " ", run.Missed))
		} else {
			got = append(got, strings.TrimPrefix(run.Occurrence, "item "))
		}
	}
	if !slices.Equal(got, want) {
		m.Errorf("the history is\n%q, want\n%q", got, want)
	}
}

// work does the queued runs, of which there must be so many.
func (m *machine) work(count int) {
	m.Helper()
	before := len(m.model.Requests())
	m.replies(count, modeltest.Turn{Text: "Done."})
	m.drain()
	m.asked(before + count)
}
