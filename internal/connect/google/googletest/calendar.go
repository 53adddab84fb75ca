package googletest

import (
	"encoding/json"
	"net/http"
	"net/mail"
	"slices"
	"strings"
	"time"
)

func (f *Fake) routeCalendar() {
	const (
		base   = " www.googleapis.com/calendar/v3/"
		events = base + "calendars/{calendar}/events"
		writes = "calendar calendar.events"
		reads  = writes + " calendar.readonly calendar.events.readonly"
	)
	f.AddCalendar(Email, Email, "America/New_York", "owner")
	f.route("calendar", "GET"+base+"users/me/calendarList", "calendar calendar.readonly calendar.calendarlist.readonly", f.listCalendars)
	f.route("calendar", "POST"+base+"freeBusy", "calendar calendar.readonly calendar.freebusy", f.freeBusy)
	f.route("calendar", "GET"+events, reads, f.withCalendar(listEvents))
	f.route("calendar", "POST"+events, writes, f.withCalendar(f.insertEvent))
	f.route("calendar", "GET"+events+"/{id}", reads, f.withEvent(func(_ *http.Request, c *calendar, e Event) (int, any) { return http.StatusOK, c.render(e) }))
	f.route("calendar", "PATCH"+events+"/{id}", writes, f.withEvent(f.patchEvent))
	f.route("calendar", "DELETE"+events+"/{id}", writes, f.withEvent(f.deleteEvent))
}

func (f *Fake) withCalendar(handle func(*http.Request, *calendar) (int, any)) func(*http.Request) (int, any) {
	return func(request *http.Request) (int, any) {
		c := f.calendar(request.PathValue("calendar"))
		if c == nil {
			return notFound()
		} else if request.Method != http.MethodGet && c.role != "owner" && c.role != "writer" {
			return refusal(http.StatusForbidden, "requiredAccessLevel", "You need to have writer access to this calendar.")
		}
		return handle(request, c)
	}
}

func (f *Fake) withEvent(handle func(*http.Request, *calendar, Event) (int, any)) func(*http.Request) (int, any) {
	return f.withCalendar(func(request *http.Request, c *calendar) (int, any) {
		event, found := c.find(request.PathValue("id"))
		if etag := request.Header.Get("If-Match"); !found {
			return notFound()
		} else if request.Method == http.MethodDelete && event.cancelled() {
			return refusal(http.StatusGone, "deleted", "Resource has been deleted")
		} else if etag != "" && etag != event.Etag {
			return refusal(http.StatusPreconditionFailed, "conditionNotMet", "Precondition Failed")
		}
		return handle(request, c, event)
	})
}

func (f *Fake) listCalendars(request *http.Request) (int, any) {
	var entries []object
	for _, c := range f.calendars {
		entries = append(entries, object{"id": c.id, "summary": c.name, "timeZone": c.zone.String(), "accessRole": c.role, "primary": c.id == Email})
	}
	return paginate(request, "maxResults", 250, entries, "items", object{"kind": "calendar#calendarList"})
}

// span reads two bounds, either of which may be empty.
func span(first, last string) (from, to time.Time, ok bool) {
	to = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	ok = (first == "" || from.UnmarshalText([]byte(first)) == nil) && (last == "" || to.UnmarshalText([]byte(last)) == nil)
	return from, to, ok && from.Before(to)
}

func (c *calendar) between(events []Event, from, to time.Time) []Event {
	events = slices.DeleteFunc(slices.Clone(events), func(e Event) bool {
		return e.cancelled() || !c.at(e.End).After(from) || !c.at(e.Start).Before(to)
	})
	slices.SortStableFunc(events, func(a, b Event) int { return c.at(a.Start).Compare(c.at(b.Start)) })
	return events
}

func listEvents(request *http.Request, c *calendar) (int, any) {
	from, to, ok := span(request.FormValue("timeMin"), request.FormValue("timeMax"))
	events := c.events
	switch {
	case !ok:
		return refusal(http.StatusBadRequest, "timeRangeEmpty", "The specified time range is empty.")
	case request.FormValue("singleEvents") == "true":
		events = c.singles()
	case request.FormValue("orderBy") == "startTime":
		return refusal(http.StatusBadRequest, "badRequest", "The requested ordering is not available for the particular query.")
	}
	var items []object
	for _, e := range c.between(events, from, to) {
		text, uid := strings.ToLower(e.Summary+" "+e.Location+" "+e.Description), request.FormValue("iCalUID")
		if strings.Contains(text, strings.ToLower(request.FormValue("q"))) && (uid == "" || uid == e.uid()) {
			items = append(items, c.render(e))
		}
	}
	body := object{"kind": "calendar#events", "summary": c.name, "timeZone": c.zone.String(), "accessRole": c.role, "items": []object{}}
	return paginate(request, "maxResults", 2500, items, "items", body)
}

// flaw returns why Calendar would refuse an event, or nothing.
func (c *calendar) flaw(e Event) string {
	start, end := c.at(e.Start), c.at(e.End)
	switch {
	case start.IsZero() || end.IsZero() || (e.Start.Date == "") != (e.End.Date == ""):
		return "Invalid start or end time."
	case end.Before(start):
		return "The specified time range is empty."
	case e.Recurrence != nil && !strings.HasPrefix(e.Recurrence[0], "RRULE:FREQ="):
		return "Invalid recurrence rule."
	case e.Recurrence != nil && e.Start.Date == "" && (e.Start.TimeZone == "" || e.End.TimeZone == ""):
		return "Missing time zone definition for start time."
	case slices.ContainsFunc(e.Guests, func(guest Guest) bool {
		parsed, err := mail.ParseAddress(guest.Email)
		return err != nil || parsed.Address != guest.Email
	}):
		return "Invalid attendee email."
	}
	return ""
}

func (f *Fake) insertEvent(request *http.Request, c *calendar) (int, any) {
	var event Event
	if json.NewDecoder(request.Body).Decode(&event) != nil {
		return invalid("Parse Error")
	} else if flaw := c.flaw(event); flaw != "" {
		return invalid(flaw)
	} else if event.ID != "" && (len(event.ID) < 5 || strings.Trim(event.ID, "0123456789abcdefghijklmnopqrstuv") != "") {
		return invalid("Invalid resource id value.")
	} else if c.index(event.ID) >= 0 {
		return refusal(http.StatusConflict, "duplicate", "The requested identifier already exists.")
	}
	event = f.put(c, event)
	f.notify(request, c, event, nil)
	return http.StatusOK, c.render(event)
}

// merge patches as Calendar does: objects by their members, and all else whole. Null removes.
func merge(into, patch object) {
	for name, value := range patch {
		inner, isObject := value.(object)
		if old, both := into[name].(object); both && isObject {
			merge(old, inner)
		} else {
			into[name] = value
		}
	}
}

func (f *Fake) patchEvent(request *http.Request, c *calendar, old Event) (int, any) {
	var (
		patch object
		event Event
	)
	merged := clone(old)
	if json.NewDecoder(request.Body).Decode(&patch) != nil {
		return invalid("Parse Error")
	}
	merge(merged, patch)
	if text, err := json.Marshal(merged); err != nil || json.Unmarshal(text, &event) != nil {
		return invalid("Parse Error")
	} else if flaw := c.flaw(event); flaw != "" {
		return invalid(flaw)
	} else if old.Organizer.Email != c.id && !old.GuestsCanModify {
		return refusal(http.StatusForbidden, "forbiddenForNonOrganizer", "Shared properties can only be changed by the organizer of the event.")
	}
	event = f.put(c, event)
	f.notify(request, c, event, old.Guests)
	return http.StatusOK, c.render(event)
}

func (f *Fake) deleteEvent(request *http.Request, c *calendar, event Event) (int, any) {
	event.Status = "cancelled"
	f.put(c, event)
	if event.Organizer.Email != c.id { // a guest only declines
		event = Event{ID: event.ID, Organizer: event.Organizer}
	}
	f.notify(request, c, event, nil)
	for i := range c.events {
		if c.events[i].Series == event.ID {
			c.events[i].Status = "cancelled"
		}
	}
	return http.StatusNoContent, nil
}

// notify mails an event's people, those that it had before, and those of its changed occurrences.
func (f *Fake) notify(request *http.Request, c *calendar, event Event, before []Guest) {
	guests := slices.Concat(before, event.Guests, []Guest{event.Organizer})
	for _, other := range c.events {
		if other.Series == event.ID && !other.cancelled() && event.Organizer.Email == c.id {
			guests = append(guests, other.Guests...)
		}
	}
	var to []string
	for _, guest := range guests {
		if guest.Email != c.id {
			to = append(to, guest.Email)
		}
	}
	if slices.Sort(to); to != nil && request.FormValue("sendUpdates") == "all" {
		f.notices = append(f.notices, Notice{event.ID, slices.Compact(to)})
	}
}

func (f *Fake) freeBusy(request *http.Request) (int, any) {
	var query struct {
		TimeMin, TimeMax string
		Items            []struct{ ID string }
	}
	err := json.NewDecoder(request.Body).Decode(&query)
	from, to, ok := span(query.TimeMin, query.TimeMax)
	if err != nil || !ok {
		return invalid("Bad Request")
	} else if to.Sub(from) > 92*24*time.Hour {
		return refusal(http.StatusBadRequest, "timeRangeTooLong", "The requested time range is too long.")
	}
	calendars := object{}
	for _, item := range query.Items {
		c, busy := f.calendar(item.ID), []object{}
		if c == nil {
			calendars[item.ID] = object{"busy": busy, "errors": []object{{"domain": "global", "reason": "notFound"}}}
			continue
		}
		for _, e := range c.between(c.singles(), from, to) {
			busy = append(busy, object{"start": c.at(e.Start).UTC(), "end": c.at(e.End).UTC()})
		}
		calendars[item.ID] = object{"busy": busy}
	}
	return http.StatusOK, object{"kind": "calendar#freeBusy", "timeMin": from.UTC(), "timeMax": to.UTC(), "calendars": calendars}
}
