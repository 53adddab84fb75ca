package automation

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"ambit/internal/automation/schedule"
	"ambit/internal/modeltest"
	"ambit/internal/store"
)

var done = modeltest.Turn{Text: "Done."}

func TestAYearOnTwoServersFiresEachOccurrenceOnce(t *testing.T) {
	m := newMachine(t, "2027-01-01T00:00:00Z", 2)
	// Both zones change their clocks on Sundays. New York skips 02:30 once, and Lord Howe repeats 01:30.
	sundays := func(at, zone string) Definition {
		return Definition{Trigger: Trigger{Kind: Schedule, Schedule: &schedule.Timetable{Every: "week", Weekdays: []string{"sun"}, At: at, Zone: zone}}}
	}
	ids := map[string]string{}
	for zone, at := range map[string]string{"America/New_York": "02:30", "Australia/Lord_Howe": "01:30"} {
		ids[zone] = m.create(at, sundays(at, zone))
	}
	m.replies(2*52, done)
	for saturday := instant("2027-01-02T00:00:00Z"); saturday.Year() == 2027; saturday = saturday.AddDate(0, 0, 7) {
		// In UTC, these take in each time that either zone's clocks show what is named, and the jump.
		for _, after := range []time.Duration{14*60 + 30, 15 * 60, 30*60 + 30, 31 * 60, 31*60 + 30} {
			m.at(saturday.Add(after * time.Minute))
		}
	}
	m.asked(2 * 52)
	for zone, id := range ids {
		place, _ := time.LoadLocation(zone)
		runs := m.runs(id)
		if len(runs) != 52 {
			t.Fatalf("%d runs in %s", len(runs), zone)
		}
		for week, run := range runs {
			day := instant("2027-01-03T00:00:00Z").AddDate(0, 0, 7*week).Format(time.DateOnly)
			want, shifted := day+" "+m.get(id).Name, zone == "America/New_York" && day == "2027-03-14"
			if shifted {
				want = day + " 03:00"
			}
			if run.Started.In(place).Format("2006-01-02 15:04") != want || !run.Due.Equal(run.Started) || run.State != store.RunFinished || run.Shifted != shifted {
				t.Errorf("in %s, the run of %s is %+v", zone, want, run)
			}
		}
	}
}

func TestSleepingThroughRunsCatchesUpOnceOrNotAtAll(t *testing.T) {
	m := newMachine(t, "2027-05-01T00:00:00Z", 2)
	skipping := dailyAtNine("UTC")
	skipping.Trigger.Schedule.CatchUp = "skip"
	once, never := m.create("once", dailyAtNine("UTC")), m.create("never", skipping)
	m.replies(3, done)
	m.at(instant("2027-05-03T15:00:00Z"))
	m.at(instant("2027-05-03T15:00:01Z"))
	if next := m.get(once).Next.At; !next.Equal(instant("2027-05-04T09:00:00Z")) {
		t.Errorf("it is next due at %s", next)
	}
	m.at(instant("2027-05-04T08:59:59Z"))
	m.servers = []*Service{m.server()} // a restart across the due minute
	m.at(instant("2027-05-04T09:01:10Z"))
	m.history(once, "05-01 09:00 missed not_running 2", "05-03 09:00 finished late", "05-04 09:00 finished")
	m.history(never, "05-01 09:00 missed not_running 3", "05-04 09:00 finished")
	m.asked(3)
}

func TestRunThatDiedAfterItsWorkIsNeverRepeated(t *testing.T) {
	m := newMachine(t, "2027-05-01T00:30:00Z", 1)
	id, seoul := m.create("early", dailyAtNine("UTC")), m.create("Seoul", dailyAtNine("Asia/Seoul"))
	m.replies(1, modeltest.Turn{Text: "Delivered.", Usage: &modeltest.Usage{Input: 70, Output: 7}})
	m.at(instant("2027-05-01T09:00:00Z"))
	// The record is put back as a kill would leave it between the run's end and its settling.
	_, err := m.servers[0].Store.UpdateRun(t.Context(), m.runs(id)[0].ID, func(run *store.AutomationRun, _ *store.StoredAutomation) error {
		run.State, run.Answer, run.Spent.Tokens = store.RunRunning, "", 0
		return nil
	})
	m.must(err)
	m.servers = []*Service{m.server(), m.server()}
	m.at(instant("2027-05-01T09:00:20Z"))
	m.at(instant("2027-05-01T23:59:59Z"))
	m.history(id, "05-01 09:00 finished")
	m.history(seoul)
	if a := m.get(id); a.SpentToday.Tokens != 77 || a.LastRun.Answer != "Delivered." {
		t.Errorf("it stands as %+v, %+v", a, a.LastRun)
	}
	m.asked(1)
}

func TestClockThatIsSetBackRepeatsNothing(t *testing.T) {
	m := newMachine(t, "2027-05-01T08:00:00Z", 1)
	id := m.create("job", dailyAtNine("UTC"))
	m.replies(2, done)
	m.at(instant("2027-05-01T09:00:00Z"))
	m.at(instant("2027-05-01T08:30:00Z"))
	m.at(instant("2027-05-01T09:00:00Z"))
	m.at(instant("2027-05-01T08:30:00Z"))
	_, err := m.servers[0].Pause(t.Context(), id)
	_, again := m.servers[0].Resume(t.Context(), id)
	m.must(err, again)
	m.at(instant("2027-05-01T09:00:00Z"))
	m.at(instant("2027-05-02T09:00:00Z"))
	m.history(id, "05-01 09:00 finished", "05-02 09:00 finished")
}

func TestRunsDoNotOverlap(t *testing.T) {
	m := newMachine(t, "2027-05-01T00:00:00Z", 2)
	id := m.create("slow", dailyAtNine("UTC"))
	began, goOn := make(chan struct{}), make(chan struct{})
	m.replies(1, modeltest.Turn{Do: func(modeltest.Request) modeltest.Turn {
		close(began)
		<-goOn
		return done
	}})
	m.strike(instant("2027-05-01T09:00:00Z"))
	m.strike(instant("2027-05-01T09:00:01Z"))
	<-began
	m.strike(instant("2027-05-02T09:00:00Z"))
	_, err := m.servers[1].RunNow(t.Context(), id, "", nil)
	if !errors.Is(err, ErrBusy) || !errors.Is(m.servers[1].Delete(t.Context(), id), ErrBusy) {
		t.Errorf("a second run or a deletion was taken: %v", err)
	}
	close(goOn)
	m.at(instant("2027-05-02T09:00:01Z"))
	m.history(id, "05-01 09:00 finished", "05-02 09:00 skipped overlap")
}

func TestDayBudgetHoldsUntilMidnightInTheSchedulesZone(t *testing.T) {
	m := newMachine(t, "2027-05-01T10:30:00Z", 1)
	id := m.create("hourly", Definition{
		Trigger: Trigger{Kind: Schedule, Schedule: &schedule.Timetable{Every: "hour", Zone: "Asia/Seoul"}},
		PerRun:  RunBudget{Tokens: 1000}, PerDay: DayBudget{Tokens: 1000},
	})
	m.replies(3, modeltest.Turn{Text: "Done.", Usage: &modeltest.Usage{Input: 500, Output: 100}})
	for hour := range 5 {
		m.at(instant("2027-05-01T11:00:00Z").Add(time.Duration(hour) * time.Hour))
	}
	m.history(id, "05-01 11:00 finished", "05-01 12:00 finished", "05-01 13:00 skipped day_budget", "05-01 14:00 skipped day_budget", "05-01 15:00 finished")
	m.noticed("day_budget")
	if body := string(m.model.Requests()[1].Body); !strings.Contains(body, `tokens":400`) {
		t.Errorf("the second reply is not bounded by what the day has left: %.300s", body[len(body)-200:])
	}
}

func TestRepeatedFailurePausesAndSaysWhy(t *testing.T) {
	m := newMachine(t, "2027-05-01T00:00:00Z", 1)
	id := m.create("job", dailyAtNine("UTC"))
	bad := modeltest.Turn{Status: http.StatusBadRequest, Error: "no such model"}
	expired := modeltest.Turn{Status: http.StatusUnauthorized, Error: "key expired"}
	m.model.Add(bad, bad, done, expired, bad, bad, done)
	for day := range 8 {
		m.at(instant("2027-05-01T09:00:00Z").AddDate(0, 0, day))
	}
	if a := m.get(id); a.Paused == nil || a.Paused.Code != "failures" || !strings.Contains(a.Paused.Reason, "no such model") || a.Next != nil {
		t.Fatalf("it stands as %+v, %+v", a, a.Paused)
	}
	m.noticed("failed", "failed", "signed_out", "failed", "paused")
	m.asked(6)
	_, err := m.servers[0].Resume(t.Context(), id)
	m.must(err)
	m.at(instant("2027-05-08T10:00:00Z"))
	m.asked(6)
	m.at(instant("2027-05-09T09:00:00Z"))
	m.asked(7)
}
