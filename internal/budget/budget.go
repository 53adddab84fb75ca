// Package budget is the arithmetic of every budget: that of a run, of a goal and of an automation's day.
package budget

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Amount is so much of everything that work can spend. As a limit, a part that is zero has none.
type Amount struct {
	Tokens int `json:"tokens"`
	// Cost is in US dollars.
	Cost float64 `json:"cost"`
	// Seconds counts the time at work, less that spent waiting for a person.
	Seconds float64 `json:"seconds"`
	// Steps counts the main model's requests.
	Steps int `json:"steps"`
}

// Part is one field of an Amount. Its value is as in the flag --max-PART.
type Part string

// The values of Part.
const (
	Tokens Part = "tokens"
	Cost   Part = "cost"
	Time   Part = "time"
	Steps  Part = "steps"
)

// Parts lists them in the order in which they are checked and shown.
func Parts() []Part { return []Part{Tokens, Cost, Time, Steps} }

// Of returns what a request, or several, was charged.
func Of(charge llm.Charge) Amount { return Amount{Tokens: charge.Tokens, Cost: charge.Cost} }

// Get returns one part.
func (a Amount) Get(part Part) float64 {
	return []float64{float64(a.Tokens), a.Cost, a.Seconds, float64(a.Steps)}[slices.Index(Parts(), part)]
}

// Duration returns Seconds.
func (a Amount) Duration() time.Duration { return time.Duration(a.Seconds * float64(time.Second)) }

// Format writes one part for a person, such as "200,000" or "$1.50". Tokens and steps have no unit.
func (a Amount) Format(part Part) string {
	switch {
	case part == Cost:
		return "$" + humanize.FtoaWithDigits(a.Cost, 4)
	case part == Time && a.Seconds < 10:
		return a.Duration().Round(100 * time.Millisecond).String()
	case part == Time:
		return a.Duration().Round(time.Second).String()
	}
	return humanize.Comma(int64(a.Get(part)))
}

func combine(a, b Amount, with func(a, b float64) float64) Amount {
	return Amount{
		Tokens: int(with(float64(a.Tokens), float64(b.Tokens))), Cost: with(a.Cost, b.Cost),
		Seconds: with(a.Seconds, b.Seconds), Steps: int(with(float64(a.Steps), float64(b.Steps))),
	}
}

// Add returns the sum.
func (a Amount) Add(b Amount) Amount {
	return combine(a, b, func(a, b float64) float64 { return a + b })
}

// Max returns, for each part, the greater amount.
func Max(a, b Amount) Amount { return combine(a, b, math.Max) }

// Tighter returns, for each part, the lower of two limits.
func Tighter(a, b Amount) Amount {
	return combine(a, b, func(a, b float64) float64 { return min(cmp.Or(a, b), cmp.Or(b, a)) })
}

// Budget is a limit, with what has been spent of it.
type Budget struct{ Limit, Spent Amount }

// UsedUp returns the first part of which nothing is left, or "".
func (b Budget) UsedUp() Part {
	for _, part := range Parts() {
		if limit := b.Limit.Get(part); limit > 0 && b.Spent.Get(part) >= limit {
			return part
		}
	}
	return ""
}

// Left returns what remains, as a limit. It means nothing once a part is used up.
func (b Budget) Left() Amount {
	return combine(b.Limit, b.Spent, func(limit, spent float64) float64 { return max(limit-spent, 0) })
}

// ToppedUp returns the limit with so much more to spend, whatever the last request overran.
func (b Budget) ToppedUp(more Amount) Amount {
	b.Spent.Seconds = math.Round(b.Spent.Seconds)
	overrun := combine(b.Spent, b.Limit, func(spent, limit float64) float64 { return max(spent-limit, 0) })
	return b.Limit.Add(combine(more, overrun, func(more, overrun float64) float64 {
		if more == 0 {
			return 0
		}
		return more + overrun
	}))
}

// Exceeded says that a part of the limit is used up.
func (b Budget) Exceeded(part Part) *msg.Message {
	switch part {
	case Tokens:
		return msg.New("budget.tokens", "budget of {amount} tokens is used up", b.Limit.Format(part))
	case Steps:
		return msg.New("budget.steps", "budget of {amount} steps is used up", b.Limit.Format(part))
	}
	return msg.New("budget.amount", "budget of {amount} is used up", b.Limit.Format(part))
}
