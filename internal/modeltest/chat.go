package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// chat is a Chat Completions server with the quirks of the strictest ones: it
// wants user and assistant to alternate, as many chat templates do.
type chat struct{ openAI }

func (p chat) failure(status int, code, message string) (object, string) {
	return p.errorBody(status, code, message), ""
}

type chatMessage struct {
	Role    string
	Content blocks[struct {
		Type, Text string
		ImageURL   struct{ URL string } `json:"image_url"`
		Thinking   []struct{ Type, Text string }
	}]
	Reasoning        string
	ReasoningContent string `json:"reasoning_content"`
	ReasoningDetails []any  `json:"reasoning_details"`
	CallID           string `json:"tool_call_id"`
	Calls            []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
		Extra    any `json:"extra_content"`
	} `json:"tool_calls"`
}

// Compatible servers differ in the settings that they know, so only messages are read strictly.
func (p chat) read(r *Request, _ signer) error {
	var body struct {
		Model           string
		Stream          bool
		Messages, Tools json.RawMessage
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.preamble, r.history, r.cached = body.Model, string(body.Tools), unmarked(body.Messages), true
	if strings.Contains(r.Model, "claude") { // as a gateway passes it on
		r.cached = bytes.Contains(r.Body, []byte(`"cache_control":`))
	}
	var messages []chatMessage
	if err := cmp.Or(checkMarks(r.Body), decodeStrictly(r.history, &messages), p.readTools(r, body.Tools)); err != nil {
		return err
	}
	calls, previous := newLedger(r, 40), ""
	for i, message := range messages {
		if byMistral(r.Model) && message.Reasoning+message.ReasoningContent != "" {
			return fmt.Errorf("messages[%d].reasoning_content: Extra inputs are not permitted", i)
		}
		if message.Role == previous && previous != "tool" {
			return fmt.Errorf("messages[%d]: conversation roles must alternate", i)
		}
		if err := p.readMessage(r, message, calls); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
		previous = message.Role
	}
	return cmp.Or(checkBasics(body.Model, body.Stream, len(messages)), calls.settled())
}

func (chat) readTools(r *Request, raw json.RawMessage) error {
	if raw == nil {
		return nil
	}
	var tools []struct {
		Type       string
		Parameters object
		Function   struct {
			Name, Description string
			Parameters        object
		}
	}
	err := decodeStrictly(raw, &tools)
	if len(tools) == 0 {
		return cmp.Or(err, errors.New("invalid 'tools': empty array"))
	}
	for _, tool := range tools {
		if tool.Type != "function" {
			err = cmp.Or(err, r.addSearch(tool.Type == "openrouter:web_search"))
			continue
		}
		err = cmp.Or(err, r.addTool(tool.Function.Name, plainName(), tool.Function.Parameters))
	}
	return err
}

func (chat) readMessage(r *Request, message chatMessage, calls *ledger) (err error) {
	var texts []string
	for _, part := range message.Content {
		switch {
		case part.Type == "image_url" && message.Role == "user":
			err = cmp.Or(err, r.addImageURL(part.ImageURL.URL))
		case part.Type == "thinking" && message.Role == "assistant" && len(part.Thinking) == 1:
			r.Reasoning = append(r.Reasoning, part.Thinking[0].Text)
		case part.Type != "text":
			return fmt.Errorf("content of type %q is not allowed for role %q", part.Type, message.Role)
		case part.Text != "":
			texts = append(texts, part.Text)
		}
	}
	switch message.Role {
	case "tool":
		return calls.result(unflaggedResult(message.CallID, strings.Join(texts, "")))
	case "system":
		r.System = strings.Join(texts, "")
		return nil
	case "user", "assistant":
	default:
		return fmt.Errorf("unknown role %q", message.Role)
	}
	if len(texts) == 0 && len(message.Calls) == 0 && (message.Role == "assistant" || len(message.Content) == 0) {
		return errors.New("a message must have content or tool_calls")
	}
	for _, text := range texts {
		r.addText(message.Role == "assistant", text)
	}
	if reasoning := cmp.Or(message.ReasoningContent, message.Reasoning); reasoning != "" {
		r.Reasoning = append(r.Reasoning, reasoning)
	}
	err = cmp.Or(err, calls.settled())
	for _, call := range message.Calls {
		err = cmp.Or(err, calls.call(call.ID, call.Function.Name, call.Function.Arguments))
	}
	return err
}

func (chat) write(r *reply) {
	chunk := func(choices []object, usage object) {
		r.send("", object{
			"id": "chatcmpl-" + r.id(), "object": "chat.completion.chunk", "created": 1,
			"model": r.request.Model, "choices": choices, "usage": usage,
		})
	}
	delta := func(delta object) { chunk([]object{{"index": 0, "delta": delta, "finish_reason": nil}}, nil) }
	delta(object{"role": "assistant", "content": ""})
	r.words(r.Reasoning, func(word string) {
		if byMistral(r.request.Model) {
			delta(object{"content": []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": word}}}}})
		} else {
			delta(object{"reasoning_content": word})
		}
	})
	r.words(r.Text, func(word string) { delta(object{"content": word}) })
	if r.searches() {
		delta(object{"annotations": r.eachSource(func(s Source) object {
			return object{"type": "url_citation", "url_citation": object{"url": s.URL, "title": s.Title, "content": s.Excerpt}}
		})})
	}
	for i, call := range r.Calls {
		delta(object{"tool_calls": []object{{
			"index": i, "id": r.callID("call", i), "type": "function", "function": object{"name": call.Name, "arguments": ""},
		}}})
		r.arguments(i, func(fragment string) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": fragment}}}})
		})
	}
	chunk([]object{{"index": 0, "delta": object{}, "finish_reason": r.ending("stop", "tool_calls", "length", "content_filter")}}, nil)
	if r.request.Field("stream_options.include_usage") == "true" {
		usage := object{
			"prompt_tokens": r.usage.Input, "prompt_tokens_details": object{"cached_tokens": r.usage.Cached},
			"completion_tokens": r.usage.Output, "completion_tokens_details": object{"reasoning_tokens": r.usage.Reasoning},
			"total_tokens": r.usage.Input + r.usage.Output,
		}
		if r.searches() {
			usage["server_tool_use"] = object{"web_search_requests": 1}
		}
		chunk([]object{}, usage)
	}
	r.events = append(r.events, "data: [DONE]\n\n")
}
