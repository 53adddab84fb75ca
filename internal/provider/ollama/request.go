// Package ollama is the driver for Ollama's own API. Unlike Ollama's Chat
// Completions endpoint, it can ask for a context size, and for an error in
// place of the silent loss of what does not fit.
package ollama

import (
	"encoding/json"
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// Open returns the configured model. The base URL is that of the compatible endpoint.
func Open(config wire.Config) llm.Model {
	config.BaseURL = strings.TrimSuffix(config.BaseURL, "/v1")
	return wire.NewModel(wire.NewBearerClient(config), dialect{config.Model, config.ContextWindow})
}

type dialect struct {
	model  string
	window int
}

func (d dialect) Head(prompt wire.Prompt) wire.Head {
	options := wire.Object{}
	if d.window > 0 {
		options["num_ctx"] = d.window
	}
	if prompt.MaxOutputTokens > 0 {
		options["num_predict"] = prompt.MaxOutputTokens
	}
	if prompt.Temperature > 0 {
		options["temperature"] = prompt.Temperature
	}
	fields := wire.Object{"model": d.model, "stream": true, "options": options, "truncate": false, "shift": false}
	if prompt.ReplySchema != nil && prompt.Try(wire.ReplySchema()) {
		fields["format"] = prompt.ReplySchema
	}
	// A call cannot be forced. Offering nothing else is the nearest thing.
	tools := slices.DeleteFunc(slices.Clone(prompt.Tools), func(tool llm.Tool) bool { return prompt.ForceTool != "" && tool.Name != prompt.ForceTool })
	if len(tools) > 0 {
		fields["tools"] = wire.Functions(tools)
	}
	switch {
	case prompt.Effort == "":
	case prompt.Effort == llm.EffortNone:
		fields["think"] = false
	case prompt.Try(wire.Effort(prompt.Effort, "support thinking", "think value", ".think")):
		fields["think"] = prompt.Effort
	}
	head := wire.Head{Path: "/api/chat", Fields: fields, HistoryKey: "messages", Lines: true}
	if prompt.System != "" {
		head.First = message{Role: "system", Content: prompt.System}
	}
	return head
}

// message has its content last, so that a message which grows still extends the prompt.
type message struct {
	Role     string   `json:"role"`
	CallID   string   `json:"tool_call_id,omitempty"`
	Tool     string   `json:"tool_name,omitempty"`
	Thinking string   `json:"thinking,omitempty"`
	Calls    []call   `json:"tool_calls,omitempty"`
	Images   [][]byte `json:"images,omitempty"`
	Content  string   `json:"content"`
}

type call struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func (dialect) Encode(turn wire.Turn, _ *wire.Features) (messages []any) {
	for _, result := range turn.Results {
		messages = append(messages, message{Role: "tool", CallID: result.CallID, Tool: result.Name, Content: result.Labelled()})
	}
	parts := turn.PartsWithResultImages(wire.TextOnly)
	if len(parts) == 0 {
		return messages
	}
	out := message{Role: string(turn.Role)}
	var texts []string
	for _, part := range parts {
		switch part.Kind {
		case llm.KindText:
			texts = append(texts, part.Text)
		case llm.KindReasoning:
			out.Thinking += part.Text
		case llm.KindImage:
			out.Images = append(out.Images, part.Image.Data)
		case llm.KindCall:
			out.Calls = append(out.Calls, call{part.Call.ID, function{part.Call.Name, json.RawMessage(part.Call.Arguments)}})
		}
	}
	out.Content = strings.Join(texts, "\n\n")
	return append(messages, out)
}
