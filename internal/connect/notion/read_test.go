package notion_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/notion/notiontest"
)

func cursorIn(text string) string {
	_, cursor, _ := strings.Cut(text, "call again with cursor ")
	return strings.TrimRight(cursor, "]\n")
}

func TestSearchFindsWhatIsSharedByTitle(t *testing.T) {
	r := connected(t)
	r.fake.AddPage(page{Title: "Secret tasks", Unshared: true})
	for i := range 26 {
		r.fake.AddPage(page{Title: fmt.Sprint("Tasks\nof week ", i)})
	}
	first := r.Text("notion_search", args{"query": " tasks ", "kind": "Pages"}, "Tasks of week 25 [page]\n  id 1a2b", "https://www.notion.so/Tasks-of-week-25-1a2b")
	if rest := r.Text("notion_search", args{"query": "tasks", "kind": "page", "cursor": cursorIn(first)}, "week 0 "); strings.Count(rest, "\n") != 2 {
		t.Error(rest)
	}
	r.Text("notion_search", args{"kind": "database"}, "Tasks [database]\n  id "+r.tasks.ID)
	r.Text("notion_search", args{"query": "secret"}, "Nothing was found")
	r.Fails("notion_search", args{"kind": "user"}, "kind must be")
	r.Fails("notion_search", args{"cursor": "stale"}, "start_cursor")
}

func TestAPageIsReadWithItsPropertiesHoweverItIsNamed(t *testing.T) {
	r := connected(t)
	id := r.fake.AddPage(page{Parent: r.tasks.ID, Title: "Fix totals", Markdown: "# Cause\nRounding", Values: args{
		"Status": "Done", "Tags": []string{"Bug", "UI"}, "Cost (v1.0)": 1.5, "Due": "2026-03-01/2026-03-02", "메모": "one\nStatus: To do",
		"Owner": []string{r.fake.AddUser("Reviewer", "reviewer@example.com")}, "Total": args{"type": "number", "number": 3},
	}})
	want := r.Text("notion_read", args{"page": id}, "Fix totals [page]",
		"\n  Cost (v1.0): 1.5\n  Due: 2026-03-01/2026-03-02\n  Owner: Reviewer\n  Status: Done\n  Tags: Bug, UI\n  Total: 3\n  Urgent: false\n  메모: one Status: To do\n\n# Cause\nRounding")
	bare, other := strings.ReplaceAll(id, "-", ""), strings.Repeat("f", 32)
	for _, name := range []string{
		" " + strings.ToUpper(bare) + "\n", "https://www.notion.so/acme/Face-100%-" + bare + "?pvs=4#" + other, "notion.so/" + other + "?v=" + other + "&p=" + bare,
		"<https://app.notion.com/p/" + bare + "/>", "{{https://acme.notion.site/합계-" + bare + "}}",
	} {
		if got := r.Text("notion_read", args{"page": name}); got != want {
			t.Errorf("%q gave %s", name, got)
		}
	}
	before := len(r.World.Seen(""))
	for _, name := range []string{"", "Fix totals", bare[1:], "f" + bare, id + "/../../users"} {
		r.Fails("notion_read", args{"page": name}, "notion_search")
	}
	if seen := r.World.Seen(""); len(seen) != before {
		t.Errorf("sent %+v", seen[before:])
	}
}

func TestValuesThatNotionComputesAreShown(t *testing.T) {
	r := connected(t)
	id := r.fake.AddPage(page{})
	r.World.Next("/pages/", connecttest.Answer(200, `{"object":"page","id":"`+id+`","properties":{
		"A":{"type":"unique_id","unique_id":{"prefix":"BUG","number":7}},
		"B":{"type":"rollup","rollup":{"type":"array","array":[{"type":"select","select":{"name":"x"}},{"type":"number","number":2}]}},
		"C":{"type":"relation","relation":[{"id":"r"}],"has_more":true},
		"D":{"type":"files","files":[{"name":"a.pdf","file":{"url":"https://example.com/signed"}}]},
		"E":{"type":"yet.unknown","yet.unknown":{"a":1}},
		"F":{"type":"verification","verification":{"state":"verified"}}}}`))
	r.Text("notion_read", args{"page": id}, "Untitled [page]", "  A: BUG-7\n  B: x, 2\n  C: r, and more\n  D: a.pdf\n  F: verified\n\n[It has no content]")
}

func TestALongPageIsReadInParts(t *testing.T) {
	r := connected(t)
	block := r.fake.AddPage(page{Block: true, Markdown: "The end"})
	id := r.fake.AddPage(page{Title: "Log", Markdown: strings.Repeat("A line of the log\n", 1500), LeftOut: []string{block}})
	_, offset, _ := strings.Cut(r.Text("notion_read", args{"page": id}), "call again with offset ")
	r.Text("notion_read", args{"page": id, "offset": strings.TrimSuffix(offset, "]")}, "takes their ids: "+block)
	r.Text("notion_read", args{"page": block}, "The end")
}

func TestADatabaseIsFilteredSortedAndPaged(t *testing.T) {
	r := connected(t)
	link := "https://www.notion.so/acme/" + strings.ReplaceAll(r.tasks.Database, "-", "") + "?v=" + strings.Repeat("f", 32)
	r.Text("notion_query", args{"database": link}, "Tasks [database]", "  Name (title)\n", `  Status (status) "To do" "Done"`, "no such rows")
	for i := range 26 {
		r.addRow(fmt.Sprint("Task ", i), args{"Cost (v1.0)": float64(i), "Status": []string{"To do", "Done"}[i%2]})
	}
	rows := func(in args) string {
		in["database"] = "collection://" + r.tasks.ID
		return strings.Join(regexp.MustCompile(`Task \d+|Properties`).FindAllString(r.Text("notion_query", in), -1), ",")
	}
	cheap := args{"property": "cost (v1.0)", "number": args{"less_than": 5}}
	for _, done := range []args{{"property": "Status", "status": args{"equals": "Done"}}, {"property": "status", "select": args{"equals": "done"}}, {"property": "Status", "equals": "Done"}} {
		if got := rows(args{"filter": args{"and": []args{cheap, done}}, "sort": []string{"-Cost (v1.0)"}}); got != "Properties,Task 3,Task 1" {
			t.Errorf("%v gave %s", done, got)
		}
	}
	newest := []string{"-created_time"}
	if got := rows(args{"sort": newest, "cursor": cursorIn(r.Text("notion_query", args{"database": link, "sort": newest}))}); got != "Task 0" {
		t.Error(got)
	}
	r.World.Next("/query", connecttest.Answer(200, `{"results":[],"has_more":false,"request_status":{"type":"incomplete"}}`))
	r.Text("notion_query", args{"database": link}, "some are missing")
	r.Fails("notion_query", args{"database": link, "sort": []string{"Price"}}, `no property "Price"`)
	if err := r.Fails("notion_query", args{"database": link, "filter": args{"property": "Status", "equals": "Later"}}, "not found", "Without a filter"); strings.Contains(err.Error(), "To do") {
		t.Errorf("an error holds what others wrote: %v", err)
	}
}

func TestAnIDOfAnotherKindLeadsToTheRightTool(t *testing.T) {
	r := connected(t)
	r.Text("notion_read", args{"page": r.tasks.Database}, "Status (status)", "notion_query")
	r.Fails("notion_query", args{"database": r.fake.AddPage(page{})}, "notion_read")
	r.Fails("notion_append", args{"page": r.tasks.ID, "markdown": "a"}, "notion_create")
	archive := r.fake.AddSource(notiontest.Source{Title: "Archive", Database: r.tasks.Database})
	r.Text("notion_query", args{"database": r.tasks.Database}, r.tasks.ID+" is Tasks", archive.ID+" is Archive")
	r.Fails("notion_create", args{"parent": r.tasks.Database, "title": "a"}, "several data sources", archive.ID)
}

func TestARefusalNamesItsCure(t *testing.T) {
	r := connected(t)
	hidden, shared := r.fake.AddPage(page{Unshared: true}), r.addRow("Fix totals", nil)
	r.Fails("notion_read", args{"page": hidden}, "not shared", "Connections")
	r.Fails("notion_create", args{"parent": hidden, "title": "a"}, "not shared")
	r.Fails("notion_query", args{"database": r.fake.AddSource(notiontest.Source{Unshared: true}).Database}, "not shared")
	r.with().Fails("notion_search", nil, "“Read content”")
	r.with(notiontest.Read).Fails("notion_create", args{"parent": shared, "title": "a"}, "“Insert content”")
	r.Fails("notion_append", args{"page": shared, "markdown": "a"}, "“Update content”")
	r.Fails("notion_update", args{"page": shared, "properties": args{"Owner": "Reviewer"}}, "“Read user information”")
}

func TestThrottlingAndOverloadAreWaitedOut(t *testing.T) {
	r := connected(t)
	r.World.Next("POST", connecttest.Answer(429, `{"code":"rate_limited"}`, "Retry-After", "20"), connecttest.Answer(529, `{"code":"service_overload"}`, "Retry-After", "30"))
	r.Text("notion_create", args{"parent": r.tasks.ID, "title": "Once"}, "Created")
	if r.Slept() <= 30*time.Second || r.Slept() > 50*time.Second || len(r.fake.Pages()) != 1 {
		t.Errorf("waited %v for %+v", r.Slept(), r.fake.Pages())
	}
	r.World.Next("/search", connecttest.Answer(503, `{"code":"service_unavailable"}`))
	r.Text("notion_search", args{"query": "once"}, "Once [page]")
}
