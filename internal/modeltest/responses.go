package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type responses struct{ openAI }

// openAI is what the two OpenAI protocols share.
type openAI struct{}

func (openAI) overflow() (code, message string) {
	return "context_length_exceeded", "Your input exceeds the context window of this model."
}

func (openAI) models() object {
	return object{"object": "list", "data": []object{
		{"id": Model, "object": "model", "created": 1, "owned_by": "modeltest", "max_model_len": ContextWindow},
	}}
}

func (openAI) errorBody(status int, code, message string) object {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_exceeded"
	case status >= 500:
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": cmp.Or(code, kind)}}
}

func (p responses) failure(status int, code, message string) (object, string) {
	return p.errorBody(status, code, message), "error"
}

type responsesPart struct {
	Type, Text  string
	ImageURL    string `json:"image_url"`
	Detail      string
	Annotations []any
}

type responsesItem struct {
	Type, ID, Role, Status, Phase string
	Name, Arguments               string
	Input                         *string
	CallID                        string `json:"call_id"`
	Content, Output               blocks[responsesPart]
	Summary                       []responsesPart
	Encrypted                     string `json:"encrypted_content"`
}

func (p responses) read(r *Request, signer signer) error {
	var body struct {
		Model, Instructions string
		Stream              bool
		Store               *bool
		Include             []string
		Input, Tools        json.RawMessage
		Reasoning           struct{ Effort, Summary string }
		ToolChoice          any    `json:"tool_choice"`
		CacheKey            string `json:"prompt_cache_key"`
		MaxOutput           *int   `json:"max_output_tokens"`
		MaxToolCalls        int    `json:"max_tool_calls"`
	}
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.System, r.cached = body.Model, body.Instructions, true
	r.preamble, r.history = string(body.Tools)+body.Instructions+body.CacheKey, body.Input
	switch {
	case body.Store == nil || *body.Store:
		return errors.New("store must be false: this organisation retains no data")
	case len(body.CacheKey) > 64:
		return errors.New("invalid 'prompt_cache_key': string too long")
	case body.MaxOutput != nil && *body.MaxOutput < 16:
		return errors.New("invalid 'max_output_tokens': expected a value >= 16")
	}
	var items []responsesItem
	if err := decodeStrictly(body.Input, &items); err != nil {
		return err
	}
	return cmp.Or(checkBasics(body.Model, body.Stream, len(items)), p.readTools(r, body.Tools), p.readItems(r, items, signer))
}

func (responses) readTools(r *Request, raw json.RawMessage) error {
	if raw == nil {
		return nil
	}
	var tools []struct {
		Type, Name, Description string
		Parameters              object
		Strict                  bool
		Format                  struct{ Type, Syntax, Definition string }
		Live                    *bool `json:"external_web_access"`
	}
	err := decodeStrictly(raw, &tools)
	for _, tool := range tools {
		if tool.Type == "web_search" {
			err = cmp.Or(err, r.addSearch(tool.Name == ""))
			continue
		}
		if tool.Type == "custom" {
			if !strings.Contains(r.Model, "gpt-5") {
				return errors.New("Invalid value: 'custom'. This model takes only function tools.")
			}
			r.customTools = append(r.customTools, tool.Name)
			tool.Parameters = object{"type": "object"}
		}
		err = cmp.Or(err, r.addTool(tool.Name, plainName(), tool.Parameters))
	}
	return err
}

func (p responses) readItems(r *Request, items []responsesItem, signer signer) error {
	calls := newLedger(r, 64)
	for i, item := range items {
		var err error
		switch item.Type {
		case "reasoning":
			err = p.readReasoning(r, item, items[i+1:], signer)
		case "function_call":
			err = calls.call(item.CallID, item.Name, item.Arguments)
		case "custom_tool_call":
			if item.Input == nil || item.ID != "" && !strings.HasPrefix(item.ID, "ctc_") {
				return fmt.Errorf("input[%d]: a custom tool call needs an input, and an id that begins with 'ctc'", i)
			}
			err = calls.call(item.CallID, item.Name, encode(object{"input": *item.Input}))
		case "function_call_output", "custom_tool_call_output":
			answers := func(call responsesItem) bool { return call.CallID == item.CallID && call.Type+"_output" == item.Type }
			if !slices.ContainsFunc(items[:i], answers) {
				return fmt.Errorf("input[%d]: no tool call found for the result with id %q", i, item.CallID)
			}
			var texts []string
			texts, err = p.readParts(r, item.Output, "input_text")
			err = cmp.Or(err, calls.result(unflaggedResult(item.CallID, strings.Join(texts, ""))))
		case "message", "":
			err = p.readMessage(r, item, calls)
		default:
			err = fmt.Errorf("item with id '%s' not found: items are not persisted when `store` is false", item.ID)
		}
		if err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return calls.settled()
}

func (p responses) readMessage(r *Request, item responsesItem, calls *ledger) error {
	assistant, kind := item.Role == "assistant", "output_text"
	if !assistant {
		kind = "input_text"
		if err := calls.settled(); err != nil {
			return err
		}
	}
	if len(item.Content) == 0 {
		return errors.New("missing required parameter: 'content'")
	}
	texts, err := p.readParts(r, item.Content, kind)
	for _, text := range texts {
		r.addText(assistant, text)
	}
	return err
}

func (responses) readParts(r *Request, parts []responsesPart, kind string) (texts []string, err error) {
	for _, part := range parts {
		switch part.Type {
		case kind, "text":
			texts = append(texts, part.Text)
		case "input_image":
			err = cmp.Or(err, r.addImageURL(part.ImageURL))
		default:
			err = fmt.Errorf("invalid value: '%s'; expected '%s'", part.Type, kind)
		}
	}
	return texts, err
}

func (responses) readReasoning(r *Request, item responsesItem, rest []responsesItem, signer signer) error {
	followed := len(rest) > 0 && (rest[0].Role == "assistant" || slices.Contains([]string{"function_call", "custom_tool_call", "reasoning"}, rest[0].Type))
	switch {
	case item.Summary == nil:
		return errors.New("missing required parameter: 'summary'")
	case item.Encrypted == "":
		return fmt.Errorf("item with id '%s' not found: items are not persisted when `store` is false", item.ID)
	case item.Encrypted != signer.sign(r, item.ID):
		return fmt.Errorf("the encrypted content for item %s could not be verified", item.ID)
	case !followed || rest[0].ID == "":
		return fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", item.ID)
	}
	for _, part := range item.Summary {
		r.Reasoning = append(r.Reasoning, part.Text)
	}
	return nil
}

// responsesWriter numbers a reply's events and items.
type responsesWriter struct {
	*reply
	output []object
}

func (responses) write(r *reply) {
	w := &responsesWriter{reply: r, output: []object{}}
	response := object{"id": "resp_" + r.id(), "object": "response", "created_at": 1, "model": r.request.Model, "status": "in_progress", "output": w.output}
	w.event("created", object{"response": response})
	r.mayBreak()
	if r.Reasoning != "" {
		w.reasoning()
	}
	if r.searches() {
		w.search()
	}
	if r.Text != "" {
		w.message()
	}
	for i := range r.Calls {
		w.call(i)
	}
	status := "completed"
	if reason := r.ending("", "", "max_output_tokens", "content_filter"); reason != "" {
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	response["status"], response["output"] = status, w.output
	response["usage"] = object{
		"input_tokens": r.usage.Input, "input_tokens_details": object{"cached_tokens": r.usage.Cached},
		"output_tokens": r.usage.Output, "output_tokens_details": object{"reasoning_tokens": r.usage.Reasoning},
		"total_tokens": r.usage.Input + r.usage.Output,
	}
	w.event(status, object{"response": response})
}

func (w *responsesWriter) event(name string, data object) {
	data["type"], data["sequence_number"] = "response."+name, len(w.events)
	w.send("response."+name, data)
}

// about sends an event about the item in progress.
func (w *responsesWriter) about(item object, name string, data object) {
	data["item_id"], data["output_index"] = item["id"], len(w.output)
	w.event(name, data)
}

func (w *responsesWriter) open(item object) object {
	w.event("output_item.added", object{"output_index": len(w.output), "item": item})
	return item
}

func (w *responsesWriter) close(item object) {
	w.event("output_item.done", object{"output_index": len(w.output), "item": item})
	w.output = append(w.output, item)
}

func (w *responsesWriter) reasoning() {
	id := "rs_" + w.id()
	item := w.open(object{"type": "reasoning", "id": id, "summary": []object{}, "encrypted_content": "partial"})
	part := object{"type": "summary_text", "text": ""}
	w.about(item, "reasoning_summary_part.added", object{"summary_index": 0, "part": part})
	w.words(w.Reasoning, func(word string) {
		w.about(item, "reasoning_summary_text.delta", object{"summary_index": 0, "delta": word})
	})
	part["text"] = w.Reasoning
	w.about(item, "reasoning_summary_text.done", object{"summary_index": 0, "text": w.Reasoning})
	w.about(item, "reasoning_summary_part.done", object{"summary_index": 0, "part": part})
	item["summary"], item["encrypted_content"] = []object{part}, w.signer.sign(&w.request, id)
	w.close(item)
}

func (w *responsesWriter) search() {
	item := w.open(object{"type": "web_search_call", "id": "ws_" + w.id(), "status": "in_progress"})
	w.about(item, "web_search_call.searching", object{})
	sources := w.eachSource(func(s Source) object { return object{"type": "url", "url": s.URL} })
	item["status"], item["action"] = "completed", object{"type": "search", "query": "query", "sources": sources}
	w.close(item)
}

func (w *responsesWriter) message() {
	item := w.open(object{"type": "message", "id": "msg_" + w.id(), "role": "assistant", "status": "in_progress", "content": []object{}})
	part := object{"type": "output_text", "text": "", "annotations": []object{}}
	w.about(item, "content_part.added", object{"content_index": 0, "part": part})
	w.words(w.Text, func(word string) { w.about(item, "output_text.delta", object{"content_index": 0, "delta": word}) })
	part["text"] = w.Text
	part["annotations"] = w.eachSource(func(s Source) object {
		return object{"type": "url_citation", "url": s.URL, "title": s.Title, "start_index": 0, "end_index": len(w.Text)}
	})
	w.about(item, "output_text.done", object{"content_index": 0, "text": w.Text})
	w.about(item, "content_part.done", object{"content_index": 0, "part": part})
	item["content"], item["status"] = []object{part}, "completed"
	item["phase"] = w.ending("final_answer", "commentary", "final_answer", "final_answer")
	w.close(item)
}

// customCall sends the call's argument "input" as plain text.
func (w *responsesWriter) customCall(i int) {
	var arguments struct{ Input string }
	_ = json.Unmarshal([]byte(w.Calls[i].arguments()), &arguments) // a script may leave it empty
	item := w.open(object{
		"type": "custom_tool_call", "id": fmt.Sprintf("ctc_%s_%d", w.id(), i), "call_id": w.callID("call", i),
		"name": w.Calls[i].Name, "input": "", "status": "in_progress",
	})
	item["status"] = "completed"
	if w.cut(i) {
		item["status"], arguments.Input = "incomplete", arguments.Input[:len(arguments.Input)/2]
	}
	w.words(arguments.Input, func(word string) { w.about(item, "custom_tool_call_input.delta", object{"delta": word}) })
	item["input"] = arguments.Input
	w.about(item, "custom_tool_call_input.done", object{"input": arguments.Input})
	w.close(item)
}

func (w *responsesWriter) call(i int) {
	if slices.Contains(w.request.customTools, w.Calls[i].Name) {
		w.customCall(i)
		return
	}
	item := w.open(object{
		"type": "function_call", "id": fmt.Sprintf("fc_%s_%d", w.id(), i), "call_id": w.callID("call", i),
		"name": w.Calls[i].Name, "arguments": "", "status": "in_progress",
	})
	item["arguments"] = w.arguments(i, func(fragment string) {
		w.about(item, "function_call_arguments.delta", object{"delta": fragment})
	})
	item["status"] = "incomplete"
	if !w.cut(i) {
		item["status"] = "completed"
		w.about(item, "function_call_arguments.done", object{"arguments": item["arguments"]})
	}
	w.close(item)
}
