package textcall

import (
	"encoding/json"
	"strconv"
	"strings"

	"ambit/internal/llm"
)

// maxDepth bounds the nesting of a Python literal.
const maxDepth = 32

// python consumes name(key=literal, …) or a list of such calls, as Llama, Gemma and LFM write them.
func (r *reader) python() (calls []llm.Call) {
	one := func() bool {
		name, arguments := r.name(), map[string]any{}
		ok := name != "" && r.take("(") && r.items(")", func() (ok bool) {
			if key := r.name(); key != "" && r.take("=") {
				arguments[key], ok = r.literal(0)
			}
			return ok
		})
		calls = append(calls, llm.Call{Name: name, Arguments: Encode(arguments)})
		return ok
	}
	if listed := r.take("["); listed && r.items("]", one) || !listed && one() {
		return calls
	}
	return nil
}

// items consumes items with commas between them, and the token that ends them.
func (r *reader) items(end string, item func() bool) bool {
	for !r.take(end) {
		if !item() {
			return false
		}
		if !r.take(",") {
			return r.take(end)
		}
	}
	return true
}

func (r *reader) literal(depth int) (value any, ok bool) {
	switch {
	case depth > maxDepth:
		return nil, false
	case r.take("["):
		list := []any{}
		ok = r.items("]", func() bool {
			item, ok := r.literal(depth + 1)
			list = append(list, item)
			return ok
		})
		return list, ok
	case r.take("{"):
		object := map[string]any{}
		ok = r.items("}", func() bool {
			key, ok := r.quoted()
			if ok = ok && r.take(":"); ok {
				object[key], ok = r.literal(depth + 1)
			}
			return ok
		})
		return object, ok
	case strings.IndexAny(r.rest, `"'`) == 0:
		return r.quoted()
	}
	word := strings.NewReplacer("True", "true", "False", "false", "None", "null").Replace(r.name())
	return json.RawMessage(word), json.Valid([]byte(word))
}

// quoted consumes a string in one or three quotes of either kind.
func (r *reader) quoted() (string, bool) {
	if strings.IndexAny(r.rest, `"'`) != 0 {
		return "", false
	}
	quote := r.rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(r.rest, triple) {
		quote = triple
	}
	var text strings.Builder
	for rest := r.rest[len(quote):]; rest != ""; {
		if after, closed := strings.CutPrefix(rest, quote); closed {
			r.rest = after
			return text.String(), true
		}
		if strings.HasPrefix(rest, `\"`) || strings.HasPrefix(rest, `\'`) {
			text.WriteByte(rest[1])
			rest = rest[2:]
		} else if char, _, after, err := strconv.UnquoteChar(rest, 0); err == nil {
			text.WriteRune(char)
			rest = after
		} else { // Python keeps the backslash of an unknown escape.
			text.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	return "", false
}
