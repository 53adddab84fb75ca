package schedule

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func mustParse(t *testing.T, timetable Timetable) *Schedule {
	t.Helper()
	s, err := Parse(timetable)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func instant(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at
}

// The times are checked against a walk through the year by the quarter hour, which knows nothing of cron or of zones' rules.
func TestDailyTimesComeOnceEachDayOfAYear(t *testing.T) {
	t.Parallel()
	for _, zone := range []string{"America/New_York", "Australia/Lord_Howe", "Europe/London", "America/Santiago", "Africa/Casablanca", "Asia/Kathmandu"} {
		for _, at := range []string{"00:00", "01:30", "02:00", "02:15", "02:30", "23:45"} {
			s := mustParse(t, Timetable{Every: "day", At: at, Zone: zone})
			start := time.Date(2028, 1, 1, 0, 0, 0, 0, s.Zone)
			last, day := start.Add(-time.Second), ""
			for now := start; now.Year() == 2028; now = now.Add(15 * time.Minute) {
				if now.Format(time.DateOnly) <= day || now.Format("15:04") < at {
					continue
				}
				want := DueTime{now, now.Format("15:04") != at}
				if got := s.Next(last); !got.At.Equal(want.At) || got.Shifted != want.Shifted {
					t.Fatalf("%s in %s: after %s comes %v, want %v", at, zone, last, got, want)
				}
				last, day = now, now.Format(time.DateOnly)
			}
		}
	}
}

func TestNextIsInTheFutureThroughBothClockChanges(t *testing.T) {
	t.Parallel()
	for zone, days := range map[string][]string{"America/New_York": {"2027-03-13", "2027-11-06"}, "Australia/Lord_Howe": {"2027-04-02", "2027-10-01"}} {
		for line, want := range map[string]int{"30 1 * * *": 3, "30 2 * * *": 3, "*/30 * * * *": 144} {
			s := mustParse(t, Timetable{Cron: line, Zone: zone})
			for _, day := range days {
				start, seen := instant(day+"T00:00:00Z"), map[int64]bool{}
				for now := start; now.Before(start.Add(72 * time.Hour)); now = now.Add(5 * time.Minute) {
					next := s.Next(now).At
					if !next.After(now) {
						t.Fatalf("%s in %s: after %s comes %s", line, zone, now, next)
					}
					if !next.After(start.Add(72 * time.Hour)) {
						seen[next.Unix()] = true
					}
				}
				if len(seen) != want {
					t.Errorf("%s in %s: %d times in three days from %s, want %d", line, zone, len(seen), day, want)
				}
			}
		}
	}
}

func TestTimetablesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	for want, timetable := range map[string]Timetable{
		"2027-01-01T00:15:00Z": {Every: "minute", Interval: 15},
		"2027-01-01T06:00:00Z": {Every: "hour", Interval: 6},
		"2027-01-01T09:05:00Z": {Every: "day", At: " 9:05 "},
		"2027-01-04T00:00:00Z": {Every: "weekday", At: "00:00"},
		"2027-01-05T17:30:00Z": {Every: "week", Weekdays: []string{"thu", "Tue"}, At: "17:30"},
		"2027-01-28T08:00:00Z": {Every: "month", Day: 28, At: "08:00"},
		"2027-01-03T09:00:00Z": {Cron: "0\t9  * * 7\r\n"},
		"2027-01-02T00:00:00Z": {Cron: "@daily"},
		"2028-02-29T00:00:00Z": {Cron: "0 0 29 2 *"},
	} {
		timetable.Zone = "UTC"
		if got := mustParse(t, timetable).Next(instant("2027-01-01T00:00:00Z")).At; !got.Equal(instant(want)) {
			t.Errorf("%s is next due at %s, want %s", timetable, got, want)
		}
	}
	for _, timetable := range []Timetable{
		{},
		{Every: "day"},
		{Every: "day", At: "24:00"},
		{Every: "day", At: "09:00", Cron: "@daily"},
		{Every: "fortnight", At: "09:00"},
		{Every: "minute", Interval: 7},
		{Every: "week", At: "09:00"},
		{Every: "month", Day: 31, At: "09:00"},
		{Every: "hour", Zone: "Mars/Olympus"},
		{Cron: "0 0 30 2 *"},
		{Cron: "* * * * * *"},
		{Cron: "@every 5s"},
		{Cron: "TZ=UTC"},
		{Cron: ", * * * *"},
		{Cron: "*/0 * * * *"},
		{Cron: "@daily", CatchUp: "all"},
	} {
		if _, err := Parse(timetable); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v gives %v", timetable, err)
		}
	}
}

func TestBacklogHasOneRunAtMost(t *testing.T) {
	t.Parallel()
	since := instant("2027-01-01T09:00:00Z")
	for _, c := range []struct {
		now, catchUp, run string
		late              bool
		missed            int
	}{
		{"2027-01-02T08:59:59Z", "once", "", false, 0},
		{"2026-06-01T00:00:00Z", "once", "", false, 0},
		{"2027-01-02T09:01:30Z", "skip", "2027-01-02T09:00:00Z", false, 0},
		{"2027-01-04T12:00:00Z", "once", "2027-01-04T09:00:00Z", true, 2},
		{"2027-01-04T12:00:00Z", "skip", "", false, 3},
		{"2037-01-01T09:00:00Z", "once", "2037-01-01T09:00:00Z", false, 3652},
	} {
		got := mustParse(t, Timetable{Every: "day", At: "09:00", Zone: "UTC", CatchUp: c.catchUp}).Due(since, instant(c.now))
		if !got.Run.At.Equal(instant(c.run)) || got.Late != c.late || got.Missed != c.missed {
			t.Errorf("%+v gives %+v", c, got)
		}
	}
}

func TestPreviewMarksATimeThatIsJumpedOver(t *testing.T) {
	t.Parallel()
	var got []string
	for _, due := range mustParse(t, Timetable{Every: "day", At: "02:30", Zone: "America/New_York"}).Preview(instant("2027-03-13T00:00:00Z"), 3) {
		got = append(got, due.At.Format("02 15:04 MST")+map[bool]string{true: " shifted"}[due.Shifted])
	}
	if !slices.Equal(got, []string{"13 02:30 EST", "14 03:00 EDT shifted", "15 02:30 EDT"}) {
		t.Error(got)
	}
}
