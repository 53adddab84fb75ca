package google

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
)

const (
	eventsPerPage = "30"
	guestsListed  = 8
	// Calendar's own limits on asking who is busy.
	maxBusyCalendars = 50
	maxBusySpan      = 90 * day
)

type eventSearch struct {
	between
	Query string `json:"query,omitempty"`
	ID    string `json:"id,omitempty" jsonschema:"read this one event in full"`
	inCalendar
	paged
	connect.Paging
}

func (in eventSearch) Title() string {
	if in.ID != "" {
		return "Read event " + in.ID
	}
	return strings.Join([]string{"List events", in.From, in.To, in.Query}, " ")
}

func listEvents(ctx context.Context, c *connect.Client, in eventSearch) (string, error) {
	cal, err := in.open(ctx, c)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(in.ID) != "" {
		event, err := cal.event(ctx, in.ID)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Times are in %s.\n\n%s\n\n%s", cal.zone, cal.entry(event, 1000), description(ctx, event)), nil
	}
	covered, err := in.bounds(cal)
	if err != nil {
		return "", err
	}
	query := url.Values{
		"timeMin": {covered.start.Format(time.RFC3339)}, "timeMax": {covered.end.Format(time.RFC3339)},
		"singleEvents": {"true"}, "orderBy": {"startTime"}, "maxResults": {eventsPerPage},
	}
	if words := strings.TrimSpace(in.Query); words != "" {
		query.Set("q", words)
	}
	page, err := list(ctx, c, cal.events(), query, "items", in.Page)
	if err != nil {
		return "", err
	}
	var entries []string
	for _, event := range page.Get("items").Array() {
		entries = append(entries, cal.entry(event, guestsListed)+labelled("Description", connect.Line(description(ctx, event), 150)))
	}
	text := cal.heading(covered) + listing(entries, page, "There are no events.")
	if cal.id == primary && in.Page == "" {
		text += otherCalendars(ctx, c)
	}
	return text, nil
}

// otherCalendars tells that the user's own is not all. The events are worth having without it.
func otherCalendars(ctx context.Context, c *connect.Client) string {
	page, err := get(ctx, c, calendarAPI+"users/me/calendarList", url.Values{"maxResults": {"30"}, "fields": {"items(id,summary,primary),nextPageToken"}})
	if err != nil {
		return "\n\nOther calendars could not be listed. " + err.Error()
	}
	var lines []string
	for _, entry := range page.Get("items").Array() {
		if !entry.Get("primary").Bool() {
			lines = append(lines, "Other calendar, not searched: "+field(entry, "summary", 60)+" | id "+field(entry, "id", 200))
		}
	}
	if nextPage(page) != "" {
		lines = append(lines, "The user has more calendars.")
	}
	if lines == nil {
		return ""
	}
	return "\n\n" + strings.Join(lines, "\n")
}

func (cal calendar) entry(event gjson.Result, maxGuests int) string {
	text := periodOf(event).in(cal.zone) + " | " + cmp.Or(field(event, "summary", 150), "(no title)") +
		"\nid " + field(event, "id", 1100) + " | " + field(event, "htmlLink", 2000)
	if event.Get("recurringEventId").Exists() {
		text += "\nOne occurrence of a series."
	}
	var guests []string
	all := event.Get("attendees").Array()
	for _, guest := range all[:min(len(all), maxGuests)] {
		guests = append(guests, field(guest, "email", 254)+" ("+strings.Replace(field(guest, "responseStatus", 20), "needsAction", "no answer", 1)+")")
	}
	if len(all) > maxGuests {
		guests = append(guests, fmt.Sprintf("and %d more", len(all)-maxGuests))
	}
	return text + labelled("Repeats", recurrence(event)) + labelled("Where", field(event, "location", 200)) + labelled("Video call", field(event, "hangoutLink", 200)) +
		labelled("Organizer", organizer(event)) + labelled("Guests", strings.Join(guests, ", "))
}

// organizer is empty for the calendar's own event.
func organizer(event gjson.Result) string {
	if event.Get("organizer.self").Bool() {
		return ""
	}
	return field(event, "organizer.email", 254)
}

func recurrence(event gjson.Result) string {
	var rules []string
	for _, rule := range event.Get("recurrence").Array() {
		rules = append(rules, strings.TrimPrefix(rule.Str, "RRULE:"))
	}
	return connect.Line(strings.Join(rules, " "), 500)
}

// description returns an event's as text. Calendar shows it as HTML in which line breaks count.
func description(ctx context.Context, event gjson.Result) string {
	text := connect.UnixLines(event.Get("description").Str)
	if strings.Contains(text, "</") || strings.Contains(text, "<br") {
		return mailbox.HTMLText(ctx, strings.ReplaceAll(text, "\n", "<br>"))
	}
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
}

// asDescription keeps text from being taken for HTML. Other text stays as it is, for programs that show it plain.
func asDescription(text string) string {
	return strings.NewReplacer("<", "&lt;", "&lt;", "&amp;lt;", "&gt;", "&amp;gt;", "&amp;", "&amp;amp;", "&#", "&amp;#").Replace(text)
}

type busyQuery struct {
	between
	Calendars []string `json:"calendars,omitempty" jsonschema:"people's addresses or calendar ids; the user's own is always included"`
	connect.Paging
}

func (in busyQuery) Title() string { return "See who is busy " + strings.Join(in.Calendars, ", ") }

func freeBusy(ctx context.Context, c *connect.Client, in busyQuery) (string, error) {
	ids, items := map[string]bool{}, []object{}
	for _, given := range append([]string{primary}, in.Calendars...) {
		id, err := calendarID(c, given)
		if err != nil {
			return "", err
		} else if !ids[id] {
			ids[id], items = true, append(items, object{"id": id})
		}
	}
	if len(items) > maxBusyCalendars {
		return "", fmt.Errorf("that is over the limit of %d calendars", maxBusyCalendars)
	}
	cal, err := inCalendar{}.open(ctx, c)
	if err != nil {
		return "", err
	}
	covered, err := in.bounds(cal)
	if err != nil {
		return "", err
	} else if covered.end.Sub(covered.start) > maxBusySpan+time.Hour { // the clocks may go back
		return "", fmt.Errorf("that is over the limit of %d days. Ask for a part of it", maxBusySpan/day)
	}
	query := object{"timeMin": covered.start.Format(time.RFC3339), "timeMax": covered.end.Format(time.RFC3339), "items": items}
	answer, err := call(ctx, c, connect.Request{Method: http.MethodPost, URL: calendarAPI + "freeBusy", JSON: query, Reads: true})
	if err != nil {
		return "", err
	}
	var entries []string
	for id, state := range answer.Get("calendars").ForEach {
		name := connect.Line(id.Str, 254)
		if name == primary {
			name = c.Account.Name
		}
		entries = append(entries, name+cal.busyTimes(state))
	}
	return cal.heading(covered) + strings.Join(entries, "\n\n"), nil
}

func (cal calendar) busyTimes(state gjson.Result) string {
	// Such a calendar comes with an empty list, which must not read as free.
	if reason := field(state, "errors.0.reason", 40); reason == "notFound" {
		return ": unknown, since there is no such calendar or it is not shared with the user."
	} else if reason != "" {
		return ": unknown (" + reason + ")."
	}
	var lines []string
	for _, busy := range state.Get("busy").Array() {
		lines = append(lines, period{start: busy.Get("start").Time(), end: busy.Get("end").Time()}.in(cal.zone))
	}
	if lines == nil {
		return " is free throughout."
	}
	return " is busy:\n" + strings.Join(lines, "\n")
}
