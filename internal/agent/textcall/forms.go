package textcall

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/llm"
)

const functionTag = "<function="

// reader consumes a text from its start.
type reader struct {
	rest  string
	tools []llm.Tool
}

// parse returns the calls that make up the whole text, or nil, and the piece of text that stands for each. Nothing is repaired.
func parse(text string, tools []llm.Tool) (all []llm.Call, pieces []string) {
	r := &reader{text, tools}
	for r.take(""); r.rest != ""; r.take(";") {
		from := r.rest
		m, marked := markerAt(r.rest)
		if marked && m.open != functionTag {
			r.take(m.open)
		}
		if strings.IndexAny(r.rest, "{[") == 0 { // this is a call also without its marker
			from = r.rest
		}
		calls := r.calls(marked)
		if calls == nil {
			return nil, nil
		}
		pieces = append(pieces, from[:len(from)-len(r.rest)])
		// A server may take the closing marker for the end of the reply, and leave it out.
		r.take(m.close)
		all = append(all, calls...)
	}
	return all, pieces
}

// take consumes a token, if it is next, and the space around it.
func (r *reader) take(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(r.rest), token)
	r.rest = strings.TrimSpace(rest)
	return found
}

// until consumes the text up to a token, and the token.
func (r *reader) until(token string) (text string, found bool) {
	text, r.rest, found = strings.Cut(r.rest, token)
	return text, found
}

func (r *reader) name() string {
	end := strings.IndexFunc(r.rest+" ", func(c rune) bool {
		return c != '_' && c != '-' && c != '.' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	})
	name := r.rest[:end]
	r.rest = r.rest[end:]
	return name
}

// json consumes a JSON value, if one is next.
func (r *reader) json() (gjson.Result, bool) {
	var raw json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(r.rest))
	if decoder.Decode(&raw) != nil {
		return gjson.Result{}, false
	}
	r.rest = r.rest[decoder.InputOffset():]
	return gjson.ParseBytes(raw), true
}

// calls consumes one call, or one list of them. Some forms count only behind a marker.
func (r *reader) calls(marked bool) []llm.Call {
	if r.take(functionTag) {
		name := r.name()
		if !r.take(">") {
			return nil
		}
		calls := r.named(name, `<parameter=`, ">", "</parameter>")
		if !r.take("</function>") {
			return nil
		}
		return calls
	}
	r.take(phiList)
	if value, ok := r.json(); ok {
		return fromJSON(value, marked)
	}
	start := r.rest
	if name := r.name(); marked && name != "" && !strings.HasPrefix(r.rest, "(") {
		r.take("[ARGS]")
		return r.named(name, "<arg_key>", "<arg_value>", "</arg_value>")
	}
	r.rest = start
	return r.python()
}

// named consumes the arguments that follow a name: a JSON object, or a tag for each.
func (r *reader) named(name, open, between, end string) []llm.Call {
	if value, ok := r.json(); ok {
		if !value.IsObject() {
			return nil
		}
		return []llm.Call{{Name: name, Arguments: value.Raw}}
	}
	arguments := map[string]any{}
	for r.take(open) {
		key, keyed := r.until(between)
		value, closed := r.until(end)
		if !keyed || !closed {
			return nil
		}
		arguments[strings.TrimSuffix(strings.TrimSpace(key), "</arg_key>")] = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
	}
	return []llm.Call{{Name: name, Arguments: Encode(r.typed(name, arguments))}}
}

// typed reads as JSON each value that the tool's schema says is no string.
func (r *reader) typed(name string, arguments map[string]any) map[string]any {
	for _, t := range r.tools {
		if t.Name != name {
			continue
		}
		for key, property := range gjson.GetBytes(t.Schema, "properties").Map() {
			if text, given := arguments[key].(string); given && cmp.Or(property.Get("type").Str, "string") != "string" && gjson.Valid(text) {
				arguments[key] = json.RawMessage(text)
			}
		}
	}
	return arguments
}

// fromJSON takes {name, arguments}, its usual variants, and lists of them.
// Without a marker the arguments must be there, since much else has a name.
func fromJSON(value gjson.Result, marked bool) (calls []llm.Call) {
	if list := value.Get("tool_calls"); list.IsArray() {
		value = list
	}
	for _, item := range value.Array() {
		if inner := first(item, "function", "tool_call"); inner.IsObject() {
			item = inner
		}
		name, arguments := first(item, "name", "tool", "function"), first(item, "arguments", "parameters", "args", "input")
		switch {
		case arguments.Type == gjson.String && gjson.Valid(arguments.Str):
			arguments = gjson.Parse(arguments.Str)
		case !arguments.Exists() && marked && len(item.Map()) == 1:
			arguments = gjson.Parse("{}")
		}
		// With a description it is a tool's definition.
		if name.Type != gjson.String || !arguments.IsObject() || item.Get("description").Exists() {
			return nil
		}
		calls = append(calls, llm.Call{Name: name.Str, Arguments: arguments.Raw})
	}
	return calls
}

func first(object gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		if value := object.Get(key); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// Encode writes JSON as a model would, with < and & as they are.
func Encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // callers give only strings, and what was read as JSON
	return strings.TrimSpace(text.String())
}
