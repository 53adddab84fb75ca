package modeltest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type anthropic struct{}

func (anthropic) failure(status int, code, message string) (object, string) {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= 500:
		kind = "api_error"
	}
	return object{"type": "error", "error": object{"type": cmp.Or(code, kind), "message": message}, "request_id": "req_test"}, "error"
}

func (anthropic) overflow() (code, message string) {
	return "", fmt.Sprintf("prompt is too long: %d tokens > %d maximum", ContextWindow+1, ContextWindow)
}

func (anthropic) models() object {
	return object{"has_more": false, "first_id": Model, "last_id": Model, "data": []object{
		{"type": "model", "id": Model, "display_name": Model, "max_input_tokens": ContextWindow, "max_tokens": MaxOutput},
	}}
}

type anthropicBlock struct {
	Type, Text, ID, Name      string
	Thinking, Signature, Data string
	Input                     json.RawMessage
	CallID                    string `json:"tool_use_id"`
	IsError                   bool   `json:"is_error"`
	Content                   blocks[anthropicBlock]
	CacheControl              any `json:"cache_control,omitempty"`
	Source                    struct {
		Type, Data string
		MediaType  string `json:"media_type"`
	}
}

type anthropicMessage struct {
	Role    string
	Content blocks[anthropicBlock]
}

type anthropicBody struct {
	Model                   string
	Stream                  bool
	System, Tools, Messages json.RawMessage
	MaxTokens               int                         `json:"max_tokens"`
	CacheControl            any                         `json:"cache_control"`
	OutputConfig            struct{ Effort string }     `json:"output_config"`
	ToolChoice              struct{ Type, Name string } `json:"tool_choice"`
	Thinking                struct {
		Type, Display string
		Budget        int `json:"budget_tokens"`
	}
}

func (b anthropicBody) check() error {
	budgeted := b.Thinking.Type == "enabled"
	switch {
	case b.MaxTokens < 1:
		return errors.New("max_tokens: Field required")
	case budgeted && (b.Thinking.Budget < 1024 || b.Thinking.Budget >= b.MaxTokens):
		return errors.New("thinking.budget_tokens must be at least 1024 and less than max_tokens")
	case (budgeted || b.Thinking.Type == "adaptive") && b.ToolChoice.Type != "" && b.ToolChoice.Type != "auto":
		return errors.New("Thinking may not be enabled when tool_choice forces tool use.")
	}
	return nil
}

func (p anthropic) read(r *Request, signer signer) error {
	var body anthropicBody
	var messages []anthropicMessage
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.preamble, r.history = body.Model, string(body.Tools)+string(unmarked(body.System)), unmarked(body.Messages)
	r.cached = body.CacheControl != nil || bytes.Contains(body.Messages, []byte(`"cache_control":`))
	if !slices.Contains([]string{"2023-06-01", "2026-10-21"}, r.Header.Get("Anthropic-Version")) {
		return errors.New("anthropic-version: header is missing or not a valid version")
	}
	if err := cmp.Or(body.check(), checkMarks(r.Body), body.checkModel(), decodeStrictly(r.history, &messages), p.readPreamble(r, body)); err != nil {
		return err
	}
	return cmp.Or(checkBasics(body.Model, body.Stream, len(messages)), p.readMessages(r, messages, signer))
}

func (anthropic) readPreamble(r *Request, body anthropicBody) (err error) {
	var system blocks[anthropicBlock]
	var tools []struct {
		Type, Name, Description string
		MaxUses                 int    `json:"max_uses"`
		Schema                  object `json:"input_schema"`
		Eager                   bool   `json:"eager_input_streaming"`
	}
	if body.System != nil {
		err = decodeStrictly(body.System, &system)
	}
	if body.Tools != nil {
		err = cmp.Or(err, decodeStrictly(body.Tools, &tools))
	}
	for _, block := range system {
		err = cmp.Or(err, checkText(block.Text))
		r.System += block.Text
	}
	for _, tool := range tools {
		if tool.Type != "" {
			err = cmp.Or(err, r.addSearch(tool.Type == "web_search_20250305" && tool.Name == "web_search"))
			continue
		}
		err = cmp.Or(err, r.addTool(tool.Name, plainName(), tool.Schema))
	}
	return err
}

func checkText(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("text content blocks must contain non-whitespace text")
	}
	return nil
}

// bind adds to the digest of everything before a thinking block.
func bind(prefix string, next any) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(prefix+encode(next))))
}

func (p anthropic) readMessages(r *Request, messages []anthropicMessage, signer signer) error {
	calls := newLedger(r, 64)
	r.prefix = bind("", r.preamble)
	for i, message := range messages {
		assistant := message.Role == "assistant"
		switch {
		case !assistant && message.Role != "user":
			return fmt.Errorf("messages.%d: unexpected role %q", i, message.Role)
		case len(message.Content) == 0:
			return fmt.Errorf("messages.%d: all messages must have non-empty content", i)
		case assistant && i == len(messages)-1:
			return errors.New("this model does not support prefill: the conversation must end with a user message")
		case assistant && len(calls.open) > 0:
			return calls.settled()
		case message.Content[len(message.Content)-1].Type == "thinking":
			return fmt.Errorf("messages.%d: the final block in an assistant message cannot be `thinking`", i)
		}
		for j, block := range message.Content {
			if !assistant && block.Type != "tool_result" && len(calls.open) > 0 {
				return calls.settled()
			}
			if err := p.readBlock(r, assistant, block, calls, signer); err != nil {
				return fmt.Errorf("messages.%d.content.%d: %w", i, j, err)
			}
		}
		if !assistant && len(calls.open) > 0 {
			return calls.settled()
		}
		r.prefix = bind(r.prefix, message)
	}
	return nil
}

func (p anthropic) readBlock(r *Request, assistant bool, block anthropicBlock, calls *ledger, signer signer) error {
	switch {
	case block.Type == "text":
		r.addText(assistant, block.Text)
		return checkText(block.Text)
	case block.Type == "image" && !assistant:
		return r.addImage(block.Source.MediaType, block.Source.Data)
	case block.Type == "tool_result" && !assistant:
		return p.readResult(r, block, calls)
	case block.Type == "tool_use" && assistant:
		return calls.call(block.ID, block.Name, string(block.Input))
	case block.Type == "redacted_thinking" && block.Data != "":
		return nil
	case block.Type == "thinking" && assistant:
		r.Reasoning = append(r.Reasoning, block.Thinking)
		own, ok := strings.CutPrefix(block.Signature, signer.sign(r, block.Thinking))
		if !ok {
			return errors.New("Invalid `signature` in `thinking` block")
		}
		if own != signer.sign(r, r.prefix) {
			return errors.New("this block is bound to a different conversation")
		}
		return nil
	default:
		return fmt.Errorf("a block of type %q is not allowed here", block.Type)
	}
}

func (anthropic) readResult(r *Request, block anthropicBlock, calls *ledger) (err error) {
	result := Result{CallID: block.CallID, IsError: block.IsError}
	if block.IsError && len(block.Content) == 0 {
		return errors.New("content cannot be empty if `is_error` is true")
	}
	for _, inner := range block.Content {
		if inner.Type == "image" && block.IsError {
			return errors.New("all content must be type `text` if `is_error` is true")
		}
		if inner.Type == "image" {
			err = cmp.Or(err, r.addImage(inner.Source.MediaType, inner.Source.Data))
			continue
		}
		err = cmp.Or(err, checkText(inner.Text))
		result.Text += inner.Text
	}
	return cmp.Or(err, calls.result(result))
}

func (anthropic) write(r *reply) {
	event := func(name string, data object) {
		data["type"] = name
		r.send(name, data)
	}
	index := 0
	delta := func(kind, field string) func(string) {
		return func(text string) {
			event("content_block_delta", object{"index": index, "delta": object{"type": kind, field: text}})
		}
	}
	block := func(start object, fill func()) {
		event("content_block_start", object{"index": index, "content_block": start})
		fill()
		event("content_block_stop", object{"index": index})
		index++
	}
	event("message_start", object{"message": object{
		"id": "msg_" + r.id(), "type": "message", "role": "assistant", "model": r.request.Model, "content": []object{},
		"usage": object{"input_tokens": r.usage.Input - r.usage.Cached, "cache_read_input_tokens": r.usage.Cached, "cache_creation_input_tokens": 0, "output_tokens": 1},
	}})
	event("ping", object{})
	r.mayBreak()
	if r.Reasoning != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, func() {
			r.words(r.Reasoning, delta("thinking_delta", "thinking"))
			delta("signature_delta", "signature")(r.signer.sign(&r.request, r.Reasoning) + r.signer.sign(&r.request, r.request.prefix))
		})
	}
	usage := object{"output_tokens": r.usage.Output, "output_tokens_details": object{"thinking_tokens": r.usage.Reasoning}}
	if id := "srvtoolu_" + r.id(); r.searches() {
		usage["server_tool_use"] = object{"web_search_requests": 1, "web_fetch_requests": 0}
		block(object{"type": "server_tool_use", "id": id, "name": "web_search", "input": object{}}, func() {
			delta("input_json_delta", "partial_json")(`{"query":"query"}`)
		})
		block(object{"type": "web_search_tool_result", "tool_use_id": id, "content": r.eachSource(func(s Source) object {
			return object{"type": "web_search_result", "url": s.URL, "title": s.Title, "encrypted_content": "opaque", "page_age": nil}
		})}, func() {})
	}
	if r.Text != "" {
		block(object{"type": "text", "text": ""}, func() {
			for _, citation := range r.eachSource(func(s Source) object {
				return object{"type": "web_search_result_location", "url": s.URL, "title": s.Title, "cited_text": s.Excerpt, "encrypted_index": "opaque"}
			}) {
				event("content_block_delta", object{"index": index, "delta": object{"type": "citations_delta", "citation": citation}})
			}
			r.words(r.Text, delta("text_delta", "text"))
		})
	}
	for i, call := range r.Calls {
		block(object{"type": "tool_use", "id": r.callID("toolu", i), "name": call.Name, "input": object{}}, func() {
			r.arguments(i, delta("input_json_delta", "partial_json"))
		})
	}
	event("message_delta", object{
		"delta": object{"stop_reason": r.ending("end_turn", "tool_use", "max_tokens", "refusal"), "stop_sequence": nil},
		"usage": usage,
	})
	event("message_stop", object{})
}
