package notion

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

type queryInput struct {
	Database string         `json:"database" jsonschema:"id or URL of a database or data source"`
	Filter   map[string]any `json:"filter,omitempty" jsonschema:"Notion's filter, such as {\"and\":[{\"property\":\"Status\",\"status\":{\"equals\":\"Done\"}}]}"`
	Sort     []string       `json:"sort,omitempty" jsonschema:"properties, created_time or last_edited_time; a leading - descends"`
	Cursor   string         `json:"cursor,omitempty"`
	connect.Paging
}

func (in queryInput) Title() string { return "Query " + in.Database + " in Notion" }

func query(ctx context.Context, c *connect.Client, in queryInput) (string, error) {
	source, err := find(ctx, c, in.Database, kindSource, kindDatabase, kindPage)
	switch {
	case err != nil:
		return "", err
	case kindOf(source) == kindPage:
		return "", errors.New("that is a page, not a database. notion_read shows it, with the links of any databases in it")
	case kindOf(source) == kindDatabase:
		return sources(source), nil
	}
	body, columns := map[string]any{}, propertiesOf(source)
	if len(in.Filter) > 0 {
		if body["filter"], err = fitFilter(columns, in.Filter); err != nil {
			return "", err
		}
	}
	if len(in.Sort) > 0 {
		if body["sorts"], err = sorts(columns, in.Sort); err != nil {
			return "", err
		}
	}
	rows, err := list(ctx, c, "data_sources/"+idOf(source)+"/query", body, in.Cursor, "There are no such rows.", func(row gjson.Result) string {
		return heading(row) + values(row, 200)
	})
	if connect.HasCode(err, "validation_error") {
		return "", fmt.Errorf("%w. Without a filter, this tool shows each property's type and options", err)
	} else if in.Cursor == "" {
		rows = schema(source) + "\nRows:\n" + rows
	}
	return rows, err
}

// match returns the index of the name that is meant: the exact one, or else one that differs by case and spaces. It is -1 if there is none.
func match(names []string, given string) int {
	if i := slices.Index(names, given); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(given)) })
}

// column finds a property by its name. "title" is also the title, whatever that is called.
func column(columns []property, given string) (property, error) {
	var names []string
	for _, p := range columns {
		names = append(names, p.name)
	}
	i := match(names, given)
	if i < 0 && strings.EqualFold(given, "title") {
		i = slices.IndexFunc(columns, func(p property) bool { return p.kind() == "title" })
	}
	if i < 0 {
		return property{}, fmt.Errorf("there is no property %.60q. notion_query shows those of a database; a page outside of one has only a title", given)
	}
	return columns[i], nil
}

// fitFilter spells each condition's property, type and option as the schema does. The type may be left out.
func fitFilter(columns []property, filter map[string]any) (_ map[string]any, err error) {
	for _, joint := range []string{"and", "or"} {
		parts, _ := filter[joint].([]any)
		for i, part := range parts {
			if inner, ok := part.(map[string]any); ok {
				if parts[i], err = fitFilter(columns, inner); err != nil {
					return nil, err
				}
			}
		}
	}
	name, named := filter["property"].(string)
	if !named {
		return filter, nil
	}
	p, err := column(columns, name)
	if err != nil {
		return nil, err
	}
	condition := maps.Clone(filter)
	delete(condition, "property")
	delete(condition, "type")
	if keys := slices.Collect(maps.Keys(condition)); len(keys) == 1 {
		// A formula's or rollup's condition has a level of its own, which is no type to correct.
		if inner, ok := condition[keys[0]].(map[string]any); ok && (keys[0] == p.kind() || p.kind() != "formula" && p.kind() != "rollup") {
			condition = inner
		}
	}
	for operator, operand := range condition {
		if text, ok := operand.(string); ok {
			if i := match(options(p), text); i >= 0 {
				condition[operator] = options(p)[i]
			}
		}
	}
	return map[string]any{"property": p.name, p.kind(): condition}, nil
}

func sorts(columns []property, keys []string) (all []map[string]string, _ error) {
	for _, key := range keys {
		name, descending := strings.CutPrefix(strings.TrimSpace(key), "-")
		sort := map[string]string{"direction": "ascending"}
		if descending {
			sort["direction"] = "descending"
		}
		if p, err := column(columns, name); err == nil {
			sort["property"] = p.name
		} else if name == "created_time" || name == "last_edited_time" {
			sort["timestamp"] = name
		} else {
			return nil, err
		}
		all = append(all, sort)
	}
	return all, nil
}
