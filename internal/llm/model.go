package llm

import (
	"bytes"
	"context"
	"encoding/json"

	"ambit/internal/msg"
)

// Model is one model at one endpoint, opened for one conversation. It is not
// safe for concurrent use.
type Model interface {
	// Stream sends the request and calls emit as the reply arrives. When it
	// fails midway, the Reply holds what did arrive, marked Incomplete and
	// without tool calls; its Message is nil if nothing did. A failure that may
	// pass is a RetryableError.
	Stream(ctx context.Context, request Request, emit func(Delta)) (Reply, error)
}

// Request asks for the next assistant message.
type Request struct {
	System string
	Tools  []Tool
	// Messages may hold several user messages in a row. A tool call's result
	// stands in one of the user messages that directly follow it.
	Messages []*Message
	// CacheKey is the same for every request of a conversation.
	CacheKey string
	Effort   Effort
	// MaxOutputTokens bounds the reply. Zero leaves it to the driver.
	MaxOutputTokens int
	// OutputAllowance, if not zero, is the output that a budget can still pay for.
	// It lowers the bound on the reply where it must, and never raises it.
	OutputAllowance int
	// ForceTool names a tool that the model must call, if not empty.
	ForceTool string
	// WebSearch, in place of Tools, has the provider search the web and give the reply Sources.
	WebSearch bool
	// ReplySchema, if set, is a JSON schema to which a server that can do so holds the reply's text.
	ReplySchema json.RawMessage
	// Temperature is for servers of open models, whose defaults suit chat. Zero leaves it to the server.
	Temperature float64
}

// Tool is a tool as a model is told of it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Equal reports whether a model would be told the same of both.
func (t Tool) Equal(other Tool) bool {
	return t.Name == other.Name && t.Description == other.Description && bytes.Equal(t.Schema, other.Schema)
}

// DeltaKind says what a Delta carries.
type DeltaKind string

// The kinds of Delta.
const (
	DeltaText      DeltaKind = "text"
	DeltaReasoning DeltaKind = "reasoning"
	// DeltaCall carries the name of a tool whose call has begun.
	DeltaCall DeltaKind = "call"
	// DeltaNotice is a sentence for the user: progress, or a warning.
	DeltaNotice DeltaKind = "notice"
)

// Delta is a piece of a reply in progress.
type Delta struct {
	Kind DeltaKind
	Text string
	// Notice is the Text of a DeltaNotice, with its code.
	Notice *msg.Message
}

// Notice makes a DeltaNotice.
func Notice(m *msg.Message) Delta { return Delta{Kind: DeltaNotice, Text: m.Text, Notice: m} }

// Stop says why a reply ended.
type Stop string

// The reasons for a Stop.
const (
	// StopEnd: the model finished, with or without tool calls.
	StopEnd Stop = "end"
	// StopLength: the output limit cut the reply.
	StopLength Stop = "length"
	// StopRefusal: the model or its provider's filter declined.
	StopRefusal Stop = "refusal"
)

// Reply is the outcome of one request.
type Reply struct {
	Message *Message
	Stop    Stop
	Usage   Usage
	// Sources are what a WebSearch found, those that the Message cites first.
	Sources []WebSource
	// Charge is set by whoever holds the budget, not by the driver.
	Charge Charge
}

// Usage counts tokens. Input includes Cached and CacheWrite; Output includes Reasoning.
type Usage struct {
	Input      int `json:"input"`
	Cached     int `json:"cached"`
	CacheWrite int `json:"cache_write"`
	Output     int `json:"output"`
	Reasoning  int `json:"reasoning"`
	// Fees is what the provider charges for its web searches, by its list price.
	Fees float64 `json:"fees,omitempty" doc:"US dollars for the provider's web searches, by its list price."`
}

// Add returns the sum of two counts.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		Input:      u.Input + other.Input,
		Cached:     u.Cached + other.Cached,
		CacheWrite: u.CacheWrite + other.CacheWrite,
		Output:     u.Output + other.Output,
		Reasoning:  u.Reasoning + other.Reasoning,
		Fees:       u.Fees + other.Fees,
	}
}

// Total is every token read or written.
func (u Usage) Total() int { return u.Input + u.Output }

// Charge is what requests count against a budget.
type Charge struct {
	// Tokens is Usage.Total, or an estimate where the server reported nothing.
	Tokens int `json:"tokens"`
	// Cost is in US dollars, and zero for a model without a price.
	Cost float64 `json:"cost,omitempty"`
}

// Add returns the sum of two charges.
func (c Charge) Add(other Charge) Charge { return Charge{c.Tokens + other.Tokens, c.Cost + other.Cost} }

// Failures that callers handle. A driver's error wraps one where it applies.
var (
	ErrContextOverflow = msg.New("model.overflow", "the conversation no longer fits the model's context window")
	ErrUnauthorized    = msg.New("model.unauthorized", "the provider refused the API key")
)
