package tool

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Converter is an input type that also takes arguments which differ from its
// own in more than their names, such as a last line in place of a count.
type Converter interface {
	// Convert rewrites the arguments in place. What is ambiguous it leaves, to be refused.
	Convert(arguments map[string]any)
}

// HasName reports whether a call of that name means this tool, by one of its Aliases or in another case.
func (s Spec) HasName(name string) bool {
	return slices.ContainsFunc(append(strings.Fields(s.Aliases), s.Name), func(own string) bool { return fold(own) == fold(name) })
}

// fold makes filePath, file-path and file_path the same.
func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// spellings maps the folded names and aliases of an input's fields, at any depth, to their real names.
type spellings map[string]string

func (s spellings) add(input reflect.Type) {
	if input.Kind() == reflect.Slice || input.Kind() == reflect.Pointer {
		s.add(input.Elem())
	}
	if input.Kind() != reflect.Struct {
		return
	}
	for field := range input.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		for _, alias := range append(strings.Fields(field.Tag.Get("alias")), name) {
			s[fold(alias)] = name
		}
		s.add(field.Type)
	}
}

// canonical undoes the habits of models and of servers' call parsers: another
// name for a field, null for one that is left out, JSON inside a string where
// no string can go, and one object given alone or flat where a list is wanted.
func (s spellings) canonical(schema *jsonschema.Schema, value any) any {
	if schema == nil {
		return value
	}
	if text, quoted := value.(string); quoted && slices.Contains([]string{"object", "array", "integer", "number", "boolean"}, schema.Type) {
		var inner any
		if json.Unmarshal([]byte(text), &inner) == nil && inner != nil {
			value = inner
		}
	}
	if object, alone := value.(map[string]any); alone && listsObjects(schema) {
		value = []any{object}
	}
	switch value := value.(type) {
	case map[string]any:
		if open := schema.AdditionalProperties; open != nil && reflect.ValueOf(*open).IsZero() {
			break // its members may be anything, so null is one of their values
		}
		maps.DeleteFunc(value, func(_ string, member any) bool { return member == nil })
		s.rename(schema, value)
		s.nest(schema, value)
		for name, member := range value {
			value[name] = s.canonical(schema.Properties[name], member)
		}
	case []any:
		for i, item := range value {
			value[i] = s.canonical(schema.Items, item)
		}
	}
	return value
}

func listsObjects(schema *jsonschema.Schema) bool {
	return schema.Items != nil && schema.Items.Properties != nil
}

// rename gives members their real names. Two spellings that disagree both stay, to be refused.
func (s spellings) rename(schema *jsonschema.Schema, object map[string]any) {
	for _, given := range slices.Sorted(maps.Keys(object)) {
		name := s[fold(given)]
		if schema.Properties[given] != nil || schema.Properties[name] == nil {
			continue
		}
		if other, taken := object[name]; !taken || reflect.DeepEqual(other, object[given]) {
			object[name] = object[given]
			delete(object, given)
		}
	}
}

// nest makes a required list that is missing out of the members that belong to one of its items.
func (s spellings) nest(schema *jsonschema.Schema, object map[string]any) {
	for _, name := range schema.Required {
		list := schema.Properties[name]
		if object[name] != nil || !listsObjects(list) {
			continue
		}
		item := map[string]any{}
		for given, member := range object {
			if schema.Properties[given] == nil && list.Items.Properties[s[fold(given)]] != nil {
				item[given] = member
				delete(object, given)
			}
		}
		if len(item) > 0 {
			object[name] = []any{item}
		}
	}
}
