package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Turn scripts the answer to one request.
type Turn struct {
	// Text and Reasoning are streamed a word at a time. Reasoning is signed or
	// encrypted where the protocol does that.
	Text, Reasoning string
	Calls           []Call
	// Sources, if not nil, are what one web search finds, for a request that declares the provider's search.
	Sources []Source
	// Usage replaces the count that the server derives from the request's size
	// and from what it shares with the request before.
	Usage *Usage
	// Length ends the reply at the output limit, halfway through the last
	// call's arguments if there are calls. Gemini leaves that call out.
	Length bool
	// Refusal ends the reply as a content filter does.
	Refusal bool

	// Status answers with that HTTP status and Error, in place of a stream.
	Status int
	// Error is the provider's message. Without a Status it breaks the stream,
	// as an error of the kind that StreamStatus names, or else of a 500.
	Error        string
	StreamStatus int
	// Code is the error's machine-readable name.
	Code string
	// Header is added to the response.
	Header http.Header
	// Overflow answers as the service does to a prompt that is too long.
	Overflow bool
	// RejectedCall ends the stream, after Text, as services do when they find the model's
	// call invalid for that reason: Gemini's MALFORMED_FUNCTION_CALL, or Groq's tool_use_failed.
	RejectedCall string

	// Hang, Reset and EndEarly break the stream after Text, or halfway through
	// the last call: it falls silent until the client leaves, the connection
	// is dropped, or the body ends without its terminal event.
	Hang, Reset, EndEarly bool
	// KeepAlive is Hang with a comment and an empty event at that interval.
	KeepAlive time.Duration
	// Silent sends nothing, not even a status, until the client leaves.
	Silent bool
	// Gap is a pause before each event.
	Gap time.Duration
	// Raw is sent as the stream, one flushed write for each string.
	Raw []string

	// Do decides the turn from the request. It may block.
	Do func(Request) Turn
}

// Call is a scripted tool call.
type Call struct {
	Name string
	// Args is marshalled; a string is sent as it is, and nil as {}.
	Args any
	// ID replaces the id that the server makes up.
	ID string
}

// Usage counts tokens. Input includes Cached; Output includes Reasoning.
type Usage struct {
	Input, Cached, Output, Reasoning int
}

func (t Turn) broken() bool {
	return t.Hang || t.Reset || t.EndEarly || t.KeepAlive > 0 || t.Error != "" || t.RejectedCall != ""
}

func (c Call) arguments() string {
	switch args := c.Args.(type) {
	case nil:
		return "{}"
	case string:
		return args
	default:
		return encode(args)
	}
}

// object is a JSON object under construction.
type object = map[string]any

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("modeltest: cannot marshal %T: %v", value, err))
	}
	return string(text)
}

// reply collects the events of one turn.
type reply struct {
	Turn
	request Request
	usage   Usage
	signer  signer
	events  []string
	// breakAt is how many events a broken stream delivers.
	breakAt int
}

func (r *reply) send(name string, data object) {
	if name != "" {
		name = "event: " + name + "\n"
	}
	r.events = append(r.events, name+"data: "+encode(data)+"\n\n")
}

// mayBreak marks the latest point so far at which a broken stream stops.
func (r *reply) mayBreak() { r.breakAt = len(r.events) }

// words passes text to send in the pieces that a stream would carry.
func (r *reply) words(text string, send func(word string)) {
	for word := range strings.SplitAfterSeq(text, " ") {
		if word != "" {
			send(word)
		}
	}
	r.mayBreak()
}

// cut reports whether the output limit falls inside call i.
func (r *reply) cut(i int) bool { return r.Length && i == len(r.Calls)-1 }

// arguments passes call i's arguments to send in halves, and returns what it sent.
func (r *reply) arguments(i int, send func(fragment string)) string {
	all := []rune(r.Calls[i].arguments())
	halves := slices.Collect(slices.Chunk(all, max(1, (len(all)+1)/2)))
	if r.cut(i) && len(halves) > 1 {
		halves = halves[:1]
	}
	for n, half := range halves {
		send(string(half))
		if n == 0 {
			r.mayBreak()
		}
	}
	return string(slices.Concat(halves...))
}

func (r *reply) callID(prefix string, i int) string {
	return cmp.Or(r.Calls[i].ID, fmt.Sprintf("%s_%s_%d", prefix, r.id(), i))
}

func (r *reply) id() string { return fmt.Sprintf("%s%d", r.signer.secret[:4], r.request.number) }

// ending picks the protocol's word for how the reply ended.
func (r *reply) ending(end, calls, length, refusal string) string {
	switch {
	case r.Length:
		return length
	case r.Refusal:
		return refusal
	case len(r.Calls) > 0:
		return calls
	default:
		return end
	}
}
