package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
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
		dropNulls(value)
		if err = resolved.Validate(value); err == nil {
			// Through the checked value, so that 10.0 is an integer here too.
			checked, _ := json.Marshal(value) // it came from JSON
			err = json.Unmarshal(checked, &in)
		}
		if err != nil {
			cause := strings.TrimPrefix(err.Error(), "validating root: ")
			return in, fmt.Errorf("the arguments do not fit (%s). Call %s again with: %s", cause, name, outline(schema))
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

// dropNulls treats null as absent, which is what models mean by it.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, member any) bool { return member == nil })
		for _, member := range value {
			dropNulls(member)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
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
