package textcall

import (
	"html"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/llm"
)

// repeatsInput reports whether any of the pieces stands in what the model was given to
// read: then it repeats that, and a file or a page must not make calls that way.
func repeatsInput(pieces []string, request llm.Request) bool {
	for i, piece := range pieces {
		pieces[i] = normalize(piece)
	}
	for _, message := range request.Messages {
		for _, part := range message.Parts {
			read := part.Text
			if part.Result != nil {
				read = part.Result.Text
			} else if message.Role != llm.User || !strings.HasPrefix(read, "<") {
				continue // attachments, hooks' output and the notes of a compaction all come in tags
			}
			if read = normalize(read); slices.ContainsFunc(pieces, func(piece string) bool { return strings.Contains(read, piece) }) {
				return true
			}
		}
	}
	return false
}

// normalize keeps a text's letters, digits and brackets. So it is the same in a JSON
// string, in HTML or Markdown, in a diff or a comment, and with line numbers.
func normalize(text string) string {
	var kept strings.Builder
	unescape := strings.NewReplacer(`\n`, "", `\r`, "", `\t`, "", `\u003c`, "<", `\u003e`, "", `\u0026`, "")
	for line := range strings.Lines(text) {
		if rest, numbered := strings.CutPrefix(strings.TrimLeft(line, "0123456789"), "\t"); numbered {
			line = rest
		}
		for _, char := range unescape.Replace(html.UnescapeString(line)) {
			if unicode.IsLetter(char) || unicode.IsDigit(char) || strings.ContainsRune("(){}[]<", char) {
				kept.WriteRune(char)
			}
		}
	}
	return kept.String()
}
