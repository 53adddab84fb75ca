package notion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// The kinds of object, as Notion names them. A database holds data sources, which hold the rows.
const (
	kindPage     = "page"
	kindSource   = "data_source"
	kindDatabase = "database"
)

// parseID takes an id, with or without dashes, or a link, and returns the id as Notion writes it.
func parseID(text string) (string, error) {
	text = strings.ToLower(strings.Trim(text, " \t\r\n<>{}\"'`"))
	// p is a row that is open over its database. v is only a view, and the fragment a block.
	text, _, _ = strings.Cut(text, "#")
	path, rest, _ := strings.Cut(text, "?")
	query, _ := url.ParseQuery(rest) // what it can read is enough
	text = cmp.Or(query.Get("p"), path)
	parts := regexp.MustCompile(`(?:^|[/-])([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})/?$`).FindStringSubmatch(text)
	if parts == nil {
		return "", errors.New("that is neither a Notion id nor a link that ends in one. notion_search finds pages and databases by title")
	}
	return strings.Join(parts[1:], "-"), nil
}

// find returns the object that an id or link names. Nothing in an id tells its kind, so each is tried in turn.
// A database with one data source gives that source.
func find(ctx context.Context, c *connect.Client, name string, kinds ...string) (found gjson.Result, _ error) {
	id, err := parseID(name)
	if err != nil {
		return found, err
	}
	for _, kind := range kinds {
		if found, err = c.JSON(ctx, get(kind+"s/"+id)); !connect.HasCode(err, "object_not_found", "validation_error") {
			break
		}
	}
	if sources := found.Get("data_sources").Array(); len(sources) == 1 {
		return find(ctx, c, sources[0].Get("id").String(), kindSource)
	}
	return found, err
}

// findPage refuses what is not a page.
func findPage(ctx context.Context, c *connect.Client, name string) (gjson.Result, error) {
	page, err := find(ctx, c, name, kindPage, kindDatabase, kindSource)
	if err == nil && kindOf(page) != kindPage {
		err = errors.New("that is a database, not a page. notion_query lists its rows, and notion_create adds one")
	}
	return page, err
}

// chooseSource is the error for a database that does not have exactly one data source.
func chooseSource(database gjson.Result) error {
	if !database.Get("data_sources.0").Exists() {
		return errors.New("the database has no data source that is shared with the connection. If it is a linked view, use the original")
	}
	return fmt.Errorf("the database has several data sources, so give the id of one: %s", each(database.Get("data_sources.#.id"), gjson.Result.String))
}

func kindOf(object gjson.Result) string { return object.Get("object").String() }

func idOf(object gjson.Result) string { return object.Get("id").String() }

func titleOf(object gjson.Result) string {
	title := object.Get("title")
	if kindOf(object) == kindPage {
		title = object.Get(`properties.@values.#(type=="title").title`)
	}
	return cmp.Or(connect.Line(plainText(title), 200), "Untitled")
}
