// Package chat is the driver for Chat Completions, as Ollama, llama.cpp, vLLM,
// LM Studio, OpenRouter, DeepSeek and many others speak it.
//
// It sends the plainest form that these share: text as a string, and roles that
// alternate. Reasoning goes back in the field that it came in.
package chat

import (
	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// Open returns the configured model.
func Open(config wire.Config) llm.Model {
	client := wire.NewBearerClient(config)
	return wire.NewModel(client, dialect{model: config.Model, host: client.Host, family: llm.FamilyOf(config.Model)})
}

// The services that need settings of their own.
const (
	openAI     = "api.openai.com"
	openRouter = "openrouter.ai"
	deepSeek   = "api.deepseek.com"
	mistral    = "api.mistral.ai"
)

type dialect struct {
	model, host string
	family      llm.Family
}

func (d dialect) Head(prompt wire.Prompt) wire.Head {
	fields := wire.Object{"model": d.model, "stream": true}
	if len(prompt.Tools) > 0 {
		fields["tools"] = wire.Functions(prompt.Tools)
	}
	if prompt.WebSearch {
		askToSearch(fields)
	}
	if prompt.ForceTool != "" {
		fields["tool_choice"] = wire.ToolChoice(prompt, wire.Object{"type": "function", "function": wire.Object{"name": prompt.ForceTool}})
	}
	if prompt.Try(wire.Field("stream_options")) {
		fields["stream_options"] = wire.Object{"include_usage": true}
	}
	if prompt.MaxOutputTokens > 0 {
		name := "max_completion_tokens"
		if d.host != openAI && prompt.Try(wire.Feature{Name: "max_tokens", ErrorPhrases: []string{name}}) {
			name = "max_tokens"
		}
		fields[name] = prompt.MaxOutputTokens
	}
	setSampling(fields, prompt)
	d.setEffort(fields, prompt)
	tryHistoryForms(prompt)
	head := wire.Head{Path: "/chat/completions", Fields: fields, HistoryKey: "messages"}
	if prompt.System != "" {
		head.First = message{Role: "system", Content: prompt.System}
	}
	d.setCaching(&head, prompt)
	return head
}

func setSampling(fields wire.Object, prompt wire.Prompt) {
	if prompt.ReplySchema != nil && prompt.Try(wire.ReplySchema()) {
		fields["response_format"] = wire.Object{"type": "json_schema", "json_schema": wire.Object{"name": "reply", "schema": prompt.ReplySchema}}
	}
	if prompt.Temperature > 0 && prompt.Try(wire.Field("temperature")) {
		fields["temperature"] = prompt.Temperature
	}
}

func (d dialect) setEffort(fields wire.Object, prompt wire.Prompt) {
	off := prompt.Effort == llm.EffortNone
	if off && wire.Loopback(d.host) && prompt.Try(wire.Field("chat_template_kwargs")) {
		fields["chat_template_kwargs"] = wire.Object{"enable_thinking": false}
	}
	switch {
	case prompt.Effort == "" || !prompt.Try(wire.Effort(prompt.Effort, "effort", "support thinking", "think value", "reasoning is mandatory", "expected `thinking`")):
	case d.host == openRouter:
		fields["reasoning"] = wire.Object{"effort": prompt.Effort}
	case d.host == deepSeek && off:
		fields["thinking"] = wire.Object{"type": "disabled"}
	default:
		fields["reasoning_effort"] = prompt.Effort
	}
}
