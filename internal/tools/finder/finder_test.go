package finder

import (
	"context"
	"strings"
	"testing"

	"ambit/internal/tool"
)

func catalog() sources {
	var tools []*tool.Tool
	for _, pair := range [][2]string{
		{"list_issues", "Lists a project's open issues."},
		{"create_issue_comment", "Comments on an issue."},
		{"create_issue", "Opens an issue."},
		{"getWeatherForecast", "Tells what tomorrow brings."},
		{"agenda", "오늘의 일정을 보여 줍니다"},
	} {
		tools = append(tools, &tool.Tool{Spec: tool.Spec{Name: pair[0], Description: pair[1]}, Schema: []byte(`{}`)})
	}
	return sources{
		{Tools: func(context.Context) []*tool.Tool { return tools[:2] }},
		{Tools: func(context.Context) []*tool.Tool { return tools[2:] }},
	}
}

func TestTheBestMatchComesFirst(t *testing.T) {
	for query, want := range map[string]string{
		"create an issue": "create_issue: ", "commenting": "create_issue_comment: ", "WEATHER": "getWeatherForecast: ", "일정": "agenda: ",
		"list_issues": "list_issues: ", "": "Search for a name", "zebra": "Search for a name",
	} {
		if got := catalog().find(t.Context(), tool.Invocation{}, query, maxSchemas).Text; !strings.HasPrefix(got, want) {
			t.Errorf("%q finds %q", query, got)
		}
	}
}

func TestACallGoesToItsToolWithItsArgumentsUnchanged(t *testing.T) {
	for call, want := range map[string]string{
		`{"name":"agenda","arguments":{"n":12345678901234567890,"x":null}}`: `agenda {"n":12345678901234567890,"x":null}`,
		`{"name":"agenda","arguments":"{\"n\":1}"}`:                         `agenda {"n":1}`,
		`{"name":"agenda","arguments":null}`:                                "agenda {}",
		`{"name":"find_tools","arguments":{"query":"x"}}`:                   `find_tools {"query":"x"}`,
		`{"name":"make_issue"}`:                                             "The nearest are create_issue",
		`{"arguments":{}}`:                                                  "do not fit",
	} {
		named, got, err := New(catalog()...)[1].Forward(t.Context(), call)
		if err != nil {
			got = err.Error()
		} else {
			got = named.Name + " " + got
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s", call, got)
		}
	}
}
