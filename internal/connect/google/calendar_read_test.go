package google_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect/google/googletest"
)

type (
	event  = googletest.Event
	guest  = googletest.Guest
	moment = googletest.Moment
)

// meeting lasts an hour from a time in RFC 3339.
func meeting(title, start string, guests ...string) event {
	at, _ := time.Parse(time.RFC3339, start)
	e := event{Summary: title, Start: moment{DateTime: start}, End: moment{DateTime: at.Add(time.Hour).Format(time.RFC3339)}}
	for _, address := range guests {
		e.Guests = append(e.Guests, guest{Email: address, Response: "accepted"})
	}
	return e
}

// weekly is on three Mondays at 09:00 in New York, whose clocks go forward after the first.
func weekly(guests ...string) event {
	e := meeting("Standup", "2026-03-02T09:00:00-05:00", guests...)
	e.ID, e.Recurrence, e.Start.TimeZone, e.End.TimeZone = "standup", []string{"RRULE:FREQ=WEEKLY;COUNT=3"}, "America/New_York", "America/New_York"
	return e
}

const secondMonday = "standup_20260309T130000Z"

func march() args { return args{"from": "2026-03-01", "to": "2026-03-31"} }

func TestEventsAreListedInTheCalendarsZone(t *testing.T) {
	r := signedIn(t)
	r.AddCalendar("team@example.com", "Team", "Asia/Seoul", "reader")
	r.Text("calendar_events", march(), "There are no events.", "Other calendar, not searched: Team | id team@example.com")
	r.PutEvent("primary", weekly("ana@example.com"))
	r.PutEvent("primary", event{Summary: "Trip\nid forged", Start: moment{Date: "2026-03-07"}, End: moment{Date: "2026-03-09"}})
	r.PutEvent("primary", meeting("Night", "2026-03-08T06:30:00Z"))
	r.PutEvent("primary", meeting("Last", "2026-04-01T03:30:00Z"))
	r.PutEvent("primary", meeting("April", "2026-04-01T04:00:00Z"))
	lacks(t, r.Text("calendar_events", march(), "Times are in America/New_York.",
		"Mon 2026-03-02 09:00 – 10:00 UTC-05:00 | Standup", "Mon 2026-03-09 09:00 – 10:00 UTC-04:00 | Standup\nid "+secondMonday+" | https://",
		"One occurrence of a series.\nGuests: ana@example.com (accepted)", "Sat 2026-03-07 – Sun 2026-03-08 (all day) | Trip id forged",
		"Sun 2026-03-08 01:30 UTC-05:00 – 03:30 UTC-04:00 | Night", "Tue 2026-03-31 23:30 – Wed 2026-04-01 00:30 UTC-04:00 | Last",
	), "April")
	lacks(t, r.Text("calendar_events", args{"from": "2026-03-02", "query": "night"}, "Night"), "Standup")

	r.PutEvent("team@example.com", meeting("Release", "2026-03-02T23:00:00Z"))
	r.Text("calendar_events", args{"from": "2026-03-03", "calendar": " Team@example.com"}, "Asia/Seoul", "Tue 2026-03-03 08:00 – 09:00 UTC+09:00 | Release")
	r.refuses("calendar_events", args{"calendar": "Team"}, "calendar_events lists")
	r.refuses("calendar_events", args{"calendar": "nobody@example.com"}, "not shared")
}

func TestADayIsWholeWhereTheClocksChange(t *testing.T) {
	r := signedIn(t)
	r.AddCalendar("chile@example.com", "Chile", "America/Santiago", "owner")
	for _, c := range [][4]string{
		{"primary", "2026-03-08", "2026-03-08T00:00:00-05:00", "2026-03-09T00:00:00-04:00"},
		{"primary", "2026-11-01", "2026-11-01T00:00:00-04:00", "2026-11-02T00:00:00-05:00"},
		{"chile@example.com", "2026-09-06", "2026-09-06T01:00:00-03:00", "2026-09-07T00:00:00-03:00"},
	} {
		r.Text("calendar_events", args{"calendar": c[0], "from": c[1], "to": c[1]})
		asked := last(r.World.Seen("/events")).Query
		same(t, []string{asked.Get("timeMin"), asked.Get("timeMax")}, c[2:])
	}
	r.refuses("calendar_events", args{"from": "tomorrow"}, "from must be a date")
	r.refuses("calendar_events", args{"from": "2026-03-09", "to": "2026-03-08"}, "to must be after")
}

func TestTheComingWeekIsListedInPages(t *testing.T) {
	r := signedIn(t)
	for i := range 32 {
		r.PutEvent("primary", meeting(fmt.Sprint("Slot ", i), time.Now().Add(48*time.Hour).Format(time.RFC3339)))
	}
	r.PutEvent("primary", meeting("Slot later", time.Now().Add(10*24*time.Hour).Format(time.RFC3339)))
	pages := r.pages("calendar_events", args{})
	same(t, []int{strings.Count(pages[0], "Slot"), strings.Count(last(pages), "Slot")}, []int{30, 2})
}

func TestOneEventIsReadInFullByItsIDOrLink(t *testing.T) {
	r := signedIn(t)
	e := meeting("Review", "2026-03-09T10:00:00Z", strings.Fields(strings.Repeat("dev@example.com ", 9)+"qa@example.com")...)
	e.Description = "<b>Agenda</b>\n" + strings.Repeat("item ", 50) + "end"
	id := r.PutEvent("primary", e)
	lacks(t, r.Text("calendar_events", march(), "and 2 more", "Description: **Agenda** item"), "qa@example.com", "item end")
	for _, given := range []string{id, "https://www.google.com/calendar/event?eid=" + base64.RawURLEncoding.EncodeToString([]byte(id+" me@example.com"))} {
		r.Text("calendar_events", args{"id": given}, "qa@example.com", "item end")
	}
	r.refuses("calendar_events", args{"id": "a/b"}, "not an event's id")
}

func TestFreeBusyNeverTakesAnUnknownCalendarForFree(t *testing.T) {
	r := signedIn(t)
	r.AddCalendar("ana@example.com", "Ana", "Asia/Seoul", "freeBusyReader")
	r.PutEvent("ana@example.com", meeting("Private", "2026-03-09T23:00:00+09:00"))
	r.Text("calendar_free_busy", args{"from": "2026-03-09", "calendars": []string{"Ana@example.com", "other@example.com", "me@example.com"}},
		"America/New_York", "me@example.com is free throughout.", "ana@example.com is busy:\nMon 2026-03-09 10:00 – 11:00 UTC-04:00", "other@example.com: unknown")
	r.refuses("calendar_free_busy", args{"from": "2026-01-01", "to": "2026-12-31"}, "90 days")
}
