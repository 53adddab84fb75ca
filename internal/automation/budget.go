package automation

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"ambit/internal/llm"
	"ambit/internal/store"
)

const (
	defaultTokens  = 200_000
	defaultSeconds = 30 * 60
	// defaultRuns is how many whole runs a day's budget pays for, unless the user says.
	defaultRuns = 5

	maxTokens  = 1_000_000_000
	maxCost    = 1_000_000
	maxSeconds = 24 * 60 * 60
)

// checkBudgets leaves no automation without a bound, for a run or for a day.
func (d *Definition) checkBudgets() error {
	run, day := &d.PerRun, &d.PerDay
	if min(run.Tokens, day.Tokens, run.Seconds) < 0 || !(min(run.Cost, day.Cost) >= 0) {
		return invalid("a budget cannot be negative")
	}
	if max(run.Tokens, day.Tokens) > maxTokens || max(run.Cost, day.Cost) > maxCost || run.Seconds > maxSeconds {
		return invalid("a budget can be at most a billion tokens, a million dollars, and 24 hours for a run")
	}
	if run.Seconds = cmp.Or(run.Seconds, defaultSeconds); run.Tokens == 0 && run.Cost == 0 {
		run.Tokens = defaultTokens
	}
	if *day == (DayBudget{}) {
		*day = DayBudget{min(defaultRuns*run.Tokens, maxTokens), min(defaultRuns*run.Cost, maxCost)}
	}
	return nil
}

// day names the day that a time falls on, in the schedule's zone or else the machine's.
func (d Definition) day(at time.Time) string {
	if timetable := d.schedule(); timetable != nil {
		return at.In(timetable.Zone).Format(time.DateOnly)
	}
	return at.Local().Format(time.DateOnly)
}

// allowance is what a stint may spend.
type allowance struct {
	Definition
	// run and today are what has been spent before it.
	run, today llm.Charge
	worked     time.Duration
}

func (s *Service) allowance(ctx context.Context, a record, run store.AutomationRun) (allowance, error) {
	today, err := s.Store.SpentOn(ctx, a.ID, run.Work.Day)
	return allowance{a.Definition, run.Spent, today, time.Duration(run.DurationMS) * time.Millisecond}, err
}

// least returns what the tighter of two budgets leaves. A budget of zero is none, and so is the result without any.
func least[T int | float64](first, spentOfFirst, second, spentOfSecond T) T {
	switch {
	case first == 0 && second == 0:
		return 0
	case first == 0:
		return second - spentOfSecond
	case second == 0:
		return first - spentOfFirst
	}
	return min(first-spentOfFirst, second-spentOfSecond)
}

// left means nothing once a budget is used up.
func (a allowance) left() llm.Charge {
	return llm.Charge{
		Tokens: least(a.PerRun.Tokens, a.run.Tokens, a.PerDay.Tokens, a.today.Tokens),
		Cost:   least(a.PerRun.Cost, a.run.Cost, a.PerDay.Cost, a.today.Cost),
	}
}

func (a allowance) timeLeft() time.Duration {
	return time.Duration(a.PerRun.Seconds)*time.Second - a.worked
}

// usedUp names the budget that is used up once more has been spent, if there is one.
func (a allowance) usedUp(more llm.Charge) (_ verdict, is bool) {
	run, today := a.run.Add(more), a.today.Add(more)
	switch {
	case a.PerRun.Tokens > 0 && run.Tokens >= a.PerRun.Tokens:
		return limited("max_tokens", "the run's budget of %d tokens is used up", a.PerRun.Tokens), true
	case a.PerRun.Cost > 0 && run.Cost >= a.PerRun.Cost:
		return limited("max_cost", "the run's budget of $%.4g is used up", a.PerRun.Cost), true
	case a.PerDay.Tokens > 0 && today.Tokens >= a.PerDay.Tokens:
		return limited(codeDayBudget, "the day's budget of %d tokens is used up", a.PerDay.Tokens), true
	case a.PerDay.Cost > 0 && today.Cost >= a.PerDay.Cost:
		return limited(codeDayBudget, "the day's budget of $%.4g is used up", a.PerDay.Cost), true
	}
	return verdict{}, false
}

func (a allowance) outOfTime() verdict {
	return limited("max_time", "the run's time of %s is used up", time.Duration(a.PerRun.Seconds)*time.Second)
}

func limited(code, format string, args ...any) verdict {
	return verdict{store.RunLimited, code, fmt.Sprintf(format, args...)}
}
