package notiontest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func (f *Fake) query(c call, source *Source) object {
	rows := slices.DeleteFunc(slices.Clone(f.pages), func(page *Page) bool { return page.Parent != source.ID || page.InTrash })
	if filter := c.body.Get("filter"); filter.Exists() {
		fits, refusal := source.filter(filter)
		if refusal != nil {
			return refusal
		}
		rows = slices.DeleteFunc(rows, func(row *Page) bool { return !fits(row) })
	}
	for _, sort := range slices.Backward(c.body.Get("sorts").Array()) {
		column, sign := source.column(sort.Get("property").String()), 1
		if column == nil && !sort.Get("timestamp").Exists() {
			return invalid("Could not find sort property with name or id: %s", sort.Get("property"))
		} else if sort.Get("direction").String() == "descending" {
			sign = -1
		}
		slices.SortStableFunc(rows, func(a, b *Page) int {
			if column == nil {
				return sign * cmp.Compare(a.ID, b.ID) // ids grow with time
			}
			return sign * compare(a.value(*column), b.value(*column))
		})
	}
	return paged(rows, c.body.Get("start_cursor").String(), c.body.Get("page_size").Int(), f.pageObject)
}

func compare(a, b any) int {
	x, numeric := a.(float64)
	if y, ok := b.(float64); ok && numeric {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

// filter returns the test that a filter stands for, or a refusal.
func (s *Source) filter(filter gjson.Result) (func(*Page) bool, object) {
	if filter.Get("property").Exists() {
		return s.condition(filter)
	}
	either, parts := filter.Get("or").IsArray(), filter.Get("and")
	if either {
		parts = filter.Get("or")
	} else if !parts.IsArray() {
		return nil, invalid("body failed validation. Fix one: body.filter.and, body.filter.or or body.filter.property should be defined.")
	}
	var tests []func(*Page) bool
	for _, part := range parts.Array() {
		test, refusal := s.filter(part)
		if refusal != nil {
			return nil, refusal
		}
		tests = append(tests, test)
	}
	return func(row *Page) bool {
		return slices.ContainsFunc(tests, func(test func(*Page) bool) bool { return test(row) == either }) == either
	}, nil
}

func (s *Source) condition(filter gjson.Result) (func(*Page) bool, object) {
	column := s.column(filter.Get("property").String())
	if column == nil {
		return nil, invalid("Could not find property with name or id: %s", filter.Get("property"))
	}
	operator, operand := filter.Get(column.Type+".@keys.0").String(), filter.Get(column.Type+".@values.0")
	if operator == "" {
		return nil, invalid("The property's type %s does not match the filter.", column.Type)
	} else if column.hasOptions() && operand.Type == gjson.String && !slices.Contains(column.Options, operand.Str) {
		return nil, invalid("%s option %q not found for property %q. Available options: %q.", column.Type, operand.Str, column.Name, column.Options)
	}
	above := func(value any) bool { return value != nil && compare(value, operand.Value()) > 0 }
	below := func(value any) bool { return value != nil && compare(value, operand.Value()) < 0 }
	test := map[string]func(any) bool{
		"equals": func(value any) bool {
			return compare(value, operand.Value()) == 0 || value == nil && operand.Type == gjson.False
		},
		"does_not_equal": func(value any) bool { return compare(value, operand.Value()) != 0 },
		"contains": func(value any) bool {
			return strings.Contains(strings.ToLower(fmt.Sprint(value)), strings.ToLower(operand.Str))
		},
		"is_empty":     func(value any) bool { return value == nil || value == "" },
		"greater_than": above, "after": above, "less_than": below, "before": below,
	}[operator]
	if test == nil {
		return nil, invalid("body failed validation. Fix one: body.filter.%s.equals should be defined.", column.Type)
	}
	return func(row *Page) bool { return test(row.value(*column)) }, nil
}
