package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/truncate"
)

// Failure is an error that a provider reported, or a fault on the way that
// another attempt may not meet.
type Failure struct {
	// Status is the HTTP status, or the one that an error in a stream names, or 0.
	Status  int
	Message string
	// Transient asks for a retry, whatever the status.
	Transient bool

	// codes holds the error's machine-readable names.
	codes string
	// final forbids a retry.
	final bool
	// wait is what the provider asks for, or zero.
	wait time.Duration
	// accepted says that the failure came after some of the reply.
	accepted bool
}

// noReason is the message of a failure that has none.
const noReason = "no reason given"

// errorBody is any of the shapes in which services report an error.
type errorBody struct {
	Error                json.RawMessage
	Message, Type, Param string
	Code, Status         any
	Details              json.RawMessage
	Metadata             struct{ Raw string }
}

// ParseFailure reads an error from a response's body or from an event.
func ParseFailure(data []byte) *Failure {
	var body errorBody
	data = bytes.TrimSpace(data)
	if list := []json.RawMessage{}; json.Unmarshal(data, &list) == nil && len(list) > 0 {
		return ParseFailure(list[0])
	}
	if text := ""; json.Unmarshal(data, &text) == nil {
		return &Failure{Message: cmp.Or(text, noReason)}
	}
	if Unmarshal(data, &body) != nil {
		if bytes.HasPrefix(data, []byte("<")) {
			return &Failure{Message: "a web page instead of an API error"}
		}
		return &Failure{Message: cmp.Or(string(data), noReason)}
	}
	if Present(body.Error) {
		return ParseFailure(body.Error)
	}
	failure := &Failure{
		Message: strings.TrimSpace(cmp.Or(body.Message, string(data)) + " " + body.Metadata.Raw),
		codes:   fmt.Sprintln(body.Type, body.Param, body.Code, body.Status, string(body.Details)),
	}
	if status, ok := body.Code.(float64); ok && status >= 400 && status < 600 {
		failure.Status = int(status)
	}
	var details []struct{ RetryDelay string }
	_ = json.Unmarshal(body.Details, &details) // Only Gemini's details are a list.
	for _, detail := range details {
		if wait, err := time.ParseDuration(detail.RetryDelay); err == nil {
			failure.wait = max(wait, 0)
		}
	}
	return failure
}

// Present reports whether a field was sent with a value.
func Present(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

func (c *Client) httpFailure(response *http.Response, body io.Reader) *Failure {
	data, _ := io.ReadAll(io.LimitReader(body, 64<<10)) // The status alone will do.
	failure := ParseFailure(data)
	failure.Status = response.StatusCode
	failure.wait = max(failure.wait, headerWait(response.Header, c.Now()))
	verdict := response.Header.Get("X-Should-Retry")
	failure.Transient, failure.final = verdict == "true", verdict == "false"
	return failure
}

// Error may hold anything that the server sent. Client.explain makes it fit to show.
func (f *Failure) Error() string {
	if f.Status == 0 {
		return f.Message
	}
	return fmt.Sprintf("HTTP %d: %s", f.Status, f.Message)
}

func (f *Failure) mentions(signs ...string) bool {
	text := strings.ToLower(f.codes + f.Message)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// rejectsCall reports whether the provider could not parse, or would not pass on, a call that the model wrote.
func (f *Failure) rejectsCall() bool {
	return f.mentions("tool_use_failed", "output_parse_failed", "malformed_function_call", "unexpected_tool_call", "too_many_tool_calls",
		"error parsing tool call", "failed to parse tool call", "failed to parse input at pos")
}

func (f *Failure) rateLimited() bool {
	return f.mentions("rate_limit", "rate limit", "too many requests", "too_many_requests", "slow_down", "throttl", "resource_exhausted") ||
		f.wait > 0 || wordedWait(f.Message) > 0
}

func (f *Failure) unauthorized() bool {
	return f.Status == http.StatusUnauthorized ||
		f.mentions("api key not valid", "api_key_invalid", "api key expired", "invalid_api_key", "authentication_error", "unregistered callers")
}

func (f *Failure) outOfCredit() bool {
	return f.Status == http.StatusPaymentRequired || f.exceedsPlan() ||
		f.mentions("insufficient_quota", "credit_balance_exhausted", "credit balance is too low", "spend_limit_")
}

func (f *Failure) refusesReplay() bool {
	return f.mentions("signature", "bound to a different conversation", "encrypted content for item", "invalid_encrypted_content",
		"could not be decrypted", "of type 'reasoning'", "required 'reasoning' item", "items are not persisted",
		"blocks in the latest assistant message cannot be modified", "in `redacted_thinking` block")
}

// blamesRequest reports whether a different request might pass. llama.cpp
// answers 500 to what it does not support, and OpenRouter 404.
func (f *Failure) blamesRequest() bool {
	if f.overflows() || f.unauthorized() || f.outOfCredit() || f.lacksWorkspace() || f.rejectsCall() {
		return false
	}
	switch f.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return true
	case http.StatusNotFound, http.StatusInternalServerError:
		return f.mentions("support")
	default:
		return f.Status == 0 && !f.transient()
	}
}

func (f *Failure) transient() bool {
	switch {
	case f.final || f.overflows() || f.unauthorized() || f.outOfCredit():
		return false
	case f.Transient:
		return true
	case f.mayOverflow():
		return false
	case f.Status == 0:
		return f.rateLimited() || f.accepted && !f.mentions("invalid_", "content_filter", "policy") ||
			f.mentions("overloaded", "server_error", "api_error", "internal", "unavailable", "timeout", "timed out", "try again")
	default:
		return f.Status >= 500 && f.Status != http.StatusNotImplemented ||
			slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, f.Status)
	}
}

// explain turns any error of an exchange into one for the user, with advice.
func (c *Client) explain(ctx context.Context, err error) error {
	var failure *Failure
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case !errors.As(err, &failure):
		return err
	}
	said := c.quote(failure)
	reason := msg.New("provider.request_failed", "the request to {host} failed ({said})", c.Host, said)
	switch {
	case failure.rejectsCall():
		return &llm.RetryableError{
			Fault: llm.FaultMalformedCall, Reason: msg.New("provider.call_rejected", "the model wrote a tool call that the provider rejected ({said})", said),
			Advice:   msg.New("advice.other_model", "Try another model"),
			Feedback: "Your last reply was discarded and nothing ran, because a tool call in it was not valid: " + said + "\nMake the call again, as the tool's schema requires.",
		}
	case failure.transient():
		wait := max(failure.wait, wordedWait(failure.Message))
		return &llm.RetryableError{Fault: llm.FaultUnavailable, Reason: reason, Advice: msg.New("advice.later", "Try again later, or use another provider"), Wait: wait}
	case failure.overflows():
		return overflowed(llm.ErrContextOverflow, said)
	case failure.unauthorized() && c.Tokens != nil:
		return msg.New("provider.renewed_key_refused", "{cause}, even after it was renewed ({said}). Check the key command or the sign-in for {host}", llm.ErrUnauthorized, said, c.Host)
	case failure.unauthorized() && c.Key == "" && len(c.Header) == 0:
		return msg.New("provider.no_key", "{cause}: none was sent to {host} ({said}). Save one with `ambit provider add`, or set AMBIT_API_KEY", llm.ErrUnauthorized, c.Host, said)
	case failure.unauthorized():
		return msg.New("provider.key_refused", "{cause} ({said}). Check the key for {host}; `ambit provider add` saves a new one", llm.ErrUnauthorized, said, c.Host)
	case failure.mayOverflow() && !failure.outOfCredit() && !failure.lacksWorkspace():
		return overflowed(llm.ErrPossibleOverflow, said)
	default:
		return msg.New("error.advised", "{cause}. {advice}", reason, failure.advice())
	}
}

func overflowed(kind error, said string) error {
	return msg.New("provider.overflow", "{cause} ({said}). Start a new conversation, or use a model or server with a larger context", kind, said)
}

func (f *Failure) advice() *msg.Message {
	switch {
	case f.lacksWorkspace():
		return msg.New("advice.anthropic_workspace", "This key needs the ID of a workspace, from Settings > Workspaces in the Claude Console. Set ANTHROPIC_WORKSPACE_ID, or add --header 'anthropic-workspace-id: ID' to `ambit provider add` or `ambit run`")
	case f.exceedsPlan():
		return msg.New("advice.plan_used_up", "The ChatGPT plan's allowance is used up. See https://chatgpt.com/settings/usage, or use another provider")
	case f.outOfCredit():
		return msg.New("advice.credit", "Add credit or raise the spending limit of the account")
	case f.Status == http.StatusForbidden:
		return msg.New("advice.key_access", "Check that the key may use this model")
	case f.Status == http.StatusNotFound, f.Status == http.StatusMethodNotAllowed:
		return msg.New("advice.model_and_url", "Check the model's name with `ambit models`, the protocol, and that the base URL ends in its version, such as /v1")
	case f.Status/100 == 3:
		return msg.New("advice.redirect", "A request is not sent on to another origin: set the base URL to the service's own address")
	case f.Status/100 == 4:
		return msg.New("advice.model_settings", "Check the model's name and settings, or try another model")
	default:
		return msg.New("advice.again", "Try again")
	}
}

// quote returns a failure's text without any credential, as one short printable line.
func (c *Client) quote(failure *Failure) string {
	const limit = 600
	text := c.hide(failure.Error())
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	return truncate.End(strings.TrimSuffix(text, "."), limit)
}
