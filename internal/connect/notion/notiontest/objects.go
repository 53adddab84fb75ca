package notiontest

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

const (
	botID     = "1a2b3c4d-0000-4000-8000-ffffffffffff"
	workspace = "Example workspace"
	edited    = "2026-01-05T09:00:00.000Z"
)

func bot() object {
	return object{
		"object": "user", "id": botID, "name": "Ambit", "avatar_url": nil, "type": "bot",
		"bot": object{"owner": object{"type": "workspace", "workspace": true}, "workspace_id": botID, "workspace_name": workspace},
	}
}

// person is nil unless there is such a member.
func (f *Fake) person(id string) object {
	for _, u := range f.users {
		if u.id == id {
			return object{"object": "user", "id": id, "name": u.name, "avatar_url": nil, "type": "person", "person": object{"email": u.email}}
		}
	}
	return nil
}

func richText(text string) []object {
	if text == "" {
		return []object{}
	}
	return []object{{"type": "text", "text": object{"content": text, "link": nil}, "plain_text": text, "href": nil}}
}

// described adds to what pages, databases and data sources share. Only a page has its title among its properties.
func described(kind, id, title string, more object) object {
	slug := strings.Join(strings.FieldsFunc(title, func(r rune) bool { return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') }), "-")
	o := object{
		"object": kind, "id": id, "created_time": edited, "last_edited_time": edited, "in_trash": false, "public_url": nil, "icon": nil, "cover": nil,
		"url": "https://www.notion.so/" + strings.TrimPrefix(slug+"-", "-") + strings.ReplaceAll(id, "-", ""),
	}
	if maps.Copy(o, more); kind != "page" {
		o["title"] = richText(title)
	}
	return o
}

func option(name string) object {
	return object{"id": "option-" + name, "name": name, "color": "default"}
}

func listOf(names []string, render func(string) object) []object {
	list := []object{}
	for _, name := range names {
		list = append(list, render(name))
	}
	return list
}

func (c Column) hasOptions() bool {
	return slices.Contains([]string{"select", "multi_select", "status"}, c.Type)
}

func sourceObject(source *Source) object {
	properties := object{}
	for _, column := range source.Columns {
		settings := object{}
		if column.hasOptions() {
			settings["options"] = listOf(column.Options, option)
		}
		properties[column.Name] = object{"id": column.id(), "name": column.Name, "type": column.Type, column.Type: settings}
	}
	return described("data_source", source.ID, source.Title, object{"properties": properties, "parent": object{"type": "database_id", "database_id": source.Database}})
}

func (p *Page) value(column Column) any {
	if column.Type == "title" {
		return p.Title
	}
	return p.Values[column.Name]
}

func (f *Fake) pageObject(page *Page) object {
	source, properties, parent := f.holder(page), object{}, object{"type": "workspace", "workspace": true}
	for _, column := range source.Columns {
		properties[column.Name] = object{"id": column.id(), "type": column.Type, column.Type: f.encode(column, page.value(column))}
	}
	if source.ID != "" {
		parent = object{"type": "data_source_id", "data_source_id": source.ID, "database_id": source.Database}
	} else if page.Parent != "" {
		parent = object{"type": "page_id", "page_id": page.Parent}
	}
	o := described("page", page.ID, page.Title, object{"properties": properties, "parent": parent, "in_trash": page.InTrash})
	if page.Public {
		o["public_url"] = "https://example.notion.site/" + page.ID
	}
	return o
}

func markdownObject(page *Page) object {
	return object{
		"object": "page_markdown", "id": page.ID, "markdown": page.Markdown,
		"truncated": page.LeftOut != nil, "unknown_block_ids": append([]string{}, page.LeftOut...),
	}
}

// encode gives a value as Notion does. One of a type that cannot be set is given as it is held.
func (f *Fake) encode(column Column, value any) any {
	text, _ := value.(string)
	names, _ := value.([]string)
	switch column.Type {
	case "title", "rich_text":
		return richText(text)
	case "checkbox":
		return value == true
	case "multi_select":
		return listOf(names, option)
	case "people":
		return listOf(names, f.person)
	case "relation":
		return listOf(names, func(id string) object { return object{"id": id} })
	}
	if start, end, ranged := strings.Cut(text, "/"); column.Type == "date" && ranged {
		return object{"start": start, "end": end, "time_zone": nil}
	} else if column.Type == "date" && text != "" {
		return object{"start": start, "end": nil, "time_zone": nil}
	} else if column.hasOptions() && text != "" {
		return option(text)
	}
	return value
}

// decode reads a value that is sent, and says whether it is valid.
func (f *Fake) decode(column *Column, given gjson.Result) (any, bool) {
	cleared, listed := given.Exists() && given.Type == gjson.Null, given.IsArray() && len(given.Array()) <= 100
	items := func(path string, valid func(string) bool) (names []string, ok bool) {
		for _, item := range given.Array() {
			if names = append(names, item.Get(path).String()); !item.Get(path).Exists() || !valid(item.Get(path).String()) {
				return nil, false
			}
		}
		return names, listed
	}
	switch column.Type {
	case "title", "rich_text":
		runs, ok := items("text.content", func(run string) bool { return len(utf16.Encode([]rune(run))) <= 2000 })
		return strings.Join(runs, ""), ok
	case "multi_select":
		return items("name", column.accept)
	case "people":
		return items("id", func(id string) bool { return f.person(id) != nil })
	case "relation":
		return items("id", func(id string) bool { return f.page(id) != nil })
	case "checkbox":
		return given.Bool(), given.IsBool()
	case "number":
		return given.Value(), cleared || given.Type == gjson.Number
	case "url", "email", "phone_number":
		return given.Value(), cleared || given.Str != ""
	case "select", "status":
		return given.Get("name").Value(), cleared || column.accept(given.Get("name").Str)
	case "date":
		if given.Get("end").Str != "" {
			return given.Get("start").Str + "/" + given.Get("end").Str, given.Get("start").Str != ""
		}
		return given.Get("start").Value(), cleared || given.Get("start").Str != ""
	}
	return nil, false
}

// accept adds an option that is new, where Notion does.
func (c *Column) accept(name string) bool {
	if !slices.Contains(c.Options, name) && c.Type != "status" && name != "" && !strings.Contains(name, ",") {
		c.Options = append(slices.Clip(c.Options), name)
	}
	return slices.Contains(c.Options, name)
}
