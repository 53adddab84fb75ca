package google

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// eventChoice is the input that names what to change or delete.
type eventChoice struct {
	ID     string `json:"id"`
	Series bool   `json:"series,omitempty" jsonschema:"all occurrences of its series, not only this one"`
	inCalendar
}

// target is what a change applies to.
type target struct {
	calendar
	// named is the event of the call's id, and event is that or its series.
	named, event gjson.Result
	series       bool
	// others are the guests of a series' changed occurrences. hidden says that there are some who are not known.
	others []string
	hidden bool
}

func (in eventChoice) find(ctx context.Context, c *connect.Client) (t target, err error) {
	if t.calendar, err = in.openToWrite(ctx, c); err != nil {
		return t, err
	}
	if t.named, err = t.calendar.event(ctx, in.ID); err != nil {
		return t, err
	}
	t.event = t.named
	if series := t.named.Get("recurringEventId").Str; in.Series && series != "" {
		if t.event, err = t.calendar.event(ctx, series); err != nil {
			return t, err
		}
	}
	t.series, t.hidden = t.event.Get("recurrence.0").Exists(), t.event.Get("attendeesOmitted").Bool()
	if !t.series {
		return t, nil
	} else if !in.Series {
		return t, errors.New("that is the id of a whole series. Set series to mean all of it, or take one occurrence's id from calendar_events")
	}
	query := url.Values{"iCalUID": {t.event.Get("iCalUID").Str}, "maxResults": {"2500"}, "fields": {"items(attendees(email,self),attendeesOmitted),nextPageToken"}}
	page, err := get(ctx, c, t.events(), query)
	for _, occurrence := range page.Get("items").Array() {
		t.others, t.hidden = append(t.others, guestsOf(occurrence)...), t.hidden || occurrence.Get("attendeesOmitted").Bool()
	}
	t.hidden = t.hidden || nextPage(page) != ""
	return t, err
}

// byExtent picks the words for a single event, for one occurrence or for a series.
func byExtent[T any](t target, single, occurrence, series T) T {
	if t.series {
		return series
	} else if t.event.Get("recurringEventId").Exists() {
		return occurrence
	}
	return single
}

func (t target) extent() string {
	return byExtent(t, "the event", "this one occurrence", "the whole series")
}

// plan sends the request only if the event is still the one that the user was shown.
func (t target) plan(post tool.Post, request connect.Request, done func(gjson.Result) string) connect.Plan {
	request.URL, request.Query = t.eventURL(t.event.Get("id").Str), notifyGuests()
	request.Header = http.Header{"If-Match": {t.event.Get("etag").Str}}
	plan := connect.Plan{Post: post, Send: func(ctx context.Context) (string, error) {
		event, err := call(ctx, t.client, request)
		if err != nil {
			return "", err
		}
		return done(event), nil
	}}
	if t.hidden {
		plan.NoRule = true
		plan.Warnings = []*msg.Message{msg.New("post.hidden_guests", "Google does not list all guests of this event, so more people may be mailed than are shown.")}
	}
	return plan
}

func deleteEvent(ctx context.Context, c *connect.Client, in eventChoice) (connect.Plan, error) {
	t, err := in.find(ctx, c)
	if err != nil {
		return connect.Plan{}, err
	}
	shown := summaryOf(ctx, t.event)
	mailed, done := distinct(shown.guests, t.others), "Deleted "+t.extent()+"."
	action := byExtent(t,
		msg.New("post.delete_event", "Delete an event"),
		msg.New("post.delete_one_occurrence", "Delete one occurrence"),
		msg.New("post.delete_whole_series", "Delete a whole series"),
	)
	if shown.organizer != "" { // a guest removes only their own copy
		mailed, done, t.hidden = distinct([]string{shown.organizer}), "Declined "+t.extent()+", which its other guests still have.", false
		action = byExtent(t,
			msg.New("post.decline_event", "Decline an event"),
			msg.New("post.decline_one_occurrence", "Decline one occurrence"),
			msg.New("post.decline_whole_series", "Decline a whole series"),
		)
	}
	post := t.post(shown, shown, mailed)
	post.ActionMsg = action
	return t.plan(post, connect.Request{Method: http.MethodDelete}, func(gjson.Result) string { return done }), nil
}

type eventUpdate struct {
	eventChoice
	Title        string   `json:"title,omitempty"`
	Start        string   `json:"start,omitempty" jsonschema:"as when creating; alone, it keeps the length"`
	End          string   `json:"end,omitempty"`
	Location     *string  `json:"location,omitempty" jsonschema:"empty removes it"`
	Description  *string  `json:"description,omitempty" jsonschema:"replaces it"`
	AddGuests    []string `json:"add_guests,omitempty"`
	RemoveGuests []string `json:"remove_guests,omitempty"`
}

func updateEvent(ctx context.Context, c *connect.Client, in eventUpdate) (connect.Plan, error) {
	t, err := in.find(ctx, c)
	if err != nil {
		return connect.Plan{}, err
	}
	was := summaryOf(ctx, t.event)
	if was.organizer != "" && !t.event.Get("guestsCanModify").Bool() {
		return connect.Plan{}, errors.New("only its organizer can change that event. Ask them, or decline it with calendar_delete_event")
	}
	e := edit{target: t, now: was, patch: object{}}
	if err := cmp.Or(e.reword(in), e.move(in), e.invite(in)); err != nil {
		return connect.Plan{}, err
	} else if len(e.patch) == 0 {
		return connect.Plan{}, errors.New("the event is like that already, so there is nothing to change")
	}
	post := t.post(e.now, was, distinct(was.guests, e.now.guests, t.others, []string{was.organizer}))
	post.ActionMsg = byExtent(t,
		msg.New("post.change_event", "Change an event"),
		msg.New("post.change_one_occurrence", "Change one occurrence"),
		msg.New("post.change_whole_series", "Change a whole series"),
	)
	return t.plan(post, connect.Request{Method: http.MethodPatch, JSON: e.patch}, func(event gjson.Result) string {
		return "Changed " + t.extent() + ": " + field(event, "htmlLink", 2000)
	}), nil
}

// edit keeps what the user is shown in step with what is sent.
type edit struct {
	target
	now   eventSummary
	patch object
}

func (e *edit) reword(in eventUpdate) error {
	var title, location, text string
	if title = connect.OneLine(in.Title); title != "" && title != e.now.title {
		e.now.title, e.patch["summary"] = title, title
	}
	if in.Location != nil && connect.OneLine(*in.Location) != e.now.location {
		location = connect.OneLine(*in.Location)
		e.now.location, e.patch["location"] = location, location
	}
	if in.Description != nil && connect.UnixLines(*in.Description) != e.now.description {
		text = connect.UnixLines(*in.Description)
		e.now.description, e.patch["description"] = text, asDescription(text)
	}
	return fits(title, location, text)
}

func (e *edit) move(in eventUpdate) error {
	before := periodOf(e.named)
	when, err := before.moved(in.Start, in.End, e.zone)
	if err != nil || strings.TrimSpace(in.Start+in.End) == "" {
		return err
	}
	// An event keeps the zone that it was made in, by whose clocks a series repeats.
	zone, err := loadZone(cmp.Or(e.event.Get("start.timeZone").Str, e.zone.String()))
	if err == nil && e.series {
		when, err = retimed(e.now.when, before, when, zone)
	}
	if err != nil || when.equal(e.now.when) {
		return err
	}
	start, end := when.fields(zone)
	// A patch keeps what it does not clear.
	if when.allDay && !e.now.when.allDay {
		start["dateTime"], start["timeZone"], end["dateTime"], end["timeZone"] = nil, nil, nil, nil
	} else if e.now.when.allDay && !when.allDay {
		start["date"], end["date"] = nil, nil
	}
	e.now.when, e.patch["start"], e.patch["end"] = when, start, end
	return nil
}

// retimed gives a series' first occurrence the time of day to which another was moved. Were
// the series to start at that other's date, all occurrences before it would be lost.
func retimed(first, before, after period, zone *time.Location) (period, error) {
	start := after.start.In(zone)
	if before.allDay || after.allDay || start.Format(time.DateOnly) != before.start.In(zone).Format(time.DateOnly) {
		return period{}, errors.New("a series can only move to another time on the same days. Give the new time on this occurrence's own day, or delete the series and create another")
	}
	year, month, date := first.start.In(zone).Date()
	start, err := onClock(time.Date(year, month, date, start.Hour(), start.Minute(), 0, 0, time.UTC), zone)
	return period{start: start, end: start.Add(after.end.Sub(after.start))}, err
}

func (e *edit) invite(in eventUpdate) error {
	added, addErr := mailbox.ParsePeople("add_guests", in.AddGuests)
	removed, removeErr := mailbox.ParsePeople("remove_guests", in.RemoveGuests)
	if err := cmp.Or(addErr, removeErr); err != nil || len(added)+len(removed) == 0 {
		return err
	} else if e.event.Get("attendeesOmitted").Bool() {
		return errors.New("Google does not list all guests of that event, so they can only be changed in Google Calendar")
	}
	leaving, joining := distinct(removed.Addresses()), distinct(added.Without(removed).Addresses())
	if slices.ContainsFunc(leaving, func(address string) bool { return !slices.Contains(e.now.guests, address) }) {
		return errors.New("remove_guests names someone who is not one of the other guests. calendar_events with the id lists them all")
	}
	// The list is replaced whole, so those who stay go back with their answers.
	attendees := []any{}
	for _, guest := range e.event.Get("attendees").Array() {
		address := strings.ToLower(guest.Get("email").Str)
		if joining = slices.DeleteFunc(joining, func(other string) bool { return other == address }); !slices.Contains(leaving, address) {
			attendees = append(attendees, json.RawMessage(guest.Raw))
		}
	}
	if len(leaving)+len(joining) > 0 {
		e.now.guests = slices.DeleteFunc(distinct(e.now.guests, joining), func(address string) bool { return slices.Contains(leaving, address) })
		e.patch["attendees"] = append(attendees, invitees(joining)...)
	}
	return nil
}
