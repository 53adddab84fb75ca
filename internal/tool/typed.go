package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// New builds a tool whose schema comes from In. A field is required unless its
// json tag has omitempty, and its jsonschema tag is its description.
func New[In any](spec Spec, prepare func(context.Context, In) (*Action, error)) *Tool {
	schema, decode := typed[In](spec.Name)
	return &Tool{Spec: spec, Schema: schema, Prepare: func(ctx context.Context, arguments string) (*Action, error) {
		in, err := decode(arguments)
		if err != nil {
			return nil, err
		}
		return prepare(ctx, in)
	}}
}

// NewDrafted is New for a tool whose calls join the drafts, of type D, that drafter begins.
func NewDrafted[In any, D Draft](spec Spec, drafter Drafter, stage func(context.Context, D, In) (Result, error)) *Tool {
	schema, decode := typed[In](spec.Name)
	return &Tool{Spec: spec, Schema: schema, Drafter: drafter, Stage: func(ctx context.Context, draft Draft, arguments string) (Result, error) {
		in, err := decode(arguments)
		if err != nil {
			return Result{}, err
		}
		return stage(ctx, draft.(D), in)
	}}
}

// typed returns the schema of In and a decoder that enforces it. It panics if
// In has no schema, which is a mistake in the program rather than in its input.
func typed[In any](name string) (json.RawMessage, func(string) (In, error)) {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	dropNullTypes(schema)
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	resolve := sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) })
	return encoded, func(arguments string) (In, error) {
		var in In
		if strings.TrimSpace(arguments) == "" {
			arguments = "{}"
		}
		var value any
		if err := json.Unmarshal([]byte(arguments), &value); err != nil {
			return in, fmt.Errorf("the arguments are not valid JSON (%w). Call %s again with one JSON object: %s", err, name, outline(schema))
		}
		resolved, err := resolve()
		if err != nil {
			return in, err
		}
		value = asMeant(schema, value)
		if err = resolved.Validate(value); err == nil {
			// Through the checked value, so that 10.0 is an integer here too.
			checked, _ := json.Marshal(value) // it came from JSON
			err = json.Unmarshal(checked, &in)
		}
		if err != nil {
			return in, fmt.Errorf("the arguments do not fit (%s). Call %s again with: %s", brief(err.Error()), name, outline(schema))
		}
		return in, nil
	}
}

// dropNullTypes makes slices and pointers plain types, which every provider accepts.
func dropNullTypes(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	dropNullTypes(schema.Items)
	for _, property := range schema.Properties {
		dropNullTypes(property)
	}
}

// asMeant undoes two habits of models and of servers' call parsers: null for a
// field that is left out, and JSON inside a string where no string can go.
func asMeant(schema *jsonschema.Schema, value any) any {
	if schema == nil {
		return value
	}
	if text, quoted := value.(string); quoted && slices.Contains([]string{"object", "array", "integer", "number", "boolean"}, schema.Type) {
		var inner any
		if json.Unmarshal([]byte(text), &inner) == nil && inner != nil {
			value = inner
		}
	}
	switch value := value.(type) {
	case map[string]any:
		if open := schema.AdditionalProperties; open != nil && reflect.ValueOf(*open).IsZero() {
			break // its members may be anything, so null is one of their values
		}
		for name, member := range value {
			if value[name] = asMeant(schema.Properties[name], member); member == nil {
				delete(value, name)
			}
		}
	case []any:
		for i, item := range value {
			value[i] = asMeant(schema.Items, item)
		}
	}
	return value
}

// brief cuts the middle from a validator's complaint, which quotes the whole value.
func brief(complaint string) string {
	const side = 150
	text := []rune(strings.TrimPrefix(complaint, "validating root: "))
	if len(text) > 2*side {
		return string(text[:side]) + " … " + string(text[len(text)-side:])
	}
	return string(text)
}

// outline is a schema in brief, such as {path: string, limit?: integer}.
func outline(schema *jsonschema.Schema) string {
	if schema.Items != nil {
		return "[" + outline(schema.Items) + "]"
	}
	if schema.Type != "object" || schema.Properties == nil {
		return schema.Type
	}
	var fields []string
	for _, name := range schema.PropertyOrder {
		mark := "?"
		if slices.Contains(schema.Required, name) {
			mark = ""
		}
		fields = append(fields, name+mark+": "+outline(schema.Properties[name]))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
