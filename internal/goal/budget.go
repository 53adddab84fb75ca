package goal

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"ambit/internal/budget"
	"ambit/internal/msg"
)

const (
	// DefaultTokens is the budget of a goal that is given none.
	DefaultTokens = 5_000_000
	// maxAmount keeps every sum and every duration from overflowing.
	maxAmount = 2e9
)

func checkAmount(a budget.Amount) error {
	for _, part := range budget.Parts() {
		if value := a.Get(part); value < 0 || value > maxAmount || math.IsNaN(value) {
			return invalid(msg.New("goal.budget_range", "each part of a budget must be from 0, which leaves it out, to {limit}", humanize.Comma(maxAmount)))
		}
	}
	return nil
}

// budget counts, for an attempt, what the rest of its group has spent too.
func (g Goal) budget() budget.Budget {
	return budget.Budget{Limit: g.Budget, Spent: g.Spent.Add(g.others)}
}

func (d *draft) setBudget(limit budget.Amount) {
	d.Budget = limit
	d.add(Entry{Kind: KindBudget, Budget: &limit})
	d.add(d.sample())
}

// Spending says in words what is spent, and of how much. For an attempt, that is by its whole group.
func (g Goal) Spending() string {
	var words []string
	for _, part := range budget.Parts() {
		text := g.budget().Spent.Format(part)
		if g.Budget.Get(part) > 0 {
			text += " of " + g.Budget.Format(part)
		}
		if part == budget.Tokens || part == budget.Steps {
			text += " " + string(part)
		}
		if text == "1 steps" {
			text = "1 step"
		}
		if text != "$0" {
			words = append(words, text)
		}
	}
	return strings.Join(words, ", ")
}

// exhausted returns nil while there is some of every budget left.
func (g Goal) exhausted() *Halt {
	if part := g.budget().UsedUp(); part != "" {
		return g.usedUp(part)
	}
	return nil
}

func (g Goal) usedUp(part budget.Part) *Halt {
	return halt(Reason("budget_"+part), msg.New("goal.used_up", "The {exceeded}.", g.budget().Exceeded(part)))
}

// sameParts reports whether two budgets limit the same things.
func sameParts(a, b budget.Amount) bool {
	return !slices.ContainsFunc(budget.Parts(), func(part budget.Part) bool { return a.Get(part) > 0 != (b.Get(part) > 0) })
}
