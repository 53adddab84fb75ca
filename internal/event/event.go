// Package event defines what can happen in a conversation. The log of these
// events is the one record: requests, the display, resuming and the audit
// trail are all derived from it.
//
// Their JSON form is what the store keeps and what `ambit run --json` prints.
// Add types and fields freely; never rename one or change its meaning.
package event

import (
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"time"

	"ambit/internal/llm"
)

// Event is one thing that happened.
type Event struct {
	// Seq orders stored events across all conversations. It is zero for an event that was not stored.
	Seq int64
	// Conversation and Run are empty for what happens outside one, such as an undo.
	Conversation string
	Run          string
	Time         time.Time
	Data         Payload
}

// Payload is the part of an event that depends on its type.
type Payload interface {
	Type() string
}

// MarshalJSON writes the event with its type beside its data.
func (e Event) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Seq          int64     `json:"seq,omitempty"`
		Conversation string    `json:"conversation,omitempty"`
		Run          string    `json:"run,omitempty"`
		Time         time.Time `json:"time"`
		Type         string    `json:"type"`
		Data         Payload   `json:"data"`
	}{e.Seq, e.Conversation, e.Run, e.Time, e.Data.Type(), e.Data})
}

// Stored returns one empty payload of each type that the log holds.
func Stored() []Payload {
	return []Payload{
		new(Prefix), new(RunStarted), new(UserMessage), new(ContextUpdate), new(Reply),
		new(Question), new(Decision), new(ToolStarted), new(ToolFinished), new(RunFinished),
		new(Rewound), new(Request), new(Restored), new(Configured),
		new(Cleared), new(Compacted), new(Plan), new(Delegated), new(Hooked), new(Retry),
	}
}

// Charged returns what the request behind an event counted against the budget, if there was one.
func Charged(data Payload) llm.Charge {
	_, charge := Spent(data)
	return charge
}

// Spent is Charged with the tokens that the server reported.
func Spent(data Payload) (llm.Usage, llm.Charge) {
	switch data := data.(type) {
	case *Reply:
		return data.Usage, data.Charge
	case *Retry:
		return data.Usage, data.Charge
	case *Compacted:
		return data.Usage, data.Charge
	case *Delegated:
		if data.Reply != nil {
			return Spent(data.Reply)
		}
	}
	return llm.Usage{}, llm.Charge{}
}

var storedTypes = sync.OnceValue(func() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, payload := range Stored() {
		types[payload.Type()] = reflect.TypeOf(payload).Elem()
	}
	return types
})

// Decode reads a stored payload. One that cannot be read comes back as Damaged.
func Decode(kind string, data []byte) Payload {
	stored, known := storedTypes()[kind]
	if !known {
		return &Damaged{Was: kind, Problem: fmt.Sprintf("unknown type %q", kind)}
	}
	payload := reflect.New(stored).Interface().(Payload)
	if err := json.Unmarshal(data, payload); err != nil {
		return &Damaged{Was: kind, Problem: err.Error()}
	}
	if reply, ok := payload.(*Reply); ok && !reply.whole() {
		return &Damaged{Was: kind, Problem: "a part of the message is missing"}
	}
	return payload
}
