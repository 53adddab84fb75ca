package wire

import (
	"encoding/json"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Reply is a reply being decoded.
type Reply struct {
	Usage llm.Usage
	// EndsWithDone says that [DONE] is the protocol's terminal event.
	EndsWithDone bool

	emit   func(llm.Delta)
	tools  *toolCache
	blocks []*Block
	stop   llm.Stop
	// cited and found are the sources of a web search.
	cited, found []llm.WebSource
	// noStopReason says that the stream ended without saying why.
	noStopReason bool
	closed       bool
	// written counts the bytes that the model wrote, and size those that the reply takes up.
	written, size int
	// metadata is the size of the blocks' ids, names and replay data, as it was unmeasured bytes of the stream ago.
	metadata, unmeasured int
}

// BilledOutput returns the output tokens that are paid for. Some services, such
// as xAI, leave reasoning out of their count of output, but not out of the total.
func BilledOutput(input, output, total int) int {
	if input == 0 {
		return output
	}
	return max(output, total-input)
}

// Block is a part of a Reply.
type Block struct {
	Kind llm.Kind
	// ID is the provider's id for a call.
	ID string
	// Replay is marshalled into the part, if not nil.
	Replay any
	// Whole says that the protocol has declared a call finished.
	Whole bool

	reply *Reply
	name  string
	text  strings.Builder
}

// Open adds a block.
func (r *Reply) Open(kind llm.Kind) *Block {
	const overhead = 256 // so that endless empty blocks also reach the limit
	block := &Block{Kind: kind, reply: r}
	r.blocks = append(r.blocks, block)
	r.size += overhead
	return block
}

// Continue returns the last block if it is of that kind, else a new one.
func (r *Reply) Continue(kind llm.Kind) *Block {
	if n := len(r.blocks); n > 0 && r.blocks[n-1].Kind == kind {
		return r.blocks[n-1]
	}
	return r.Open(kind)
}

// Finish records why the model stopped. The reply now counts as whole, though
// usage may still follow. The first reason other than StopEnd stands.
func (r *Reply) Finish(stop llm.Stop) {
	if r.stop == "" || r.stop == llm.StopEnd {
		r.stop = stop
	}
}

// Close marks the stream's terminal event.
func (r *Reply) Close() {
	r.closed, r.noStopReason = true, r.stop == ""
	r.Finish(llm.StopEnd)
}

// checkLimits takes a reply that exactly fills the output limit or the window
// for cut, since llama.cpp's Responses endpoint calls it and its calls complete.
func (r *Reply) checkLimits(output, window int) {
	used := r.Usage
	if r.stop != llm.StopEnd || used.Output == 0 || used.Output != output && used.Input+used.Output != window {
		return
	}
	r.stop = llm.StopLength
	for _, block := range r.blocks {
		block.Whole = false
	}
}

// checkSize fails once the reply is over maxReply. It is called after each event, with that event's size.
// Decoders change metadata in place, so that is measured anew after each megabyte of the stream.
func (r *Reply) checkSize(event int) error {
	r.unmeasured += event
	if r.unmeasured > 1<<20 {
		r.metadata, r.unmeasured = 0, 0
		for _, block := range r.blocks {
			replay, _ := json.Marshal(block.Replay) // It was decoded from JSON.
			r.metadata += len(block.ID) + len(block.name) + len(replay)
		}
	}
	if max(r.size, r.metadata) > maxReply {
		return msg.New("provider.reply_too_large", "the reply is over the limit of {limit} MB, so it was stopped. Ask again, or choose another model", maxReply>>20)
	}
	return nil
}

// Append adds to a block's text, or to a call's arguments. Text beyond maxReply is dropped, and the reply then fails.
func (b *Block) Append(text string) {
	b.reply.size += len(text)
	if b.reply.size > maxReply {
		return
	}
	b.text.WriteString(text)
	b.reply.written += len(text)
	switch {
	case text == "":
	case b.Kind == llm.KindText:
		b.reply.show(llm.DeltaText, text)
	case b.Kind == llm.KindReasoning:
		b.reply.show(llm.DeltaReasoning, text)
	}
}

// SetText takes a block's whole text, which some servers send in place of deltas.
// For a call it has the last word, unless it is empty.
func (b *Block) SetText(text string) {
	if rest, ok := strings.CutPrefix(text, b.Text()); ok {
		b.Append(rest)
	} else if b.Kind == llm.KindCall && text != "" {
		b.text.Reset()
		b.Append(text)
	}
}

// Text is what has been appended.
func (b *Block) Text() string { return b.text.String() }

// Name is the name of a call's tool as the provider sent it, or "" so far.
func (b *Block) Name() string { return b.name }

// SetName names a call's tool. The first name stands.
func (b *Block) SetName(name string) {
	if b.name == "" && name != "" {
		b.name = name
		b.reply.written += len(name)
		b.reply.show(llm.DeltaCall, b.reply.tools.originalName(name))
	}
}

// HasArguments reports whether a call's arguments are a complete JSON object.
func (b *Block) HasArguments() bool { return isObject(b.Text()) }

func (r *Reply) show(kind llm.DeltaKind, text string) {
	r.emit(llm.Delta{Kind: kind, Text: text})
}

// parts is the content of a reply that ended properly.
func (r *Reply) parts(claim func(id string) string) []llm.Part {
	var parts []llm.Part
	for i, block := range r.blocks {
		part := llm.Part{Kind: block.Kind}
		if block.Replay != nil {
			part.Replay, _ = json.Marshal(block.Replay) // It was decoded from JSON.
		}
		if block.Kind == llm.KindCall {
			part.Call = &llm.Call{
				ID: claim(block.ID), Name: r.tools.originalName(block.name),
				Arguments: block.Text(), Truncated: r.cuts(block, i == len(r.blocks)-1),
			}
			if Blank(part.Call.Arguments) && !part.Call.Truncated {
				part.Call.Arguments = "{}"
			}
		} else if part.Text = block.Text(); part.Text == "" && part.Replay == nil {
			continue
		}
		parts = append(parts, part)
	}
	return parts
}

// cuts reports whether a call may be unfinished. Valid JSON does not clear the
// last call at the output limit, because some servers close it themselves.
func (r *Reply) cuts(call *Block, last bool) bool {
	switch r.stop {
	case llm.StopRefusal:
		return true
	case llm.StopLength:
		return !call.HasArguments() || last && !call.Whole
	default:
		return r.noStopReason && !call.HasArguments()
	}
}

// partial is the text and reasoning of a reply that broke off.
func (r *Reply) partial() (parts []llm.Part) {
	for _, block := range r.blocks {
		if block.Kind != llm.KindCall && block.Text() != "" {
			parts = append(parts, llm.Part{Kind: block.Kind, Text: block.Text()})
		}
	}
	return parts
}
