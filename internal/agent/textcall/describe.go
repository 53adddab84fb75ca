package textcall

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/llm"
)

// Describe returns a model for a server whose chat template drops tools. They
// are described in the system prompt, and calls and results travel as text.
func Describe(model llm.Model) llm.Model {
	return Recognise(&describer{model: model})
}

type describer struct {
	model llm.Model
	// written holds the last request's messages as sent, since a driver knows them by pointer.
	written map[*llm.Message]*llm.Message
}

func (d *describer) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	written := make(map[*llm.Message]*llm.Message, len(request.Messages))
	request.Messages = slices.Clone(request.Messages)
	for i, message := range request.Messages {
		if written[message] = d.written[message]; written[message] == nil {
			written[message] = asText(message)
		}
		request.Messages[i] = written[message]
	}
	if d.written = written; len(request.Tools) > 0 {
		request.System += manual(request.Tools)
	}
	request.Tools, request.ForceTool = nil, ""
	return d.model.Stream(ctx, request, emit)
}

func manual(tools []llm.Tool) string {
	lines := []string{
		"",
		"To use a tool, reply with only:",
		`<tool_call>{"name": "tool_name", "arguments": {"argument": "value"}}</tool_call>`,
		"Its result comes back in <tool_response>. Tools (? marks an optional argument):",
	}
	for _, t := range tools {
		lines = append(lines, "- "+t.Name+" "+Outline(t.Schema)+": "+t.Description)
	}
	return strings.Join(lines, "\n") + "\n"
}

// Outline is a schema in brief, such as {path: string, limit?: integer}.
func Outline(schema json.RawMessage) string { return outline(gjson.ParseBytes(schema)) }

func outline(schema gjson.Result) string {
	switch properties := schema.Get("properties"); {
	case schema.Get("enum").IsArray():
		return "one of " + schema.Get("enum|@ugly").Raw
	case schema.Get("items").IsObject():
		return "[" + outline(schema.Get("items")) + "]"
	case properties.IsObject():
		var fields []string
		properties.ForEach(func(name, property gjson.Result) bool {
			field := name.Str
			if !slices.ContainsFunc(schema.Get("required").Array(), func(required gjson.Result) bool { return required.Str == name.Str }) {
				field += "?"
			}
			if field += ": " + outline(property); property.Get("description").Str != "" {
				field += " (" + property.Get("description").Str + ")"
			}
			fields = append(fields, field)
			return true
		})
		return "{" + strings.Join(fields, ", ") + "}"
	case schema.Get("type").Type == gjson.String:
		return schema.Get("type").Str
	}
	return "any"
}

// asText returns a message with its calls and results written out.
func asText(message *llm.Message) *llm.Message {
	written := *message
	written.Parts = nil
	for _, part := range message.Parts {
		switch {
		case part.Call != nil:
			text := `<tool_call>{"name": ` + encode(part.Call.Name) + `, "arguments": ` + part.Call.Arguments + "}</tool_call>"
			if !gjson.Valid(part.Call.Arguments) {
				text = "<tool_call>" + part.Call.Arguments + "</tool_call>"
			}
			if len(written.Parts) > 0 {
				text = "\n" + text
			}
			written.Parts = append(written.Parts, llm.Text(text))
		case part.Result != nil:
			// A result must not end its own tag, or the rest would pass for the user's words.
			text := strings.ReplaceAll(strings.TrimSuffix(part.Result.Text, "\n"), "</tool_response", `<\/tool_response`)
			if part.Result.IsError {
				text = "Error: " + text
			}
			written.Parts = append(written.Parts, llm.Text("<tool_response>\n"+text+"\n</tool_response>"))
			for _, image := range part.Result.Images {
				written.Parts = append(written.Parts, llm.Part{Kind: llm.KindImage, Image: &image})
			}
		default:
			written.Parts = append(written.Parts, part)
		}
	}
	return &written
}
