package goal

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"ambit/internal/budget"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/proc"
	"ambit/internal/session"
	"ambit/internal/store"
)

const (
	// clockInterval is how often a worker compares the time at work with its budget.
	clockInterval = 200 * time.Millisecond
	// unsavedTime is the most of a time budget that a crash can leave uncounted.
	unsavedTime = 5 * time.Second
)

// clock counts the time at work. It stands still while a person is asked.
type clock struct {
	mutex   sync.Mutex
	counted time.Duration
	// since is zero while it stands still.
	since time.Time
}

func (c *clock) start(at time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.counted, c.since = at, time.Now()
}

func (c *clock) read() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.since.IsZero() {
		return c.counted
	}
	return c.counted + time.Since(c.since)
}

func (c *clock) pause() (release func()) {
	at := c.read()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.counted, c.since = at, time.Time{}
	return func() { c.start(at) }
}

// Approve implements session.Approver.
func (w *worker) Approve(ctx context.Context, question *event.Question) (session.Answer, error) {
	defer w.clock.pause()()
	return w.Approver.Approve(ctx, question)
}

// watch stops the worker when the goal is paused or abandoned, or its time is up.
func (w *worker) watch(ctx context.Context) {
	_ = w.store.Watch(ctx, clockInterval, func() bool { // it ends with ctx
		g, err := w.Get(ctx, w.id)
		switch {
		case errors.Is(err, store.ErrNotFound) || err == nil && g.State != Active:
			w.cancel(errStoppedElsewhere)
		case err != nil: // the next look may succeed
		case g.Budget.Seconds > 0 && w.clock.read() >= g.Budget.Duration():
			w.cancel(g.usedUp(budget.Time))
		case w.clock.read()-g.Spent.Duration() > unsavedTime:
			_ = w.save(ctx, func(*draft) {}) // the next look tries again
		}
		return true
	})
}

// Shared implements agent.Account. The other attempts may be in other processes, so it asks the store.
func (w *worker) Shared() budget.Budget {
	g := w.goal()
	if g.Attempt == nil {
		return budget.Budget{}
	}
	if now, err := w.Get(context.Background(), w.id); err == nil { // else the last that is known must do
		g = now
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	g.Spent, g.Budget.Seconds = w.spent, 0 // watch keeps the time
	return g.budget()
}

// Sending implements agent.Account. The save that counts the reply also takes the request off the record.
func (w *worker) Sending(least llm.Charge) (ended func()) {
	request := &budget.Amount{Tokens: least.Tokens, Cost: least.Cost}
	w.mutex.Lock()
	w.inFlight = append(w.inFlight, request)
	w.mutex.Unlock()
	_ = w.save(context.Background(), func(*draft) {}) // a full disk does not end a run
	return func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.inFlight = slices.DeleteFunc(w.inFlight, func(other *budget.Amount) bool { return other == request })
	}
}

// unanswered adds up the requests under way. They are one step, since only subagents ask side by side. It needs the mutex.
func (w *worker) unanswered() (sum budget.Amount) {
	for _, request := range w.inFlight {
		sum = sum.Add(*request)
		sum.Steps = 1
	}
	return sum
}

// recount takes what is spent, and how the last run ended, from the conversation, which a crash leaves ahead of the record.
func (w *worker) recount(ctx context.Context) error {
	var logged budget.Amount
	filter := store.Filter{Conversation: w.id, Types: []event.Payload{new(event.Reply), new(event.Retry), new(event.Compacted), new(event.Delegated), new(event.RunFinished)}}
	for e, err := range w.store.Events(ctx, filter) {
		if err != nil {
			return err
		}
		logged = logged.Add(spentOn(e.Data))
		if end, ok := e.Data.(*event.RunFinished); ok {
			w.count(end)
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.spent = budget.Max(w.spent, logged) // only the record has the requests that crashes cut off
	return nil
}

func spentOn(data event.Payload) budget.Amount {
	spent := budget.Of(event.Charged(data))
	if _, ok := data.(*event.Reply); ok {
		spent.Steps = 1
	}
	return spent
}

// count reports whether an event spent anything.
func (w *worker) count(data event.Payload) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	spent := spentOn(data)
	w.spent = w.spent.Add(spent)
	if end, ok := data.(*event.RunFinished); ok {
		w.last = end
	}
	return spent != budget.Amount{}
}

// observe notes in the record what an event of the conversation means for the goal, and passes it on.
func (w *worker) observe(e event.Event) {
	var note func(*draft)
	if w.count(e.Data) {
		note = func(d *draft) { d.add(d.sample()) }
	}
	switch data := e.Data.(type) {
	case *event.Plan:
		note = func(d *draft) { d.plan(data.Steps) }
	case *event.RunFinished:
		run := &Run{ID: e.Run, Outcome: data.Outcome, Code: data.Code, Steps: data.Steps, Tokens: data.Charge.Tokens, Files: len(data.Files), Unlisted: data.Unlisted}
		note = func(d *draft) { d.add(Entry{Kind: KindRun, Run: run, Text: data.Reason, TextMsg: data.ReasonMsg}) }
	}
	if note != nil {
		// The run's own budget holds meanwhile, and no further run starts before a save has succeeded.
		_ = w.save(context.Background(), note)
	}
	if w.Publish != nil {
		w.Publish(e)
	}
}

// showCheck notes in the record that a check is running. The work goes on if that cannot be saved.
func (w *worker) showCheck(argv []string) (ended func()) {
	running := &RunningCheck{Command: w.env.Masker.Mask(proc.Join(argv)), Started: time.Now()}
	_ = w.save(context.Background(), func(d *draft) { d.Checking = running })
	return func() { _ = w.save(context.Background(), func(d *draft) { d.Checking = nil }) }
}

func (d *draft) plan(steps []event.PlanStep) {
	d.Progress.Plans++
	d.add(Entry{Kind: KindPlan, Plan: &Plan{Version: d.Progress.Plans, Steps: steps}})
}
