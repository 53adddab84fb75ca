// Package anthropic is the driver for Anthropic's Messages API.
//
// No earlier block ever changes but for its cache mark: signed thinking is bound
// to everything before it. Where a model's output limit and kind of thinking are
// not known, they are learnt from its refusals.
package anthropic

import (
	"encoding/json"
	"regexp"
	"strconv"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// version is the API version that compatible servers also speak.
const version = "2023-06-01"

// Every model can write leastOutput tokens.
const (
	leastOutput = 4096
	leastBudget = 1024
)

// Open returns the configured model.
func Open(config wire.Config) llm.Model {
	return wire.NewModel(newClient(config), dialect{config.Options})
}

func newClient(config wire.Config) *wire.Client {
	return wire.NewClient(config, "X-Api-Key", map[string]string{"Anthropic-Version": version})
}

type dialect struct{ wire.Options }

func (d dialect) Head(prompt wire.Prompt) wire.Head {
	limit := d.outputLimit(prompt)
	fields := wire.Object{"model": d.Model, "stream": true, "max_tokens": limit}
	head := wire.Head{Path: "/messages", Fields: fields, HistoryKey: "messages"}
	system := wire.Object{"type": "text", "text": prompt.System}
	if wire.AskClaudeToCache(&head, prompt, true) {
		system["cache_control"] = wire.CacheBreakpoint() // this one serves other conversations too
	}
	if !wire.Blank(prompt.System) {
		fields["system"] = []any{system}
	}
	if len(prompt.Tools) > 0 {
		fields["tools"] = declare(prompt)
	}
	if prompt.WebSearch {
		askToSearch(fields)
	}
	if prompt.ForceTool != "" {
		// Thinking cannot be combined with a forced call.
		fields["tool_choice"] = wire.Object{"type": "tool", "name": prompt.ForceTool}
	} else {
		d.setThinking(fields, prompt, limit)
	}
	return head
}

func declare(prompt wire.Prompt) (declared []wire.Object) {
	// Otherwise the service is silent until a call's arguments are whole, which can outlast the idle limit.
	eager := prompt.Try(wire.Field("eager_input_streaming"))
	for _, tool := range prompt.Tools {
		declaration := wire.Object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema}
		if eager {
			declaration["eager_input_streaming"] = true
		}
		declared = append(declared, declaration)
	}
	return declared
}

func (d dialect) outputLimit(prompt wire.Prompt) int {
	limit := prompt.MaxOutputTokens
	if limit == 0 {
		limit = d.WithinWindow(d.OutputLimit(), prompt.Request)
	}
	feature := wire.Feature{Name: "max_tokens", ErrorPhrases: []string{"max_tokens:", "maximum allowed number of output tokens"}}
	if prompt.Try(feature) {
		return limit
	}
	allowed := leastOutput
	if match := regexp.MustCompile(`> ([1-9]\d{0,8})`).FindStringSubmatch(prompt.Refusal(feature.Name)); match != nil {
		allowed, _ = strconv.Atoi(match[1]) // At most nine digits.
	}
	return min(limit, allowed)
}

// setThinking asks for adaptive thinking, else for a budget as older models need.
func (d dialect) setThinking(fields wire.Object, prompt wire.Prompt, limit int) {
	budget := min(wire.ThinkingBudget(prompt.Effort), limit*3/4)
	switch {
	case prompt.Effort == "":
	case prompt.Effort == llm.EffortNone:
		if prompt.Try(wire.Effort(prompt.Effort, "thinking")) {
			fields["thinking"] = wire.Object{"type": "disabled"}
		}
	case !d.Facts.ThinkingBudget && prompt.Try(wire.Feature{Name: "adaptive", ErrorPhrases: []string{"thinking", "effort", "output_config"}}):
		fields["thinking"] = wire.Object{"type": "adaptive", "display": "summarized"}
		fields["output_config"] = wire.Object{"effort": prompt.Effort}
	case budget >= leastBudget && prompt.Try(wire.Effort(prompt.Effort, "thinking")):
		fields["thinking"] = wire.Object{"type": "enabled", "budget_tokens": budget}
	}
}

// replay is what proves a block of thinking: a signature, or the whole of a redacted one.
type replay struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

// message has its content last, so that a message which grows still extends the prompt.
type message struct {
	Role    llm.Role      `json:"role"`
	Content []wire.Object `json:"content"`
}

func (dialect) Encode(turn wire.Turn, _ *wire.Features) []any {
	var content []wire.Object
	for _, result := range turn.Results {
		block := wire.Object{"type": "tool_result", "tool_use_id": result.CallID, "content": result.Text}
		if len(result.Images) > 0 && holdsImages(result) {
			block["content"] = blocks(append([]llm.Part{llm.Text(result.Text)}, result.ImageParts()...))
		}
		if result.IsError {
			block["is_error"] = true
		}
		content = append(content, block)
	}
	return []any{message{Role: turn.Role, Content: append(content, blocks(turn.PartsWithResultImages(holdsImages))...)}}
}

// holdsImages is false for an error, in which the service takes only text.
func holdsImages(result wire.Result) bool { return !result.IsError }

func blocks(parts []llm.Part) (list []wire.Object) {
	for _, part := range parts {
		switch kept := wire.ReplayOf[replay](part); {
		case part.Kind == llm.KindText:
			list = append(list, wire.Object{"type": "text", "text": part.Text})
		case part.Kind == llm.KindImage:
			source := wire.Object{"type": "base64", "media_type": part.Image.MediaType, "data": part.Image.Data}
			list = append(list, wire.Object{"type": "image", "source": source})
		case part.Kind == llm.KindCall:
			list = append(list, wire.Object{"type": "tool_use", "id": part.Call.ID, "name": part.Call.Name, "input": json.RawMessage(part.Call.Arguments)})
		case kept.Redacted != "":
			list = append(list, wire.Object{"type": "redacted_thinking", "data": kept.Redacted})
		default:
			list = append(list, wire.Object{"type": "thinking", "thinking": part.Text, "signature": kept.Signature})
		}
	}
	return list
}
