package google

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
	"ambit/internal/msg"
)

type eventCreation struct {
	Title       string   `json:"title"`
	Start       string   `json:"start" jsonschema:"2026-03-09T14:30 in the calendar's time zone, or 2026-03-09 for all day"`
	End         string   `json:"end,omitempty" jsonschema:"a time, or the last day; default one hour or day"`
	TimeZone    string   `json:"time_zone,omitempty" jsonschema:"that of start and end, if not the calendar's: Asia/Seoul"`
	Location    string   `json:"location,omitempty"`
	Description string   `json:"description,omitempty"`
	Guests      []string `json:"guests,omitempty" jsonschema:"addresses; each is mailed an invitation"`
	Repeat      string   `json:"repeat,omitempty" jsonschema:"an RRULE: FREQ=WEEKLY;COUNT=4"`
	inCalendar
}

// notifyGuests has Google mail them. Without that they would get the event all the same, only less reliably.
func notifyGuests() url.Values { return url.Values{"sendUpdates": {"all"}} }

func createEvent(ctx context.Context, c *connect.Client, in eventCreation) (connect.Plan, error) {
	guests, err := mailbox.ParsePeople("guests", in.Guests)
	if err != nil {
		return connect.Plan{}, err
	}
	shown := eventSummary{
		title: connect.OneLine(in.Title), location: connect.OneLine(in.Location), description: connect.UnixLines(in.Description), guests: distinct(guests.Addresses()),
		repeats: strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(in.Repeat)), "RRULE:"),
	}
	if shown.repeats != "" && (!strings.Contains(shown.repeats, "FREQ=") || !connect.MadeOf(shown.repeats, "=;,+-") || len(shown.repeats) > 500) {
		return connect.Plan{}, errors.New("repeat must be one RRULE, such as FREQ=WEEKLY;BYDAY=MO;COUNT=4")
	} else if err := fits(shown.title, shown.location, shown.description); err != nil {
		return connect.Plan{}, err
	}
	cal, err := in.openToWrite(ctx, c)
	if err != nil {
		return connect.Plan{}, err
	}
	if name := strings.TrimSpace(in.TimeZone); name != "" {
		if cal.zone, err = time.LoadLocation(name); err != nil || name == "Local" {
			return connect.Plan{}, errors.New("time_zone must be a name such as Asia/Seoul")
		}
	}
	if shown.when, err = (period{}).moved(in.Start, in.End, cal.zone); err != nil {
		return connect.Plan{}, err
	}
	event := object{"summary": shown.title, "location": shown.location, "description": asDescription(shown.description)}
	maps.DeleteFunc(event, func(_ string, value any) bool { return value == "" })
	event["start"], event["end"] = shown.when.fields(cal.zone)
	if len(shown.guests) > 0 {
		event["attendees"] = invitees(shown.guests)
	}
	post := cal.post(shown, shown, shown.guests)
	if post.ActionMsg = msg.New("post.create_event", "Create an event"); shown.repeats != "" {
		post.ActionMsg, event["recurrence"] = msg.New("post.create_series_of_events", "Create a series of events"), []string{"RRULE:" + shown.repeats}
	}
	return connect.Plan{Post: post, Send: func(ctx context.Context) (string, error) {
		created, err := cal.insert(ctx, event)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Created, as event %s: %s", field(created, "id", 100), field(created, "htmlLink", 2000)), nil
	}}, nil
}

func invitees(addresses []string) (attendees []any) {
	for _, address := range addresses {
		attendees = append(attendees, object{"email": address})
	}
	return attendees
}

// insert chooses the event's id, so that it can find out what became of a request that got no
// answer. If the event is not there it tries once more: should the first be late, the id is taken.
func (cal calendar) insert(ctx context.Context, event object) (gjson.Result, error) {
	var random [16]byte
	rand.Read(random[:])
	id := hex.EncodeToString(random[:])
	event["id"] = id
	request := connect.Request{Method: http.MethodPost, URL: cal.events(), Query: notifyGuests(), JSON: event}
	created, unsure := call(ctx, cal.client, request)
	if !errors.Is(unsure, connect.ErrOutcomeUnknown) && !connect.HasStatus(unsure, http.StatusConflict) {
		return created, unsure
	}
	created, err := get(ctx, cal.client, cal.eventURL(id), nil)
	if connect.HasStatus(err, http.StatusNotFound) {
		created, err = call(ctx, cal.client, request)
	}
	if connect.HasStatus(err, http.StatusConflict) {
		created, err = get(ctx, cal.client, cal.eventURL(id), nil)
	}
	if err != nil {
		return created, unsure
	}
	return created, nil
}
