// Package wire is what the drivers share. A driver is a Dialect: it says how a
// request and a turn are written and what a stream event means. Model does the
// rest, the same way for all of them:
//
//   - History is repaired in one place (see Turn), and each turn is encoded once.
//     The history is the last field of a body, so a request is the one before it
//     with more appended.
//   - Tool names and schemas are made acceptable to every service.
//   - A failure that may pass is an llm.RetryableError, for the caller to retry.
//   - What a server refuses by name (a Feature, or stored reasoning) is left out
//     from then on, so that no request is needed to find out what it supports.
//   - A call that may be unfinished is marked Truncated; a broken stream yields no calls.
//   - No error or notice holds the API key.
package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Dialect is one protocol.
type Dialect interface {
	// Head describes a request, all but its history.
	Head(Prompt) Head
	// Encode returns a turn as one or more entries of the history. Equal turns
	// and features must give equal entries.
	Encode(Turn, *Features) []any
	// Decoder returns a function that applies one event of a stream to reply.
	Decoder(reply *Reply) func(event []byte) error
}

// Object is a JSON object under construction. Its keys are written in order.
type Object = map[string]any

// Prompt is a request made ready for a Dialect: Tools and ForceTool have legal
// names and portable schemas.
type Prompt struct {
	llm.Request
	*Features
}

// Head is a request without its history.
type Head struct {
	// Path follows the base URL.
	Path   string
	Fields Object
	// HistoryKey names the body's last field, an array.
	HistoryKey string
	// First is an entry that precedes the history, if not nil.
	First any
	// BreakpointTurns are the turns that end with a cache mark, counted back from the last. See AskClaudeToCache.
	BreakpointTurns []int
	// Lines says that the reply is one JSON object a line, not server-sent events.
	Lines bool
}

// Model is an llm.Model that speaks a Dialect.
type Model struct {
	client     *Client
	dialect    Dialect
	origin     string
	features   Features
	tools      toolCache
	history    history
	images     imageSet
	truncation truncationDetector
	// dropping is set from a refusal of replay data until a message records it.
	dropping bool
	// reached says that the endpoint has answered, so its address is right.
	reached bool
}

// NewModel returns the model that client's configuration names.
func NewModel(client *Client, dialect Dialect) *Model {
	origin := client.Protocol + " " + client.BaseURL + " " + client.Model
	return &Model{client: client, dialect: dialect, origin: origin, images: imageSet{textOnly: client.Facts.NoImages()}}
}

// Stream implements llm.Model.
func (m *Model) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if emit == nil {
		emit = func(llm.Delta) {}
	}
	notify := func(notice *msg.Message) { emit(llm.Notice(notice)) }
	m.images.endTrials()
	request.Tools = m.tools.prepare(request.Tools, notify)
	if request.ForceTool != "" {
		request.ForceTool = legalName(request.ForceTool)
	}
	request.MaxOutputTokens = m.capToAllowance(request)
	for {
		m.features.tried = nil
		request.MaxOutputTokens = m.outputBound(request)
		reply := &Reply{emit: emit, tools: &m.tools}
		err := m.classifyUnreachable(m.attempt(ctx, request, reply))
		if err == nil {
			m.images.accept(notify)
			reply.checkLimits(request.MaxOutputTokens, m.client.ContextWindow)
			if warning := m.truncation.check(m.history.size(request), reply.Usage.Input); warning != nil {
				notify(warning)
			}
			return m.conclude(reply, true), nil
		}
		if failure, ok := errors.AsType[*Failure](err); ok && ctx.Err() == nil {
			failure.accepted = reply.written > 0
			if !failure.accepted && m.adapt(failure, notify) {
				continue
			}
		}
		return m.conclude(reply, false), m.client.explain(ctx, err)
	}
}

// classifyUnreachable takes an endpoint that has answered before, and now cannot be reached, to be out of service.
func (m *Model) classifyUnreachable(err error) error {
	failure, ok := errors.AsType[*llm.RetryableError](err)
	switch {
	case !ok || failure.Fault != llm.FaultUnreachable:
		m.reached = true
	case m.reached:
		failure.Fault = llm.FaultUnavailable
	}
	return err
}

// capToAllowance returns a request's bound on the reply, lowered if its allowance demands that.
func (m *Model) capToAllowance(request llm.Request) int {
	if allowance := request.OutputAllowance; allowance > 0 && allowance < cmp.Or(request.MaxOutputTokens, m.client.OutputLimit()) {
		return allowance
	}
	return request.MaxOutputTokens
}

// outputBound lowers a bound on the reply to one that the model takes.
func (m *Model) outputBound(request llm.Request) int {
	if m.client.NoOutputBound {
		return 0
	}
	bound := m.client.WithinWindow(request.MaxOutputTokens, request)
	if m.features.Refusal(largeOutput().Name) != "" {
		return min(bound, smallOutput)
	}
	return bound
}

func (m *Model) attempt(ctx context.Context, request llm.Request, reply *Reply) error {
	request.Effort = fitEffort(request, m.client.Facts, &m.features)
	head := m.dialect.Head(Prompt{Request: request, Features: &m.features})
	if m.client.Rewrite != nil {
		m.client.Rewrite(&head)
	}
	if request.MaxOutputTokens > smallOutput {
		m.features.Try(largeOutput()) // after the dialect's own features, which read such an error more closely
	}
	entries, err := m.history.encode(m.images.prepare(request.Messages), m)
	if err != nil {
		return err
	}
	body, err := assemble(head, mark(entries, head.BreakpointTurns))
	if err != nil {
		return err
	}
	return m.client.exchange(ctx, http.MethodPost, m.client.BaseURL+head.Path, body, func(stream *watchedBody) error {
		decode := stream.following(reply, m.dialect.Decoder(reply))
		if head.Lines {
			return readLines(stream, reply, decode)
		}
		return readEvents(stream, reply, decode)
	})
}

// adapt reports whether the request can be changed to avoid the failure. Each
// change is made once, which bounds the attempts.
func (m *Model) adapt(failure *Failure, notify func(*msg.Message)) bool {
	if !failure.blamesRequest() {
		return false
	}
	if m.history.any(hasReplay) && failure.refusesReplay() {
		m.dropping = true
		notify(msg.New("provider.reasoning_refused", "The provider refused the reasoning stored with this conversation; going on without it."))
		return true
	}
	feature, ok := m.features.learn(failure)
	if !ok {
		return m.images.adapt(failure, notify)
	}
	if feature.Consequence != nil {
		notify(feature.Consequence)
	}
	m.history.truncate(0)
	return true
}

func (m *Model) conclude(reply *Reply, whole bool) llm.Reply {
	result := llm.Reply{Usage: reply.Usage, Sources: reply.sources()}
	message := &llm.Message{Role: llm.Assistant, Origin: m.origin, Incomplete: !whole, DropsReplay: m.dropping}
	switch {
	case whole:
		result.Stop, message.Parts = reply.stop, reply.parts(m.history.claim)
	case reply.written == 0:
		return result
	default:
		message.Parts = reply.partial()
		result.Usage.Output = max(result.Usage.Output, reply.written/llm.BytesPerToken)
	}
	if whole && isAssistantTurn(message) { // any other may be dropped
		m.dropping = false
	}
	result.Message = message
	return result
}

// assemble lays out a body around the history's entries without copying them.
// Each entry starts with a comma.
func assemble(head Head, entries [][]byte) ([][]byte, error) {
	opening, err := marshal(head.Fields)
	if err != nil {
		return nil, err
	}
	if opening = opening[:len(opening)-1]; len(head.Fields) > 0 {
		opening = append(opening, ',')
	}
	opening = fmt.Appendf(opening, "%q:[", head.HistoryKey)
	if head.First == nil {
		entries[0] = entries[0][1:]
	} else {
		first, err := marshal(head.First)
		if err != nil {
			return nil, err
		}
		opening = append(opening, first...)
	}
	body := make([][]byte, 0, len(entries)+2)
	return append(append(append(body, opening), entries...), []byte("]}")), nil
}

func marshal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, msg.New("provider.not_encoded", "cannot encode the request: {cause}", err)
	}
	return data, nil
}
