package notion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// pageSize is how many items a result lists.
const pageSize = 25

// list asks for one page of a list, describes each item, and says how to go on.
func list(ctx context.Context, c *connect.Client, path string, body map[string]any, cursor, none string, describe func(gjson.Result) string) (string, error) {
	if body["page_size"] = pageSize; strings.TrimSpace(cursor) != "" {
		body["start_cursor"] = strings.TrimSpace(cursor)
	}
	asking := request(http.MethodPost, path, body)
	asking.Reads = true
	found, err := c.JSON(ctx, asking)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, item := range found.Get("results").Array() {
		out.WriteString(describe(item))
	}
	if found.Get("has_more").Bool() {
		fmt.Fprintf(&out, "[There is more: call again with cursor %s]\n", connect.Line(found.Get("next_cursor").String(), 2000))
	} else if found.Get("request_status.type").String() == "incomplete" {
		out.WriteString("[Notion stopped at its limit, so some are missing: ask for less]\n")
	}
	return cmp.Or(out.String(), none), nil
}

type searchInput struct {
	Query  string `json:"query,omitempty"`
	Kind   string `json:"kind,omitempty" jsonschema:"page or database; both if left out"`
	Cursor string `json:"cursor,omitempty"`
}

func (in searchInput) Title() string { return fmt.Sprintf("Search Notion for %q", in.Query) }

func search(ctx context.Context, c *connect.Client, in searchInput) (string, error) {
	body := map[string]any{}
	if words := strings.TrimSpace(in.Query); words != "" {
		body["query"] = words
	}
	switch strings.TrimSuffix(strings.ToLower(strings.TrimSpace(in.Kind)), "s") {
	case "":
	case kindPage:
		body["filter"] = map[string]string{"property": "object", "value": kindPage}
	case kindDatabase, kindSource:
		body["filter"] = map[string]string{"property": "object", "value": kindSource}
	default:
		return "", errors.New("kind must be page or database")
	}
	return list(ctx, c, "search", body, in.Cursor, "Nothing was found. Only titles are searched, and only in what is shared with the connection.", heading)
}

type readInput struct {
	Page string `json:"page" jsonschema:"id or URL"`
	connect.Paging
}

func (in readInput) Title() string { return "Read " + in.Page + " in Notion" }

func read(ctx context.Context, c *connect.Client, in readInput) (string, error) {
	page, err := find(ctx, c, in.Page, kindPage, kindDatabase, kindSource)
	if connect.HasCode(err, "object_not_found", "validation_error") {
		id, _ := parseID(in.Page) // it was parsed above, and may be that of a block which a long page left out
		if text, failed := markdown(ctx, c, id); failed == nil {
			return text, nil
		}
	}
	switch {
	case err != nil:
		return "", err
	case kindOf(page) == kindDatabase:
		return sources(page), nil
	case kindOf(page) == kindSource:
		return schema(page) + "notion_query lists its rows.", nil
	}
	text, err := markdown(ctx, c, idOf(page))
	return heading(page) + values(page, maxText) + "\n" + text, err
}

func markdown(ctx context.Context, c *connect.Client, id string) (string, error) {
	body, err := c.JSON(ctx, get("pages/"+id+"/markdown"))
	text := cmp.Or(strings.TrimRight(body.Get("markdown").String(), "\n"), "[It has no content]")
	if left := each(body.Get("unknown_block_ids"), gjson.Result.String); left != "" {
		text += "\n[Notion left out blocks that are unshared or past its limit. notion_read takes their ids: " + left + "]"
	} else if body.Get("truncated").Bool() {
		text += "\n[Notion left out the rest, which is past its limit]"
	}
	return text, err
}

// sources describes a database that does not have exactly one data source.
func sources(database gjson.Result) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s[No rows are listed: %v]\n", heading(database), chooseSource(database))
	for _, source := range database.Get("data_sources").Array() {
		fmt.Fprintf(&out, "  %s is %s\n", idOf(source), connect.Line(nameOf(source), 200))
	}
	return out.String()
}
