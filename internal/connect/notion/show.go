package notion

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// maxOptions is how many of a property's options a schema shows.
const maxOptions = 50

// property is a column of a data source, or a page's value in one. Both have an id, a type, and a member named for the type.
type property struct {
	gjson.Result
	name string
}

func (p property) kind() string { return p.Get("type").String() }

// propertiesOf returns those of a page or data source, by name.
func propertiesOf(object gjson.Result) (all []property) {
	for name, value := range object.Get("properties").Map() {
		all = append(all, property{value, name})
	}
	slices.SortFunc(all, func(a, b property) int { return cmp.Compare(a.name, b.name) })
	return all
}

// content returns the member that a value's type names.
func content(value gjson.Result) gjson.Result {
	return value.Get(gjson.Escape(value.Get("type").String()))
}

func each(list gjson.Result, show func(gjson.Result) string) string {
	var shown []string
	for _, item := range list.Array() {
		shown = append(shown, show(item))
	}
	return strings.Join(shown, ", ")
}

func plainText(runs gjson.Result) string {
	var out strings.Builder
	for _, run := range runs.Array() {
		out.WriteString(run.Get("plain_text").String())
	}
	return out.String()
}

func nameOf(item gjson.Result) string { return cmp.Or(item.Get("name").String(), idOf(item)) }

// show returns a property's value as it would be given to set it, or nothing if it has none.
func show(value gjson.Result) string {
	switch inner := content(value); value.Get("type").String() {
	case "title", "rich_text":
		return plainText(inner)
	case "select", "status", "created_by", "last_edited_by", "place":
		return nameOf(inner)
	case "multi_select", "people", "files", "relation":
		if value.Get("has_more").Bool() {
			return each(inner, nameOf) + ", and more"
		}
		return each(inner, nameOf)
	case "date":
		return strings.TrimSuffix(inner.Get("start").String()+"/"+inner.Get("end").String(), "/")
	case "formula", "rollup":
		return show(inner)
	case "array":
		return each(inner, show)
	case "unique_id":
		return strings.TrimPrefix(inner.Get("prefix").String()+"-"+inner.Get("number").String(), "-")
	case "verification":
		return inner.Get("state").String()
	default:
		if inner.Type == gjson.JSON {
			return ""
		}
		return inner.String()
	}
}

// heading describes a page or a database in two lines.
func heading(object gjson.Result) string {
	kind := "database"
	if kindOf(object) == kindPage {
		kind = "page"
	}
	if object.Get("in_trash").Bool() {
		kind += ", in the trash"
	}
	return fmt.Sprintf("%s [%s]\n  id %s · edited %.16s · %s\n", titleOf(object), kind, idOf(object), object.Get("last_edited_time").String(), linkOf(object))
}

func linkOf(object gjson.Result) string { return connect.Line(object.Get("url").String(), 500) }

// values lists a page's properties that are set, other than its title, each cut to limit.
func values(page gjson.Result, limit int) string {
	var out strings.Builder
	for _, p := range propertiesOf(page) {
		if value := connect.Line(show(p.Result), limit); value != "" && p.kind() != "title" {
			fmt.Fprintf(&out, "  %s: %s\n", connect.Line(p.name, 100), value)
		}
	}
	return out.String()
}

func options(column property) (names []string) {
	for _, option := range content(column.Result).Get("options.#.name").Array() {
		names = append(names, option.String())
	}
	return names
}

func schema(source gjson.Result) string {
	var out strings.Builder
	out.WriteString(heading(source) + "Properties:\n")
	for _, column := range propertiesOf(source) {
		fmt.Fprintf(&out, "  %s (%s)", connect.Line(column.name, 100), column.kind())
		names := options(column)
		for _, name := range names[:min(len(names), maxOptions)] {
			out.WriteString(" " + strconv.Quote(name))
		}
		if len(names) > maxOptions {
			fmt.Fprintf(&out, " and %d more", len(names)-maxOptions)
		}
		out.WriteString("\n")
	}
	return out.String()
}
