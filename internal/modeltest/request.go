package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// Request is one request for a reply, with a view of it that is the same on
// every protocol.
type Request struct {
	Protocol string
	URL      *url.URL
	Header   http.Header
	Body     []byte
	// Rejected is why the request was invalid, if it was. The view below then
	// stops at the fault.
	Rejected string

	Model  string
	System string
	// Tools holds the names of the tools offered.
	Tools []string
	// WebSearch says that the provider's own search is declared.
	WebSearch bool
	// UserTexts and AssistantTexts hold each block of text, in order. On the
	// chat protocol, adjacent texts arrive joined as one.
	UserTexts, AssistantTexts []string
	// Calls holds the history's tool calls; each Args is a string.
	Calls   []Call
	Results []Result
	// Reasoning holds the text of the reasoning that was sent back.
	Reasoning []string
	Images    int

	number int
	// customTools names the tools that take plain text.
	customTools []string
	// longestSide is that of any image, in pixels.
	longestSide int
	// cached says whether the service would use its prompt cache.
	cached bool
	// preamble and history are what that cache is keyed on.
	preamble string
	history  json.RawMessage
	// prefix is the digest that Anthropic binds thinking to.
	prefix string
}

// Result is a tool's result as the model sees it. Where a protocol has no
// flag for errors, a leading "Error: " counts as one and is removed.
type Result struct {
	CallID  string
	Text    string
	IsError bool
}

// Key is the API key, from whichever header carried it.
func (r Request) Key() string {
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch r.Protocol {
	case "gemini":
		return r.Header.Get("X-Goog-Api-Key")
	case "anthropic":
		return cmp.Or(r.Header.Get("X-Api-Key"), bearer)
	default:
		return bearer
	}
}

// Field returns the JSON at a dotted path of object keys in the body, or "".
func (r Request) Field(path string) string {
	value := json.RawMessage(r.Body)
	for key := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		if json.Unmarshal(value, &fields) != nil {
			return ""
		}
		value = fields[key]
	}
	return string(value)
}

// Extends checks what prompt caches depend on: the same model, tools and
// system prompt as previous, and a history that starts with all of previous's,
// byte for byte but for cache marks and its closing punctuation.
func (r Request) Extends(previous Request) error {
	if r.Protocol != previous.Protocol || r.Model != previous.Model {
		return fmt.Errorf("the model changed from %s %s to %s %s", previous.Protocol, previous.Model, r.Protocol, r.Model)
	}
	if r.preamble != previous.preamble {
		return difference("the tools or system prompt", []byte(previous.preamble), []byte(r.preamble))
	}
	if open := bytes.TrimRight(previous.history, `"]}`); !bytes.HasPrefix(r.history, open) {
		return difference("the history", open, r.history)
	}
	return nil
}

func difference(what string, before, after []byte) error {
	at := 0
	for at < len(before) && at < len(after) && before[at] == after[at] {
		at++
	}
	from := max(0, at-60)
	return fmt.Errorf("%s changed at byte %d:\nwas %.160s\nnow %.160s", what, at, before[from:], after[from:])
}

func (r *Request) addText(assistant bool, text string) {
	if assistant {
		r.AssistantTexts = append(r.AssistantTexts, text)
	} else {
		r.UserTexts = append(r.UserTexts, text)
	}
}

func unflaggedResult(id, text string) Result {
	text, isError := strings.CutPrefix(text, "Error: ")
	return Result{CallID: id, Text: text, IsError: isError}
}

// blocks is content that may be written as a list or as one plain string.
type blocks[T any] []T

func (b *blocks[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	return json.Unmarshal(data, (*[]T)(b))
}
