// Package responses is the driver for OpenAI's Responses API.
//
// Nothing is stored at the provider. Reasoning is asked for in encrypted form
// and sent back inline, and no item is ever referred to by its id alone.
package responses

import (
	"cmp"
	"encoding/json"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// Open returns the configured model.
func Open(config wire.Config) llm.Model {
	return wire.NewModel(wire.NewBearerClient(config), dialect{config.Model, config.Facts.Efforts == nil || config.Facts.CanReason()})
}

type dialect struct {
	model string
	// mayReason is false for a model that is known not to.
	mayReason bool
}

func (d dialect) Head(prompt wire.Prompt) wire.Head {
	fields := wire.Object{"model": d.model, "stream": true, "store": false}
	if prompt.System != "" {
		fields["instructions"] = prompt.System
	}
	if len(prompt.Tools) > 0 {
		fields["tools"] = d.declare(prompt)
	}
	if prompt.ForceTool != "" {
		fields["tool_choice"] = wire.ToolChoice(prompt, wire.Object{"type": "function", "name": prompt.ForceTool})
	}
	if prompt.MaxOutputTokens > 0 {
		fields["max_output_tokens"] = max(prompt.MaxOutputTokens, 16)
	}
	if prompt.CacheKey != "" && prompt.Try(wire.Field("prompt_cache_key")) {
		fields["prompt_cache_key"] = wire.CacheKey(prompt)
	}
	if d.mayReason {
		setReasoning(fields, prompt)
	}
	if prompt.WebSearch {
		askToSearch(fields)
	}
	return wire.Head{Path: "/responses", Fields: fields, HistoryKey: "input"}
}

func setReasoning(fields wire.Object, prompt wire.Prompt) {
	if prompt.Try(wire.Feature{Name: "include", ErrorPhrases: []string{"include", "encrypted content is not supported"}}) {
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	if reasoning := reasoning(prompt); len(reasoning) > 0 {
		fields["reasoning"] = reasoning
	}
}

func (d dialect) declare(prompt wire.Prompt) (declared []wire.Object) {
	for _, tool := range prompt.Tools {
		if d.isCustom(tool.Name, prompt.Features) && prompt.Try(customTools()) {
			declared = append(declared, declareCustom(tool))
			continue
		}
		// Strict mode would make every optional argument required.
		declared = append(declared, wire.Object{
			"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema, "strict": false,
		})
	}
	return declared
}

func reasoning(prompt wire.Prompt) wire.Object {
	settings := wire.Object{}
	if prompt.Effort != "" && prompt.Try(wire.Effort(prompt.Effort, "effort", "thinking")) {
		settings["effort"] = prompt.Effort
	}
	// Summaries are the only reasoning that can be shown; unverified organisations are refused them.
	if prompt.Effort != llm.EffortNone && prompt.Try(wire.Feature{Name: "summary", ErrorPhrases: []string{"summar", "reasoning"}}) {
		settings["summary"] = "auto"
	}
	if _, ok := settings["effort"]; ok {
		prompt.Try(wire.Effort(prompt.Effort, "reasoning"))
	}
	return settings
}

// replay is what is kept of an output item.
type replay struct {
	ID        string          `json:"id,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
}

// inputItem has its content last, so that a message which grows still extends the prompt.
type inputItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      llm.Role        `json:"role,omitempty"`
	Status    string          `json:"status,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Input     *string         `json:"input,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
	Output    any             `json:"output,omitempty"`
	Content   any             `json:"content,omitempty"`
}

func (d dialect) Encode(turn wire.Turn, features *wire.Features) (items []any) {
	if turn.Role == llm.Assistant {
		return d.outputItems(turn.Parts, features)
	}
	for _, result := range turn.Results {
		item := inputItem{Type: "function_call_output", CallID: result.CallID, Output: result.Labelled()}
		if d.isCustom(result.Name, features) {
			item.Type = "custom_tool_call_output"
		}
		if len(result.Images) > 0 {
			item.Output = content(append([]llm.Part{llm.Text(result.Labelled())}, result.ImageParts()...))
		}
		items = append(items, item)
	}
	if len(turn.Parts) > 0 {
		items = append(items, inputItem{Type: "message", Role: llm.User, Content: content(turn.Parts)})
	}
	return items
}

func content(parts []llm.Part) (list []wire.Object) {
	for _, part := range parts {
		if part.Kind == llm.KindImage {
			list = append(list, wire.Object{"type": "input_image", "image_url": wire.DataURL(part.Image), "detail": "auto"})
		} else {
			list = append(list, wire.Object{"type": "input_text", "text": part.Text})
		}
	}
	return list
}

// outputItems gives an item its id only after reasoning: the service wants
// reasoning and what follows it to have their ids both or neither.
func (d dialect) outputItems(parts []llm.Part, features *wire.Features) (items []any) {
	reasoned := false
	for _, part := range parts {
		kept := wire.ReplayOf[replay](part)
		var item inputItem
		switch {
		case part.Kind == llm.KindCall:
			item = inputItem{Type: "function_call", CallID: part.Call.ID, Name: part.Call.Name, Arguments: part.Call.Arguments}
			if d.isCustom(item.Name, features) {
				item = asCustom(item)
			}
		case part.Kind == llm.KindText && (reasoned || !wire.Blank(part.Text)):
			text := wire.Object{"type": "output_text", "text": part.Text, "annotations": []any{}}
			item = inputItem{Type: "message", Role: llm.Assistant, Status: "completed", Phase: kept.Phase, Content: []any{text}}
		case kept.Encrypted != "" || kept.Content != nil:
			reasoned = true
			item = inputItem{Type: "reasoning", Encrypted: kept.Encrypted, Summary: json.RawMessage(cmp.Or(string(kept.Summary), "[]"))}
			if kept.Content != nil {
				item.Content = kept.Content
			}
		default:
			continue
		}
		if reasoned {
			item.ID = kept.ID
		}
		items = append(items, item)
	}
	return items
}
