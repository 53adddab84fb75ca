package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const parallelReads = 8

var (
	errNotStarted    = errors.New("Interrupted: the run was stopped before this call started, so it did nothing.")
	errTruncatedCall = errors.New("Not run: your reply reached the output limit in the middle of this call. Send less at once, such as a short file that you then extend with edits.")
	errSibling       = errors.New("Not applied: the file changes of one reply take effect together, and another of them failed. Fix that one and send them all again.")
	errSkipped       = errors.New("Skipped: an earlier action of this reply failed, and this call may depend on it. Deal with that failure, then send this call again if you still want it.")
)

// dispatcher carries out the calls of a reply.
type dispatcher struct {
	tools, unlisted []*tool.Tool
	host            Host
	loops           *loopDetector
	// parked says that the gate has put a step off, and ended that a result ends the run.
	parked, ended bool
	// failed says that an action of this reply has failed, so that its later ones are skipped.
	failed bool
}

// task is a call with the tool that it is for, or else with why it has none.
type task struct {
	llm.Call
	tool *tool.Tool
	err  error
}

// reads reports whether the call can change nothing.
func (t task) reads() bool { return t.err != nil || t.tool.Consent == tool.PreApproved }

// acts reports whether the call does more than read or fetch, so that a later one may depend on it.
// A call without a tool may have been meant to.
func (t task) acts() bool {
	return t.err != nil || t.tool.Consent != tool.PreApproved && t.tool.Consent != tool.OncePerConversation
}

func (t task) drafter() tool.Drafter {
	if t.err != nil {
		return nil
	}
	return t.tool.Drafter
}

// dispatch keeps the order of the calls as far as it can be seen. Neighbouring
// reads run together. File changes form one proposal, made where the first
// stands, except that none moves across a call, such as a command, that must
// see the files as they were at its own place. After an action has failed, only
// reads and fetches still run.
func (d *dispatcher) dispatch(ctx context.Context, calls []llm.Call) {
	d.failed = false
	tasks := make([]task, len(calls))
	for i, call := range calls {
		tasks[i] = d.resolve(ctx, call)
	}
	for len(tasks) > 0 && !d.parked {
		if drafter := tasks[0].drafter(); drafter != nil {
			var drafted []task
			drafted, tasks = gather(drafter, tasks)
			d.propose(ctx, drafted)
			continue
		}
		count := 1
		for tasks[0].reads() && count < len(tasks) && tasks[count].reads() {
			count++
		}
		d.runParallel(ctx, tasks[:count])
		tasks = tasks[count:]
	}
}

// resolve finds a call's tool and gives the call its canonical form, which the gate
// and the hooks see. A forwarded call becomes one of the tool that it names.
func (d *dispatcher) resolve(ctx context.Context, call llm.Call) task {
	named := d.find(call.Name)
	if named == nil {
		return task{Call: call, err: d.unknown(call.Name)}
	}
	if named.Forward != nil && !call.Truncated {
		forwarded, arguments, err := named.Forward(ctx, call.Arguments)
		if err != nil {
			return task{Call: call, err: err}
		}
		named, call.Arguments = forwarded, arguments
	}
	call.Name = named.Name
	if named.Canonical != nil {
		call.Arguments = named.Canonical(call.Arguments)
	}
	if named.Variant != nil {
		named = cmp.Or(named.Variant(call.Arguments), named)
	}
	return d.intercepted(task{Call: call, tool: named})
}

// intercepted hands a call to the tool that it was meant for, if that is another.
func (d *dispatcher) intercepted(t task) task {
	for _, other := range slices.Concat(d.tools, d.unlisted) {
		if other.Intercept == nil || t.Truncated {
			continue
		}
		if arguments, err := other.Intercept(t.Call); arguments != "" || err != nil {
			t.Name, t.Arguments, t.tool, t.err = other.Name, arguments, other, err
			break
		}
	}
	return t
}

// find returns the tool of that name, or else the first that answers to it.
func (d *dispatcher) find(name string) *tool.Tool {
	tools := slices.Concat(d.tools, d.unlisted)
	i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name })
	if i < 0 {
		i = slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.HasName(name) })
	}
	if i < 0 {
		return nil
	}
	return tools[i]
}

// gather splits tasks into those of drafter's next draft, and the rest.
func gather(drafter tool.Drafter, tasks []task) (drafted, rest []task) {
	for i, t := range tasks {
		switch {
		case t.drafter() == drafter:
			drafted = append(drafted, t)
		case t.reads():
			rest = append(rest, t)
		default:
			return drafted, append(rest, tasks[i:]...)
		}
	}
	return drafted, rest
}

// runnable says why a call must not even be prepared.
func (d *dispatcher) runnable(ctx context.Context, t task) error {
	switch {
	case ctx.Err() != nil:
		return errNotStarted
	case t.Truncated:
		return errTruncatedCall
	case d.failed && t.err == nil && t.acts():
		return errSkipped
	case !t.reads():
		return d.loops.before(t.Call)
	}
	return t.err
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

// authorize passes a step through the gate. Nothing starts once the run is stopped.
func (d *dispatcher) authorize(ctx context.Context, step Step) (tool.Invocation, error) {
	if ctx.Err() != nil {
		return tool.Invocation{}, errNotStarted
	}
	in, err := d.host.Authorize(ctx, step)
	if ctx.Err() != nil {
		return in, errNotStarted
	}
	d.parked = errors.Is(err, ErrParked)
	return in, err
}

// runParallel admits the calls one by one, runs them side by side, and reports their results in order.
func (d *dispatcher) runParallel(ctx context.Context, tasks []task) {
	results := make([]tool.Result, len(tasks))
	var running errgroup.Group
	running.SetLimit(parallelReads)
	for i, t := range tasks {
		action, in, err := d.prepare(ctx, t)
		if d.parked {
			tasks = tasks[:i]
			break
		}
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
	for i, t := range tasks {
		d.finish(ctx, t, results[i])
	}
}

func (d *dispatcher) finish(ctx context.Context, t task, result tool.Result) {
	if t.reads() && (len(result.Changes) == 0 || result.Background != 0) { // a subagent that changed files has not just read
		result = d.loops.afterRead(t.Call, result)
	} else {
		d.loops.after(t.Call, result)
	}
	d.failed = d.failed || result.IsError && t.acts()
	d.ended = d.ended || result.EndsRun
	d.host.Finished(ctx, t.Call, result)
}

func (d *dispatcher) prepare(ctx context.Context, t task) (*tool.Action, tool.Invocation, error) {
	if err := d.runnable(ctx, t); err != nil {
		return nil, tool.Invocation{}, err
	}
	action, err := t.tool.Prepare(ctx, t.Arguments)
	if err != nil {
		return nil, tool.Invocation{}, err
	}
	in, err := d.authorize(ctx, Step{Tool: t.tool, Calls: []llm.Call{t.Call}, Action: action})
	return action, in, err
}

// propose applies the calls all or nothing.
func (d *dispatcher) propose(ctx context.Context, tasks []task) {
	step, draft := Step{Tool: tasks[0].tool, EquivalentCalls: map[string][]llm.Call{}}, tasks[0].drafter().Begin()
	results := make([]tool.Result, len(tasks))
	for i, t := range tasks {
		step.Calls = append(step.Calls, t.Call)
		err := d.runnable(ctx, t)
		if err == nil {
			results[i], err = t.tool.Stage(ctx, draft, t.Arguments)
		}
		if err != nil {
			results[i] = failure(err)
		}
		step.EquivalentCalls[t.ID] = results[i].EquivalentCalls
	}
	outcome := failure(errSibling)
	if !slices.ContainsFunc(results, func(result tool.Result) bool { return result.IsError }) {
		outcome = d.apply(ctx, draft, step)
	}
	if d.parked {
		return
	}
	results[0].Changes = outcome.Changes
	for i, t := range tasks {
		if outcome.IsError && !results[i].IsError {
			results[i] = outcome
		}
		d.finish(ctx, t, results[i])
	}
}

func (d *dispatcher) apply(ctx context.Context, draft tool.Draft, step Step) tool.Result {
	var err error
	if step.Action, err = draft.Action(ctx); err != nil {
		return failure(err)
	}
	in, err := d.authorize(ctx, step)
	if err != nil {
		return failure(err)
	}
	return run(ctx, step.Action, in)
}

// run turns an action's error into a result, keeping what it says of changes and outside
// content. Only the result of an action that ran has a Fingerprint.
func run(ctx context.Context, action *tool.Action, in tool.Invocation) tool.Result {
	if ctx.Err() != nil {
		return failure(errNotStarted)
	}
	result, err := action.Run(ctx, in)
	result.Fingerprint = cmp.Or(result.Fingerprint, "ran: "+result.Text)
	if err == nil {
		return result
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = errors.New("Interrupted: the run was stopped during this call, which may have done part of its work. Check before repeating it.")
	}
	result.Text, result.IsError = strings.TrimSpace(result.Text+"\n"+err.Error()), true
	result.ErrorMsg = forUser(err)
	return result
}

func failure(err error) tool.Result {
	return tool.Result{Text: err.Error(), IsError: true, ErrorMsg: forUser(err)}
}

// forUser returns an error's message, if it has one. What a wrapper puts after that is advice for the model.
func forUser(err error) *msg.Message {
	if m, ok := errors.AsType[*msg.Message](err); ok && m.Code != "" && strings.HasPrefix(err.Error(), m.Text) {
		return m
	}
	if m := msg.Of(err); m.Code != "" {
		return m
	}
	return nil
}
