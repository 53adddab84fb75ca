// Package gemini is the driver for Gemini's streamGenerateContent.
//
// Each thought signature goes back on the part that it came on. Caching is
// implicit: it needs only that each request extends the last.
package gemini

import (
	"encoding/json"
	"net/url"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// unsigned is the signature that the service takes for a call that it did not make.
const unsigned = "skip_thought_signature_validator"

// Open returns the configured model.
func Open(config wire.Config) llm.Model {
	config.Model = strings.TrimPrefix(config.Model, "models/")
	budgeted := config.Facts.ThinkingBudget || strings.HasPrefix(config.Model, "gemini-2")
	return wire.NewModel(newClient(config), dialect{config.Model, budgeted})
}

func newClient(config wire.Config) *wire.Client {
	return wire.NewClient(config, "X-Goog-Api-Key", nil)
}

type dialect struct {
	model string
	// budgeted says that the model takes a budget for thinking in place of a level.
	budgeted bool
}

func (d dialect) Head(prompt wire.Prompt) wire.Head {
	prompt.Try(nestedImages())
	settings := wire.Object{}
	fields := wire.Object{"generationConfig": settings}
	if !wire.Blank(prompt.System) {
		fields["systemInstruction"] = wire.Object{"parts": []part{{Text: &prompt.System}}}
	}
	if len(prompt.Tools) > 0 {
		fields["tools"] = []any{wire.Object{"functionDeclarations": declare(prompt.Tools)}}
	}
	if prompt.WebSearch {
		askToSearch(fields)
	}
	if prompt.ForceTool != "" {
		fields["toolConfig"] = wire.Object{"functionCallingConfig": wire.Object{"mode": "ANY", "allowedFunctionNames": []string{prompt.ForceTool}}}
	}
	if prompt.MaxOutputTokens > 0 {
		settings["maxOutputTokens"] = prompt.MaxOutputTokens
	}
	if thinking := d.thinking(prompt); len(thinking) > 0 {
		settings["thinkingConfig"] = thinking
	}
	return wire.Head{Path: "/models/" + url.PathEscape(d.model) + ":streamGenerateContent?alt=sse", Fields: fields, HistoryKey: "contents"}
}

func declare(tools []llm.Tool) (declared []wire.Object) {
	for _, tool := range tools {
		declared = append(declared, wire.Object{"name": tool.Name, "description": tool.Description, "parametersJsonSchema": tool.Schema})
	}
	return declared
}

// thinking asks for a level, else for a budget as Gemini 2 needs.
func (d dialect) thinking(prompt wire.Prompt) wire.Object {
	settings := wire.Object{}
	level := strings.ToUpper(string(prompt.Effort))
	if prompt.Effort == llm.EffortNone {
		level = "MINIMAL"
	}
	switch {
	case prompt.Effort == "":
	case !d.budgeted && prompt.Try(wire.Feature{Name: "level " + level, ErrorPhrases: []string{"thinking"}}):
		settings["thinkingLevel"] = level
	case prompt.Try(wire.Effort(prompt.Effort, "thinking", "budget")):
		settings["thinkingBudget"] = wire.ThinkingBudget(prompt.Effort)
	}
	if prompt.Effort != llm.EffortNone && prompt.Try(wire.Feature{Name: "thoughts", ErrorPhrases: []string{"thinking", "include_thoughts"}}) {
		settings["includeThoughts"] = true
	}
	return settings
}

type replay struct {
	Signature string `json:"signature"`
}

// content has its parts last, so that a turn which grows still extends the prompt.
type content struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      *string       `json:"text,omitempty"`
	Thought   bool          `json:"thought,omitempty"`
	Data      wire.Object   `json:"inlineData,omitempty"`
	Call      *functionCall `json:"functionCall,omitempty"`
	Response  wire.Object   `json:"functionResponse,omitempty"`
	Signature string        `json:"thoughtSignature,omitempty"`
}

type functionCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// nestedImages is the form that models take from Gemini 3 on. Older ones get a result's images after the results.
func nestedImages() wire.Feature {
	return wire.Feature{Name: "images in a response", ErrorPhrases: []string{"multimodal function response", "function_response.parts", `unknown name "parts"`}}
}

func (d dialect) nestsImages(features *wire.Features) bool {
	return !strings.HasPrefix(d.model, "gemini-2") && features.Refusal(nestedImages().Name) == ""
}

// Encode gives responses a content of their own, since Vertex refuses any other part beside them.
func (d dialect) Encode(turn wire.Turn, features *wire.Features) (contents []any) {
	if turn.Role == llm.Assistant {
		return []any{content{Role: "model", Parts: parts(turn.Parts)}}
	}
	nested := d.nestsImages(features)
	if len(turn.Results) > 0 {
		contents = append(contents, content{Role: "user", Parts: responses(turn.Results, nested)})
	}
	if rest := turn.PartsWithResultImages(func(wire.Result) bool { return nested }); len(rest) > 0 {
		contents = append(contents, content{Role: "user", Parts: parts(rest)})
	}
	return contents
}

func responses(results []wire.Result, withImages bool) (list []part) {
	for _, result := range results {
		key := "output"
		if result.IsError {
			key = "error"
		}
		response := wire.Object{"id": result.CallID, "name": result.Name, "response": wire.Object{key: result.Text}}
		if withImages && len(result.Images) > 0 {
			response["parts"] = parts(result.ImageParts())
		}
		list = append(list, part{Response: response})
	}
	return list
}

func parts(sources []llm.Part) (list []part) {
	called := false
	for _, source := range sources {
		next := part{Signature: wire.ReplayOf[replay](source).Signature}
		switch source.Kind {
		case llm.KindImage:
			next.Data = wire.Object{"mimeType": source.Image.MediaType, "data": source.Image.Data}
		case llm.KindCall:
			next.Call = &functionCall{ID: source.Call.ID, Name: source.Call.Name, Args: json.RawMessage(source.Call.Arguments)}
			if !called && next.Signature == "" {
				next.Signature = unsigned
			}
			called = true
		default:
			next.Text, next.Thought = &source.Text, source.Kind == llm.KindReasoning
		}
		list = append(list, next)
	}
	return list
}
