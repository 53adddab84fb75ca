package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// The forms of history that most servers take and some refuse.
const (
	sparseReasoning = "reasoning only where there was some"
	echoedReasoning = "reasoning in the history"
	userAfterTool   = "a user message right after a result"
	freeIDs         = "call ids of other than nine letters or digits"
)

func tryHistoryForms(prompt wire.Prompt) {
	prompt.Try(wire.Feature{Name: sparseReasoning, ErrorPhrases: []string{"must be passed back", "missing `reasoning_content`", "reasoning_content is missing"}})
	if prompt.Refusal(sparseReasoning) == "" {
		prompt.Try(wire.Feature{Name: echoedReasoning, ErrorPhrases: []string{"reasoning_content", "reasoning_details", "'reasoning'", `"reasoning"`, ".reasoning", "thinkchunk", "'thinking'"}})
	}
	prompt.Try(wire.Feature{Name: userAfterTool, ErrorPhrases: []string{"role 'user' after role 'tool'", "roles must alternate"}})
	prompt.Try(wire.Feature{Name: freeIDs, ErrorPhrases: []string{"length of 9", "with length 9"}})
}

// inContent is the Field of reasoning that came as a chunk of the content, as Mistral's does.
const inContent = "content"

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
		messages = append(messages, message{Role: "tool", CallID: callID(result.CallID, features), Content: d.asBlocks(result.Labelled(), features)})
	}
	if parts := turn.PartsWithResultImages(wire.TextOnly); len(parts) > 0 {
		if len(messages) > 0 && features.Refusal(userAfterTool) != "" {
			messages = append(messages, message{Role: "assistant", Content: "I have the results."})
		}
		messages = append(messages, message{Role: "user", Content: d.asBlocks(content(parts), features)})
	}
	return messages
}

func callID(id string, features *wire.Features) string {
	if features.Refusal(freeIDs) != "" {
		return "c" + wire.Digest(id)
	}
	return id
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
			call := wire.Object{"id": callID(part.Call.ID, features), "type": "function", "function": wire.Object{"name": part.Call.Name, "arguments": part.Call.Arguments}}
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
	switch {
	case field == inContent:
		out.Content = thinkingChunks(reasoning.String(), text.String())
	// DeepSeek wants the field on every assistant message, even one that another model wrote.
	case field == "reasoning_content" || d.host == deepSeek || features.Refusal(sparseReasoning) != "":
		out.ReasoningContent = new(reasoning.String())
	case out.ReasoningDetails == nil:
		out.Reasoning = reasoning.String()
	}
	return out
}

func thinkingChunks(reasoning, text string) []wire.Object {
	chunks := []wire.Object{{"type": "thinking", "thinking": []wire.Object{{"type": "text", "text": reasoning}}}}
	if text != "" {
		chunks = append(chunks, wire.Object{"type": "text", "text": text})
	}
	return chunks
}
