package automation

import (
	"cmp"
	"context"
	"time"

	"ambit/internal/budget"
	"ambit/internal/llm"
	"ambit/internal/msg"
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
		return invalid(msg.New("automation.budget_negative", "a budget cannot be negative"))
	}
	if max(run.Tokens, day.Tokens) > maxTokens || max(run.Cost, day.Cost) > maxCost || run.Seconds > maxSeconds {
		return invalid(msg.New("automation.budget_too_large", "a budget can be at most a billion tokens, a million dollars, and 24 hours for a run"))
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

// allowance is what a run may still spend: its own budget, and that of the day.
type allowance struct{ run, day budget.Budget }

func (b RunBudget) amount() budget.Amount {
	return budget.Amount{Tokens: b.Tokens, Cost: b.Cost, Seconds: float64(b.Seconds)}
}

func (s *Service) allowance(ctx context.Context, a record, run store.AutomationRun) (allowance, error) {
	today, err := s.Store.SpentOn(ctx, a.ID, run.Work.Day)
	spent := budget.Of(run.Spent)
	spent.Seconds = float64(run.DurationMS) / 1000
	return allowance{
		run: budget.Budget{Limit: a.PerRun.amount(), Spent: spent},
		day: budget.Budget{Limit: budget.Of(llm.Charge(a.PerDay)), Spent: budget.Of(today)},
	}, err
}

func (a allowance) left() budget.Amount { return budget.Tighter(a.run.Left(), a.day.Left()) }

// usedUp names the budget that is used up once more has been spent, if there is one.
func (a allowance) usedUp(more llm.Charge) (_ verdict, is bool) {
	a.run.Spent, a.day.Spent = a.run.Spent.Add(budget.Of(more)), a.day.Spent.Add(budget.Of(more))
	if part := a.run.UsedUp(); part != "" {
		return a.runUsedUp(part), true
	}
	if a.day.UsedUp() != "" {
		return limited(codeDayBudget, dayUsedUp(a.day)), true
	}
	return verdict{}, false
}

func dayUsedUp(day budget.Budget) *msg.Message {
	return msg.New("automation.day_used_up", "the day's {exceeded}", day.Exceeded(day.UsedUp()))
}

func (a allowance) runUsedUp(part budget.Part) verdict {
	return limited("max_"+string(part), msg.New("automation.run_used_up", "the run's {exceeded}", a.run.Exceeded(part)))
}

func limited(code string, reason *msg.Message) verdict {
	return verdict{store.RunLimited, code, reason}
}
