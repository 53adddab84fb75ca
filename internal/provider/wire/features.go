package wire

import (
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Feature is an optional part of a request, which some servers or models refuse.
type Feature struct {
	Name string
	// ErrorPhrases are lower-case phrases, any of which in an error blames this feature.
	ErrorPhrases []string
	// Consequence tells the user what going without it means, if that matters to them.
	Consequence *msg.Message
}

// Features remembers what one server has refused.
type Features struct {
	tried   []Feature
	refused map[string]string
}

// Try reports whether to use a feature in the request being built. If the
// server then blames it, the request is built again and Try says no. Of several
// that match an error, the first tried is blamed.
func (f *Features) Try(feature Feature) bool {
	if f.Refusal(feature.Name) != "" {
		return false
	}
	f.tried = append(f.tried, feature)
	return true
}

// Refusal returns the message with which a feature was refused, or "".
func (f *Features) Refusal(name string) string { return f.refused[name] }

func (f *Features) learn(failure *Failure) (Feature, bool) {
	for _, feature := range f.tried {
		if failure.mentions(feature.ErrorPhrases...) {
			if f.refused == nil {
				f.refused = map[string]string{}
			}
			f.refused[feature.Name] = failure.Error()
			return feature, true
		}
	}
	return Feature{}, false
}

// Field is a feature that is refused by its own name.
func Field(name string) Feature { return Feature{Name: name, ErrorPhrases: []string{name}} }

// Effort is a dialect's last way to ask for a reasoning effort.
func Effort(effort llm.Effort, signs ...string) Feature {
	return Feature{
		Name:         "effort " + string(effort),
		ErrorPhrases: signs,
		Consequence:  msg.New("provider.effort_refused", "This model does not take the reasoning effort {effort:q}; using its default.", effort),
	}
}

// ReplySchema is a dialect's way to hold a reply to a schema.
func ReplySchema() Feature {
	return Feature{
		Name:         "reply schema",
		ErrorPhrases: []string{"response_format", "json_schema", "json schema", "grammar"},
		Consequence:  msg.New("provider.no_schema", "This server cannot hold the model's replies to a schema, so the model may make more mistakes."),
	}
}

// smallOutput is a bound on a reply that every model takes.
const smallOutput = 4096

// largeOutput is a bound above that, as a generous budget sets.
func largeOutput() Feature {
	return Feature{Name: "large output bound", ErrorPhrases: []string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"}}
}
