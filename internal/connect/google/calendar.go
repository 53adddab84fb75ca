package google

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

const primary = "primary"

type object = map[string]any

// inCalendar is embedded in the input of a tool that works on one calendar.
type inCalendar struct {
	Calendar string `json:"calendar,omitempty" jsonschema:"its id; the user's own if left out"`
}

type calendar struct {
	client *connect.Client
	// id is primary for the user's own, however it was named.
	id, name string
	zone     *time.Location
	writable bool
}

func calendarID(c *connect.Client, given string) (string, error) {
	id := strings.ToLower(strings.TrimSpace(given))
	if id == "" || id == primary || strings.EqualFold(id, c.Account.Name) {
		return primary, nil
	} else if !strings.Contains(id, "@") || !connect.MadeOf(id, "@.#+-_'") {
		return "", errors.New("a calendar's id is a mail address, or looks like one. calendar_events lists the user's calendars with their ids")
	}
	return id, nil
}

// open asks for the zone each time, since it changes when the user travels. Asking
// through the events needs no further scope, and works for a colleague's calendar too.
func (in inCalendar) open(ctx context.Context, c *connect.Client) (cal calendar, err error) {
	cal.client = c
	if cal.id, err = calendarID(c, in.Calendar); err != nil {
		return cal, err
	}
	about, err := get(ctx, c, cal.events(), url.Values{"maxResults": {"1"}, "fields": {"summary,timeZone,accessRole"}})
	if err != nil {
		return cal, err
	}
	role := about.Get("accessRole").Str
	cal.name, cal.writable = field(about, "summary", 100), role == "owner" || strings.HasPrefix(role, "writer")
	cal.zone, err = loadZone(about.Get("timeZone").Str)
	return cal, err
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, errors.New("Google gave a time zone that this Ambit does not know. Update Ambit, or choose another zone in Google Calendar")
	}
	return zone, nil
}

func (cal calendar) events() string {
	return calendarAPI + "calendars/" + url.PathEscape(cal.id) + "/events"
}

func (cal calendar) eventURL(id string) string { return cal.events() + "/" + url.PathEscape(id) }

// event returns one that has not been deleted.
func (cal calendar) event(ctx context.Context, given string) (gjson.Result, error) {
	id, err := eventID(given)
	if err != nil {
		return gjson.Result{}, err
	}
	event, err := get(ctx, cal.client, cal.eventURL(id), nil)
	if event.Get("status").Str == "cancelled" {
		err = errors.New("the event has been deleted")
	}
	return event, err
}

// eventID takes an id, or an event's link, whose eid encodes the id and the calendar's.
func eventID(given string) (string, error) {
	id := strings.TrimSpace(given)
	if link, err := url.Parse(id); err == nil && link.Host != "" {
		eid := link.Query().Get("eid")
		if _, last, found := strings.Cut(link.Path, "/eventedit/"); found {
			eid = last
		}
		decoded, _ := decodeData(eid) // nothing if it is no eid
		id, _, _ = strings.Cut(string(decoded), " ")
	}
	if !connect.MadeOf(id, "_-") || len(id) > 1100 {
		return "", errors.New("that is not an event's id. Take it from calendar_events")
	}
	return id, nil
}

// between is embedded in the input of a tool that looks at a stretch of time.
type between struct {
	From string `json:"from,omitempty" jsonschema:"2026-03-09 or 2026-03-09T14:30, in the calendar's time zone; default today"`
	To   string `json:"to,omitempty" jsonschema:"a date counts whole; default a week on"`
}

func (in between) bounds(cal calendar) (p period, err error) {
	year, month, date := cal.client.Now().In(cal.zone).Date()
	from := moment{time.Date(year, month, date, 0, 0, 0, 0, time.UTC), true}
	if strings.TrimSpace(in.From) != "" {
		if from, err = parseMoment("from", in.From, cal.zone); err != nil {
			return p, err
		}
	}
	to := moment{from.AddDate(0, 0, 7), from.allDay}
	if strings.TrimSpace(in.To) != "" {
		if to, err = parseMoment("to", in.To, cal.zone); err != nil {
			return p, err
		} else if to.allDay {
			to.Time = to.Add(day)
		}
	}
	if p = (period{start: from.instant(cal.zone), end: to.instant(cal.zone)}); !p.end.After(p.start) {
		return p, errors.New("to must be after from, which is today unless it is given")
	}
	return p, nil
}

// heading says what a result covers, which the call may have left open.
func (cal calendar) heading(covered period) string {
	return fmt.Sprintf("Times are in %s. This covers %s.\n\n", cal.zone, covered.in(cal.zone))
}
