package automation

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/tool"
)

func (m *machine) refuses(err error, cause string) {
	m.Helper()
	if !errors.As(err, new(Invalid)) || !strings.Contains(err.Error(), cause) {
		m.Errorf("the error is %v, want %q", err, cause)
	}
}

func TestATriggerThatCannotBePolledIsRefused(t *testing.T) {
	m := newMachine(t, monday, 1)
	s := m.servers[0]
	create := func(watched *WatchedConnection) error {
		_, err := s.Create(t.Context(), Draft{Name: "job", Definition: Definition{Instruction: "Do it.", Trigger: Trigger{Kind: Connection, Connection: watched}}}, false)
		return err
	}
	for cause, watched := range map[string]*WatchedConnection{
		"needs its own settings": nil,
		"there are desk_ticket":  {Trigger: "desk_mail"},
		"ambit connect desk":     {Trigger: "desk_ticket"},
		"takes no query":         {Trigger: "desk_call", Query: "x"},
		"needs a query (Queue)":  {Trigger: "desk_queue", Query: " "},
		"at least once a day":    {Trigger: "desk_ticket", Minutes: 1441},
		"at most once a minute":  {Trigger: "desk_ticket", Minutes: -1},
		"1000 characters":        {Trigger: "desk_ticket", Query: strings.Repeat("x", 1001)},
	} {
		m.refuses(create(watched), cause)
	}
	id := m.atDesk()
	m.connectDesk(store.Connection{Disabled: true})
	m.refuses(create(onTickets().Trigger.Connection), "switched off")
	// What is armed already can be changed meanwhile, but not armed again.
	_, err := s.Update(t.Context(), id, m.get(id).Draft)
	_, pauseErr := s.Pause(t.Context(), id)
	m.must(err, pauseErr)
	_, err = s.Resume(t.Context(), id)
	m.refuses(err, "switched off")
}

func TestAGrantForAPostNeedsAToolThatItCanAllow(t *testing.T) {
	m := newMachine(t, monday, 1)
	s := m.servers[0]
	create := func(grant string) (Automation, error) {
		return s.Create(t.Context(), Draft{Name: "job", Grants: []string{grant}, Definition: Definition{Instruction: "Do it.", Trigger: Trigger{Kind: Manual}}}, false)
	}
	_, err := create("post:desk_refund/customer")
	m.refuses(err, "a payment waits in the inbox each time")
	_, err = create("post:desk_replay/#help")
	m.refuses(err, "names no tool")
	a, err := create("post:desk_reply/#help")
	m.must(err)
	// Without its connection a run may end well, having done nothing.
	_, err = s.RunNow(t.Context(), a.ID, "", nil)
	m.must(err)
	m.work(1)
	m.noticed("disconnected")
}

func TestATrialProposesEachRecipientButNoPayment(t *testing.T) {
	t.Parallel()
	var run store.AutomationRun
	for _, post := range []tool.Post{
		{Kind: tool.PostMail, Tool: "desk_reply", Identity: "account", Recipients: []string{"a@example.com", "b@example.com"}},
		{Kind: tool.PostPayment, Tool: "desk_refund", Recipients: []string{"customer"}},
		{Kind: tool.PostMail, Tool: "desk_reply", Service: "Desk"},
	} {
		offered := []string{"post:desk_reply/a@example.com", "post:desk_reply/b@example.com", "post:desk_refund/customer"}
		propose(&run, &event.Question{Effects: tool.Effects{Post: &post}, Rules: offered})
	}
	if !slices.Equal(run.Proposed, []string{"post:desk_reply/a@example.com", "post:desk_reply/b@example.com"}) ||
		!slices.Equal(run.Ungrantable, []string{"desk_refund to customer", "desk_reply to Desk"}) || policy.DecodeRule(run.Work.Proposed[0]).Identity != "account" {
		t.Errorf("the trial gives %+v", run)
	}
}

func TestAPostIsOnRecordAndHidesNoChangeToAFile(t *testing.T) {
	t.Parallel()
	var (
		did activity
		run store.AutomationRun
	)
	did.observe(event.Event{Data: &event.ToolStarted{Effects: tool.Effects{Post: &tool.Post{Tool: "desk_reply", Recipients: []string{"#help"}}}}})
	did.addTo(&run)
	if len(run.Work.Unrecorded) > 0 || !slices.Equal(run.Posted, []string{"desk_reply to #help"}) {
		t.Errorf("the run is %+v", run)
	}
}
