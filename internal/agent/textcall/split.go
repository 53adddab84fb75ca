package textcall

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"ambit/internal/llm"
)

const (
	fence = "```"
	// phiList precedes a JSON list of calls in Phi's form.
	phiList = "functools"
)

// marker is how a family of models sets a call apart. One that closes nothing has no close.
type marker struct{ open, close string }

func markers() []marker {
	return []marker{
		{"<tool_call>", "</tool_call>"},
		{"<tool_calls>", "</tool_calls>"},
		{"<function_call>", "</function_call>"},
		{"<|tool_call|>", "<|/tool_call|>"},
		{"<|tool_call_start|>", "<|tool_call_end|>"},
		{"<|python_tag|>", "<|eom_id|>"},
		{"[TOOL_REQUEST]", "[END_TOOL_REQUEST]"},
		{"[TOOL_CALLS]", ""},
		{functionTag, ""},
	}
}

func markerAt(text string) (marker, bool) {
	for _, m := range markers() {
		if strings.HasPrefix(text, m.open) {
			return m, true
		}
	}
	return marker{}, false
}

// split parts a reply into its words and its calls. Calls count where they are
// the whole reply or, behind a marker, its end, and where each names an offered
// tool. cut says that the output limit ended the reply.
func split(text string, request llm.Request, cut bool) (words string, calls []llm.Call) {
	written := unfenced(strings.TrimSpace(text))
	calls, pieces := parse(written, request.Tools)
	if calls == nil {
		if at := firstMarker(text); at >= 0 && !mayOpenBare(written) {
			words, written = strings.TrimRightFunc(text[:at], unicode.IsSpace), strings.TrimSpace(text[at:])
			calls, pieces = parse(written, request.Tools)
		}
	}
	if calls == nil && cut {
		calls = unfinished(written)
	} else if calls == nil {
		calls = garbled(written)
	}
	unknown := func(call llm.Call) bool { return !offered(request.Tools, call.Name) }
	if calls == nil || slices.ContainsFunc(calls, unknown) || introducesExample(words) || repeatsInput(append(pieces, written), request) {
		return text, nil
	}
	// The model may have meant to go on, and some servers close a call themselves.
	calls[len(calls)-1].Truncated = cut
	return words, calls
}

// cutAfterCalls returns a text up to the end of its calls, if a new line of something else follows them.
func cutAfterCalls(text string, request llm.Request) string {
	for _, m := range markers() {
		at := strings.LastIndex(text, m.close)
		if m.close == "" || at < 0 {
			continue
		}
		head, rest := text[:at+len(m.close)], text[at+len(m.close):]
		next := strings.TrimSpace(rest)
		if !strings.HasPrefix(strings.TrimLeft(rest, " \r"), "\n") || strings.HasPrefix(m.open, next) || strings.HasPrefix(next, m.open) {
			continue
		}
		if _, calls := split(head, request, false); calls != nil {
			return head
		}
	}
	return ""
}

// mayOpenBare keeps a marker inside a JSON string from being taken for one.
func mayOpenBare(text string) bool { return strings.HasPrefix(text, "{") }

func firstMarker(text string) int {
	for i := range len(text) {
		if text[i] != '<' && text[i] != '[' {
			continue
		}
		if _, found := markerAt(text[i:]); found && !inCode(text[:i]) {
			return i
		}
	}
	return -1
}

// inCode reports whether what follows this text is, in Markdown, code or a quotation.
func inCode(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return strings.Count(before, fence)%2 == 1 || strings.Count(before, "~~~")%2 == 1 || strings.Count(line, "`")%2 == 1 ||
		strings.HasPrefix(strings.TrimSpace(line), ">") || strings.HasPrefix(line, "    ") && strings.TrimSpace(before) != ""
}

func isCallLanguage(language string) bool {
	return slices.Contains([]string{"", "json", "xml", "tool_call", "tool_code"}, strings.ToLower(strings.TrimSpace(language)))
}

// unfenced returns what is inside a fence that starts the text and that nothing follows.
func unfenced(text string) string {
	rest, fenced := strings.CutPrefix(text, fence)
	if language, body, _ := strings.Cut(rest, "\n"); fenced && isCallLanguage(language) {
		return strings.TrimSpace(strings.TrimSuffix(body, fence))
	}
	return text
}

// introducesExample reports whether the last line before a call says that it is only shown.
func introducesExample(words string) bool {
	line := strings.ToLower(words[strings.LastIndexByte(words, '\n')+1:])
	return slices.ContainsFunc([]string{
		"example", "e.g.", "for instance", "such as", "like this", "like so", "looks like", "look like", "would", "could", "you can", "syntax", "format is",
		"says", "contains", "reads:", "예를 들", "예시", "예제", "예:", "형식", "처럼", "적혀",
	}, func(sign string) bool { return strings.Contains(line, sign) })
}

// unfinished returns the JSON call that a text begins, if it gets as far as the name.
func unfinished(text string) []llm.Call {
	if m, marked := markerAt(text); marked {
		text = text[len(m.open):]
	}
	text = strings.TrimLeft(text, "[ \t\r\n")
	if name := gjson.Get(text, "name"); strings.HasPrefix(text, "{") && name.Type == gjson.String {
		return []llm.Call{{Name: name.Str, Arguments: "{}"}}
	}
	return nil
}

// garbled returns the call between a pair of markers whose JSON is broken. That
// text stands as its arguments, so it cannot run, and the model is told why.
func garbled(text string) []llm.Call {
	m, _ := markerAt(text)
	inner, rest, closed := strings.Cut(text[len(m.open):], m.close)
	calls := unfinished(inner)
	if m.close == "" || !closed || rest != "" || calls == nil || gjson.Valid(inner) {
		return nil
	}
	calls[0].Arguments = strings.TrimSpace(inner)
	return calls
}
