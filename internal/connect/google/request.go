package google

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/tool"
)

// maxEmptyPages is how many empty pages in a row a listing skips.
const maxEmptyPages = 5

// paged is embedded in the input of a listing.
type paged struct {
	Page string `json:"page,omitempty" jsonschema:"from the last result, with the same other arguments"`
}

func call(ctx context.Context, c *connect.Client, request connect.Request) (gjson.Result, error) {
	return c.JSON(ctx, limited(request))
}

func get(ctx context.Context, c *connect.Client, address string, query url.Values) (gjson.Result, error) {
	return call(ctx, c, connect.Request{URL: address, Query: query})
}

// list returns the next page that has something under key. At Google an empty page need not be the last.
func list(ctx context.Context, c *connect.Client, address string, query url.Values, key, token string) (page gjson.Result, err error) {
	for range maxEmptyPages {
		if token = strings.TrimSpace(token); token != "" {
			query.Set("pageToken", token)
		}
		page, err = get(ctx, c, address, query)
		if token = nextPage(page); err != nil || token == "" || page.Get(key+".0").Exists() {
			break
		}
	}
	return page, err
}

func nextPage(page gjson.Result) string { return page.Get("nextPageToken").String() }

// listing joins a page's entries and says how to go on.
func listing(entries []string, page gjson.Result, empty string) string {
	if token := nextPage(page); token != "" {
		entries = append(entries, fmt.Sprintf("[There may be more: call again with page %q]", token))
	} else if len(entries) == 0 {
		return empty
	}
	return strings.Join(entries, "\n\n")
}

// field returns an outside value, fit to share a line.
func field(from gjson.Result, path string, limit int) string {
	return connect.Line(from.Get(path).String(), limit)
}

// labelled returns a line, with the break before it, unless the value is empty.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return "\n" + label + ": " + value
}

func filled(details []tool.Detail) []tool.Detail {
	return slices.DeleteFunc(details, func(detail tool.Detail) bool { return detail.Value == "" })
}

// orSelf names the user as the recipient of what nobody else gets, so that a rule can allow that.
func orSelf(c *connect.Client, recipients []string) []string {
	if len(recipients) == 0 {
		return []string{c.Account.Name}
	}
	return recipients
}
