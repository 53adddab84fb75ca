package automation

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/automation/schedule"
	"ambit/internal/store"
)

func remindAt(once string) Definition {
	return Definition{Reminder: true, Trigger: Trigger{Kind: Schedule, Schedule: &schedule.Timetable{Once: once, Zone: "UTC"}}}
}

func TestAReminderIsSentOnceHoweverLateAndNeedsNoModel(t *testing.T) {
	m := newMachine(t, "2026-03-02T08:00:00Z", 2)
	soon, late := m.create("Call Ana", remindAt("2026-03-02 15:00")), m.create("Pay the rent", remindAt("2026-03-03 09:00"))
	m.at(instant("2026-03-02T14:59:59Z"))
	m.noticed()
	m.at(instant("2026-03-02T15:00:01Z"))
	m.history(soon, "03-02 15:00 finished")

	for range 2 {
		m.at(instant("2027-04-01T00:00:00Z"))
	}
	m.history(late, "03-03 09:00 finished late")
	m.asked(0)
	notices, err := m.servers[0].Store.Notices(t.Context(), false)
	if m.must(err); len(notices) == 0 || notices[0].Kind != "reminder" || notices[0].Text != "Pay the rent" || m.get(late).Next != nil {
		t.Errorf("the notices are %+v, and the next time is %v", notices, m.get(late).Next)
	}
	if _, err := m.servers[0].Get(t.Context(), soon); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a reminder that was sent a year ago: %v", err)
	}
}

func TestAReminderThatFellDueWhilePausedIsSentOnResuming(t *testing.T) {
	m := newMachine(t, "2026-03-02T08:00:00Z", 1)
	id, s := m.create("Call Ana", remindAt("2026-03-02 15:00")), m.servers[0]
	for _, now := range []string{"2026-03-02T16:00:00Z", "2026-03-02T17:00:00Z"} {
		_, err := s.Pause(t.Context(), id)
		m.must(err)
		m.at(instant(now))
		_, err = s.Resume(t.Context(), id)
		m.must(err)
		m.at(instant(now).Add(time.Minute))
		m.history(id, "03-02 15:00 finished late")
	}
}

func TestWhatAReminderOrASingleTimeCannotBe(t *testing.T) {
	m := newMachine(t, "2026-03-02T08:00:00Z", 1)
	for want, spoil := range map[string]func(*Draft){
		"has passed":        func(d *Draft) { d.Trigger.Schedule.Once = "2026-03-02 08:00" },
		"needs a date":      func(d *Draft) { d.Trigger.Schedule.Once = "2026-02-30 08:00" },
		"is never skipped":  func(d *Draft) { d.Trigger.Schedule.CatchUp = "skip" },
		"goal or grant":     func(d *Draft) { d.Grants = []string{"fetch:example.com"} },
		"needs a schedule":  func(d *Draft) { d.Trigger = Trigger{Kind: Webhook} },
		"text of at most 1": func(d *Draft) { d.Instruction = strings.Repeat("가", maxReminder+1) },
	} {
		d := Draft{Name: "x", Definition: remindAt("2026-03-02 15:00")}
		d.Instruction = "x"
		spoil(&d)
		if _, err := m.servers[0].Create(t.Context(), d, false); !errors.As(err, new(Invalid)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheModelsTimesAreReadInTheirZone(t *testing.T) {
	m := newMachine(t, "2026-03-27T13:10:20Z", 1) // a Friday, two days before Berlin's clocks go forward
	for arguments, want := range map[string][]string{
		`"at": "15:00"`:                       {"Fri 2026-03-27 15:00 CET"},
		`"at": "9:00"`:                        {"Sat 2026-03-28 09:00 CET"},
		`"in": "20m"`:                         {"Fri 2026-03-27 14:31 CET"},
		`"at": "2026-03-29T02:30"`:            {"Sun 2026-03-29 03:00 CEST"},
		`"at": "2028-02-29 00:00"`:            {"Tue 2028-02-29 00:00 CET"},
		`"every": "Mon, Thu", "at": "08:00"`:  {"Mon 2026-03-30 08:00 CEST", "Thu 2026-04-02 08:00 CEST", "Mon 2026-04-06 08:00 CEST"},
		`"at": "3pm"`:                         nil,
		`"at": "2026-03-27 14:00"`:            nil,
		`"in": "-5m"`:                         nil,
		`"every": "fortnight", "at": "08:00"`: nil,
		`"every": "day"`:                      nil,
	} {
		in := scheduleInput{Action: "remind", Text: "Stretch", Zone: "Europe/Berlin"}
		m.must(json.Unmarshal([]byte("{"+arguments+"}"), &in))
		var got []string
		action, err := m.servers[0].prepareCall(t.Context(), "", in)
		if err == nil {
			got = action.Effects.Schedule.Next
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q (%v), want %q", arguments, got, err, want)
		}
	}
	m.at(m.now().Add(time.Hour))
	m.noticed() // preparing makes nothing
}
