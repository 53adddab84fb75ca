// Package llm is the contract between the loop and a model. It is neutral:
// nothing in it belongs to one vendor, so a conversation can move between them.
//
// The JSON form of these types is stored in the event log. Add fields freely;
// never rename one or change its meaning.
package llm

import (
	"encoding/json"
	"strings"
)

// Role says who wrote a message.
type Role string

// Tool results and Ambit's own notices travel in User messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn. It is immutable once it has been part of a Request, so
// a driver may remember its encoding by pointer.
type Message struct {
	Role  Role   `json:"role"`
	Parts []Part `json:"parts"`
	// Origin names the protocol, endpoint and model that wrote an assistant
	// message. Replay data goes back to that origin alone.
	Origin string `json:"origin,omitempty"`
	// Incomplete marks an assistant message whose stream was cut off.
	Incomplete bool `json:"incomplete,omitempty"`
	// DropsReplay records that the provider refused the replay data of the
	// messages before this one, which is therefore never sent again.
	DropsReplay bool `json:"drops_replay,omitempty"`
	// PrefixChanged says that something before this message has been cleared or changed since
	// it was written, so replay data that is bound to the prefix no longer holds.
	PrefixChanged bool `json:"-"`
}

// Kind says which field of a Part is set.
type Kind string

// The kinds of Part.
const (
	KindText      Kind = "text"
	KindReasoning Kind = "reasoning"
	KindImage     Kind = "image"
	KindCall      Kind = "call"
	KindResult    Kind = "result"
)

// Part is one piece of a message.
type Part struct {
	Kind   Kind    `json:"kind"`
	Text   string  `json:"text,omitempty"` // for KindText and KindReasoning
	Image  *Image  `json:"image,omitempty"`
	Call   *Call   `json:"call,omitempty"`
	Result *Result `json:"result,omitempty"`
	// Replay is what the driver needs to send this part back as it came, such
	// as a signature. Only the driver of the message's Origin reads it.
	Replay json.RawMessage `json:"replay,omitempty"`
}

// Image is a picture in a format that every provider takes.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Call is a model's request to use a tool.
type Call struct {
	// ID is unique in its conversation and matches [A-Za-z0-9_-]{1,64},
	// whatever the provider sent.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model wrote. It may not be valid JSON.
	Arguments string `json:"arguments"`
	// Truncated marks a call that the model did not finish. It must never run.
	Truncated bool `json:"cut,omitempty"`
}

// Result answers one Call.
type Result struct {
	CallID  string  `json:"call_id"`
	Text    string  `json:"text"`
	Images  []Image `json:"images,omitempty"`
	IsError bool    `json:"is_error,omitempty"`
}

// Text returns a text part.
func Text(text string) Part { return Part{Kind: KindText, Text: text} }

// Calls returns the message's tool calls in order.
func (m *Message) Calls() []Call {
	var calls []Call
	for _, part := range m.Parts {
		if part.Kind == KindCall {
			calls = append(calls, *part.Call)
		}
	}
	return calls
}

// Text returns the message's text parts, joined.
func (m *Message) Text() string {
	var text strings.Builder
	for _, part := range m.Parts {
		if part.Kind == KindText {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}
