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
	return Recognise(&describer{model: model, history: History{Assistant: withMarkers}})
}

type describer struct {
	model   llm.Model
	history History
}

func (d *describer) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	request.Messages = d.history.Write(request.Messages)
	if len(request.Tools) > 0 {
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
		lines = append(lines, Line(t))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Line describes a tool as an item of a list.
func Line(t llm.Tool) string { return "- " + t.Name + " " + Outline(t.Schema) + ": " + t.Description }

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

// withMarkers writes a reply out with its calls as the manual asks for them.
func withMarkers(message *llm.Message) string {
	var pieces []string
	if text := message.Text(); text != "" {
		pieces = append(pieces, text)
	}
	for _, call := range message.Calls() {
		written := call.Arguments
		if gjson.Valid(written) {
			written = `{"name": ` + Encode(call.Name) + `, "arguments": ` + written + "}"
		}
		pieces = append(pieces, "<tool_call>"+written+"</tool_call>")
	}
	return strings.Join(pieces, "\n")
}
