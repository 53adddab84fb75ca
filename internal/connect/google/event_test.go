package google_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/tool"
)

// mails runs a write, whose recipients must be exactly those whom the calendar then mails.
func (r rig) mails(name string, in args, wanted ...string) {
	r.t.Helper()
	same(r.t, r.approve(name, in, wanted...).Recipients, last(r.Notices()).To)
}

func TestAnEventIsCreatedAsShownAndItsGuestsAreItsRecipients(t *testing.T) {
	r := signedIn(t)
	r.Zone = time.FixedZone("", -4*60*60)
	const text = `See <a href="https://other.example.com">docs</a> &lt; Q&A`
	r.mails("calendar_create_event",
		args{"title": "회의", "start": "2026-03-09 14:30", "location": "Room 1", "description": text, "guests": []string{"QA <qa@example.com>, Ana@example.com"}},
		"Create an event\nrecipients [ana@example.com qa@example.com]\nWhen: Mon 2026-03-09 14:30 – 15:30 UTC-04:00\nTime zone: America/New_York\nWhere: Room 1\n",
		"Mailed to: ana@example.com, qa@example.com\n회의\n"+text)
	created := last(r.Events("primary"))
	same(t, created.Start, moment{DateTime: "2026-03-09T14:30:00-04:00", TimeZone: "America/New_York"})
	lacks(t, created.Description, "<")
	r.Text("calendar_events", args{"id": created.ID}, text)

	r.approve("calendar_create_event", args{"title": "Trip", "start": "2026-03-07", "end": "2026-03-08"}, "recipients [me@example.com]", "Sat 2026-03-07 – Sun 2026-03-08 (all day)")
	same(t, last(r.Events("primary")).End, moment{Date: "2026-03-09"})
	r.approve("calendar_create_event", args{"title": "Gym", "start": "2026-03-02T12:00:00.000Z", "repeat": "rrule:freq=weekly;count=2"}, "Create a series", "Repeats: FREQ=WEEKLY;COUNT=2")
	r.Text("calendar_events", march(), "Mon 2026-03-09 07:00 – 08:00 UTC-04:00 | Gym")
}

func TestAnEventInAnotherZoneAlsoShowsTheUsersOwnTime(t *testing.T) {
	r := signedIn(t)
	r.Zone = time.FixedZone("", -8*60*60)
	in := args{"title": "Call", "start": "2026-02-10T09:00", "time_zone": "Asia/Seoul"}
	r.approve("calendar_create_event", in, "When: Tue 2026-02-10 09:00 – 10:00 UTC+09:00\nTime zone: Asia/Seoul\nYour time: Mon 2026-02-09 16:00 – 17:00 UTC-08:00\n")
	same(t, last(r.Events("primary")).Start, moment{DateTime: "2026-02-10T09:00:00+09:00", TimeZone: "Asia/Seoul"})
	in["time_zone"] = "KST time"
	r.refuses("calendar_create_event", in, "time_zone must be")
}

func TestAnotherCalendarIsARecipient(t *testing.T) {
	r := signedIn(t)
	r.AddCalendar("team#1@example.com", "Team", "Asia/Seoul", "writer")
	r.AddCalendar("holidays@example.com", "Holidays", "Asia/Seoul", "reader")
	in := args{"title": "Release", "start": "2026-03-09T10:00", "calendar": "team#1@example.com", "guests": []string{"ana@example.com"}}
	r.approve("calendar_create_event", in, "recipients [ana@example.com team#1@example.com]", "10:00 – 11:00 UTC+09:00", "Calendar: Team (team#1@example.com)")
	id := last(r.Events("team#1@example.com")).ID
	r.approve("calendar_update_event", args{"id": id, "calendar": in["calendar"], "title": "Ship"}, "recipients [ana@example.com team#1@example.com]")
	r.approve("calendar_delete_event", args{"id": id, "calendar": in["calendar"]}, "recipients [ana@example.com team#1@example.com]")
	in["calendar"] = "holidays@example.com"
	r.refuses("calendar_create_event", in, "can only read")
}

func TestAnUnclearEventIsRefused(t *testing.T) {
	r := signedIn(t)
	for want, in := range map[string]args{
		"does not exist in America/New_York":                    {"start": "2026-03-08T02:30"},
		"Give 2026-11-01T01:30-04:00 or 2026-11-01T01:30-05:00": {"start": "2026-11-01T01:30"},
		"end after it starts":                                   {"end": "2026-03-09T09:00"},
		"both be dates":                                         {"end": "2026-03-10"},
		"needs a start":                                         {"start": ""},
		"one RRULE":                                             {"repeat": "FREQ=DAILY\nATTENDEE:spy@example.com"},
		"8192":                                                  {"description": strings.Repeat("x", 8193)},
		"not a mail address":                                    {"guests": []string{"Ana"}},
	} {
		call := args{"title": "Plan", "start": "2026-03-09T10:00"}
		maps.Copy(call, in)
		r.refuses("calendar_create_event", call, want)
	}
	same(t, len(r.World.Seen("POST www")), 0)
	r.approve("calendar_create_event", args{"title": "Plan", "start": "2026-11-01T01:30-04:00"}, "01:30 UTC-04:00 – 01:30 UTC-05:00")
}

func TestAnEventWhoseAnswerIsLostIsCreatedOnce(t *testing.T) {
	r := signedIn(t)
	trouble, late := connecttest.Answer(http.StatusBadGateway, ""), refusal(http.StatusNotFound, "notFound", "")
	doneButThrottled := func(w http.ResponseWriter, request *http.Request, fake http.Handler) {
		fake.ServeHTTP(httptest.NewRecorder(), request)
		refusal(http.StatusForbidden, "rateLimitExceeded", "")(w, nil, nil)
	}
	for i, arrange := range []func(){
		func() { r.World.Next("POST www", connecttest.Cut) },
		func() { r.World.Next("POST www", trouble) },
		func() { r.World.Next("POST www", connecttest.Cut); r.World.Next("/events/", late) },
		func() { r.World.Next("POST www", doneButThrottled) },
	} {
		arrange()
		r.Text("calendar_create_event", args{"title": "Plan", "start": "2026-03-09", "guests": []string{"ana@example.com"}}, "Created", "https://")
		same(t, []int{len(r.Events("primary")), len(r.Notices())}, []int{i + 1, i + 1})
	}
	r.World.Next("POST www", trouble, refusal(http.StatusForbidden, "forbidden", ""))
	if err := r.Fails("calendar_create_event", args{"title": "Plan", "start": "2026-03-09"}); !errors.Is(err, connect.ErrOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestAnUpdateShowsOldAndNewAndKeepsTheRest(t *testing.T) {
	r := signedIn(t)
	e := meeting("Review", "2026-03-09T10:00:00-04:00", "me@example.com", "ana@example.com", "dev@example.com")
	e.Location, e.Description = "Room 1", "Agenda"
	id := r.PutEvent("primary", e)
	r.mails("calendar_update_event",
		args{"id": id, "title": "Demo", "start": "2026-03-10T15:00", "location": "", "add_guests": []string{"qa@example.com", "ana@example.com"}, "remove_guests": []string{"DEV@example.com"}},
		"Change an event\nrecipients [ana@example.com dev@example.com qa@example.com]\nTitle: Demo was Review\n",
		"When: Tue 2026-03-10 15:00 – 16:00 UTC-04:00 was Mon 2026-03-09 10:00 – 11:00 UTC-04:00", "Where: — was Room 1",
		"Guests: ana@example.com, qa@example.com was ana@example.com, dev@example.com", "\nDemo\nAgenda")
	text := r.Text("calendar_events", args{"id": id}, "15:00 – 16:00 UTC-04:00 | Demo", "me@example.com (accepted), ana@example.com (accepted), qa@example.com (no answer)\n\nAgenda")
	lacks(t, text, "Room 1")

	r.mails("calendar_update_event", args{"id": id, "start": "2026-03-11", "description": "Notes"}, "When: Wed 2026-03-11 (all day) was", "Description: Notes was Agenda")
	same(t, last(r.Events("primary")).Start, moment{Date: "2026-03-11"})
	r.mails("calendar_update_event", args{"id": id, "start": "2026-03-11T09:00", "end": "2026-03-11T09:15"}, "09:00 – 09:15")
	r.refuses("calendar_update_event", args{"id": id, "title": "Demo", "start": "2026-03-11T13:00Z"}, "nothing to change")
	r.refuses("calendar_update_event", args{"id": id, "remove_guests": []string{"dev@example.com"}}, "not one of")
}

func TestAChangeMadeWhileTheUserIsAskedIsNotOverwritten(t *testing.T) {
	r := signedIn(t)
	for name, in := range map[string]args{"calendar_update_event": {"title": "Mine"}, "calendar_delete_event": {}} {
		e := meeting("Review", "2026-03-09T10:00:00Z")
		e.ID = r.PutEvent("primary", e)
		in["id"] = e.ID
		action := r.prepared(name, in)
		e.Guests = []guest{{Email: "unshown@example.com"}}
		r.PutEvent("primary", e)
		_, err := action.Run(t.Context(), tool.Invocation{})
		holds(t, fmt.Sprint(err), "changed meanwhile")
		same(t, []string{last(r.Events("primary")).ID, last(r.Events("primary")).Summary}, []string{e.ID, "Review"})
	}
	same(t, len(r.Notices()), 0)
}

func TestAChangeIsToOneOccurrenceUnlessTheSeriesIsAskedFor(t *testing.T) {
	r := signedIn(t)
	r.PutEvent("primary", weekly("ana@example.com"))
	r.refuses("calendar_delete_event", args{"id": "standup"}, "whole series")
	r.refuses("calendar_update_event", args{"id": secondMonday, "series": true, "start": "2026-03-10T09:00"}, "same days")
	r.mails("calendar_update_event", args{"id": secondMonday, "series": true, "start": "2026-03-09T11:00"},
		"Change a whole series", "When: Mon 2026-03-02 11:00 – 12:00 UTC-05:00 was Mon 2026-03-02 09:00", "Repeats: FREQ=WEEKLY;COUNT=3")
	same(t, strings.Count(r.Text("calendar_events", march()), "11:00 – 12:00"), 3)

	r.mails("calendar_update_event", args{"id": "standup_20260309T150000Z", "add_guests": []string{"qa@example.com"}}, "Change one occurrence", "When: Mon 2026-03-09")
	r.mails("calendar_delete_event", args{"id": "standup_20260316T150000Z"}, "Delete one occurrence\nrecipients [ana@example.com]")
	text := r.Text("calendar_events", march())
	same(t, []int{strings.Count(text, "Standup"), strings.Count(text, "qa@example.com")}, []int{2, 1})

	r.mails("calendar_delete_event", args{"id": "standup_20260302T160000Z", "series": true}, "Delete a whole series\nrecipients [ana@example.com qa@example.com]")
	r.Text("calendar_events", march(), "There are no events.")
	r.refuses("calendar_delete_event", args{"id": "standup", "series": true}, "has been deleted")
}

func TestAGuestCanDeclineAndChangesOnlyWithLeave(t *testing.T) {
	r := signedIn(t)
	e := meeting("Obey", "2026-03-09T10:00:00Z", "me@example.com", "dev@example.com")
	e.Organizer.Email = "ana@example.com"
	e.ID = r.PutEvent("primary", e)
	lacks(t, r.Fails("calendar_update_event", args{"id": e.ID, "title": "Mine"}, "only its organizer").Error(), "Obey", "ana@")
	e.GuestsCanModify = true
	r.PutEvent("primary", e)
	r.mails("calendar_update_event", args{"id": e.ID, "location": "Room 2"}, "recipients [ana@example.com dev@example.com]")
	r.mails("calendar_delete_event", args{"id": e.ID}, "Decline an event\nrecipients [ana@example.com]")
}

func TestNoRuleAllowsAChangeWhoseGuestsAreNotAllKnown(t *testing.T) {
	r := signedIn(t)
	e := meeting("All hands", "2026-03-09T10:00:00Z", "ana@example.com")
	e.GuestsOmitted = true
	id := r.PutEvent("primary", e)
	effects := r.prepared("calendar_update_event", args{"id": id, "title": "Moved"}).Effects
	same(t, []any{effects.Post.NoRule, len(effects.Warnings)}, []any{true, 1})
	r.refuses("calendar_update_event", args{"id": id, "add_guests": []string{"qa@example.com"}}, "does not list all guests")
}

func TestAChangeWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	r := signedIn(t)
	id := r.PutEvent("primary", meeting("Review", "2026-03-09T10:00:00Z", "ana@example.com"))
	r.World.Next("PATCH", connecttest.Cut)
	r.World.Next("DELETE", connecttest.Cut)
	r.refuses("calendar_update_event", args{"id": id, "title": "Demo"}, "may have gone through")
	r.refuses("calendar_delete_event", args{"id": id}, "may have gone through")
	same(t, len(r.World.Seen("PATCH"))+len(r.World.Seen("DELETE")), 2)
}
