package llm

import (
	"time"

	"ambit/internal/msg"
)

// Fault is a kind of failure after which a request is worth making again.
type Fault string

// The kinds of Fault.
const (
	// FaultUnavailable: an outage, an overload, a rate limit or a broken stream.
	FaultUnavailable Fault = "unavailable"
	// FaultUnreachable: a host that has never answered, so its address may be wrong.
	FaultUnreachable Fault = "unreachable"
	// FaultStalled: the server stopped working on the request.
	FaultStalled Fault = "stalled"
	// FaultMalformedCall: the provider rejected a call that the model wrote.
	FaultMalformedCall Fault = "malformed_call"
	// FaultEmpty: the reply has neither text nor a call.
	FaultEmpty Fault = "empty"
	// FaultRepeating: the reply went round in a loop, and was stopped.
	FaultRepeating Fault = "repeating"
	// FaultOverflow and FaultPossibleOverflow: the request is made again with a shorter conversation.
	FaultOverflow         Fault = "overflow"
	FaultPossibleOverflow Fault = "possible_overflow"
)

// ErrPossibleOverflow is an ErrContextOverflow that the provider's words only suggest.
var ErrPossibleOverflow = msg.New("model.maybe_overflow", "it may be that {cause}", ErrContextOverflow)

// RetryableError is a failure that the next Stream may not meet. A Model never
// waits and tries again by itself: its caller decides, and counts the cost.
type RetryableError struct {
	Fault Fault
	// Reason says what went wrong, as a clause, and Advice what the user can do if it persists, as a sentence.
	Reason, Advice *msg.Message
	// Wait is how long the provider asks to wait, or zero.
	Wait time.Duration
	// Feedback is what the model should be told before it tries again, if anything.
	Feedback string
}

func (e *RetryableError) Error() string { return e.Unwrap().Error() }

func (e *RetryableError) Unwrap() error {
	return msg.New("error.advised", "{cause}. {advice}", e.Reason, e.Advice)
}
