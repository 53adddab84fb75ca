package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"ambit/internal/llm"
	"ambit/internal/tool"
)

const parallelReads = 8

var (
	errNotStarted = errors.New("Interrupted: the run was stopped before this call started, so it did nothing.")
	errCut        = errors.New("Not run: your reply reached the output limit in the middle of this call. Send less at once, such as a short file that you then extend with edits.")
	errSibling    = errors.New("Not applied: the file changes of one reply take effect together, and another of them failed. Mend that one and send them all again.")
)

// dispatcher carries out the calls of a reply.
type dispatcher struct {
	tools []*tool.Tool
	host  Host
	guard *guard
}

func newDispatcher(tools []*tool.Tool, host Host) *dispatcher {
	return &dispatcher{tools: tools, host: host, guard: newGuard()}
}

// dispatch keeps the order of the calls as far as it can be seen. Neighbouring
// reads run together. File changes form one proposal, made where the first
// stands, except that none moves across a call, such as a command, that must
// see the files as they were at its own place.
func (d *dispatcher) dispatch(ctx context.Context, calls []llm.Call) {
	for len(calls) > 0 {
		first, count := d.find(calls[0].Name), 1
		switch {
		case first != nil && first.Drafter != nil:
			var drafted []llm.Call
			drafted, calls = d.gather(first.Drafter, calls)
			d.propose(ctx, drafted)
			continue
		case d.reads(calls[0]):
			for count < len(calls) && d.reads(calls[count]) {
				count++
			}
		}
		d.together(ctx, calls[:count])
		calls = calls[count:]
	}
}

func (d *dispatcher) find(name string) *tool.Tool {
	if i := slices.IndexFunc(d.tools, func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
		return d.tools[i]
	}
	return nil
}

// reads reports whether a call can change nothing, which is so of an unknown tool too.
func (d *dispatcher) reads(call llm.Call) bool {
	t := d.find(call.Name)
	return t == nil || t.Consent == tool.PreApproved
}

// gather splits calls into those of drafter's next draft, and the rest.
func (d *dispatcher) gather(drafter tool.Drafter, calls []llm.Call) (drafted, rest []llm.Call) {
	for i, call := range calls {
		switch t := d.find(call.Name); {
		case t != nil && t.Drafter == drafter:
			drafted = append(drafted, call)
		case d.reads(call):
			rest = append(rest, call)
		default:
			return drafted, append(rest, calls[i:]...)
		}
	}
	return drafted, rest
}

// runnable says why a call must not even be prepared.
func (d *dispatcher) runnable(ctx context.Context, call llm.Call) error {
	switch {
	case ctx.Err() != nil:
		return errNotStarted
	case call.Cut:
		return errCut
	case d.find(call.Name) == nil:
		return d.unknown(call.Name)
	case !d.reads(call):
		return d.guard.before(call)
	}
	return nil
}

func (d *dispatcher) unknown(name string) error {
	var names []string
	for _, t := range d.tools {
		names = append(names, t.Name)
	}
	if len(names) == 0 {
		return fmt.Errorf("There is no tool %q, nor any other in this conversation. Answer in text.", name)
	}
	return fmt.Errorf("There is no tool %q. Use one of: %s.", name, strings.Join(names, ", "))
}

// admit passes a step through the gate. Nothing starts once the run is stopped.
func (d *dispatcher) admit(ctx context.Context, step Step) (tool.Invocation, error) {
	if ctx.Err() != nil {
		return tool.Invocation{}, errNotStarted
	}
	in, err := d.host.Admit(ctx, step)
	if ctx.Err() != nil {
		return in, errNotStarted
	}
	return in, err
}

// together admits the calls one by one, runs them side by side, and reports their results in order.
func (d *dispatcher) together(ctx context.Context, calls []llm.Call) {
	results := make([]tool.Result, len(calls))
	var running errgroup.Group
	running.SetLimit(parallelReads)
	for i, call := range calls {
		action, in, err := d.prepare(ctx, call)
		if err != nil {
			results[i] = failure(err)
			continue
		}
		running.Go(func() error {
			results[i] = run(ctx, action, in)
			return nil
		})
	}
	_ = running.Wait() // failures are results
	for i, call := range calls {
		if d.reads(call) {
			results[i] = d.guard.afterRead(call, results[i])
		} else {
			d.guard.after(call, results[i])
		}
		d.host.Finished(call, results[i])
	}
}

func (d *dispatcher) prepare(ctx context.Context, call llm.Call) (*tool.Action, tool.Invocation, error) {
	if err := d.runnable(ctx, call); err != nil {
		return nil, tool.Invocation{}, err
	}
	t := d.find(call.Name)
	action, err := t.Prepare(ctx, call.Arguments)
	if err != nil {
		return nil, tool.Invocation{}, err
	}
	in, err := d.admit(ctx, Step{Tool: t, Calls: []llm.Call{call}, Action: action})
	return action, in, err
}

// propose applies the calls all or nothing.
func (d *dispatcher) propose(ctx context.Context, calls []llm.Call) {
	first := d.find(calls[0].Name)
	draft := first.Drafter.Begin()
	results := make([]tool.Result, len(calls))
	for i, call := range calls {
		err := d.runnable(ctx, call)
		if err == nil {
			results[i], err = d.find(call.Name).Stage(ctx, draft, call.Arguments)
		}
		if err != nil {
			results[i] = failure(err)
		}
	}
	outcome := failure(errSibling)
	if !slices.ContainsFunc(results, func(result tool.Result) bool { return result.IsError }) {
		outcome = d.apply(ctx, draft, Step{Tool: first, Calls: calls})
	}
	results[0].Changes = outcome.Changes
	for i, call := range calls {
		if outcome.IsError && !results[i].IsError {
			results[i] = outcome
		}
		d.guard.after(call, results[i])
		d.host.Finished(call, results[i])
	}
}

func (d *dispatcher) apply(ctx context.Context, draft tool.Draft, step Step) tool.Result {
	var err error
	if step.Action, err = draft.Action(ctx); err != nil {
		return failure(err)
	}
	in, err := d.admit(ctx, step)
	if err != nil {
		return failure(err)
	}
	return run(ctx, step.Action, in)
}

// run turns an action's error into a result, keeping what it says of changes and outside content.
func run(ctx context.Context, action *tool.Action, in tool.Invocation) tool.Result {
	if ctx.Err() != nil {
		return failure(errNotStarted)
	}
	result, err := action.Run(ctx, in)
	if err == nil {
		return result
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = errors.New("Interrupted: the run was stopped during this call, which may have done part of its work. Check before repeating it.")
	}
	result.Text, result.IsError = strings.TrimSpace(result.Text+"\n"+err.Error()), true
	return result
}

func failure(err error) tool.Result { return tool.Result{Text: err.Error(), IsError: true} }
