package googletest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a test machine may have no zone database
)

// Moment is an event's start or end: a Date, or a DateTime in RFC 3339.
type Moment struct {
	Date     string `json:"date,omitempty"`
	DateTime string `json:"dateTime,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
}

// Guest is an attendee, or the organizer.
type Guest struct {
	Email    string `json:"email"`
	Response string `json:"responseStatus,omitempty"`
	Self     bool   `json:"self,omitempty"`
}

// Event is one in a calendar. Of Recurrence the Fake expands FREQ=DAILY or WEEKLY, with COUNT.
type Event struct {
	ID          string   `json:"id"`
	Summary     string   `json:"summary,omitempty"`
	Location    string   `json:"location,omitempty"`
	Description string   `json:"description,omitempty"`
	Start       Moment   `json:"start"`
	End         Moment   `json:"end"`
	Guests      []Guest  `json:"attendees,omitempty"`
	Recurrence  []string `json:"recurrence,omitempty"`
	// Organizer is the calendar if empty.
	Organizer       Guest `json:"organizer,omitzero"`
	GuestsCanModify bool  `json:"guestsCanModify,omitempty"`
	GuestsOmitted   bool  `json:"attendeesOmitted,omitempty"`
	// The Fake sets these.
	Series string `json:"recurringEventId,omitempty"`
	Status string `json:"status"`
	Etag   string `json:"etag"`
}

// Notice is the mail that a change to an event sent.
type Notice struct {
	Event string
	To    []string
}

type calendar struct {
	id, name, role string
	zone           *time.Location
	// events holds single events, series, and the occurrences that were changed or deleted.
	events []Event
}

// AddCalendar adds one in which the account has a role, such as writer or reader. It panics at an unknown zone.
func (f *Fake) AddCalendar(id, name, zone, role string) {
	location, err := time.LoadLocation(zone)
	if err != nil {
		panic(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calendars = append(f.calendars, &calendar{id: id, name: name, role: role, zone: location})
}

// PutEvent adds an event to a calendar, such as "primary", or replaces the one of its ID, and returns that.
func (f *Fake) PutEvent(calendarID string, event Event) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.put(f.calendar(calendarID), event).ID
}

// Events returns a calendar's single events, series and changed occurrences, without the deleted ones.
func (f *Fake) Events(calendarID string) []Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.calendar(calendarID).events), Event.cancelled)
}

// Notices returns who was mailed about events, oldest first.
func (f *Fake) Notices() []Notice {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.notices)
}

func (f *Fake) calendar(id string) *calendar {
	for _, c := range f.calendars {
		if c.id == id || id == "primary" && c.id == Email {
			return c
		}
	}
	return nil
}

func (f *Fake) put(c *calendar, event Event) Event {
	event.ID, event.Etag = cmp.Or(event.ID, fmt.Sprintf("event%05d", f.next())), fmt.Sprintf(`"%d"`, f.next())
	event.Status, event.Organizer.Email = cmp.Or(event.Status, "confirmed"), cmp.Or(event.Organizer.Email, c.id)
	if i := c.index(event.ID); i >= 0 {
		c.events[i] = event
	} else {
		c.events = append(c.events, event)
	}
	return event
}

func (c *calendar) index(id string) int {
	return slices.IndexFunc(c.events, func(e Event) bool { return e.ID == id })
}

func (e Event) cancelled() bool { return e.Status == "cancelled" }

// at returns a moment in its own zone, or else the calendar's. It is zero if the moment is not valid.
func (c *calendar) at(m Moment) time.Time {
	zone, err := c.zone, error(nil)
	if m.TimeZone != "" {
		zone, err = time.LoadLocation(m.TimeZone)
	}
	if err != nil || m.Date != "" && m.DateTime != "" {
		return time.Time{}
	} else if m.Date != "" {
		day, _ := time.ParseInLocation(time.DateOnly, m.Date, c.zone)
		return day
	}
	instant, _ := time.Parse(time.RFC3339, m.DateTime)
	return instant.In(zone)
}

func (c *calendar) later(m Moment, days int) Moment {
	if at := c.at(m).AddDate(0, 0, days); m.Date != "" {
		m.Date = at.Format(time.DateOnly)
	} else {
		m.DateTime = at.Format(time.RFC3339)
	}
	return m
}

// singles returns the events with each series as its occurrences.
func (c *calendar) singles() (singles []Event) {
	for _, event := range c.events {
		if event.Recurrence == nil {
			singles = append(singles, event)
			continue
		}
		step, count := 1, 60
		if strings.Contains(event.Recurrence[0], "FREQ=WEEKLY") {
			step = 7
		}
		if match := regexp.MustCompile(`COUNT=(\d+)`).FindStringSubmatch(event.Recurrence[0]); match != nil {
			count, _ = strconv.Atoi(match[1])
		}
		for i := range count {
			one := event
			one.Recurrence, one.Series, one.Start, one.End = nil, event.ID, c.later(event.Start, i*step), c.later(event.End, i*step)
			one.ID += "_" + cmp.Or(strings.ReplaceAll(one.Start.Date, "-", ""), c.at(one.Start).UTC().Format("20060102T150405Z"))
			if c.index(one.ID) < 0 {
				singles = append(singles, one)
			}
		}
	}
	return singles
}

func (c *calendar) find(id string) (Event, bool) {
	for _, event := range slices.Concat(c.events, c.singles()) {
		if event.ID == id {
			return event, true
		}
	}
	return Event{}, false
}

func (e Event) uid() string { return cmp.Or(e.Series, e.ID) + "@google.com" }

// render gives times in the calendar's zone, and marks who the calendar is.
func (c *calendar) render(e Event) object {
	for _, m := range []*Moment{&e.Start, &e.End} {
		if m.DateTime != "" {
			m.DateTime = c.at(*m).In(c.zone).Format(time.RFC3339)
		}
	}
	e.Organizer.Self, e.Guests = e.Organizer.Email == c.id, slices.Clone(e.Guests)
	for i, guest := range e.Guests {
		e.Guests[i].Self, e.Guests[i].Response = guest.Email == c.id, cmp.Or(guest.Response, "needsAction")
	}
	rendered := clone(e)
	rendered["kind"], rendered["iCalUID"], rendered["htmlLink"] = "calendar#event", e.uid(), "https://www.google.com/calendar/event?eid="+e.ID
	return rendered
}
