package guide

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/agent/textcall"
	"ambit/internal/llm"
)

const (
	// maxThought bounds a step's thinking, in characters.
	maxThought = 300
	// minThought makes a model work an answer out before it gives one.
	minThought = 100
	// maxChoices bounds a list of allowed values. A server takes long over a longer one.
	maxChoices = 400
)

// property is a member of an object's schema.
type property struct {
	name, schema string
	optional     bool
}

// schema returns the schema of the next step.
func (g *Guide) schema(tools []llm.Tool) json.RawMessage {
	kinds := g.kinds()
	var forms []string
	for _, kind := range kinds {
		var start []property
		if len(kinds) > 1 {
			start = []property{{name: kindKey, schema: oneOf(string(kind))}}
		}
		least := 0
		if kind == question && g.situation.informed || kind == fix && g.progress.ran && !g.progress.passed && len(g.progress.shown) > 0 {
			least = minThought
		}
		start = append(start, property{name: "thought", schema: fmt.Sprintf(`{"type":"string","minLength":%d,"maxLength":%d}`, least, maxThought)})
		for _, rest := range g.choices(kind).members(tools) {
			forms = append(forms, object(slices.Concat(start, rest)...))
		}
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(forms, ",") + "]}")
}

// members returns each way in which a step may go on after its thought. There is always one.
func (c choices) members(tools []llm.Tool) (forms [][]property) {
	for _, t := range tools {
		for _, allowed := range c.calls(t.Name) {
			if !slices.ContainsFunc(slices.Collect(maps.Values(allowed)), func(values []string) bool { return len(values) == 0 }) {
				forms = append(forms, []property{{name: "tool", schema: oneOf(t.Name)}, {name: "arguments", schema: narrowed(gjson.ParseBytes(t.Schema), allowed)}})
			}
		}
	}
	endings := c.endings()
	if len(forms)+len(endings) == 0 {
		endings = []string{giveUp}
	}
	for _, name := range endings {
		forms = append(forms, []property{{name: name, schema: `{"type":"string","minLength":1}`}})
	}
	return forms
}

// narrowed returns a tool's schema with only the allowed values for some arguments.
// It keeps nothing but types and choices: servers differ in what else they can enforce, and refuse the rest.
func narrowed(schema gjson.Result, allowed limits) string {
	switch kind := schema.Get("type").Str; {
	case schema.Get("enum.0").Exists():
		return `{"enum":` + schema.Get("enum").Raw + "}"
	case kind == "array":
		return `{"type":"array","items":` + narrowed(schema.Get("items"), nil) + "}"
	case schema.Get("properties").IsObject():
	case kind == "object":
		return `{"type":"object","additionalProperties":true}`
	case kind == "":
		return `{"type":["string","number","boolean","null","array","object"]}`
	default:
		return `{"type":` + textcall.Encode(kind) + "}"
	}
	var properties []property
	schema.Get("properties").ForEach(func(name, member gjson.Result) bool {
		each := property{name: name.Str, schema: narrowed(member, nil)}
		each.optional = !slices.ContainsFunc(schema.Get("required").Array(), func(required gjson.Result) bool { return required.Str == name.Str })
		if values, limited := allowed[name.Str]; slices.Equal(values, omitted) {
			return true
		} else if limited {
			each.schema = oneOf(values...)
		}
		properties = append(properties, each)
		return true
	})
	return object(properties...)
}

func oneOf(values ...string) string { return `{"enum":` + textcall.Encode(values) + "}" }

// object keeps the order of the properties, which is the order in which the model writes them.
func object(properties ...property) string {
	var members []string
	required := []string{}
	for _, each := range properties {
		members = append(members, textcall.Encode(each.name)+":"+each.schema)
		if !each.optional {
			required = append(required, each.name)
		}
	}
	return `{"type":"object","properties":{` + strings.Join(members, ",") + `},"required":` + textcall.Encode(required) + `,"additionalProperties":false}`
}
