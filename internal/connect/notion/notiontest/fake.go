// Package notiontest is a fake Notion workspace, which keeps what it is sent.
package notiontest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"ambit/internal/connect/connecttest"
)

// An integration's capabilities, which a token of the Issuer has as its scopes.
const (
	Read   = "read content"
	Update = "update content"
	Insert = "insert content"
	Users  = "read users"
)

// Capabilities returns all of them.
func Capabilities() []string { return []string{Read, Update, Insert, Users} }

// Page is a page or, if its Parent is a data source, a row.
type Page struct {
	// Parent is empty at the top of the workspace.
	ID, Parent      string
	Title, Markdown string
	// Values are a row's by property: a string, float64 or bool, a date as start/end,
	// or a []string of options or of the ids of people or pages.
	Values map[string]any
	// LeftOut are the ids of blocks that its Markdown lacks. Block makes it one of those, which has only Markdown.
	LeftOut                          []string
	Block, Unshared, Public, InTrash bool
}

// Source is a data source.
type Source struct {
	// Database is a new one if empty.
	ID, Database, Title string
	// Columns come after the title, which is called Name.
	Columns  []Column
	Unshared bool
}

// Column is a property of a data source.
type Column struct {
	Name, Type string
	Options    []string
}

type user struct{ id, name, email string }

// Fake is the service. It is safe for concurrent use.
type Fake struct {
	Issuer *connecttest.Issuer

	mux     *http.ServeMux
	mu      sync.Mutex
	pages   []*Page
	sources []*Source
	users   []user
	serial  int
}

// New returns an empty workspace.
func New() *Fake {
	f := &Fake{Issuer: &connecttest.Issuer{Prefix: "ntn_", Rotates: true}, mux: http.NewServeMux()}
	f.routeAPI()
	f.routeSignIn()
	return f
}

// Hosts returns those of the service.
func Hosts() []string { return []string{"api.notion.com"} }

func (f *Fake) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mux.ServeHTTP(w, request)
}

func (f *Fake) newID() string {
	f.serial++
	return fmt.Sprintf("1a2b3c4d-0000-4000-8000-%012x", f.serial)
}

// AddPage adds a page or row, and returns its id.
func (f *Fake) AddPage(page Page) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.add(page).ID
}

func (f *Fake) add(page Page) *Page {
	given := page.Values
	page.ID, page.Values = f.newID(), map[string]any{}
	maps.Copy(page.Values, given)
	f.pages = append(f.pages, &page)
	return &page
}

// AddSource adds a data source, and returns it with its ids.
func (f *Fake) AddSource(source Source) Source {
	f.mu.Lock()
	defer f.mu.Unlock()
	if source.ID = f.newID(); source.Database == "" {
		source.Database = f.newID()
	}
	kept := source
	kept.Columns = append([]Column{{Name: "Name", Type: "title"}}, source.Columns...)
	f.sources = append(f.sources, &kept)
	return source
}

// AddUser adds a member, and returns the id.
func (f *Fake) AddUser(name, email string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.users = append(f.users, user{f.newID(), name, email})
	return f.users[len(f.users)-1].id
}

// Pages returns all pages and rows as they stand, oldest first.
func (f *Fake) Pages() (pages []Page) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, page := range f.pages {
		copied := *page
		copied.Values = maps.Clone(page.Values)
		pages = append(pages, copied)
	}
	return pages
}

// first returns the first item that fits, or nil.
func first[T any](items []*T, fits func(*T) bool) *T {
	if i := slices.IndexFunc(items, fits); i >= 0 {
		return items[i]
	}
	return nil
}

// page returns a shared page, or nil.
func (f *Fake) page(id string) *Page {
	return first(f.pages, func(page *Page) bool { return page.ID == id && !page.Unshared && !page.Block })
}

// source returns a shared data source, or nil.
func (f *Fake) source(id string) *Source {
	return first(f.sources, func(source *Source) bool { return source.ID == id && !source.Unshared })
}

// holder returns the data source of a row, shared or not. For another page it is one without an id, and with only a title.
func (f *Fake) holder(page *Page) *Source {
	if source := first(f.sources, func(source *Source) bool { return source.ID == page.Parent }); source != nil {
		return source
	}
	return &Source{Columns: []Column{{Name: "title", Type: "title"}}}
}

// column finds a property by its name or id, or is nil.
func (s *Source) column(key string) *Column {
	for i, column := range s.Columns {
		if column.Name == key || column.id() == key {
			return &s.Columns[i]
		}
	}
	return nil
}

func (c Column) id() string {
	if c.Type == "title" {
		return "title"
	}
	return fmt.Sprintf("%x", c.Name)
}
