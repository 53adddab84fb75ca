package google

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

const (
	wallLayout = "2006-01-02T15:04"
	dayLayout  = "Mon 2006-01-02"
	day        = 24 * time.Hour
)

// moment is an instant or, if allDay, a date. A date is kept as midnight in UTC, where all days are equally long.
type moment struct {
	time.Time
	allDay bool
}

// parseMoment reads an argument, to the minute. A time without an offset is one in zone.
func parseMoment(argument, text string, zone *time.Location) (moment, error) {
	text = strings.ReplaceAll(strings.Replace(strings.ToUpper(connect.OneLine(text)), " ", "T", 1), " ", "")
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return moment{date, true}, nil
	}
	for _, layout := range []string{wallLayout, wallLayout + ":05"} {
		for _, offset := range []string{"Z07:00", "Z0700"} {
			if at, err := time.Parse(layout+offset, text); err == nil {
				return moment{Time: at.Truncate(time.Minute)}, nil
			}
		}
		if wall, err := time.Parse(layout, text); err == nil {
			at, err := onClock(wall, zone)
			if err != nil {
				err = fmt.Errorf("%s: %w", argument, err)
			}
			return moment{Time: at}, err
		}
	}
	return moment{}, fmt.Errorf("%s must be a date such as 2026-03-09, or a time such as 2026-03-09T14:30", argument)
}

// instantsAt returns the instants at which the clocks of a zone show what wall's does: none, one or two.
func instantsAt(wall time.Time, zone *time.Location) (instants []time.Time) {
	for _, near := range []time.Time{wall.Add(-day), wall.Add(day)} {
		_, offset := near.In(zone).Zone()
		at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, time.FixedZone("", offset)).In(zone)
		if at.Format(wallLayout) == wall.Format(wallLayout) && (instants == nil || !at.Equal(instants[0])) {
			instants = append(instants, at)
		}
	}
	return instants
}

// onClock does not guess at a time that a change of the clocks skips or repeats.
func onClock(wall time.Time, zone *time.Location) (time.Time, error) {
	switch instants := instantsAt(wall, zone); len(instants) {
	case 0:
		return time.Time{}, fmt.Errorf("%s does not exist in %s, where the clocks go forward then. Choose another time", wall.Format(wallLayout), zone)
	case 1:
		return instants[0], nil
	default:
		return time.Time{}, fmt.Errorf("that time comes twice in %s, where the clocks go back then. Give %s or %s",
			zone, instants[0].Format(wallLayout+"Z07:00"), instants[1].Format(wallLayout+"Z07:00"))
	}
}

// instant returns when a moment begins in a zone.
func (m moment) instant(zone *time.Location) time.Time {
	if !m.allDay {
		return m.In(zone)
	}
	// In some zones the clocks skip midnight.
	for wall := m.Time; ; wall = wall.Add(30 * time.Minute) {
		if instants := instantsAt(wall, zone); instants != nil {
			return instants[0]
		}
	}
}

// period is when an event is. Its end is not part of it, as in the API; tools take and show an event's last day.
type period struct {
	start, end time.Time
	allDay     bool
}

func periodOf(event gjson.Result) period {
	if event.Get("start.date").Exists() {
		start, _ := time.Parse(time.DateOnly, event.Get("start.date").Str) // the API gives no other form
		end, _ := time.Parse(time.DateOnly, event.Get("end.date").Str)
		return period{start, end, true}
	}
	return period{start: event.Get("start.dateTime").Time(), end: event.Get("end.dateTime").Time()}
}

// moved returns the period with another start, end or both. Without an end it keeps its
// length or, if it is new or changes its kind, lasts an hour or a day.
func (p period) moved(start, end string, zone *time.Location) (period, error) {
	if strings.TrimSpace(start) != "" {
		first, err := parseMoment("start", start, zone)
		if err != nil {
			return p, err
		}
		length := p.end.Sub(p.start)
		if p.start.IsZero() || p.allDay != first.allDay {
			length = time.Hour
			if first.allDay {
				length = day
			}
		}
		p = period{first.Time, first.Add(length), first.allDay}
	} else if p.start.IsZero() {
		return p, errors.New("the event needs a start")
	}
	if strings.TrimSpace(end) == "" {
		return p, nil
	}
	last, err := parseMoment("end", end, zone)
	if p.end = last.Time; last.allDay {
		p.end = p.end.Add(day)
	}
	switch {
	case err != nil:
	case last.allDay != p.allDay:
		err = errors.New("start and end must both be dates, for an all-day event, or both be times")
	case !p.end.After(p.start):
		err = errors.New("the event must end after it starts")
	}
	return p, err
}

func (p period) equal(other period) bool {
	return p.allDay == other.allDay && p.start.Equal(other.start) && p.end.Equal(other.end)
}

// in words it for a zone, with each offset that applies.
func (p period) in(zone *time.Location) string {
	if p.allDay {
		text := p.start.Format(dayLayout)
		if last := p.end.Add(-day); last.After(p.start) {
			text += " – " + last.Format(dayLayout)
		}
		return text + " (all day)"
	}
	const offset = " UTC-07:00"
	start, end := p.start.In(zone), p.end.In(zone)
	first, second := dayLayout+" 15:04", "15:04"+offset
	if start.Format(offset) != end.Format(offset) {
		first += offset
	}
	if start.Format(dayLayout) != end.Format(dayLayout) {
		second = dayLayout + " " + second
	}
	return start.Format(first) + " – " + end.Format(second)
}

// fields returns an event's start and end. A series repeats by the clocks of zone.
func (p period) fields(zone *time.Location) (start, end object) {
	if p.allDay {
		return object{"date": p.start.Format(time.DateOnly)}, object{"date": p.end.Format(time.DateOnly)}
	}
	timed := func(at time.Time) object {
		return object{"dateTime": at.In(zone).Format(time.RFC3339), "timeZone": zone.String()}
	}
	return timed(p.start), timed(p.end)
}
