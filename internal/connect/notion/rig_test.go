package notion_test

import (
	"net/http"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/notion"
	"ambit/internal/connect/notion/notiontest"
	"ambit/internal/connect/openapitest"
)

type (
	args   = connecttest.Args
	page   = notiontest.Page
	column = notiontest.Column
)

// spec is shared by all tests. What it adds to the document is from the types of @notionhq/client.
var spec = openapitest.Spec{
	File: "notion.json", Newer: []string{"markdown"},
	Amended: map[string]string{
		"#/components/schemas/dataSourceIdParentRequest": `{"required":["data_source_id"],"properties":{"data_source_id":{"type":"string"}},"additionalProperties":false}`,
		"#/components/schemas/sortObject": `{"required":["direction"],"oneOf":[{"required":["property"]},{"required":["timestamp"]}],"properties":{
			"property":{"type":"string"},"timestamp":{"enum":["created_time","last_edited_time"]},"direction":{"enum":["ascending","descending"]}}}`,
	},
}

type rig struct {
	*connecttest.Rig
	fake *notiontest.Fake
	// tasks has a column of each type that can be set, and one of a type that cannot.
	tasks notiontest.Source
}

func newRig(t *testing.T) rig {
	t.Parallel()
	service := notion.Service()
	dialect := service.OAuth(nil)
	dialect.Port = 0 // the fixed one may be taken
	service.OAuth = func(connect.Values) connect.OAuth { return dialect }
	r := rig{Rig: connecttest.NewRig(t, service), fake: notiontest.New()}
	r.tasks = r.fake.AddSource(notiontest.Source{Title: "Tasks", Columns: []column{
		{Name: "Status", Type: "status", Options: []string{"To do", "Done"}},
		{Name: "Size", Type: "select", Options: []string{"Small"}},
		{Name: "Tags", Type: "multi_select", Options: []string{"Bug"}},
		{Name: "Cost (v1.0)", Type: "number"},
		{Name: "Due", Type: "date"},
		{Name: "Urgent", Type: "checkbox"},
		{Name: "메모", Type: "rich_text"},
		{Name: "Link", Type: "url"},
		{Name: "Owner", Type: "people"},
		{Name: "Project", Type: "relation"},
		{Name: "Total", Type: "formula"},
	}})
	r.World.Serve(spec.Guard(t, r.fake, func(request *http.Request) string {
		if strings.HasPrefix(request.URL.Path, "/v1/oauth/") { // which the document lacks
			return ""
		}
		return request.URL.EscapedPath()
	}), notiontest.Hosts()...)
	return r
}

func connected(t *testing.T) rig { return newRig(t).with(notiontest.Capabilities()...) }

func (r rig) with(capabilities ...string) rig {
	r.SignIn("token", connect.Values{"token": r.fake.Issuer.Issue(capabilities...).Access})
	return r
}

func (r rig) addRow(title string, values args) string {
	return r.fake.AddPage(page{Parent: r.tasks.ID, Title: title, Values: values})
}

func TestTheSpecRejectsWhatNotionDoesNotDescribe(t *testing.T) {
	t.Parallel()
	version := http.Header{"Notion-Version": {"2026-03-11"}}
	for want, exchange := range map[string]openapitest.Exchange{
		"no such operation":         {Method: "POST", Path: "/v1/databases/a/query"},
		"Notion-Version is missing": {Method: "GET", Path: "/v1/pages/a/markdown"},
		"no member text":            {Method: "POST", Path: "/v1/search", Body: []byte(`{"text":"a"}`)},
		"enum":                      {Method: "POST", Path: "/v1/search", Body: []byte(`{"filter":{"value":"database"}}`)},
		"parentRequest":             {Method: "POST", Path: "/v1/pages", Body: []byte(`{"parent":{"source":"a"},"properties":{}}`)},
		"the reply":                 {Method: "GET", Path: "/v1/pages/a/markdown", Header: version, Status: 200, Reply: []byte(`{"markdown":[]}`)},
	} {
		if err := spec.Check(t, exchange); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
