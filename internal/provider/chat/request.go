// Package chat is the driver for Chat Completions, as Ollama, llama.cpp, vLLM,
// LM Studio, OpenRouter, DeepSeek and many others speak it.
//
// It sends the plainest form that these share: text as a string, and roles that
// alternate. Reasoning goes back in the field that it came in.
package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// Open returns the configured model.
func Open(config wire.Config) llm.Model {
	client := wire.NewBearerClient(config)
	return wire.NewModel(client, dialect{model: config.Model, host: client.Host})
}

// The services that need settings of their own.
const (
	openAI     = "api.openai.com"
	openRouter = "openrouter.ai"
	deepSeek   = "api.deepseek.com"
)

// The features that decide how reasoning is sent back.
const (
	sparseReasoning = "reasoning only where there was some"
	echoedReasoning = "reasoning in the history"
)

type dialect struct{ model, host string }

func (d dialect) Head(prompt wire.Prompt) wire.Head {
	fields := wire.Object{"model": d.model, "stream": true}
	if len(prompt.Tools) > 0 {
		fields["tools"] = declare(prompt.Tools)
	}
	if prompt.ForceTool != "" {
		fields["tool_choice"] = wire.ToolChoice(prompt, wire.Object{"type": "function", "function": wire.Object{"name": prompt.ForceTool}})
	}
	if prompt.Try(wire.Field("stream_options")) {
		fields["stream_options"] = wire.Object{"include_usage": true}
	}
	if prompt.MaxOutputTokens > 0 {
		name := "max_completion_tokens"
		if d.host != openAI && prompt.Try(wire.Feature{Name: "max_tokens", Signs: []string{name}}) {
			name = "max_tokens"
		}
		fields[name] = prompt.MaxOutputTokens
	}
	d.setCaching(fields, prompt)
	d.setEffort(fields, prompt)
	prompt.Try(wire.Feature{Name: sparseReasoning, Signs: []string{"must be passed back", "missing `reasoning_content`", "reasoning_content is missing"}})
	if prompt.Refusal(sparseReasoning) == "" {
		prompt.Try(wire.Feature{Name: echoedReasoning, Signs: []string{"reasoning_content", "reasoning_details", "'reasoning'", `"reasoning"`, ".reasoning"}})
	}
	head := wire.Head{Path: "/chat/completions", Fields: fields, HistoryKey: "messages"}
	if prompt.System != "" {
		head.First = message{Role: "system", Content: prompt.System}
	}
	return head
}

func declare(tools []llm.Tool) (declared []wire.Object) {
	for _, tool := range tools {
		function := wire.Object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}
		declared = append(declared, wire.Object{"type": "function", "function": function})
	}
	return declared
}

// setCaching serves the services that have to be asked; the others cache any repeated prefix.
func (d dialect) setCaching(fields wire.Object, prompt wire.Prompt) {
	if (d.host == openAI || d.host == openRouter) && prompt.CacheKey != "" && prompt.Try(wire.Field("prompt_cache_key")) {
		fields["prompt_cache_key"] = wire.CacheKey(prompt)
	}
	if d.host == openRouter && strings.HasPrefix(d.model, "anthropic/") && prompt.Try(wire.Field("cache_control")) {
		fields["cache_control"] = wire.Object{"type": "ephemeral"}
	}
}

func (d dialect) setEffort(fields wire.Object, prompt wire.Prompt) {
	off := prompt.Effort == llm.EffortNone
	if off && wire.Loopback(d.host) && prompt.Try(wire.Field("chat_template_kwargs")) {
		fields["chat_template_kwargs"] = wire.Object{"enable_thinking": false}
	}
	switch {
	case prompt.Effort == "" || !prompt.Try(wire.Effort(prompt.Effort, "effort", "support thinking", "think value", "reasoning is mandatory")):
	case d.host == openRouter:
		fields["reasoning"] = wire.Object{"effort": prompt.Effort}
	case d.host == deepSeek && off:
		fields["thinking"] = wire.Object{"type": "disabled"}
	default:
		fields["reasoning_effort"] = prompt.Effort
	}
}

// replay is how reasoning came, or what came with a call.
type replay struct {
	Field   string          `json:"field,omitempty"`
	Details []wire.Object   `json:"details,omitempty"`
	Extra   json.RawMessage `json:"extra,omitempty"`
}

// message has its content last, so that a message which grows still extends the prompt.
type message struct {
	Role             string        `json:"role"`
	CallID           string        `json:"tool_call_id,omitempty"`
	Reasoning        string        `json:"reasoning,omitempty"`
	ReasoningContent *string       `json:"reasoning_content,omitempty"`
	ReasoningDetails []wire.Object `json:"reasoning_details,omitempty"`
	Calls            []wire.Object `json:"tool_calls,omitempty"`
	Content          any           `json:"content"`
}

func (d dialect) Encode(turn wire.Turn, features *wire.Features) (messages []any) {
	if turn.Role == llm.Assistant {
		return []any{d.assistant(turn.Parts, features)}
	}
	for _, result := range turn.Results {
		messages = append(messages, message{Role: "tool", CallID: result.CallID, Content: result.Labelled()})
	}
	if parts := turn.LooseParts(); len(parts) > 0 {
		messages = append(messages, message{Role: "user", Content: content(parts)})
	}
	return messages
}

func content(parts []llm.Part) any {
	if !slices.ContainsFunc(parts, func(part llm.Part) bool { return part.Kind == llm.KindImage }) {
		texts := make([]string, len(parts))
		for i, part := range parts {
			texts[i] = part.Text
		}
		return strings.Join(texts, "\n\n")
	}
	list := make([]wire.Object, len(parts))
	for i, part := range parts {
		if part.Kind == llm.KindImage {
			list[i] = wire.Object{"type": "image_url", "image_url": wire.Object{"url": wire.DataURL(part.Image)}}
		} else {
			list[i] = wire.Object{"type": "text", "text": part.Text}
		}
	}
	return list
}

func (d dialect) assistant(parts []llm.Part, features *wire.Features) message {
	out := message{Role: "assistant"}
	var text, reasoning strings.Builder
	var field string
	for _, part := range parts {
		kept := wire.ReplayOf[replay](part)
		switch {
		case part.Kind == llm.KindText:
			text.WriteString(part.Text)
		case part.Kind == llm.KindCall:
			call := wire.Object{"id": part.Call.ID, "type": "function", "function": wire.Object{"name": part.Call.Name, "arguments": part.Call.Arguments}}
			if kept.Extra != nil {
				call["extra_content"] = kept.Extra
			}
			out.Calls = append(out.Calls, call)
		case features.Refusal(echoedReasoning) == "":
			reasoning.WriteString(part.Text)
			field = cmp.Or(field, kept.Field)
			out.ReasoningDetails = append(out.ReasoningDetails, kept.Details...)
		}
	}
	out.Content = text.String()
	// DeepSeek wants the field on every assistant message, even one that another model wrote.
	if field == "reasoning_content" || d.host == deepSeek || features.Refusal(sparseReasoning) != "" {
		out.ReasoningContent = new(reasoning.String())
	} else if out.ReasoningDetails == nil {
		out.Reasoning = reasoning.String()
	}
	return out
}
