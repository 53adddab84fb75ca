package notion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

const (
	// maxItems is Notion's limit on any list. runLength keeps a run of text within its 2,000 UTF-16 units.
	maxItems  = 100
	runLength = 1000
	maxText   = maxItems * runLength
	// maxUserPages bounds the search for a person.
	maxUserPages = 20
)

// change is a new value for a property: as Notion takes it, and as the user is shown it.
type change struct {
	property
	value    map[string]any
	shown    string
	warnings []*msg.Message
}

func (ch change) line(value string) string {
	return connect.Line(ch.name, 100) + ": " + cmp.Or(value, "—")
}

// convert turns plain values into those that the columns take, in the order of their names.
func convert(ctx context.Context, c *connect.Client, columns []property, given map[string]any) (changes []change, _ error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		p, err := column(columns, name)
		if err != nil {
			return nil, err
		} else if slices.ContainsFunc(changes, func(other change) bool { return other.name == p.name }) {
			return nil, fmt.Errorf("the property %.60q is given twice", name)
		}
		ch := change{property: p}
		value, err := ch.take(ctx, c, given[name])
		if err != nil {
			return nil, fmt.Errorf("the property %.60q %w", name, err)
		}
		ch.value = map[string]any{p.kind(): value}
		changes = append(changes, ch)
	}
	return changes, nil
}

// take returns the value for Notion, and fills in what is shown. Its errors go on from the property's name.
func (ch *change) take(ctx context.Context, c *connect.Client, given any) (any, error) {
	switch ch.kind() {
	case "multi_select":
		return ch.several(given, ch.option)
	case "relation":
		return ch.several(given, func(name string) (any, string, error) {
			page, err := findPage(ctx, c, name)
			if err != nil {
				return nil, "", fmt.Errorf("takes the ids or links of pages: %w", err)
			}
			return map[string]string{"id": idOf(page)}, titleOf(page), nil
		})
	case "people":
		return ch.people(ctx, c, given)
	case "title", "rich_text", "number", "checkbox", "select", "status", "date", "url", "email", "phone_number":
		text, err := scalar(given)
		if err != nil {
			return nil, err
		}
		return ch.single(text)
	}
	return nil, fmt.Errorf("is of the type %s, which cannot be set from here", ch.kind())
}

func scalar(given any) (string, error) {
	switch given := given.(type) {
	case nil:
		return "", nil
	case float64:
		return strconv.FormatFloat(given, 'f', -1, 64), nil
	case string, bool:
		return strings.TrimSpace(fmt.Sprint(given)), nil
	case []any:
		if len(given) <= 1 {
			return scalar(append(given, nil)[0])
		}
	}
	return "", errors.New("takes a plain value, such as a text or a number")
}

func (ch *change) single(text string) (value any, err error) {
	switch ch.shown = text; {
	case ch.kind() == "title" || ch.kind() == "rich_text":
		return runs(text)
	case ch.kind() == "checkbox":
		word := strings.ToLower(text)
		ticked := word == "true" || word == "yes"
		if ch.shown = strconv.FormatBool(ticked); !ticked && word != "false" && word != "no" && word != "" {
			return nil, errors.New("takes true or false")
		}
		return ticked, nil
	case text == "":
		return nil, nil
	case ch.kind() == "number":
		number, err := strconv.ParseFloat(text, 64)
		if ch.shown = strconv.FormatFloat(number, 'f', -1, 64); err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, errors.New("takes a number, without a unit or separators")
		}
		return number, nil
	case ch.kind() == "select" || ch.kind() == "status":
		value, ch.shown, err = ch.option(text)
		return value, err
	case ch.kind() == "date":
		return date(text)
	}
	return text, nil
}

// runs returns text as plain rich text, in which nothing is a link or a mention.
func runs(text string) ([]any, error) {
	all := []any{}
	for run := range slices.Chunk([]rune(text), runLength) {
		all = append(all, map[string]any{"text": map[string]string{"content": string(run)}})
	}
	if len(all) > maxItems {
		return nil, fmt.Errorf("is over the limit of %d characters", maxText)
	}
	return all, nil
}

func date(text string) (any, error) {
	start, end, ranged := strings.Cut(text, "/")
	value := map[string]string{"start": strings.TrimSpace(start)}
	if ranged {
		value["end"] = strings.TrimSpace(end)
	}
	for _, moment := range value {
		if !slices.ContainsFunc([]string{time.DateOnly, time.RFC3339, "2006-01-02T15:04Z07:00"}, func(layout string) bool {
			_, err := time.Parse(layout, moment)
			return err == nil
		}) {
			return nil, errors.New("takes a date such as 2026-03-01, a time with its offset such as 2026-03-01T09:00:00+09:00, or two of them as start/end")
		}
	}
	return value, nil
}

// option finds one by its name. Notion adds an unknown one to the database, unless it is a status.
func (ch *change) option(name string) (_ any, shown string, _ error) {
	known, listed := options(ch.property), content(ch.Result).Get("options").Exists()
	switch i := match(known, name); {
	case i >= 0:
		name = known[i]
	case strings.Contains(name, ","):
		return nil, "", errors.New("cannot have an option with a comma")
	case listed && ch.kind() == "status":
		return nil, "", fmt.Errorf("has no option %.60q. notion_query shows those that it has", name)
	case listed:
		ch.warnings = append(ch.warnings, msg.New("post.new_option", "This adds an option to the database: {name}", connect.Line(name, 100)))
	}
	return map[string]string{"name": name}, name, nil
}

// several converts each item of a list, or of a text with commas.
func (ch *change) several(given any, convert func(string) (value any, shown string, _ error)) (any, error) {
	items, listed := given.([]any)
	if !listed {
		text, err := scalar(given)
		if err != nil {
			return nil, err
		}
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, item)
		}
	}
	if len(items) > maxItems {
		return nil, fmt.Errorf("takes at most %d items", maxItems)
	}
	values, names := []any{}, []string{}
	for _, item := range items {
		text, err := scalar(item)
		if err != nil {
			return nil, err
		} else if text == "" {
			continue
		}
		value, shown, err := convert(text)
		if err != nil {
			return nil, err
		}
		values, names = append(values, value), append(names, shown)
	}
	ch.shown = strings.Join(names, ", ")
	return values, nil
}

// people takes names, addresses and ids. An id needs no leave to list the users.
func (ch *change) people(ctx context.Context, c *connect.Client, given any) (any, error) {
	users, unlisted := listUsers(ctx, c)
	value, err := ch.several(given, func(name string) (any, string, error) {
		id, notID := parseID(name)
		found := slices.DeleteFunc(slices.Clone(users), func(user gjson.Result) bool {
			return idOf(user) != id && match([]string{nameOf(user), user.Get("person.email").String()}, strings.TrimPrefix(name, "@")) < 0
		})
		switch {
		case len(found) == 1:
			return map[string]string{"id": idOf(found[0])}, nameOf(found[0]), nil
		case notID == nil:
			return map[string]string{"id": id}, id, nil
		case unlisted != nil:
			return nil, "", fmt.Errorf("takes only users' ids, since they cannot be listed: %w", unlisted)
		}
		return nil, "", fmt.Errorf("takes a member's full name, address or id, and %d members fit %.60q", len(found), name)
	})
	if ch.shown != "" {
		ch.warnings = append(ch.warnings, msg.New("post.notion_notifies", "Notion may notify these people: {people}", connect.Line(ch.shown, 500)))
	}
	return value, err
}

func listUsers(ctx context.Context, c *connect.Client) (users []gjson.Result, _ error) {
	asking := get("users")
	for range maxUserPages {
		page, err := c.JSON(ctx, asking)
		if users = append(users, page.Get(`results.#(type=="person")#`).Array()...); !page.Get("has_more").Bool() {
			return users, err
		}
		asking.Query = url.Values{"start_cursor": {page.Get("next_cursor").String()}}
	}
	return users, nil
}
