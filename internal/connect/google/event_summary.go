package google

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Calendar cuts longer texts short without saying so.
const (
	maxEventLine   = 1024
	maxDescription = 8192
)

// eventSummary is an event as the user is shown it.
type eventSummary struct {
	title, location, description, repeats, organizer, call string
	when                                                   period
	guests                                                 []string
}

func summaryOf(ctx context.Context, event gjson.Result) eventSummary {
	return eventSummary{
		title: connect.OneLine(event.Get("summary").Str), location: connect.OneLine(event.Get("location").Str), description: description(ctx, event),
		repeats: recurrence(event), organizer: organizer(event), call: field(event, "hangoutLink", 200), when: periodOf(event), guests: guestsOf(event),
	}
}

// guestsOf leaves out the calendar itself.
func guestsOf(event gjson.Result) (guests []string) {
	for _, guest := range event.Get("attendees").Array() {
		if !guest.Get("self").Bool() {
			guests = append(guests, strings.ToLower(field(guest, "email", 254)))
		}
	}
	return distinct(guests)
}

// distinct sorts addresses, so that a Post does not depend on Google's order, and drops empty and repeated ones.
func distinct(lists ...[]string) []string {
	all := strings.Fields(strings.ToLower(strings.Join(slices.Concat(lists...), " ")))
	slices.Sort(all)
	return slices.Compact(all)
}

// fits refuses the texts of a call that Calendar would not keep whole.
func fits(title, location, description string) error {
	if max(utf8.RuneCountInString(title), utf8.RuneCountInString(location)) > maxEventLine {
		return fmt.Errorf("the title or the location is over the limit of %d characters", maxEventLine)
	} else if utf8.RuneCountInString(asDescription(description)) > maxDescription {
		return fmt.Errorf("the description is over the limit of %d characters", maxDescription)
	}
	return nil
}

// openToWrite is open for a calendar that is to be changed.
func (in inCalendar) openToWrite(ctx context.Context, c *connect.Client) (calendar, error) {
	cal, err := in.open(ctx, c)
	if err == nil && !cal.writable {
		err = errors.New("the user can only read that calendar. Use another, or ask its owner for access")
	}
	return cal, err
}

// ownTime words a period for this machine's zone. It is empty if the clocks there show the same.
func (cal calendar) ownTime(when period) string {
	if own := when.in(cal.client.Now().Location()); own != when.in(cal.zone) {
		return own
	}
	return ""
}

// post shows an event, with what it was where that differs. mailed are those whom Google tells.
func (cal calendar) post(now, was eventSummary, mailed []string) tool.Post {
	changing := func(detail tool.Detail, before string) tool.Detail {
		if before != detail.Value {
			detail.Value, detail.Was = cmp.Or(detail.Value, "—"), cmp.Or(before, "—")
		}
		return detail
	}
	name, recipients := cal.client.Account.Name, mailed
	if cal.id != primary { // whoever can see it gets the event
		name, recipients = cal.name+" ("+cal.id+")", slices.Concat(mailed, []string{cal.id})
	}
	details := []tool.Detail{
		changing(tool.Detail{LabelMsg: msg.New("detail.when", "When"), Value: now.when.in(cal.zone)}, was.when.in(cal.zone)),
		{LabelMsg: msg.New("detail.time_zone", "Time zone"), Value: cal.zone.String()},
		{LabelMsg: msg.New("detail.your_time", "Your time"), Value: cal.ownTime(now.when)},
		{LabelMsg: msg.New("detail.repeats", "Repeats"), Value: now.repeats},
		changing(tool.Detail{LabelMsg: msg.New("detail.where", "Where"), Value: now.location}, was.location),
		{LabelMsg: msg.New("detail.video_call", "Video call"), Value: now.call},
		{LabelMsg: msg.New("detail.calendar", "Calendar"), Value: name},
		{LabelMsg: msg.New("detail.organizer", "Organizer"), Value: now.organizer},
		changing(tool.Detail{LabelMsg: msg.New("detail.guests", "Guests"), Value: strings.Join(now.guests, ", ")}, strings.Join(was.guests, ", ")),
		{LabelMsg: msg.New("detail.mailed_to", "Mailed to"), Value: strings.Join(mailed, ", ")},
	}
	post := tool.Post{Kind: tool.PostEvent, Recipients: orSelf(cal.client, recipients), Title: now.title, Body: now.description}
	if now.title != was.title {
		details = slices.Insert(details, 0, changing(tool.Detail{LabelMsg: msg.New("detail.title", "Title"), Value: now.title}, was.title))
	}
	if now.description != was.description {
		details, post.Body = append(details, changing(tool.Detail{LabelMsg: msg.New("detail.description", "Description"), Value: now.description}, was.description)), ""
	}
	post.Details = filled(details)
	return post
}
