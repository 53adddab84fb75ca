// Package agent is the loop: ask the model, carry out its calls, and repeat
// until it is done or a limit is reached. It knows a model and tools, and gets
// storage, policy and display from its Host.
//
// Every tool call gets exactly one result, also when it is denied, cut short or
// cancelled, so the conversation can always go on.
package agent

import (
	"cmp"
	"context"
	"errors"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// DefaultMaxSteps bounds the requests of one run unless the user says otherwise.
const DefaultMaxSteps = 100

// maxCutReplies is how many replies in a row the output limit may cut in the middle of a call.
const maxCutReplies = 3

// Host is the world around the loop. The loop calls it from one goroutine.
type Host interface {
	// Next returns the request to send, with all that Replied and Finished were
	// given, and the feedback that Dropped was. overflowed says that the last one
	// did not fit the model's window.
	Next(ctx context.Context, overflowed bool) (llm.Request, error)
	// ShouldContinue reports whether there is more to say to a model that has ended its turn.
	ShouldContinue(context.Context) bool
	Streamed(llm.Delta)
	// Dropped discards all that was streamed since the last reply, which is being asked for again.
	Dropped(Retry)
	Replied(llm.Reply)
	// Authorize is the gate. If it gives an error, the step does not run and the model is told that error.
	Authorize(context.Context, Step) (tool.Invocation, error)
	Finished(context.Context, llm.Call, tool.Result)
	// HasResult reports whether the model is still sent the result of the call with that id.
	HasResult(call string) bool
}

// Step is a prepared action and the calls that make it up.
type Step struct {
	Tool   *tool.Tool
	Calls  []llm.Call
	Action *tool.Action
	// EquivalentCalls has, by the ID of each staged call, those of its Result.
	EquivalentCalls map[string][]llm.Call
}

// Limits bound one run.
type Limits struct {
	MaxSteps int
	// MaxTokens counts input, cached or not, and output. Zero is no budget.
	MaxTokens int
	// MaxCost is in US dollars. Zero is no budget.
	MaxCost float64
	// RetryForever says that nobody attends the run, so it waits for an outage or a
	// rate limit to end, however long that takes, until its context does.
	RetryForever bool
	// Account, if set, is told of each request, and can refuse it.
	Account Account
}

var (
	// ErrRefused says that the model would not answer.
	ErrRefused = msg.New("run.refusal", "the model or its provider declined to go on")
	// ErrParked ends the run at once, if Authorize returns it. That step's calls, and those
	// after it, get their results from a later run that has them as Pending.
	ErrParked = msg.New("run.parked", "an action waits for approval")
)

// LimitError says that a run stopped at a limit. It can be resumed.
type LimitError struct {
	// Code is max_steps, max_tokens, max_cost, output_limit or repeating.
	Code   string
	Reason *msg.Message
}

func (e *LimitError) Error() string { return e.Reason.Error() }

func (e *LimitError) Unwrap() error { return e.Reason }

// Loop is one run's set-up.
type Loop struct {
	// Model is metered by Budget.
	Model    llm.Model
	Budget   *Budget
	Clock    Clock
	MaxSteps int
	Tools    []*tool.Tool
	// Unlisted are tools that the model was not told of, and that it may have found.
	Unlisted []*tool.Tool
	Host     Host
	// Pending are the calls of the last reply that have no result yet.
	Pending []llm.Call
}

// Run goes on until the model ends a reply without calls, or a tool ends the run.
func (l *Loop) Run(ctx context.Context) error {
	calls := &dispatcher{tools: l.Tools, unlisted: l.Unlisted, host: l.Host, loops: newLoopDetector(l.Host.HasResult)}
	asked := l.Pending
	for steps, cut := 0, 0; ; steps++ {
		if calls.dispatch(ctx, asked); calls.parked {
			return ErrParked
		} else if calls.ended {
			return nil
		}
		if cut++; len(asked) == 0 || !asked[len(asked)-1].Truncated {
			cut = 0
		}
		if err := cmp.Or(ctx.Err(), calls.loops.stuck(), l.withinLimits(steps, cut)); err != nil {
			return err
		}
		reply, err := l.ask(ctx)
		if err != nil {
			return err
		}
		if asked = reply.Message.Calls(); len(asked) > 0 {
			continue
		}
		if err := l.ending(reply.Stop); err != nil || !l.Host.ShouldContinue(ctx) {
			return err
		}
	}
}

func (l *Loop) withinLimits(steps, cut int) error {
	switch err := l.Budget.Exhausted(); {
	case err != nil:
		return err
	case cut == maxCutReplies:
		return &LimitError{"output_limit", msg.New("run.calls_cut_short", "the model's output limit cut a tool call short {count} times in a row; ask for smaller changes", cut)}
	case steps >= l.MaxSteps:
		return &LimitError{"max_steps", msg.New("run.max_steps", "the limit on steps is reached (--max-steps {limit})", l.MaxSteps)}
	}
	return nil
}

// ask gets one reply, shortening the conversation once if it is too long, and records whatever came of it.
func (l *Loop) ask(ctx context.Context) (llm.Reply, error) {
	reply, err := l.request(ctx, false)
	if errors.Is(err, llm.ErrContextOverflow) {
		l.Host.Dropped(overflowRetry(reply, err))
		reply, err = l.request(ctx, true)
	}
	if reply.Message == nil && (err == nil || reply.Charge.Tokens > 0) {
		reply.Message = &llm.Message{Role: llm.Assistant, Incomplete: err != nil}
	}
	if reply.Message != nil {
		l.Host.Replied(reply)
	}
	return reply, err
}

func (l *Loop) request(ctx context.Context, overflowed bool) (llm.Reply, error) {
	retrier := Retrier{Budget: l.Budget, Clock: l.Clock, Dropped: l.Host.Dropped}
	return retrier.Do(ctx, func() (llm.Reply, error) {
		request, err := l.Host.Next(ctx, overflowed)
		if err != nil {
			return llm.Reply{}, err
		}
		overflowed = false
		return l.Model.Stream(ctx, request, l.Host.Streamed)
	})
}

func overflowRetry(reply llm.Reply, err error) Retry {
	retry := Retry{Fault: llm.FaultOverflow, Reason: llm.ErrContextOverflow, Attempt: 2, Usage: reply.Usage, Charge: reply.Charge}
	if errors.Is(err, llm.ErrPossibleOverflow) {
		retry.Fault, retry.Reason = llm.FaultPossibleOverflow, llm.ErrPossibleOverflow
	}
	return retry
}

// ending says whether a reply without calls finishes the run.
func (l *Loop) ending(stop llm.Stop) error {
	switch stop {
	case llm.StopRefusal:
		return ErrRefused
	case llm.StopLength:
		return cmp.Or[error](l.Budget.Exhausted(), &LimitError{"output_limit", msg.New("run.reply_cut_short", "the model's output limit cut its reply short")})
	}
	return nil
}
