package prompt

import (
	"slices"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/tool"
)

const (
	// shortResult is the size in bytes up to which a note in a result's place would save too little.
	shortResult = 400
	// shortArguments is the same for a call's arguments, which the model is more likely to look back at.
	shortArguments = 2000

	unchangedNote = "[Unchanged: this gave exactly the same result as the last time you made this call. Use that result, which is above.]"
)

// exchange is a call and its result.
type exchange struct {
	call llm.Call
	// tool is the one that answered, which for a forwarded call is not the one that it names.
	tool, summary string
	// result is as the model is sent it. It is nil until it comes, once it is cleared, and where original is set.
	result *llm.Result
	// original is the earlier exchange to which an unchanged result refers.
	original *exchange
	// step counts the replies with calls, up to the last one that relied on the result.
	step int
	// denied says that the result may hold the user's reason for a no.
	denied bool
	// cut says that a compaction has left only a part of the result.
	cut bool
}

// held returns the result that the model is sent, in its place or at the original's. It is nil once that is cleared.
func (e *exchange) held() *llm.Result {
	if e.original != nil {
		return e.original.result
	}
	return e.result
}

func (e *exchange) longResult() bool {
	return e.result != nil && (len(e.result.Text) > shortResult || len(e.result.Images) > 0)
}

func (e *exchange) longArguments() bool { return len(e.call.Arguments) > shortArguments }

type callKey struct{ name, arguments string }

// exchanges indexes the calls and results among a transcript's messages.
type exchanges struct {
	byID map[string]*exchange
	// latest holds, for each call, the exchange that last brought its result in full.
	latest map[callKey]*exchange
	// long lists those that have something to clear, oldest first.
	long  []*exchange
	steps int
}

func newExchanges() exchanges {
	return exchanges{byID: map[string]*exchange{}, latest: map[callKey]*exchange{}}
}

func (x *exchanges) replied(message *llm.Message) {
	calls := message.Calls()
	if len(calls) > 0 {
		x.steps++
	}
	for _, call := range calls {
		x.byID[call.ID] = &exchange{call: call, step: x.steps}
	}
}

func (x *exchanges) decided(decision *event.Decision) {
	for _, id := range decision.Calls {
		if e := x.byID[id]; e != nil && !decision.During {
			e.denied = !decision.Allowed
		}
	}
}

// finished notes a result, and returns what the model is sent for it.
func (x *exchanges) finished(finished *event.ToolFinished, result *llm.Result) *llm.Result {
	e := x.byID[finished.Call]
	if e == nil {
		return result
	}
	e.tool, e.summary = finished.Tool, finished.Result.Summary
	if original := x.last(e); finished.Unchanged && original != nil {
		e.original, original.step = original, x.steps
		return &llm.Result{CallID: result.CallID, Text: unchangedNote}
	}
	x.hold(e, result)
	return result
}

func (x *exchanges) hold(e *exchange, result *llm.Result) {
	e.result, e.original = result, nil
	if e.longResult() || e.longArguments() {
		x.long = append(x.long, e)
	}
	if !e.longArguments() {
		x.latest[callKey{e.call.Name, e.call.Arguments}] = e
	}
}

// last returns the latest exchange with the same call as e, if its result is still sent.
func (x *exchanges) last(e *exchange) *exchange {
	if last := x.latest[callKey{e.call.Name, e.call.Arguments}]; last != nil && last.result != nil {
		return last
	}
	return nil
}

// within returns the index for what a compaction has left: messages that withFullResults gave, perhaps cut.
func (x *exchanges) within(messages []*llm.Message) exchanges {
	left := newExchanges()
	left.steps = x.steps
	for _, message := range messages {
		for _, part := range message.Parts {
			switch {
			case part.Call != nil && x.byID[part.Call.ID] != nil:
				e := *x.byID[part.Call.ID]
				e.call = *part.Call
				left.byID[e.call.ID] = &e
			case part.Result != nil && left.byID[part.Result.CallID] != nil && x.byID[part.Result.CallID].held() != nil:
				e := left.byID[part.Result.CallID]
				e.cut = e.cut || part.Result.Text != e.held().Text
				left.hold(e, part.Result)
			}
		}
	}
	return left
}

func (x *exchanges) shows(id string) bool {
	e := x.byID[id]
	return e != nil && e.held() != nil && !e.cut
}

// HasResult reports whether the model is still sent the whole result of a call.
func (t *Transcript) HasResult(call string) bool { return t.calls.shows(call) }

// Unchanged reports whether a result only repeats that of the last identical call, which the model is still sent.
// A small model is not expected to find its way back there, and a driver may have left an old image out.
func (t *Transcript) Unchanged(call string, result tool.Result) bool {
	e := t.calls.byID[call]
	if e == nil || result.IsError || len(result.Images) > 0 || t.prefix == nil || t.prefix.ResultLimit > 0 {
		return false
	}
	last := t.calls.last(e)
	return last != nil && len(result.Text) > shortResult && last.result.Text == result.Text && !last.result.IsError && len(last.result.Images) == 0
}

// withFullResults returns the messages with each unchanged result in full, for a compaction, which may drop what it refers to.
func (t *Transcript) withFullResults() []*llm.Message {
	messages := slices.Clone(t.messages)
	for i, message := range messages {
		if !isResult(message) {
			continue
		}
		if e := t.calls.byID[message.Parts[0].Result.CallID]; e != nil && e.original != nil && e.original.result != nil {
			result := *e.original.result
			result.CallID = e.call.ID
			messages[i] = resultMessage(&result)
		}
	}
	return messages
}

func resultMessage(result *llm.Result) *llm.Message {
	return &llm.Message{Role: llm.User, Parts: []llm.Part{{Kind: llm.KindResult, Result: result}}}
}
