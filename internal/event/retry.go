package event

import (
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Retry says that an attempt at a reply failed and is made again. The deltas
// since the last Reply or Retry are void, and the model is never sent them.
type Retry struct {
	Code      llm.Fault    `json:"code" enum:"unavailable,unreachable,stalled,malformed_call,empty,repeating,overflow,possible_overflow"`
	Reason    string       `json:"reason"`
	ReasonMsg *msg.Message `json:"reason_msg,omitempty"`
	// Attempt numbers the next attempt, which starts after WaitMS.
	Attempt int   `json:"attempt"`
	WaitMS  int64 `json:"wait_ms,omitempty"`
	// Usage and Charge are what the failed attempt cost, estimated where the server did not say.
	Usage  llm.Usage  `json:"usage"`
	Charge llm.Charge `json:"charge,omitzero"`
	// Agent, Provider and Model are set for a subagent's attempt.
	Agent    string `json:"agent,omitempty"`
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
}
