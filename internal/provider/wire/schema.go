package wire

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/msg"
)

// maxSchemaNodes bounds a schema once its references are written out.
const maxSchemaNodes = 5000

// portableSchema returns a schema that every service takes: an object at the
// root, no references, and items on every array. It may allow more than the
// original, against which arguments are still checked.
//
// A schema that needs no change keeps its bytes, and so the order of its
// properties, which is the order in which models write them.
func portableSchema(raw json.RawMessage) (json.RawMessage, error) {
	var root Object
	if len(raw) > 0 && json.Unmarshal(raw, &root) != nil {
		return nil, msg.New("provider.schema_not_object", "its schema is not a JSON object")
	}
	rewriter := schemaRewriter{root: root}
	schema := rewriter.object(root, nil)
	if err := cmp.Or(rewriter.err, flattenRoot(schema)); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(schema, root) {
		return raw, nil
	}
	return json.Marshal(schema)
}

type schemaRewriter struct {
	root  Object
	nodes int
	err   error
}

// value rewrites a schema or a list of them; inside names the references being written out.
func (r *schemaRewriter) value(node any, inside []string) any {
	switch node := node.(type) {
	case Object:
		return r.object(node, inside)
	case []any:
		list := make([]any, len(node))
		for i, element := range node {
			list[i] = r.value(element, inside)
		}
		return list
	default:
		return node
	}
}

func (r *schemaRewriter) object(node Object, inside []string) Object {
	if r.nodes++; r.nodes > maxSchemaNodes {
		r.err = msg.New("provider.schema_too_large", "its schema has more than {limit} parts", maxSchemaNodes)
	}
	schema := Object{}
	if r.err != nil {
		return schema
	}
	// A reference to itself is left as a schema that allows anything.
	if ref, ok := node["$ref"].(string); ok && !slices.Contains(inside, ref) {
		schema = r.object(r.resolve(ref), append(slices.Clip(inside), ref))
	}
	for key, value := range node {
		switch key {
		case "$ref", "$defs", "definitions", "$schema", "$id":
		case "properties", "patternProperties", "dependentSchemas":
			named, _ := value.(Object)
			rewritten := Object{}
			for name, child := range named {
				rewritten[name] = r.value(child, inside)
			}
			schema[key] = rewritten
		case "items", "prefixItems", "contains", "additionalProperties", "propertyNames",
			"anyOf", "oneOf", "allOf", "not", "if", "then", "else":
			schema[key] = r.value(value, inside)
		default:
			schema[key] = value
		}
	}
	if hasType(schema, "array") && schema["items"] == nil {
		schema["items"] = Object{}
	}
	return schema
}

func (r *schemaRewriter) resolve(ref string) Object {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	var node any
	if err == nil && steps[0] == "#" {
		node = r.root
	}
	for _, step := range steps[1:] {
		node = child(node, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	if node == nil {
		r.err = msg.New("provider.schema_reference", "its schema refers to {ref:.80q}, which it does not contain", ref)
	}
	target, _ := node.(Object)
	return target
}

func child(node any, key string) any {
	switch node := node.(type) {
	case Object:
		return node[key]
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(node) {
			return node[i]
		}
	}
	return nil
}

func hasType(schema Object, name string) bool {
	types, _ := schema["type"].([]any)
	return schema["type"] == name || slices.Contains(types, any(name))
}

// flattenRoot makes the root a plain object that has the properties of all its alternatives.
func flattenRoot(schema Object) error {
	if schema["type"] != nil && !hasType(schema, "object") {
		return msg.New("provider.arguments_not_object", "its arguments are not an object")
	}
	properties := Object{}
	for _, key := range []string{"anyOf", "oneOf", "allOf"} {
		branches, _ := schema[key].([]any)
		for _, branch := range branches {
			more, _ := child(branch, "properties").(Object)
			for name, property := range more {
				if earlier, ok := properties[name]; ok && !reflect.DeepEqual(earlier, property) {
					property = Object{"anyOf": []any{earlier, property}}
				}
				properties[name] = property
			}
		}
		delete(schema, key)
	}
	own, _ := schema["properties"].(Object)
	maps.Copy(properties, own)
	schema["type"], schema["properties"] = "object", properties
	return nil
}
