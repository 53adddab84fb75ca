package goal

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"ambit/internal/agent"
)

const (
	// DefaultTokens is the budget of a goal that is given none.
	DefaultTokens = 5_000_000
	// maxAmount keeps every sum and every duration from overflowing.
	maxAmount = 2e9
)

// Amount is a budget, in which zero means no limit, or what is spent of one.
type Amount struct {
	Tokens int `json:"tokens"`
	// Cost is in US dollars.
	Cost float64 `json:"cost"`
	// Seconds counts the time at work, less that spent waiting for a person.
	Seconds float64 `json:"seconds"`
	// Steps counts the requests of the goal's own runs.
	Steps int `json:"steps"`
}

func (a Amount) check() error {
	for _, part := range []float64{float64(a.Tokens), a.Cost, a.Seconds, float64(a.Steps)} {
		if part < 0 || part > maxAmount || math.IsNaN(part) {
			return invalid("each part of a budget must be from 0, for no limit, to %s", humanize.Comma(maxAmount))
		}
	}
	return nil
}

func (a Amount) duration() time.Duration { return time.Duration(a.Seconds * float64(time.Second)) }

// parts gives tokens, cost, time and steps in words.
func (a Amount) parts() [4]string {
	took := a.duration().Round(time.Second)
	if a.Seconds < 10 {
		took = a.duration().Round(100 * time.Millisecond)
	}
	return [4]string{humanize.Comma(int64(a.Tokens)), "$" + humanize.FtoaWithDigits(a.Cost, 4), took.String(), fmt.Sprint(a.Steps)}
}

// Spending says in words what is spent, and of how much.
func (g Goal) Spending() string {
	spent, budget := g.Spent.parts(), g.Budget.parts()
	limited := g.Budget.bounds()
	var words []string
	for i, unit := range []string{" tokens", "", "", " steps"} {
		if limited[i] {
			words = append(words, spent[i]+" of "+budget[i]+unit)
		} else if spent[i] != "$0" {
			words = append(words, spent[i]+unit)
		}
	}
	return strings.Join(words, ", ")
}

// exhausted returns nil while there is some of every budget left.
func (g Goal) exhausted() *Halt {
	switch budget, spent, words := g.Budget, g.Spent, g.Budget.parts(); {
	case budget.Tokens > 0 && spent.Tokens >= budget.Tokens:
		return halt(ReasonTokens, "The budget of %s tokens is used up.", words[0])
	case budget.Cost > 0 && spent.Cost >= budget.Cost:
		return halt(ReasonCost, "The budget of %s is used up.", words[1])
	case budget.Seconds > 0 && spent.Seconds >= budget.Seconds:
		return g.outOfTime()
	case budget.Steps > 0 && spent.Steps >= budget.Steps:
		return halt(ReasonSteps, "The budget of %s steps is used up.", words[3])
	}
	return nil
}

func (g Goal) outOfTime() *Halt {
	return halt(ReasonTime, "The budget of %s is used up.", g.Budget.parts()[2])
}

// limits gives the next run what is left of a budget that is not exhausted.
func (g Goal) limits() agent.Limits {
	limits := agent.Limits{
		MaxSteps:     agent.DefaultMaxSteps,
		MaxTokens:    max(g.Budget.Tokens-g.Spent.Tokens, 0),
		MaxCost:      max(g.Budget.Cost-g.Spent.Cost, 0),
		RetryForever: true, // until the time budget ends the run
	}
	if g.Budget.Steps > 0 {
		limits.MaxSteps = min(limits.MaxSteps, g.Budget.Steps-g.Spent.Steps)
	}
	return limits
}

// toppedUp returns the budget with so much more to spend, whatever the last request overran.
func (g Goal) toppedUp(more Amount) Amount {
	return Amount{
		Tokens:  raised(g.Budget.Tokens, g.Spent.Tokens, more.Tokens),
		Cost:    raised(g.Budget.Cost, g.Spent.Cost, more.Cost),
		Seconds: raised(g.Budget.Seconds, math.Round(g.Spent.Seconds), more.Seconds),
		Steps:   raised(g.Budget.Steps, g.Spent.Steps, more.Steps),
	}
}

func raised[T int | float64](limit, spent, more T) T {
	if more == 0 {
		return limit
	}
	return max(limit, spent) + more
}

// bounds says which parts of a budget are limited.
func (a Amount) bounds() [4]bool {
	return [4]bool{a.Tokens > 0, a.Cost > 0, a.Seconds > 0, a.Steps > 0}
}
