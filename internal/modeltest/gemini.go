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

type gemini struct{}

func (gemini) failure(status int, code, message string) (object, string) {
	kind := "INVALID_ARGUMENT"
	switch {
	case status == http.StatusTooManyRequests:
		kind = "RESOURCE_EXHAUSTED"
	case status >= 500:
		kind = "INTERNAL"
	}
	return object{"error": object{"code": status, "message": message, "status": cmp.Or(code, kind)}}, ""
}

func (gemini) overflow() (code, message string) {
	return "", fmt.Sprintf("The input token count exceeds the maximum number of tokens allowed (%d).", ContextWindow)
}

func (gemini) models() object {
	return object{"models": []object{
		{"name": "models/" + Model, "inputTokenLimit": ContextWindow, "outputTokenLimit": MaxOutput, "supportedGenerationMethods": []string{"generateContent"}},
		{"name": "models/embedder", "supportedGenerationMethods": []string{"embedContent"}},
	}}
}

type geminiPart struct {
	Text             *string
	Thought          bool
	ThoughtSignature string
	InlineData       *struct{ MimeType, Data string }
	FunctionCall     *struct {
		ID, Name string
		Args     json.RawMessage
	}
	FunctionResponse *struct {
		ID, Name string
		Response *struct{ Output, Error *string }
		Parts    []struct {
			InlineData struct{ MimeType, Data string }
		}
	}
}

type geminiContent struct {
	Role  string
	Parts []geminiPart
}

func (p gemini) read(r *Request, signer signer) error {
	var body struct {
		Contents, Tools, SystemInstruction json.RawMessage
		ToolConfig                         any
		GenerationConfig                   struct {
			MaxOutputTokens int
			ThinkingConfig  struct {
				IncludeThoughts bool
				ThinkingLevel   string
				ThinkingBudget  *int
			}
		}
	}
	var contents []geminiContent
	r.Model, _, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1beta/models/"), ":stream")
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	r.preamble, r.history, r.cached = string(body.Tools)+string(body.SystemInstruction), body.Contents, true
	if thinking := body.GenerationConfig.ThinkingConfig; thinking.ThinkingLevel != "" && thinking.ThinkingBudget != nil {
		return errors.New("You can only set only one of thinking budget and thinking level.")
	}
	return cmp.Or(
		decodeStrictly(body.Contents, &contents),
		checkBasics(r.Model, r.URL.Query().Get("alt") == "sse", len(contents)),
		p.readPreamble(r, body.SystemInstruction, body.Tools),
		p.readContents(r, contents, signer),
	)
}

func (gemini) readPreamble(r *Request, rawSystem, rawTools json.RawMessage) (err error) {
	var system struct {
		Role  string
		Parts []struct{ Text string }
	}
	var tools []struct {
		GoogleSearch         *struct{}
		FunctionDeclarations []struct {
			Name, Description string
			Schema            object `json:"parametersJsonSchema"`
		}
	}
	if rawSystem != nil {
		err = decodeStrictly(rawSystem, &system)
	}
	if rawTools != nil {
		err = cmp.Or(err, decodeStrictly(rawTools, &tools))
	}
	for _, part := range system.Parts {
		err = cmp.Or(err, checkText(part.Text))
		r.System += part.Text
	}
	for _, tool := range tools {
		if tool.GoogleSearch != nil {
			err = cmp.Or(err, r.addSearch(len(tool.FunctionDeclarations) == 0))
		}
		for _, function := range tool.FunctionDeclarations {
			err = cmp.Or(err, r.addTool(function.Name, geminiName(), function.Schema))
		}
	}
	return err
}

func (p gemini) readContents(r *Request, contents []geminiContent, signer signer) error {
	calls := newLedger(r, 64)
	// Only function responses may be followed by more of the user's.
	next := []string{"user"}
	for i, content := range contents {
		model := content.Role == "model"
		responds := slices.ContainsFunc(content.Parts, func(part geminiPart) bool { return part.FunctionResponse != nil })
		switch {
		case !slices.Contains(next, content.Role) || model && i == len(contents)-1:
			return errors.New("Please ensure that multiturn requests alternate between user and model, and end with user.")
		case len(content.Parts) == 0:
			return fmt.Errorf("contents[%d].parts must not be empty", i)
		case responds && slices.ContainsFunc(content.Parts, func(part geminiPart) bool { return part.FunctionResponse == nil }):
			return errors.New("Requests ending with a model turn are not supported.") // Vertex's words for a mixed content
		case responds:
			next = []string{"user", "model"}
		case model:
			next = []string{"user"}
		default:
			next = []string{"model"}
		}
		for j, part := range content.Parts {
			if err := cmp.Or(p.checkSignature(r, part, calls, signer), p.readPart(r, model, part, calls)); err != nil {
				return fmt.Errorf("contents[%d].parts[%d]: %w", i, j, err)
			}
		}
		if !model && len(calls.open) > 0 {
			return calls.settled()
		}
	}
	return nil
}

// checkSignature wants the first call of each turn signed, and every signature on its own part.
func (gemini) checkSignature(r *Request, part geminiPart, calls *ledger, signer signer) error {
	subject := "text"
	if part.FunctionCall != nil {
		subject = canonical(part.FunctionCall.Args)
	}
	switch part.ThoughtSignature {
	case "":
		if part.FunctionCall != nil && len(calls.open) == 0 {
			return errors.New("Function call is missing a thought_signature in functionCall parts.")
		}
	case "skip_thought_signature_validator", signer.sign(r, subject):
	default:
		return errors.New("Corrupted thought signature.")
	}
	return nil
}

// canonical ignores how a call's arguments happen to be spaced and escaped.
func canonical(arguments []byte) string {
	var value any
	if json.Unmarshal(arguments, &value) != nil {
		return string(arguments)
	}
	return encode(value)
}

func (p gemini) readPart(r *Request, model bool, part geminiPart, calls *ledger) error {
	switch {
	case part.FunctionCall != nil && model:
		return calls.call(part.FunctionCall.ID, part.FunctionCall.Name, string(part.FunctionCall.Args))
	case part.FunctionResponse != nil && !model:
		return p.readResponse(part, calls)
	case !model && len(calls.open) > 0:
		return calls.settled()
	case part.InlineData != nil:
		return r.addImage(part.InlineData.MimeType, part.InlineData.Data)
	case part.Text == nil || *part.Text == "" && part.ThoughtSignature == "":
		return errors.New("required oneof field 'data' must have one initialized field")
	case part.Thought:
		r.Reasoning = append(r.Reasoning, *part.Text)
	case *part.Text != "":
		r.addText(model, *part.Text)
	}
	return nil
}

func (gemini) readResponse(part geminiPart, calls *ledger) error {
	response := part.FunctionResponse
	if len(calls.open) > 0 && calls.open[0].Name != response.Name {
		return fmt.Errorf("function response %q does not answer the call to %q", response.Name, calls.open[0].Name)
	}
	if response.Response == nil || cmp.Or(response.Response.Error, response.Response.Output) == nil {
		return errors.New("function_response.response is required")
	}
	for _, media := range response.Parts {
		if strings.HasPrefix(calls.request.Model, "gemini-2") {
			return errors.New("Multimodal function responses are not supported for this model.")
		}
		if err := calls.request.addImage(media.InlineData.MimeType, media.InlineData.Data); err != nil {
			return err
		}
	}
	text := *cmp.Or(response.Response.Error, response.Response.Output)
	return calls.result(Result{CallID: response.ID, Text: text, IsError: response.Response.Error != nil})
}

func (gemini) write(r *reply) {
	response := func(part object) (whole, candidate object) {
		candidate = object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
		return object{"candidates": []object{candidate}, "modelVersion": r.request.Model, "responseId": r.id()}, candidate
	}
	send := func(part object) {
		whole, _ := response(part)
		r.send("", whole)
	}
	r.words(r.Reasoning, func(word string) { send(object{"text": word, "thought": true}) })
	r.words(r.Text, func(word string) { send(object{"text": word}) })
	for i, call := range r.Calls {
		if r.cut(i) {
			break
		}
		if !isObject([]byte(call.arguments())) {
			r.send("", object{"candidates": []object{{"index": 0, "finishReason": "MALFORMED_FUNCTION_CALL"}}})
			return
		}
		part := object{"functionCall": object{"id": r.callID("call", i), "name": call.Name, "args": json.RawMessage(call.arguments())}}
		if i == 0 {
			part["thoughtSignature"] = r.signer.sign(&r.request, canonical([]byte(call.arguments())))
		}
		send(part)
		r.mayBreak()
	}
	last := object{"text": ""}
	if r.Reasoning != "" && len(r.Calls) == 0 {
		last["thoughtSignature"] = r.signer.sign(&r.request, "text")
	}
	whole, candidate := response(last)
	candidate["finishReason"] = r.ending("STOP", "STOP", "MAX_TOKENS", "SAFETY")
	if r.searches() {
		chunks := r.eachSource(func(s Source) object { return object{"web": object{"uri": s.URL, "title": s.Title}} })
		candidate["groundingMetadata"] = object{"webSearchQueries": []string{"query"}, "groundingChunks": chunks}
	}
	whole["usageMetadata"] = object{
		"promptTokenCount": r.usage.Input, "cachedContentTokenCount": r.usage.Cached,
		"candidatesTokenCount": r.usage.Output - r.usage.Reasoning, "thoughtsTokenCount": r.usage.Reasoning,
		"totalTokenCount": r.usage.Input + r.usage.Output,
	}
	r.send("", whole)
}
