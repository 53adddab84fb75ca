// Package msg gives each sentence that a person reads a stable code and named
// parameters, so that a program can act on it and the workbench can translate it.
//
//	return msg.New("app.unreadable", "cannot read {name}: {cause}", name, err)
//
// Each {name} takes the next argument. {name:q} formats it with that verb of package fmt.
// The code and the text are constants: test/messages reads them from the source, and
// fails unless messages.ko.json has the code with the same parameters.
//
// In JSON, a message stands beside its English text: "summary" and "summary_msg".
// Text that only a model reads needs no code.
package msg

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Message is a sentence, or a part of one. It is also an error.
type Message struct {
	Code   string         `json:"code,omitempty" doc:"Absent from text that is not Ambit's own, such as a service's answer."`
	Params map[string]any `json:"params,omitempty" doc:"Each is a string, a number, a message or a list of messages."`
	Text   string         `json:"text" doc:"In English."`

	causes []error
}

// New makes a message. It wraps each argument that is an error, and joins a list with commas.
func New(code, text string, args ...any) *Message {
	m := &Message{Code: code, Text: text}
	if len(args) == 0 {
		return m
	}
	m.Params = make(map[string]any, len(args))
	var filled strings.Builder
	end := 0
	for place := range Placeholders(text) {
		if len(args) == 0 {
			break
		}
		filled.WriteString(text[end:place.start])
		filled.WriteString(m.set(place, args[0]))
		end, args = place.end, args[1:]
	}
	m.Text = filled.String() + text[end:]
	return m
}

// Plain is text without a code, such as a path or a service's own words. It is nil for "".
func Plain(text string) *Message {
	if text == "" {
		return nil
	}
	return &Message{Text: text}
}

// Beside returns the message that is stored beside text. Where there is none, as in an older record, it is Plain(text).
func Beside(text string, m *Message) *Message {
	if m == nil || m.Text != text {
		return Plain(text)
	}
	return m
}

// BesideEach is Beside for two lists.
func BesideEach(texts []string, messages []*Message) []*Message {
	if !slices.Equal(texts, Texts(messages)) {
		return Plains(texts)
	}
	return slices.Clip(messages)
}

// set records one parameter, and returns it as the text shows it.
func (m *Message) set(place Placeholder, arg any) string {
	switch arg := arg.(type) {
	case error:
		cause := Of(arg)
		if cause == nil {
			m.Params[place.Name] = ""
			return ""
		}
		m.causes = append(m.causes, arg)
		m.Params[place.Name] = cause
		return cause.Text
	case []*Message:
		m.Params[place.Name] = arg
		return strings.Join(Texts(arg), ", ")
	case []string:
		return m.set(place, strings.Join(arg, ", "))
	case int, int64:
		m.Params[place.Name] = arg
		return fmt.Sprintf("%"+place.verb, arg)
	}
	shown := fmt.Sprintf("%"+place.verb, arg)
	m.Params[place.Name] = shown
	return shown
}

// Error returns the English text, which is empty for nil.
func (m *Message) Error() string {
	if m == nil {
		return ""
	}
	return m.Text
}

// Unwrap returns the errors among the arguments, and those given to Wrapping.
func (m *Message) Unwrap() []error {
	if m == nil {
		return nil
	}
	return m.causes
}

// message lets Of find a Message that another error embeds.
func (m *Message) message() *Message { return m }

// Wrapping returns a copy in which errors.Is and errors.As also find cause, though the text leaves it out.
func (m *Message) Wrapping(cause error) *Message {
	if cause == nil {
		return m
	}
	wrapped := *m
	wrapped.causes = []error{m, cause}
	return &wrapped
}

// Map passes the text through change, as when secrets are masked. If that changes
// it, the code and the parameters are dropped, since they would tell what was hidden.
func (m *Message) Map(change func(string) string) *Message {
	if m == nil {
		return nil
	}
	if text := change(m.Text); text != m.Text {
		return &Message{Text: text, causes: []error{m}}
	}
	return m
}

// Holds reports whether m, or a message among its parameters, has the code of other. Unlike errors.Is, it works on a stored message.
func (m *Message) Holds(other *Message) bool { return holds(m, other.Code) }

// holds also takes the maps and lists that nested messages are once they have been read from JSON.
func holds(value any, code string) bool {
	switch value := value.(type) {
	case *Message:
		return value != nil && (value.Code == code || holds(slices.Collect(maps.Values(value.Params)), code))
	case map[string]any:
		params, _ := value["params"].(map[string]any)
		return value["code"] == code || holds(slices.Collect(maps.Values(params)), code)
	case []*Message:
		return slices.ContainsFunc(value, func(m *Message) bool { return holds(m, code) })
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return holds(item, code) })
	}
	return false
}

// Plural picks the message that fits a count.
func Plural(count int, one, other *Message) *Message {
	if count == 1 {
		return one
	}
	return other
}

// Texts returns the English text of each message.
func Texts(messages []*Message) (texts []string) {
	for _, m := range messages {
		texts = append(texts, m.Error())
	}
	return texts
}

// Plains is Plain for each text.
func Plains(texts []string) (messages []*Message) {
	for _, text := range texts {
		messages = append(messages, Plain(text))
	}
	return messages
}

// Join puts messages one after another, leaving out those that are nil. Its code, "joined", needs no translation.
func Join(separator string, messages ...*Message) *Message {
	items := slices.DeleteFunc(slices.Clone(messages), func(m *Message) bool { return m == nil })
	if len(items) < 2 {
		return cmp.Or(items...)
	}
	joined := &Message{Code: "joined", Params: map[string]any{"items": items, "separator": separator}, Text: strings.Join(Texts(items), separator)}
	for _, item := range items {
		joined.causes = append(joined.causes, item)
	}
	return joined
}

// Placeholder is a {name} or a {name:verb} in a text.
type Placeholder struct {
	Name       string
	verb       string
	start, end int
}

// Placeholders yields those of a text, in order. Other braces, as in a JSON example, are plain text.
func Placeholders(text string) iter.Seq[Placeholder] {
	return func(yield func(Placeholder) bool) {
		for start, r := range text {
			if r != '{' {
				continue
			}
			inside, _, closed := strings.Cut(text[start+1:], "}")
			name, verb, hasVerb := strings.Cut(inside, ":")
			if !closed || name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") != "" {
				continue
			}
			if !hasVerb {
				verb = "v"
			}
			if !yield(Placeholder{name, verb, start, start + len(inside) + 2}) {
				return
			}
		}
	}
}
