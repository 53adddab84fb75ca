// Package schedule says when a timetable is due. It reads no clock itself.
//
// A timetable is one time, a plain choice or a cron line, in a time zone. Where the zone's
// clocks change, a time that comes twice is due the first time only, and a time
// that does not come is due at the moment the clocks jump. A timetable that names
// every hour follows real time instead, so that it neither pauses nor bunches.
package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database

	"github.com/robfig/cron/v3"

	"ambit/internal/msg"
)

// ErrInvalid is wrapped by whatever is wrong with a timetable.
var ErrInvalid = msg.New("schedule.invalid", "cannot use the schedule")

// Timetable is a schedule as the user gives it: Once, Every or Cron.
type Timetable struct {
	Once     string   `json:"once,omitempty" maxLength:"40" doc:"A single date and time, as 2027-03-01 15:00, in place of every and cron."`
	Every    string   `json:"every,omitempty" enum:"minute,hour,day,weekday,week,month" doc:"A plain choice, in place of cron."`
	Interval int      `json:"interval,omitempty" minimum:"0" doc:"With minute or hour: how many, which must divide the hour or the day. Default: 1."`
	At       string   `json:"at,omitempty" maxLength:"20" doc:"With day, weekday, week or month: the time, as 09:00."`
	Weekdays []string `json:"weekdays,omitempty" enum:"mon,tue,wed,thu,fri,sat,sun" doc:"With week."`
	Day      int      `json:"day,omitempty" minimum:"0" doc:"With month: from 1 to 28. Default: 1."`
	Cron     string   `json:"cron,omitempty" maxLength:"400" doc:"Five fields, or a name such as @daily."`
	Zone     string   `json:"zone,omitempty" maxLength:"100" doc:"An IANA name such as Europe/Berlin. Default: the machine's."`
	CatchUp  string   `json:"catch_up,omitempty" enum:"once,skip" doc:"What follows when runs were missed. Default: once."`
}

// Schedule is a timetable that has been understood.
type Schedule struct {
	// Line is the timetable as a cron line.
	Line string
	Zone *time.Location

	// wall works on wall-clock times that are written as UTC, where no day is odd.
	wall          *cron.SpecSchedule
	hourly, skips bool
	// once is the only due time of a timetable that does not repeat.
	once DueTime
}

// Parse checks a timetable.
func Parse(t Timetable) (*Schedule, error) {
	s, err := parse(t)
	if err != nil {
		return nil, msg.New("error.because", "{what}: {cause}", ErrInvalid, err)
	}
	return s, nil
}

func parse(t Timetable) (s *Schedule, err error) {
	s = &Schedule{Zone: time.Local, skips: t.CatchUp == "skip"}
	if !slices.Contains([]string{"", "once", "skip"}, t.CatchUp) {
		return nil, msg.New("schedule.catch_up", "catching up is once or skip, not {value:q}", t.CatchUp)
	}
	if name := strings.TrimSpace(t.Zone); name != "" {
		if s.Zone, err = time.LoadLocation(name); err != nil {
			return nil, msg.New("schedule.zone", "there is no time zone {name:q}. Give a name such as Europe/Berlin, America/New_York or UTC", name)
		}
	}
	var once time.Time
	if t.Once == "" {
		s.Line, err = t.line()
	} else if once, err = t.onceTime(); err == nil {
		s.Line = once.Format("4 15 2 1 *")
	}
	if err != nil {
		return nil, err
	}
	parsed, err := cron.ParseStandard(s.Line)
	if err != nil {
		return nil, msg.New("schedule.cron", "{cause}. A cron line is: minute hour day month weekday", err)
	}
	var ok bool
	if s.wall, ok = parsed.(*cron.SpecSchedule); !ok {
		return nil, msg.New("schedule.every", "@every has no fixed times. Write it as */15 * * * *, or choose an interval")
	}
	const allHours = 1<<24 - 1
	s.wall.Location, s.hourly = time.UTC, s.wall.Hour&allHours == allHours
	if s.wall.Minute == 0 || s.wall.Hour == 0 || s.wall.Next(time.Unix(0, 0)).IsZero() {
		return nil, msg.New("schedule.never", "{line:q} names a time that never comes", s.Line)
	}
	if t.Once != "" {
		s.once = s.Next(once.AddDate(0, 0, -2)) // the line repeats each year, and no zone is two days from UTC
	}
	return s, nil
}

// OnceFormat is the layout of Timetable.Once.
const OnceFormat = "2006-01-02 15:04"

// onceTime returns the wall-clock time of Once, written as UTC.
func (t Timetable) onceTime() (time.Time, error) {
	if t.Every != "" || t.Cron != "" || t.At != "" || t.Interval != 0 || t.Day != 0 || len(t.Weekdays) > 0 || t.CatchUp == "skip" {
		return time.Time{}, msg.New("schedule.once_alone", "a single time goes only with a time zone, and is never skipped")
	}
	at, err := time.Parse(OnceFormat, strings.Replace(strings.TrimSpace(t.Once), "T", " ", 1))
	if err != nil || at.Year() < 2000 {
		return at, msg.New("schedule.once", "a single time needs a date and a time on the 24-hour clock, such as 2027-03-01 15:00")
	}
	return at, nil
}

func (t Timetable) line() (string, error) {
	fields := strings.Fields(t.Cron)
	switch {
	case (len(fields) == 0) == (t.Every == ""):
		return "", msg.New("schedule.choice_or_cron", "give either a plain choice or a cron line")
	case strings.Contains(t.Cron, "="):
		return "", msg.New("schedule.zone_in_cron", "give the time zone apart from the cron line")
	case t.Interval != 0 && t.Every != "minute" && t.Every != "hour":
		return "", msg.New("schedule.interval_unwanted", "an interval goes only with minutes or hours")
	case len(t.Weekdays) > 0 && t.Every != "week", t.Day != 0 && t.Every != "month":
		return "", msg.New("schedule.day_unwanted", "weekdays go only with every week, and a day only with every month")
	case t.At != "" && slices.Contains([]string{"", "minute", "hour"}, t.Every):
		return "", msg.New("schedule.time_unwanted", "a time of day goes only with every day, weekday, week or month")
	case len(fields) == 5:
		fields[4] = sundayAsZero(fields[4])
	case t.Every == "minute":
		return stepped("* * * * *", "*/%d * * * *", t.Interval, 60,
			msg.New("schedule.minutes", "the minutes must divide an hour: 1, 2, 3, 4, 5, 6, 10, 12, 15, 20 or 30"))
	case t.Every == "hour":
		return stepped("0 * * * *", "0 */%d * * *", t.Interval, 24,
			msg.New("schedule.hours", "the hours must divide a day: 1, 2, 3, 4, 6, 8 or 12"))
	case t.Every != "":
		return t.dayLine()
	}
	return strings.Join(fields, " "), nil
}

// sundayAsZero rewrites the 7 that crontabs allow and the parser does not.
func sundayAsZero(field string) string {
	parts := strings.Split(field, ",")
	for i, part := range parts {
		if from, ok := strings.CutSuffix(part, "-7"); ok {
			parts[i] = from + "-6,0"
		} else if part == "7" {
			parts[i] = "0"
		}
	}
	return strings.Join(parts, ",")
}

func stepped(each, format string, interval, whole int, problem error) (string, error) {
	switch {
	case interval == 0 || interval == 1:
		return each, nil
	case interval < 0 || interval >= whole || whole%interval != 0:
		return "", problem
	}
	return fmt.Sprintf(format, interval), nil
}

func (t Timetable) dayLine() (string, error) {
	var days string
	switch t.Every {
	case "day":
		days = "* * *"
	case "weekday":
		days = "* * mon-fri"
	case "week":
		if len(t.Weekdays) == 0 {
			return "", msg.New("schedule.needs_weekdays", "every week needs weekdays, such as mon,thu")
		}
		days = "* * " + strings.Join(t.Weekdays, ",")
	case "month":
		if t.Day < 0 || t.Day > 28 {
			return "", msg.New("schedule.day", "the day must be from 1 to 28, which every month has. A cron line can name a later one")
		}
		days = fmt.Sprintf("%d * *", cmp.Or(t.Day, 1))
	default:
		return "", msg.New("schedule.unit", "every takes minute, hour, day, weekday, week or month, not {every:q}", t.Every)
	}
	at, err := time.Parse("15:04", strings.TrimSpace(t.At))
	if err != nil {
		return "", msg.New("schedule.needs_time", "every {every} needs a time on the 24-hour clock, such as 09:00 or 17:30", t.Every)
	}
	return fmt.Sprintf("%d %d %s", at.Minute(), at.Hour(), days), nil
}

// String says the timetable in a few words.
func (t Timetable) String() string { return strings.TrimSpace(t.Words().Text + " " + t.Zone) }

// Words is String for a person in any language, without the zone.
func (t Timetable) Words() *msg.Message {
	switch {
	case t.Once != "":
		return msg.New("schedule.say_once", "once at {time}", t.Once)
	case t.Every == "minute":
		return msg.Plural(max(t.Interval, 1), msg.New("schedule.say_minute", "every minute"), msg.New("schedule.say_minutes", "every {count} minutes", t.Interval))
	case t.Every == "hour":
		return msg.Plural(max(t.Interval, 1), msg.New("schedule.say_hour", "every hour"), msg.New("schedule.say_hours", "every {count} hours", t.Interval))
	case t.Every == "day":
		return msg.New("schedule.say_day", "every day at {time}", t.At)
	case t.Every == "weekday":
		return msg.New("schedule.say_weekday", "every weekday at {time}", t.At)
	case t.Every == "week":
		return msg.New("schedule.say_week", "every {days} at {time}", strings.Join(t.Weekdays, ","), t.At)
	case t.Every == "month":
		return msg.New("schedule.say_month", "every month on day {day} at {time}", cmp.Or(t.Day, 1), t.At)
	}
	return msg.New("schedule.say_cron", "cron {line}", t.Cron)
}
