package schedule

import "time"

const (
	// grace is how late a run may start and still count as on time.
	grace = 2 * time.Minute
	// maxMissed is where counting missed times stops.
	maxMissed = 100_000
)

// DueTime is one time that a schedule names.
type DueTime struct {
	At time.Time `json:"at" doc:"With the offset of the schedule's zone."`
	// Shifted says that the clocks jump over the time that was named.
	Shifted bool `json:"shifted,omitempty" doc:"The clocks jump over the time that was named, so it is due as they do."`
}

// Next returns the first due time strictly after a moment. It is zero if there is none for years.
func (s *Schedule) Next(after time.Time) DueTime {
	if s.once.At.After(after) {
		return s.once
	} else if !s.once.At.IsZero() {
		return DueTime{}
	}
	// Each round looks at one stretch of time in which the zone keeps its offset.
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		start, end := from.In(s.Zone).ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			end = from.Add(time.Hour) // for a zone given by a rule, package time ends a leap year a day early
		}
		offset := s.offset(from)
		if repeatEnds := start.Add(s.offset(start.Add(-time.Second)) - offset); !s.hourly && !start.IsZero() && from.Before(repeatEnds) {
			from = repeatEnds
		}
		lookFrom := from.Add(offset)
		if !s.hourly && from.Equal(start) {
			lookFrom = from.Add(min(offset, s.offset(start.Add(-time.Second)))) // takes in the times that were jumped over
		}
		wall := s.wall.Next(lookFrom.UTC().Add(-time.Second))
		switch at := wall.Add(-offset); {
		case wall.IsZero():
			return DueTime{}
		case at.Before(from):
			return DueTime{At: from.In(s.Zone), Shifted: true}
		case end.IsZero() || at.Before(end):
			return DueTime{At: at.In(s.Zone)}
		}
		from = end
	}
}

func (s *Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.Zone).Zone()
	return time.Duration(seconds) * time.Second
}

// Preview returns the next few due times.
func (s *Schedule) Preview(after time.Time, count int) []DueTime {
	var times []DueTime
	for next := s.Next(after); len(times) < count && !next.At.IsZero(); next = s.Next(next.At) {
		times = append(times, next)
	}
	return times
}

// Backlog is what has become due in a stretch of time.
type Backlog struct {
	// Run is the one time to run now, if any. Late says that it is a catch-up.
	Run  DueTime
	Late bool
	// Missed counts the times that get no run, the first of which is FirstMissed.
	Missed      int
	FirstMissed time.Time
}

// Due says what to do about the times after since, up to and with now.
func (s *Schedule) Due(since, now time.Time) Backlog {
	latest := s.latest(since, now)
	if latest.At.IsZero() {
		return Backlog{}
	}
	b := Backlog{Run: latest, Late: now.Sub(latest.At) > grace, FirstMissed: s.Next(since).At}
	for at := b.FirstMissed; at.Before(latest.At) && b.Missed < maxMissed; at = s.Next(at).At {
		b.Missed++
	}
	if b.Late && s.skips {
		return Backlog{Missed: b.Missed + 1, FirstMissed: b.FirstMissed}
	}
	return b
}

// latest looks back in growing steps, so that a clock which jumps by decades costs no more than a nap.
func (s *Schedule) latest(since, now time.Time) (found DueTime) {
	for back := time.Minute; ; back *= 2 {
		from := now.Add(-back)
		last := !from.After(since) || back > 10*366*24*time.Hour
		if from.Before(since) {
			from = since
		}
		for next := s.Next(from); !next.At.IsZero() && !next.At.After(now); next = s.Next(next.At) {
			found = next
		}
		if last || !found.At.IsZero() {
			return found
		}
	}
}
