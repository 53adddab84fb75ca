package notiontest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect/connecttest"
)

type object = map[string]any

// call is one request to the API. id is the one in its path.
type call struct {
	*http.Request
	id   string
	body gjson.Result
}

func refuse(status int, code, message string) object {
	return object{"object": "error", "status": status, "code": code, "message": message}
}

func invalid(format string, args ...any) object {
	return refuse(http.StatusBadRequest, "validation_error", fmt.Sprintf(format, args...))
}

func notFound(id string) object {
	return refuse(http.StatusNotFound, "object_not_found", "Could not find an object with ID: "+id+".")
}

// route serves a pattern to tokens with the capability. members are all that its body may have.
func (f *Fake) route(pattern, capability, members string, serve func(call) object) {
	uuid := regexp.MustCompile(`^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`)
	admit := func(request *http.Request) object {
		body, _ := io.ReadAll(request.Body)
		c := call{request, request.PathValue("id"), gjson.ParseBytes(body)}
		grant, known := f.Issuer.Bearer(request)
		switch version := request.Header.Get("Notion-Version"); {
		case !known:
			return refuse(http.StatusUnauthorized, "unauthorized", "API token is invalid.")
		case version != "2026-03-11" && (version != "2025-09-03" || strings.HasSuffix(pattern, "/markdown")):
			return refuse(http.StatusBadRequest, "missing_version", "Notion-Version header failed validation.")
		case capability != "" && !slices.Contains(grant.Scopes, capability):
			return refuse(http.StatusForbidden, "restricted_resource", "Insufficient permissions for this endpoint.")
		case len(body) > 0 && !gjson.ValidBytes(body):
			return refuse(http.StatusBadRequest, "invalid_json", "Error parsing JSON body.")
		case len(body) > 500_000:
			return invalid("Request body too large.")
		case c.id != "" && !uuid.MatchString(c.id):
			return invalid("path failed validation: the id should be a valid uuid.")
		}
		for name := range c.body.Map() {
			if !slices.Contains(strings.Fields(members), name) {
				return invalid("body failed validation: body.%s should be not present.", name)
			}
		}
		return serve(c)
	}
	f.mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
		reply := admit(request)
		status, _ := reply["status"].(int)
		connecttest.JSON(w, cmp.Or(status, http.StatusOK), reply)
	})
}

func (f *Fake) routeAPI() {
	f.route("GET /v1/users/me", "", "", func(call) object { return bot() })
	f.route("GET /v1/users", Users, "", func(c call) object {
		return paged(f.users, c.FormValue("start_cursor"), 0, func(u user) object { return f.person(u.id) })
	})
	f.route("POST /v1/search", Read, "query filter sort start_cursor page_size", f.search)
	f.route("GET /v1/databases/{id}", Read, "", f.database)
	f.route("GET /v1/data_sources/{id}", Read, "", f.atSource(func(_ call, source *Source) object { return sourceObject(source) }))
	f.route("POST /v1/data_sources/{id}/query", Read, "filter sorts start_cursor page_size", f.atSource(f.query))
	f.route("POST /v1/pages", Insert, "parent properties markdown", f.create)
	f.route("GET /v1/pages/{id}", Read, "", f.atPage(func(_ call, page *Page) object { return f.pageObject(page) }))
	f.route("PATCH /v1/pages/{id}", Update, "properties", f.atPage(f.setProperties))
	f.route("PATCH /v1/pages/{id}/markdown", Update, "type insert_content", f.atPage(insert))
	f.route("GET /v1/pages/{id}/markdown", Read, "", func(c call) object {
		if page := first(f.pages, func(page *Page) bool { return page.ID == c.id && !page.Unshared }); page != nil {
			return markdownObject(page)
		}
		return notFound(c.id)
	})
}

func (f *Fake) atPage(serve func(call, *Page) object) func(call) object {
	return func(c call) object {
		page := f.page(c.id)
		switch {
		case first(f.sources, func(source *Source) bool { return source.Database == c.id && !source.Unshared }) != nil:
			return invalid("Provided ID %s is a database, not a page.", c.id)
		case page == nil:
			return notFound(c.id)
		case page.InTrash && c.Method != http.MethodGet:
			return invalid("Can't edit block that is archived.")
		}
		return serve(c, page)
	}
}

func (f *Fake) atSource(serve func(call, *Source) object) func(call) object {
	return func(c call) object {
		if source := f.source(c.id); source != nil {
			return serve(c, source)
		}
		return notFound(c.id)
	}
}

func (f *Fake) database(c call) object {
	var sources []object
	for _, source := range f.sources {
		if source.Database == c.id && !source.Unshared {
			sources = append(sources, object{"id": source.ID, "name": source.Title})
		}
	}
	if sources != nil {
		return described("database", c.id, fmt.Sprint(sources[0]["name"]), object{"data_sources": sources})
	} else if f.page(c.id) != nil {
		return invalid("Provided ID %s is a page, not a database.", c.id)
	}
	return notFound(c.id)
}

// paged lists items from the one whose id is the cursor.
func paged[T any](items []T, cursor string, size int64, render func(T) object) object {
	all := []object{}
	for _, item := range items {
		all = append(all, render(item))
	}
	start := 0
	if cursor != "" {
		start = slices.IndexFunc(all, func(item object) bool { return item["id"] == cursor })
	}
	if start < 0 || size < 0 || size > 100 {
		return invalid("The start_cursor or page_size provided is invalid.")
	}
	end, next := min(start+int(cmp.Or(size, 100)), len(all)), any(nil)
	if end < len(all) {
		next = all[end]["id"]
	}
	return object{"object": "list", "results": all[start:end], "has_more": next != nil, "next_cursor": next}
}

func (f *Fake) search(c call) object {
	var found []object
	kind, words := c.body.Get("filter.value").String(), strings.ToLower(c.body.Get("query").String())
	for _, source := range f.sources {
		if kind != "page" && !source.Unshared && strings.Contains(strings.ToLower(source.Title), words) {
			found = append(found, sourceObject(source))
		}
	}
	for _, page := range slices.Backward(f.pages) {
		if kind != "data_source" && f.page(page.ID) != nil && !page.InTrash && strings.Contains(strings.ToLower(page.Title), words) {
			found = append(found, f.pageObject(page))
		}
	}
	return paged(found, c.body.Get("start_cursor").String(), c.body.Get("page_size").Int(), func(item object) object { return item })
}

func (f *Fake) create(c call) object {
	under, in := c.body.Get("parent.page_id").String(), c.body.Get("parent.data_source_id").String()
	if (under == "") == (in == "") {
		return invalid("body failed validation: body.parent should have a page_id or a data_source_id.")
	} else if f.page(under) == nil && f.source(in) == nil {
		return notFound(under + in)
	}
	page := Page{Parent: under + in, Markdown: c.body.Get("markdown").String(), Values: map[string]any{}}
	if reply := f.setProperties(c, &page); reply["object"] == "error" {
		return reply
	}
	return f.pageObject(f.add(page))
}

// setProperties sets all or none.
func (f *Fake) setProperties(c call, page *Page) object {
	source, values := f.holder(page), map[string]any{}
	for key, given := range c.body.Get("properties").Map() {
		column := source.column(key)
		if column == nil {
			return invalid("%s is not a property that exists.", key)
		}
		value, ok := f.decode(column, given.Get(column.Type))
		if !ok {
			return invalid("%s is expected to be a valid %s.", key, column.Type)
		}
		values[column.Name] = value
	}
	if title, given := values[source.column("title").Name].(string); given {
		page.Title = title
		delete(values, source.column("title").Name)
	}
	maps.Copy(page.Values, values)
	return f.pageObject(page)
}

func insert(c call, page *Page) object {
	text := c.body.Get("insert_content.content")
	if c.body.Get("type").String() != "insert_content" || text.Type != gjson.String {
		return invalid("body failed validation: body.insert_content.content should be a string.")
	}
	parts := []string{page.Markdown, text.String()}
	if c.body.Get("insert_content.position.type").String() == "start" {
		slices.Reverse(parts)
	}
	page.Markdown = strings.Trim(strings.Join(parts, "\n"), "\n")
	return markdownObject(page)
}
