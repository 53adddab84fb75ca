//go:build live

package notion_test

import (
	"os"
	"regexp"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/notion"
)

func TestLiveNotionCanBeRead(t *testing.T) {
	r := connecttest.LiveRig(t, notion.Service(), "AMBIT_LIVE_NOTION_TOKEN")
	if err := r.Try(connect.Choice{Method: "token", ReadOnly: true, Values: connect.Values{connect.FieldToken: os.Getenv("AMBIT_LIVE_NOTION_TOKEN")}}); err != nil {
		t.Fatal(err)
	}
	first := func(kind string) string {
		id := regexp.MustCompile(`\n  id (\S+)`).FindStringSubmatch(r.Text("notion_search", args{"kind": kind}))
		if id == nil {
			t.Fatalf("share a %s with the integration", kind)
		}
		return id[1]
	}
	r.Text("notion_read", args{"page": first("page")}, "[page]")
	r.Text("notion_query", args{"database": first("database"), "sort": []string{"-last_edited_time"}}, "(title)", "Rows:")
}
