// Package modeltest is a fake model service for tests. It speaks OpenAI
// Responses, Chat Completions, Anthropic Messages and Gemini over real HTTP,
// and plays scripted turns in order on whichever protocol is called.
//
// It is as strict as the real services: unpaired calls, illegal ids and names,
// empty blocks, bad schemas and missing, foreign or misplaced signatures get
// that service's 400. Such a request uses up no turn, and fails the test unless
// ExpectRejections allowed for it. So does a request with no turn left to play.
//
// The package shares no code with the drivers, so that it can catch them out.
package modeltest

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The one model that the server lists. It answers to any name.
const (
	Model         = "test-model"
	ContextWindow = 200_000
	MaxOutput     = 64_000
)

// ReviewTool is the tool by which a goal's reviewer is known.
const ReviewTool = "raise_objection"

// protocol is one service's wire format.
type protocol interface {
	// read fills in the request's neutral view, or says why the service refuses it.
	read(request *Request, signer signer) error
	write(*reply)
	// failure is the body of an error, and the name of its event in a stream.
	failure(status int, code, message string) (body object, event string)
	overflow() (code, message string)
	models() object
}

// Server is a running fake. Its methods are safe for concurrent use.
type Server struct {
	t    testing.TB
	http *httptest.Server
	done chan struct{}

	mu       sync.Mutex
	turns    []Turn
	requests []Request
	key      string
	secret   string
	expected int
	refuse   func(Request) string
	// reviews and reviewRequests are turns and requests for a goal's reviewer.
	reviews        []Turn
	reviewRequests []Request
}

// New starts a server that stops with the test.
func New(t testing.TB, turns ...Turn) *Server {
	s := &Server{t: t, turns: slices.Clone(turns), secret: rand.Text(), done: make(chan struct{})}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		close(s.done)
		s.http.Close()
		if s.expected > 0 {
			t.Errorf("modeltest: %d expected rejections did not happen", s.expected)
		}
	})
	return s
}

// URL is the base URL for a protocol, with its version segment.
func (s *Server) URL(protocol string) string {
	if protocol == "gemini" {
		return s.http.URL + "/v1beta"
	}
	return s.http.URL + "/v1"
}

// Add appends turns to the script.
func (s *Server) Add(turns ...Turn) { s.locked(func() { s.turns = append(s.turns, turns...) }) }

// AddReviews appends turns to the script of a goal's reviewer, whose requests offer ReviewTool.
// Once that has run out, the reviewer has no objection.
func (s *Server) AddReviews(turns ...Turn) {
	s.locked(func() { s.reviews = append(s.reviews, turns...) })
}

// ReviewRequests returns the reviewer's requests, which Requests leaves out.
func (s *Server) ReviewRequests() (requests []Request) {
	s.locked(func() { requests = slices.Clone(s.reviewRequests) })
	return requests
}

// RequireKey refuses any other key, echoing it as careless services do.
// That does not fail the test.
func (s *Server) RequireKey(key string) { s.locked(func() { s.key = key }) }

// ExpectRejections says that exactly n more requests will be invalid.
func (s *Server) ExpectRejections(n int) { s.locked(func() { s.expected += n }) }

// ForgetSignatures makes all reasoning signed so far unverifiable.
func (s *Server) ForgetSignatures() { s.locked(func() { s.secret = rand.Text() }) }

// Refuse adds a quirk: a request for which rule returns a message gets a 400
// with it. That uses up no turn and does not fail the test.
func (s *Server) Refuse(rule func(Request) string) { s.locked(func() { s.refuse = rule }) }

// Requests returns every request for a reply so far, rejected ones included.
func (s *Server) Requests() (requests []Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return requests
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func route(r *http.Request) (string, protocol) {
	switch path := r.URL.Path; {
	case path == "/v1/responses":
		return "responses", responses{}
	case path == "/v1/messages", path == "/v1/models" && r.Header.Get("Anthropic-Version") != "":
		return "anthropic", anthropic{}
	case path == "/v1/chat/completions", path == "/v1/models":
		return "chat", chat{}
	case path == "/v1beta/models", strings.HasPrefix(path, "/v1beta/models/") && strings.HasSuffix(path, ":streamGenerateContent"):
		return "gemini", gemini{}
	default:
		return "", nil
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	name, p := route(r)
	if p == nil {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request := Request{Protocol: name, URL: r.URL, Header: r.Header, Body: body}
	if r.Method == http.MethodGet {
		var refusal Turn
		s.locked(func() { refusal = s.checkKey(request) })
		if refusal.Status != 0 {
			fail(w, p, refusal)
			return
		}
		writeJSON(w, http.StatusOK, p.models())
		return
	}
	var out *reply
	s.locked(func() { out = s.accept(p, request) })
	for out.Do != nil {
		out.Turn = out.Do(out.request)
	}
	s.play(w, r, p, out)
}

func (s *Server) checkKey(request Request) Turn {
	switch key := request.Key(); {
	case s.key == "" || key == s.key:
		return Turn{}
	case request.Protocol == "gemini":
		return Turn{Status: http.StatusBadRequest, Error: "API key not valid. Please pass a valid API key. Got " + key}
	default:
		return Turn{Status: http.StatusUnauthorized, Code: "authentication_error", Error: "Incorrect API key provided: " + key}
	}
}

// accept checks and records a request, and picks its turn.
func (s *Server) accept(p protocol, request Request) *reply {
	out := &reply{signer: signer{s.secret}}
	request.number = len(s.requests)
	invalid := p.read(&request, out.signer)
	if invalid == nil && slices.Contains(request.Tools, ReviewTool) {
		out.Turn, out.usage, out.request = Turn{Text: "No objection."}, Usage{Input: len(request.Body) / 4, Output: 10}, request
		if len(s.reviews) > 0 {
			out.Turn, s.reviews = s.reviews[0], s.reviews[1:]
		}
		s.reviewRequests = append(s.reviewRequests, request)
		return out
	}
	out.Turn = s.pick(request, invalid)
	if invalid != nil {
		request.Rejected = invalid.Error()
	}
	out.usage = Usage{Input: len(request.Body) / 4, Output: 10}
	if n := len(s.requests); n > 0 && request.cached && request.Extends(s.requests[n-1]) == nil {
		out.usage.Cached = min(len(s.requests[n-1].Body)/4, out.usage.Input)
	}
	out.request = request
	s.requests = append(s.requests, request)
	return out
}

func (s *Server) pick(request Request, invalid error) Turn {
	if refusal := s.checkKey(request); refusal.Status != 0 {
		return refusal
	}
	if invalid == nil && s.refuse != nil {
		if message := s.refuse(request); message != "" {
			return Turn{Status: http.StatusBadRequest, Error: message}
		}
	}
	if invalid == nil && len(s.turns) == 0 {
		invalid = errors.New("the script has no turn left")
	}
	if invalid != nil {
		if s.expected == 0 {
			s.t.Errorf("modeltest: %s request %d rejected: %v", request.Protocol, request.number, invalid)
		} else {
			s.expected--
		}
		return Turn{Status: http.StatusBadRequest, Error: invalid.Error()}
	}
	turn := s.turns[0]
	s.turns = s.turns[1:]
	return turn
}

func (s *Server) play(w http.ResponseWriter, r *http.Request, p protocol, out *reply) {
	for name, values := range out.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	if out.Overflow {
		out.Status = http.StatusBadRequest
		out.Code, out.Error = p.overflow()
	}
	if out.Status != 0 {
		fail(w, p, out.Turn)
		return
	}
	if out.Silent {
		s.wait(r, nil)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	for _, event := range script(p, out) {
		if out.Gap > 0 && !s.wait(r, time.After(out.Gap)) {
			return
		}
		if _, err := io.WriteString(w, event); err != nil {
			return
		}
		if out.Gap > 0 || out.Raw != nil {
			_ = control.Flush() // A client that left shows in the next write.
		}
	}
	_ = control.Flush()
	switch {
	case out.Hang:
		s.wait(r, nil)
	case out.KeepAlive > 0:
		for s.wait(r, time.After(out.KeepAlive)) {
			_, _ = io.WriteString(w, ": waiting\n\nevent: ping\ndata: {\"type\":\"ping\"}\n\n") // wait notices a client that left
			_ = control.Flush()
		}
	case out.Reset:
		panic(http.ErrAbortHandler)
	}
}

// script returns the events of a turn, up to its fault if it has one.
func script(p protocol, out *reply) []string {
	if out.Raw != nil {
		return out.Raw
	}
	if out.Usage != nil {
		out.usage = *out.Usage
	}
	p.write(out)
	if out.broken() {
		out.events = out.events[:out.breakAt]
	}
	if out.RejectedCall != "" {
		rejectCall(out)
	}
	if out.Error != "" {
		body, event := p.failure(cmp.Or(out.StreamStatus, http.StatusInternalServerError), out.Code, out.Error)
		if event != "" {
			body["type"] = event
		}
		out.send(event, body)
	}
	return out.events
}

func rejectCall(out *reply) {
	if out.request.Protocol == "gemini" {
		ending := object{"index": 0, "finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": "Malformed function call: " + out.RejectedCall}
		out.send("", object{"candidates": []object{ending}})
		return
	}
	out.send("error", object{"error": object{
		"message": "Tool call validation failed: " + out.RejectedCall, "type": "invalid_request_error", "code": "tool_use_failed", "status_code": 400,
	}})
}

// wait reports whether until came before the client left or the test ended.
func (s *Server) wait(r *http.Request, until <-chan time.Time) bool {
	select {
	case <-until:
		return true
	case <-r.Context().Done():
	case <-s.done:
	}
	return false
}

func fail(w http.ResponseWriter, p protocol, turn Turn) {
	body, _ := p.failure(turn.Status, turn.Code, cmp.Or(turn.Error, http.StatusText(turn.Status)))
	writeJSON(w, turn.Status, body)
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(body)) // The client may have left.
}
