package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

// The bounds of waiting for one reply.
const (
	maxBackoff = time.Minute
	// A run that somebody attends waits no longer than this, at once and in all.
	maxWait      = 5 * time.Minute
	maxTotalWait = 10 * time.Minute
	// exactWaits is how many stated waits are taken as they are. Later ones last at least as long as the backoff.
	exactWaits = 3
	// maxPaidAttempts bounds the attempts that break off after some output while an outage is waited out.
	maxPaidAttempts = 12
)

// maxAttempts is how many attempts at one reply may end in a fault.
func maxAttempts(fault llm.Fault) int {
	switch fault {
	case llm.FaultUnavailable:
		return 6
	case llm.FaultMalformedCall:
		return 4
	case llm.FaultStalled, llm.FaultEmpty, llm.FaultRepeating:
		return 3
	default:
		return 1
	}
}

// outage reports whether a fault may pass with time.
func outage(fault llm.Fault) bool {
	return fault == llm.FaultUnavailable || fault == llm.FaultUnreachable || fault == llm.FaultStalled
}

// Retry is an attempt that is dropped, to be made again.
type Retry struct {
	Fault  llm.Fault
	Reason *msg.Message
	// Attempt numbers the next attempt, which starts after Wait.
	Attempt int
	Wait    time.Duration
	// Feedback, if any, belongs at the end of the conversation from now on.
	Feedback string
	// Usage and Charge are what the dropped attempt cost.
	Usage  llm.Usage
	Charge llm.Charge
}

// Clock is the time in which retries wait. The zero value is the real one.
type Clock struct {
	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error
}

func (c Clock) now() time.Time {
	if c.Now != nil {
		return c.Now()
	}
	return time.Now()
}

func (c Clock) sleep(ctx context.Context, wait time.Duration) error {
	if c.Sleep != nil {
		return c.Sleep(ctx, wait)
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Retrier asks again for a reply that failed in passing. That is always safe,
// since no call runs before its reply is whole.
type Retrier struct {
	// Budget is checked between attempts. Its limits say whether outages are waited out.
	Budget *Budget
	Clock  Clock
	// Dropped is told of each attempt but the last, before the wait.
	Dropped func(Retry)
}

// Do makes attempts until one gives a usable reply, and returns the last one's outcome.
func (r Retrier) Do(ctx context.Context, attempt func() (llm.Reply, error)) (llm.Reply, error) {
	past := attempts{retryForever: r.Budget.limits.RetryForever, clock: r.Clock, faults: map[llm.Fault]int{}}
	for {
		reply, err := attempt()
		if err == nil && empty(reply) {
			err = emptyReply()
		}
		failure, retryable := errors.AsType[*llm.RetryableError](err)
		if !retryable || ctx.Err() != nil {
			return reply, err
		}
		retry, err := past.next(failure, reply)
		if err == nil {
			err = r.Budget.Exhausted()
		}
		if err != nil {
			return reply, err
		}
		r.Dropped(retry)
		if retry.Wait == 0 {
			continue
		}
		if err := r.Clock.sleep(ctx, retry.Wait); err != nil {
			return llm.Reply{}, err
		}
	}
}

// empty reports whether a model ended its turn with nothing, or with thoughts alone.
func empty(reply llm.Reply) bool {
	if reply.Stop == llm.StopLength || reply.Stop == llm.StopRefusal {
		return false
	}
	return reply.Message == nil || len(reply.Message.Calls()) == 0 && strings.TrimSpace(reply.Message.Text()) == ""
}

func emptyReply() error {
	return &llm.RetryableError{
		Fault:    llm.FaultEmpty,
		Reason:   msg.New("model.empty", "the model's reply held no answer and no tool call"),
		Advice:   msg.New("advice.reword", "Reword the request, or try another model"),
		Feedback: "Your last reply held no text and no tool call. Call a tool, or give your answer.",
	}
}

// attempts is the record of the failed attempts at one reply.
type attempts struct {
	retryForever bool
	clock        Clock

	faults               map[llm.Fault]int
	count, outages, paid int
	waited               time.Duration
	feedback             string
}

// next notes a failure, and returns the retry, or else the error to give up with.
func (a *attempts) next(failure *llm.RetryableError, reply llm.Reply) (Retry, error) {
	a.count++
	a.faults[failure.Fault]++
	if reply.Message != nil {
		a.paid++
	}
	retry := Retry{Fault: failure.Fault, Reason: failure.Reason, Attempt: a.count + 1, Usage: reply.Usage, Charge: reply.Charge}
	if outage(failure.Fault) {
		retry.Wait = a.pause(failure.Wait)
	}
	if failure.Feedback != "" && failure.Feedback != a.feedback {
		retry.Feedback, a.feedback = failure.Feedback, failure.Feedback
	}
	if a.retryForever && outage(failure.Fault) && (reply.Message == nil || a.paid < maxPaidAttempts) {
		if failure.Fault == llm.FaultUnreachable {
			retry.Reason = msg.Of(failure) // the address may be wrong, and no error will ever say so
		}
		return retry, nil
	}
	return retry, a.giveUp(failure)
}

// pause returns the wait before the next attempt, given the one that the provider states.
func (a *attempts) pause(stated time.Duration) time.Duration {
	const doublings = 6
	backoff := min(time.Second<<min(a.outages, doublings), maxBackoff)
	wait := max(stated, backoff-rand.N(backoff/4))
	if stated > 0 && a.outages < exactWaits {
		wait = stated
	}
	a.outages++
	a.waited += wait
	return wait
}

// giveUp returns an error once a bound is reached.
func (a *attempts) giveUp(failure *llm.RetryableError) error {
	tooLong := !a.retryForever && a.waited > maxTotalWait
	switch {
	case failure.Wait > maxWait:
		reset := a.clock.now().Add(failure.Wait).Format("15:04 MST on 2 January")
		return msg.New("run.wait_too_long", "{cause}. The provider asks to wait {wait}: try again after {time}", failure.Reason, failure.Wait.Round(time.Second), reset)
	case a.faults[failure.Fault] < maxAttempts(failure.Fault) && !tooLong:
		return nil
	case a.count == 1:
		return failure
	}
	return msg.New("run.gave_up", "{cause}. Gave up after {count} attempts. {advice}", failure.Reason, a.count, failure.Advice)
}
