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

	"ambit/internal/truncate"
)

// New builds a tool whose schema comes from In. A field is required unless its
// json tag has omitempty, its jsonschema tag is its description, and its alias
// tag lists other names by which models call it. In may be a Converter.
func New[In any](spec Spec, prepare func(context.Context, In) (*Action, error)) *Tool {
	input := newInput[In](spec.Name)
	return &Tool{Spec: spec, Schema: input.sent, Canonical: input.canonical, Prepare: func(ctx context.Context, arguments string) (*Action, error) {
		in, err := input.decode(arguments)
		if err != nil {
			return nil, err
		}
		return prepare(ctx, in)
	}}
}

// NewDrafted is New for a tool whose calls join the drafts, of type D, that drafter begins.
func NewDrafted[In any, D Draft](spec Spec, drafter Drafter, stage func(context.Context, D, In) (Result, error)) *Tool {
	input := newInput[In](spec.Name)
	return &Tool{Spec: spec, Schema: input.sent, Canonical: input.canonical, Drafter: drafter, Stage: func(ctx context.Context, draft Draft, arguments string) (Result, error) {
		in, err := input.decode(arguments)
		if err != nil {
			return Result{}, err
		}
		return stage(ctx, draft.(D), in)
	}}
}

// input reads a tool's arguments as an In.
type input[In any] struct {
	tool   string
	schema *jsonschema.Schema
	// sent is the schema as a model gets it.
	sent      json.RawMessage
	resolved  func() (*jsonschema.Resolved, error)
	spellings func() spellings
}

// newInput panics if In has no schema, which is a mistake in the program rather than in its input.
func newInput[In any](name string) *input[In] {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	dropNullTypes(schema)
	sent := schema.CloneSchemas()
	dropClosedMarks(sent)
	encoded, err := json.Marshal(sent)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	return &input[In]{
		tool: name, schema: schema, sent: encoded,
		resolved: sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) }),
		spellings: sync.OnceValue(func() spellings {
			all := spellings{}
			all.add(reflect.TypeFor[In]())
			return all
		}),
	}
}

// parse returns the arguments in their canonical form, unchecked.
func (i *input[In]) parse(arguments string) (value any, err error) {
	if strings.TrimSpace(arguments) == "" {
		arguments = "{}"
	}
	if err := json.Unmarshal([]byte(arguments), &value); err != nil {
		return nil, err
	}
	value = i.spellings().canonical(i.schema, value)
	converter, converts := any(new(In)).(Converter)
	if object, isObject := value.(map[string]any); isObject && converts {
		converter.Convert(object)
	}
	return value, nil
}

func (i *input[In]) canonical(arguments string) string {
	value, err := i.parse(arguments)
	if err != nil {
		return arguments
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}

func (i *input[In]) decode(arguments string) (In, error) {
	var in In
	value, err := i.parse(arguments)
	if err != nil {
		return in, fmt.Errorf("the arguments are not valid JSON (%w). Call %s again with one JSON object: %s", err, i.tool, outline(i.schema))
	}
	resolved, err := i.resolved()
	if err != nil {
		return in, err
	}
	if err = resolved.Validate(value); err == nil {
		// Through the checked value, so that 10.0 is an integer here too.
		checked, _ := json.Marshal(value) // it came from JSON
		err = json.Unmarshal(checked, &in)
	}
	if err != nil {
		return in, fmt.Errorf("the arguments do not fit (%s). Call %s again with: %s", brief(err.Error()), i.tool, outline(i.schema))
	}
	return in, nil
}

// dropClosedMarks removes "additionalProperties":false, which would be sent with every
// request and tells a model nothing. Calls are still checked against it.
func dropClosedMarks(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if extra := schema.AdditionalProperties; extra != nil && extra.Not != nil {
		schema.AdditionalProperties = nil
	}
	dropClosedMarks(schema.Items)
	for _, property := range schema.Properties {
		dropClosedMarks(property)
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

// brief cuts the middle from a validator's complaint, which quotes the whole value.
func brief(complaint string) string {
	const side = 150
	text := strings.TrimPrefix(complaint, "validating root: ")
	if len(text) > 2*side {
		return truncate.Head(text, side) + " … " + truncate.Tail(text, side)
	}
	return text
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
