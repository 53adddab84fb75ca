// Package notion connects a Notion workspace.
//
// docs/connections/notion.md is the manual.
package notion

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/store"
)

const (
	apiHost = "api.notion.com"
	// apiVersion also fixes the dialect of Markdown, on which inert depends.
	apiVersion       = "2026-03-11"
	integrationsPage = "https://www.notion.so/profile/integrations"
	// statusOverloaded turns a request away undone, as a rate limit does.
	statusOverloaded = 529
)

// Service declares Notion.
func Service() connect.Service {
	return connect.Service{
		Name: "notion", Title: "Notion",
		About: connect.Localized{
			En: "Search and read pages and databases. Create pages, add to them and set their properties.",
			Ko: "페이지와 데이터베이스를 검색하고 읽습니다. 페이지를 만들고, 내용을 덧붙이고, 속성을 바꿉니다.",
		},
		Hosts:      func(connect.Values) []string { return []string{apiHost} },
		Methods:    methods(),
		OAuth:      oauthConfig,
		Account:    account,
		CheckReply: checkReply,
		Revoke:     revoke,
		RevokeAt:   func(connect.Values) string { return integrationsPage },
		Tools:      tools,
	}
}

func tools() []connect.Tool {
	return []connect.Tool{
		connect.Read("notion_search", "Find Notion pages and databases by title. Without a query, lists the last edited.", search),
		connect.Read("notion_read", "Read a Notion page as Markdown, with its properties.", read),
		connect.Read("notion_query", "Show a Notion database's schema and rows.", query),
		connect.Write("notion_create", "Create a Notion page under a page, or a row in a database.", create),
		connect.Write("notion_append", "Add to the end of a Notion page.", appendText),
		connect.Write("notion_update", "Set properties of a Notion page or row.", update),
	}
}

func request(method, path string, body any) connect.Request {
	return connect.Request{Method: method, URL: "https://" + apiHost + "/v1/" + path, Header: http.Header{"Notion-Version": {apiVersion}}, JSON: body}
}

func get(path string) connect.Request { return request(http.MethodGet, path, nil) }

func account(ctx context.Context, c *connect.Client) (store.Account, error) {
	me, err := c.JSON(ctx, get("users/me"))
	if err != nil {
		return store.Account{}, err
	}
	name := cmp.Or(me.Get("name").String(), "Integration")
	if workspace := me.Get("bot.workspace_name").String(); workspace != "" {
		name += " (" + workspace + ")"
	}
	return store.Account{ID: me.Get("id").String(), Name: connect.Line(name, 120)}, nil
}

func checkReply(reply *connect.Reply) *connect.Failure {
	code, message := reply.JSON().Get("code").String(), reply.JSON().Get("message").String()
	var cure *msg.Message
	switch code {
	case "object_not_found":
		message, cure = "", msg.New("notion.not_shared", "It does not exist, or is not shared with the connection. To share it, the user opens the page or database in Notion, "+
			"then its ••• menu, then Connections, and adds the integration. What is under it is shared too")
	case "restricted_resource":
		cure = msg.New("notion.capability", "The integration needs the capability {capability}, and access to the page. The user can tick it at {url}", capability(reply.Request), integrationsPage)
	case "conflict_error":
		cure = msg.New("notion.conflict", "Somebody may have been editing it. Read it, and then try again")
	case "validation_error":
		// Unless it is about the request's form, it may go on to list names that others wrote.
		if !strings.HasPrefix(message, "body failed validation") {
			message, _, _ = strings.Cut(message, ". ")
		}
	}
	failure := reply.Failure(message)
	if failure == nil {
		return nil
	}
	failure.Code = code
	failure.Advise(cure)
	if reply.Status == statusOverloaded {
		failure.Wait = reply.RetryAfter(5 * time.Second)
	}
	return failure
}

func capability(request connect.Request) string {
	switch {
	case strings.Contains(request.URL, "/v1/users"):
		return "“Read user information”"
	case request.Method == http.MethodGet || request.Reads:
		return "“Read content”"
	case request.Method == http.MethodPost:
		return "“Insert content”"
	}
	return "“Update content”"
}
