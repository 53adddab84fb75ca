package guide

import (
	_ "embed"
	"encoding/json"
	"strings"

	"ambit/internal/agent/textcall"
	"ambit/internal/llm"
)

//go:embed steps.md
var steps string

// manual ends on the tools, so that conversations with different ones share most of a server's cache.
func manual(tools []llm.Tool) string {
	var text strings.Builder
	text.WriteString(steps)
	for _, t := range tools {
		text.WriteString(textcall.Line(t) + "\n")
	}
	return text.String()
}

// stepText writes a reply out as the model would have written it.
func stepText(message *llm.Message) string {
	start := `{"thought": ""`
	for _, part := range message.Parts {
		if part.Kind == llm.KindReasoning {
			start = `{"thought": ` + textcall.Encode(part.Text)
		}
	}
	var lines []string
	for _, call := range message.Calls() {
		if !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
		lines = append(lines, start+`, "tool": `+textcall.Encode(call.Name)+`, "arguments": `+call.Arguments+"}")
	}
	if lines == nil && message.Text() != "" {
		return start + `, "answer": ` + textcall.Encode(message.Text()) + "}"
	}
	return strings.Join(lines, "\n")
}

// resultText takes the numbers from a file's lines, since a small model copies them into its edits.
func resultText(tool, text string) string {
	if tool != "read_file" && tool != "edit_file" {
		return text
	}
	var plain strings.Builder
	for line := range strings.Lines(text) {
		content, _ := unnumbered(line)
		plain.WriteString(content)
	}
	return plain.String()
}

// unnumbered returns a line that a file tool has shown as it is in the file, and whether it was one.
func unnumbered(line string) (string, bool) {
	rest := strings.TrimLeft(line, "0123456789")
	if content, found := strings.CutPrefix(rest, "\t"); found && rest != line {
		return content, true
	}
	return line, false
}
