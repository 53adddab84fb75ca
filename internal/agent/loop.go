// Package agent is the loop: ask the model, carry out its calls, and repeat
// until it is done or a limit is reached. It knows a model and tools, and gets
// storage, policy and display from its Host.
//
// Every tool call gets exactly one result, also when it is denied, cut short or
// cancelled, so the conversation can always go on.
package agent

import (
	"context"
	"errors"
	"fmt"

	"ambit/internal/llm"
	"ambit/internal/tool"
)

// DefaultMaxSteps bounds the requests of one run unless the user says otherwise.
const DefaultMaxSteps = 100

const (
	// maxCutReplies is how many replies in a row the output limit may cut in the middle of a call.
	maxCutReplies = 3
	// A budget's remainder bounds the reply only below this size, which every model accepts.
	largestBound = 8192
	// The Responses protocol refuses a bound below this.
	smallestBound = 16
)

// Host is the world around the loop. The loop calls it from one goroutine.
type Host interface {
	// History returns the conversation so far, with all that Replied and Finished were given.
	History() []*llm.Message
	// CatchUp adds to the history whatever the user has sent since, and reports whether there was any.
	CatchUp() bool
	Streamed(llm.Delta)
	Replied(llm.Reply)
	// Admit is the gate. If it gives an error, the step does not run and the model is told that error.
	Admit(context.Context, Step) (tool.Invocation, error)
	Finished(llm.Call, tool.Result)
}

// Step is a prepared action and the calls that make it up.
type Step struct {
	Tool   *tool.Tool
	Calls  []llm.Call
	Action *tool.Action
}

// Limits bound one run.
type Limits struct {
	MaxSteps int
	// MaxTokens counts input, cached or not, and output. Zero is no budget.
	MaxTokens int
}

// ErrRefused says that the model would not answer.
var ErrRefused = errors.New("the model or its provider declined to go on")

// LimitError says that a run stopped at a limit. It can be resumed.
type LimitError struct {
	// Code is max_steps, max_tokens, output_limit or repeating.
	Code   string
	Reason string
}

func (e *LimitError) Error() string { return e.Reason }

// Loop is one run's set-up.
type Loop struct {
	Model llm.Model
	// Request is every request, less its messages.
	Request llm.Request
	Tools   []*tool.Tool
	Host    Host
	Limits  Limits
}

// spending is what a run has used.
type spending struct {
	steps int
	// tokens holds estimates where a server reported nothing.
	tokens int
}

// Run goes on until the model ends a reply without calls.
func (l *Loop) Run(ctx context.Context) error {
	var spent spending
	calls := newDispatcher(l.Tools, l.Host)
	for cut := 0; ; {
		if err := errors.Join(ctx.Err(), l.withinLimits(spent)); err != nil {
			return err
		}
		l.Host.CatchUp()
		reply, err := l.ask(ctx, &spent)
		if err != nil {
			return err
		}
		asked := reply.Message.Calls()
		if len(asked) == 0 {
			if err := l.ending(reply.Stop, spent); err != nil || !l.Host.CatchUp() {
				return err
			}
			continue
		}
		calls.dispatch(ctx, asked)
		if cut++; !asked[len(asked)-1].Cut {
			cut = 0
		}
		if cut == maxCutReplies {
			return &LimitError{"output_limit", fmt.Sprintf("the model's output limit cut a tool call short %d times in a row; ask for smaller changes", cut)}
		}
		if name := calls.guard.stuckOn(); name != "" {
			return &LimitError{"repeating", "the model kept repeating the same " + name + " call with nothing changed in between"}
		}
	}
}

func (l *Loop) withinLimits(spent spending) error {
	switch {
	case l.Limits.MaxTokens > 0 && spent.tokens >= l.Limits.MaxTokens:
		return &LimitError{"max_tokens", fmt.Sprintf("the budget of %d tokens is used up (--max-tokens)", l.Limits.MaxTokens)}
	case spent.steps >= l.Limits.MaxSteps:
		return &LimitError{"max_steps", fmt.Sprintf("the limit on steps is reached (--max-steps %d)", l.Limits.MaxSteps)}
	}
	return nil
}

// ask makes one request and records whatever came of it.
func (l *Loop) ask(ctx context.Context, spent *spending) (llm.Reply, error) {
	request := l.Request
	request.Messages = l.Host.History()
	if left := l.Limits.MaxTokens - spent.tokens; l.Limits.MaxTokens > 0 && left < largestBound {
		request.MaxOutputTokens = max(left, smallestBound)
	}
	reply, err := l.Model.Stream(ctx, request, l.Host.Streamed)
	if reply.Message == nil {
		if err != nil {
			return reply, err
		}
		reply.Message = &llm.Message{Role: llm.Assistant}
	}
	l.Host.Replied(reply)
	spent.steps++
	spent.tokens += reply.Usage.Total()
	if reply.Usage.Total() == 0 && l.Limits.MaxTokens > 0 {
		spent.tokens += estimateTokens(request.System, l.Host.History())
	}
	return reply, err
}

// ending says whether a reply without calls finishes the run.
func (l *Loop) ending(stop llm.Stop, spent spending) error {
	switch stop {
	case llm.StopRefusal:
		return ErrRefused
	case llm.StopLength:
		if err := l.withinLimits(spent); err != nil {
			return err
		}
		return &LimitError{"output_limit", "the model's output limit cut its reply short"}
	}
	return nil
}

// estimateTokens keeps a budget in force with a server that reports no usage.
func estimateTokens(system string, messages []*llm.Message) int {
	const bytesPerToken = 4
	size := len(system)
	for _, message := range messages {
		for _, part := range message.Parts {
			size += len(part.Text)
			if part.Call != nil {
				size += len(part.Call.Arguments)
			}
			if part.Result != nil {
				size += len(part.Result.Text)
			}
		}
	}
	return size / bytesPerToken
}
