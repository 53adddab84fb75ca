// Package openapitest holds a connection's requests, and its fake's replies, to the vendor's OpenAPI document.
//
// It is stricter than the document in one way: a query parameter or a member of a
// request's body that is not described is an error, since a service would ignore it.
package openapitest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"ambit/internal/connect/connecttest"
)

// Spec is a document of OpenAPI 3.0 or 3.1. It is read at its first use, and a schema is compiled
// when an operation needs it, so the tests of a package share one. It is safe for concurrent use.
type Spec struct {
	// File is a name that connecttest.Fetched knows.
	File string
	// Amended replaces components, by reference, with JSON, where the document is behind the vendor's SDK.
	Amended map[string]string
	// Newer names the members of requests' bodies that the SDK has, and the document lacks.
	Newer []string

	once sync.Once
	err  error
	// paths are sorted, which puts a fixed segment before a parameter. parts holds each component by its reference.
	paths []pathItem
	parts map[string]gjson.Result
	// compiled holds a func() (*jsonschema.Resolved, error) by a schema's text.
	compiled sync.Map
}

type pathItem struct {
	segments   []string
	operations gjson.Result
}

func (s *Spec) load(t testing.TB) {
	t.Helper()
	path := connecttest.Fetched(t, s.File)
	s.once.Do(func() {
		var text []byte
		text, s.err = os.ReadFile(path)
		document := gjson.ParseBytes(text).Map()
		for template, operations := range document["paths"].Map() {
			s.paths = append(s.paths, pathItem{strings.Split(template, "/"), operations})
		}
		slices.SortFunc(s.paths, func(a, b pathItem) int { return slices.Compare(a.segments, b.segments) })
		s.parts = map[string]gjson.Result{}
		for kind, components := range document["components"].Map() {
			if kind == "examples" {
				continue
			}
			for name, component := range components.Map() {
				s.parts["#/components/"+kind+"/"+name] = component
			}
		}
		for reference, component := range s.Amended {
			s.parts[reference] = gjson.Parse(component)
		}
	})
	if s.err != nil {
		t.Fatal(s.err)
	}
}

// follow returns what a reference stands for, and anything else as it is.
func (s *Spec) follow(part gjson.Result) gjson.Result {
	if reference := part.Get("$ref"); reference.Exists() {
		return s.parts[reference.Str]
	}
	return part
}

// validate checks a JSON text against a schema of the document.
func (s *Spec) validate(schema gjson.Result, text []byte) error {
	compile, _ := s.compiled.LoadOrStore(schema.Raw, sync.OnceValues(func() (*jsonschema.Resolved, error) {
		definitions := map[string]*jsonschema.Schema{}
		root := s.convert(schema, definitions)
		root.Defs = definitions
		return root.Resolve(nil)
	}))
	resolved, err := compile.(func() (*jsonschema.Resolved, error))()
	if err != nil {
		return fmt.Errorf("the document's schema is not valid: %w", err)
	}
	var value any
	if json.Unmarshal(text, &value) != nil {
		return errors.New("it is not JSON")
	}
	return resolved.Validate(value)
}

// convert returns a schema as JSON Schema, and adds those that it refers to to definitions.
func (s *Spec) convert(from gjson.Result, definitions map[string]*jsonschema.Schema) *jsonschema.Schema {
	to, nullable, plain := new(jsonschema.Schema), false, []string{}
	several := func(list gjson.Result) (schemas []*jsonschema.Schema) {
		for _, item := range list.Array() {
			schemas = append(schemas, s.convert(item, definitions))
		}
		return schemas
	}
	for keyword, value := range from.Map() {
		switch keyword {
		case "$ref":
			name := strings.TrimPrefix(value.Str, "#/components/schemas/")
			if to.Ref = "#/$defs/" + name; definitions[name] == nil {
				definitions[name] = new(jsonschema.Schema) // it may refer to itself
				definitions[name] = s.convert(s.parts[value.Str], definitions)
			}
		case "properties":
			to.Properties = map[string]*jsonschema.Schema{}
			for name, property := range value.Map() {
				to.Properties[name] = s.convert(property, definitions)
			}
		case "items":
			to.Items = s.convert(value, definitions)
		case "additionalProperties":
			to.AdditionalProperties = s.convert(value, definitions)
		case "allOf":
			to.AllOf = several(value)
		case "anyOf":
			to.AnyOf = several(value)
		case "oneOf":
			to.OneOf = several(value)
		case "nullable":
			nullable = value.Bool()
		case "type":
			if to.Type = value.Str; value.IsArray() {
				plain = append(plain, `"type":`+value.Raw)
			}
		case "required", "enum", "const", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
			plain = append(plain, fmt.Sprintf("%q:%s", keyword, value.Raw))
		}
	}
	if len(plain) > 0 {
		rest := new(jsonschema.Schema)
		if err := json.Unmarshal([]byte("{"+strings.Join(plain, ",")+"}"), rest); err != nil {
			panic(err) // the document is pinned
		}
		to.AllOf = append(to.AllOf, rest)
	}
	if from.Type == gjson.False {
		to.Not = new(jsonschema.Schema)
	}
	if nullable {
		return &jsonschema.Schema{If: &jsonschema.Schema{Type: "null"}, Else: to}
	}
	return to
}
