package prompt

import (
	"maps"
	"slices"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/tool"
)

const (
	// recentSteps is how many of the latest replies with calls keep their results.
	recentSteps = 10
	// cachedPrice is what a cached token costs, as a share of a new one.
	cachedPrice = 0.1
	// leastBatch is the fewest tokens that are worth the risk of a step spent on reading something again.
	leastBatch = 8000
	// stubTokens is about the size of a stub.
	stubTokens = 30
)

// Clearing is a batch of old results and arguments that lacks only its stubs.
type Clearing struct {
	items []oldExchange
	// before is the request's size in tokens.
	before int
}

// oldExchange is a copy of an exchange, with what is to go of it.
type oldExchange struct {
	exchange
	repeatable, dropsResult, dropsArguments bool
}

// tokens returns about how many clearing it saves.
func (o oldExchange) tokens() (saved int) {
	if o.dropsResult {
		saved += resultMessage(o.result).Tokens() - stubTokens
	}
	if o.dropsArguments {
		saved += len(o.call.Arguments)/llm.BytesPerToken - stubTokens
	}
	return saved
}

// PlanClearing returns the batch that is due, or nil. tools are the model's.
//
// A batch is due when the window is full and it makes good room, which avoids a summary. It is also due when it pays:
// clearing loses the cache, so the remaining messages are paid for in full once more, while keeping costs the cached
// price at every request. Nobody knows how many requests are to come, so the batch goes once keeping it has cost as
// much as clearing it will. At a steady pace that is the cheapest interval, and half of the next one repays the cache.
func (t *Transcript) PlanClearing(window int, tools []*tool.Tool) *Clearing {
	full, recent := t.NeedsCompaction(window), recentSteps
	window = t.size.window(window)
	if full {
		recent = min(recent, stepsIn(t.messages[tailStart(t.messages, window/4):]))
	}
	c := &Clearing{items: t.calls.older(recent, tools), before: t.size.tokens()}
	saved, carried := 0, 0
	for _, item := range c.items {
		saved += item.tokens()
		carried += item.tokens() * (t.calls.steps - recent - item.step)
	}
	if saved == 0 {
		return nil
	}
	if full {
		// Less room than this would soon need another batch.
		const roomy = 0.8 * fullAt
		if float64(t.scaled(t.size.estimate-saved)) > roomy*float64(window) {
			return nil
		}
		return c
	}
	prefix := t.Request()
	prefix.Messages = nil
	remaining := t.size.estimate - prefix.Tokens() - saved
	if saved < leastBatch || cachedPrice*float64(carried) < (1-cachedPrice)*float64(remaining) {
		return nil
	}
	return c
}

// scaled returns what the server would count for an estimate, going by its last count.
func (t *Transcript) scaled(estimate int) int {
	return estimate * t.size.tokens() / max(t.size.estimate, 1)
}

// stepsIn counts the replies with calls, and gives at least 1: the model has yet to see the latest results.
func stepsIn(messages []*llm.Message) (steps int) {
	for _, message := range messages {
		if len(message.Calls()) > 0 {
			steps++
		}
	}
	return max(steps, 1)
}

// older returns what can be cleared before the latest steps. A copy is of use only to a model that can read files.
func (x *exchanges) older(recent int, tools []*tool.Tool) (old []oldExchange) {
	find := func(name string) int {
		return slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name })
	}
	readsCopies := find("read_file") >= 0
	for _, e := range x.long {
		if e.step > x.steps-recent {
			continue
		}
		retention := tool.Copied
		if i := find(e.tool); i >= 0 {
			retention = tools[i].Retention
		}
		item := oldExchange{exchange: *e, repeatable: retention == tool.Repeatable}
		item.dropsResult = e.longResult() && !e.denied && (item.repeatable || readsCopies)
		item.dropsArguments = e.longArguments() && readsCopies
		if retention != tool.NeverCleared && (item.dropsResult || item.dropsArguments) {
			old = append(old, item)
		}
	}
	return old
}

func (t *Transcript) cleared(cleared *event.Cleared) {
	cleared = t.calls.withNotes(cleared)
	messages, changed := slices.Clone(t.messages), false
	for i, message := range messages {
		messages[i] = withStubs(message, cleared)
		if changed && message.Role == llm.Assistant && !message.PrefixChanged {
			moved := *messages[i]
			moved.PrefixChanged = true
			messages[i] = &moved
		}
		changed = changed || messages[i] != message
	}
	t.messages = messages
	t.calls.cleared(cleared)
	if t.prefix != nil {
		estimate := t.Request().Tokens()
		t.size.estimate, t.size.excess = estimate, t.scaled(estimate)-estimate
	}
}

// withNotes returns a batch in which a note that refers to a cleared result gets the same stub.
func (x *exchanges) withNotes(cleared *event.Cleared) *event.Cleared {
	all := *cleared
	all.Results = maps.Clone(cleared.Results)
	for id, e := range x.byID {
		if e.original != nil && cleared.Results[e.original.call.ID] != "" {
			all.Results[id] = cleared.Results[e.original.call.ID]
		}
	}
	return &all
}

func (x *exchanges) cleared(cleared *event.Cleared) {
	x.long = slices.DeleteFunc(x.long, func(e *exchange) bool {
		if _, gone := cleared.Results[e.call.ID]; gone {
			e.result = nil
		}
		if stub, gone := cleared.Arguments[e.call.ID]; gone {
			e.call.Arguments = stub
		}
		return !e.longResult() && !e.longArguments()
	})
}
