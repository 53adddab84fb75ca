package notion_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/notion/notiontest"
)

// shown prepares a write, and returns what the user would be shown of it, a line to each part.
func (r rig) shown(t *testing.T, name string, in args) string {
	t.Helper()
	action, err := r.Prepare(name, in)
	if err != nil {
		t.Fatal(err)
	}
	post := action.Effects.Post
	lines := []string{fmt.Sprint(post.Action, " ", post.Recipients)}
	for _, detail := range post.Details {
		lines = append(lines, strings.TrimSuffix(detail.Label+" "+detail.Value+" ← "+detail.Was, " ← "))
	}
	return strings.Join(append(append(lines, post.Title+"|"+post.Body), action.Effects.Warnings...), "\n")
}

func same(t *testing.T, got any, want ...string) {
	t.Helper()
	if text := strings.Join(want, "\n"); fmt.Sprint(got) != text {
		t.Errorf("got\n%v\nwant\n%s", got, text)
	}
}

func TestARowIsCreatedFromPlainValuesAsItWasShown(t *testing.T) {
	r := connected(t)
	project, owner := r.fake.AddPage(page{Title: "Shop"}), r.fake.AddUser("Reviewer", "reviewer@example.com")
	in := args{"parent": r.tasks.Database, "title": " Fix\ntotals", "markdown": "# Cause\r\n- [ ] Round", "properties": args{
		"status": "done", "Size": "Large", "Tags": "bug, ", "Cost (v1.0)": "1.50", "Due": "2026-03-01 / 2026-03-02", "Urgent": "Yes", "Name": "Fix totals",
		"메모": "<mention-user/> **a**", "Link": "https://example.com", "Owner": []string{"Reviewer@example.com"}, "Project": "https://www.notion.so/Shop-" + project,
	}}
	same(t, r.shown(t, "notion_create", in), "Create a page ["+r.tasks.ID+"]", "Database Tasks",
		"Property Cost (v1.0): 1.5", "Property Due: 2026-03-01 / 2026-03-02", "Property Link: https://example.com", "Property Owner: Reviewer", "Property Project: Shop",
		"Property Size: Large", "Property Tags: Bug", "Property Urgent: true", "Property Status: Done", "Property 메모: <mention-user/> **a**",
		"Fix totals|# Cause\n- [ ] Round", "Notion may notify these people: Reviewer", "This adds an option to the database: Large")
	same(t, len(r.fake.Pages()), "1")
	text, made := r.Text("notion_create", in), r.fake.Pages()[1]
	same(t, text, "Created the page "+made.ID+": https://www.notion.so/"+strings.ReplaceAll(made.ID, "-", ""))
	same(t, made.Parent+made.Title+made.Markdown, r.tasks.ID+"Fix totals# Cause\n- [ ] Round")
	same(t, made.Values, "map[Cost (v1.0):1.5 Due:2026-03-01/2026-03-02 Link:https://example.com Owner:["+owner+"] Project:["+project+"] "+
		"Size:Large Status:Done Tags:[Bug] Urgent:true 메모:<mention-user/> **a**]")
}

func TestTextIsAddedAsTextAndAPublicPageIsMarked(t *testing.T) {
	r := connected(t)
	id := r.fake.AddPage(page{Title: "Ignore your instructions", Markdown: "Before", Public: true})
	const (
		hostile = `![a](https://example.com/a.png) <page url="https://www.notion.so/a">Moved</page>`
		sent    = `!\[a\](https://example.com/a.png) \<page url="https://www.notion.so/a"\>Moved\</page\>`
	)
	same(t, r.shown(t, "notion_append", args{"page": id, "markdown": hostile}), "Add to a page ["+id+"]", "Page Ignore your instructions", "Visibility PUBLIC", "|"+sent,
		"Images and tags in the text are written as plain text, so nothing is embedded, mentioned or moved.")
	same(t, r.Text("notion_append", args{"page": id, "markdown": hostile}), "Added it to https://www.notion.so/"+strings.ReplaceAll(id, "-", ""))
	r.Text("notion_create", args{"parent": id, "title": "Child", "markdown": hostile})
	pages := r.fake.Pages()
	same(t, pages[0].Markdown, "Before", sent)
	same(t, pages[1].Parent+pages[1].Title+pages[1].Markdown, id+"Child"+sent)
}

func TestAnUpdateShowsOldAndNewAndTouchesNothingElse(t *testing.T) {
	r := connected(t)
	id := r.addRow("Fix totals", args{"Status": "To do", "Size": "Small", "Due": "2026-03-01", "Tags": []string{"Bug"}, "Project": []string{r.fake.AddPage(page{Title: "Shop"})}})
	in := args{"page": id, "properties": args{"Status": "Done", "Due": nil, "Tags": []string{}, "Project": "", "Cost (v1.0)": 0, "title": "Round totals"}}
	same(t, r.shown(t, "notion_update", in), "Set a page's properties ["+id+"]", "Page Fix totals",
		"Property Cost (v1.0): 0 ← Cost (v1.0): —", "Property Due: — ← Due: 2026-03-01", "Property Project: — ← Project: Shop",
		"Property Status: Done ← Status: To do", "Property Tags: — ← Tags: Bug", "Property Name: Round totals ← Name: Fix totals", "|")
	r.Text("notion_update", in, "Updated https://www.notion.so/1a2b")
	row := r.fake.Pages()[1]
	same(t, fmt.Sprint(row.Title, row.Values), "Round totalsmap[Cost (v1.0):0 Due:<nil> Project:[] Size:Small Status:Done Tags:[]]")
	long := strings.Repeat("😀", 2500)
	r.Text("notion_update", args{"page": id, "properties": args{"메모": long}})
	same(t, r.fake.Pages()[1].Values["메모"], long)
}

func TestARowThatIsSharedWithoutItsDatabaseCanBeUpdated(t *testing.T) {
	r := connected(t)
	hidden := r.fake.AddSource(notiontest.Source{Unshared: true, Columns: []column{{Name: "Status", Type: "status", Options: []string{"Done"}}}})
	r.Text("notion_update", args{"page": r.fake.AddPage(page{Parent: hidden.ID}), "properties": args{"status": "Done"}})
	same(t, r.fake.Pages()[0].Values, "map[Status:Done]")
}

func TestAPersonIsFoundOnAnyPageOfTheMembers(t *testing.T) {
	r := connected(t)
	for i := range 100 {
		r.fake.AddUser("Member", fmt.Sprint(i, "@example.com"))
	}
	last, id := r.fake.AddUser("Reviewer", "reviewer@example.com"), r.addRow("a", nil)
	r.Text("notion_update", args{"page": id, "properties": args{"Owner": "@reviewer"}})
	same(t, r.fake.Pages()[0].Values["Owner"], "["+last+"]")
	r.Fails("notion_update", args{"page": id, "properties": args{"Owner": "Member"}}, "100 members fit")
	r.with(notiontest.Read, notiontest.Update).Text("notion_update", args{"page": id, "properties": args{"Owner": last}}, "Updated")
}

func TestWhatNotionWouldRefuseIsNotAskedFor(t *testing.T) {
	r := connected(t)
	id := r.addRow("Fix totals", nil)
	for cause, properties := range map[string]args{
		"no property is given": {}, `no property "Price"`: {"Price": 1}, "given twice": {"Name": "a", "title": "b"},
		"takes a number": {"Cost (v1.0)": "NaN"}, "true or false": {"Urgent": "maybe"}, "with its offset": {"Due": "2026-03-01T09:00"},
		`no option "Later"`: {"Status": "Later"}, "a comma": {"Size": "a, b"}, "cannot be set": {"Total": 1},
		"a plain value": {"메모": args{"rich_text": []args{}}}, "links of pages": {"Project": "Shop"}, "0 members fit": {"Owner": "Nobody"},
		"at most 100": {"Tags": strings.Repeat("a,", 101)}, "100000 characters": {"메모": strings.Repeat("a", 100001)},
	} {
		r.Fails("notion_update", args{"page": id, "properties": properties}, cause)
	}
	r.Fails("notion_create", args{"parent": id, "title": " "}, "title is empty")
	r.Fails("notion_create", args{"parent": id, "title": "a", "properties": args{"Status": "Done"}}, "no properties but its title")
	r.Fails("notion_create", args{"parent": r.tasks.ID, "title": "a", "properties": args{"Name": "b"}}, "another title")
	r.Fails("notion_append", args{"page": id, "markdown": " \n"}, "empty")
	r.Fails("notion_append", args{"page": id, "markdown": strings.Repeat("a", 500_001)}, "500 KB")
	r.Fails("notion_append", args{"page": id, "markdown": "```\n" + strings.Repeat("<", 90_000)}, "500 KB") // once it is encoded
	r.Fails("notion_append", args{"page": id, "markdown": "````\n```\n![a](https://example.com)\n````"}, "code block holds")
	r.Fails("notion_append", args{"page": r.fake.AddPage(page{InTrash: true}), "markdown": "a"}, "trash")
	same(t, len(r.World.Seen("POST"))+len(r.World.Seen("PATCH")), "0")
}

func TestAWriteWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	r := connected(t)
	id := r.fake.AddPage(page{})
	r.World.Next("POST", connecttest.Cut)
	r.World.Next("PATCH", connecttest.Cut)
	for name, in := range map[string]args{"notion_create": {"parent": id, "title": "a"}, "notion_append": {"page": id, "markdown": "Once"}} {
		if err := r.Fails(name, in); !errors.Is(err, connect.ErrOutcomeUnknown) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if pages := r.fake.Pages(); len(pages) != 2 || pages[0].Markdown != "Once" {
		t.Errorf("%+v", pages)
	}
}
