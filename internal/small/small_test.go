package small

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"ambit/internal/event"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/tools/dialogue"
	"ambit/internal/tools/files"
	"ambit/internal/tools/finder"
	"ambit/internal/tools/gittools"
	"ambit/internal/tools/memory"
	"ambit/internal/tools/skills"
	"ambit/internal/tools/web"
)

func outside(name, description string) *tool.Tool {
	return &tool.Tool{Spec: tool.Spec{Name: name, Description: description}, Schema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}}}`)}
}

func builtIn() []*tool.Tool {
	plain, _ := files.ForModel(files.New(files.Config{}), "")
	return slices.Concat(plain, command.New(command.Config{}).Tools(), gittools.New(gittools.Config{}),
		web.New(web.Config{Search: &web.Search{}}), dialogue.New(nil), []*tool.Tool{skills.New(nil, nil), memory.New(nil)})
}

// everything is the built-in tools, and outside ones behind a finder of their own.
func everything(more ...*tool.Tool) []*tool.Tool {
	more = append(more,
		outside("gmail_search", "Search the user's mail."), outside("gmail_send", "Send a message."), outside("calendar_events", "List the events of a period."),
		outside("slack_post", "Post to a channel."), outside("github_create_issue", "Open an issue."), outside("solana_balances", "Show what the wallet holds."),
		outside("mcp__jp__yohou", "天気予報を調べる"), outside("mcp__ru__kurs", "Показать курс валют"))
	return append(builtIn(), finder.New(finder.Source{Tools: func(context.Context) []*tool.Tool { return more }})...)
}

func names(tools []*tool.Tool) (all []string) {
	for _, t := range tools {
		all = append(all, t.Name)
	}
	return all
}

func TestTheModeGoesBySizeAndWindowUnlessItIsSet(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		setting    event.SmallModel
		window     int
		parameters int64
		want       bool
	}{
		{"", 0, 0, false},
		{"", 200_000, 0, false},
		{"", 16_384, 14e9, false},
		{"", 8192, 70e9, true},
		{event.SmallAuto, 32_768, 4e9, true},
		{event.SmallOff, 2048, 1e8, false},
		{event.SmallOn, 200_000, 0, true},
	} {
		if Enabled(c.setting, c.window, c.parameters) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestARequestInAnyScriptGetsItsTools(t *testing.T) {
	t.Parallel()
	for request, want := range map[string]string{
		"Commit what I have": "git_commit", "변경한 것을 커밋해 줘": "git_commit", norm.NFD.String("커밋해 줘"): "git_commit",
		"Any new EMAILS today?": "gmail_search", "어제 온 메일을 찾아 줘": "gmail_search", "내일 일정이 뭐야?": "calendar_events", "슬랙에 올려 줘": "slack_post",
		"깃허브에 이슈를 만들어 줘": "github_create_issue", "지갑 잔액 알려 줘": "solana_balances", "Summarise https://example.com/a": "web_fetch",
		"이 파일을 지워 줘": "delete_file", "Rename a.txt to b.txt": "move_file", "明日の天気予報は?": "mcp__jp__yohou", "Какой курс валют?": "mcp__ru__kurs",
	} {
		got := names(Tools(t.Context(), everything(), ToolNeeds{Request: request}).Offered)
		if len(got) != 8 || !slices.Contains(got, want) || got[0] != "read_file" || !slices.Equal(got[6:], []string{"find_tools", "call_tool"}) {
			t.Errorf("%q gets %v, want %s among eight", request, got, want)
		}
	}
}

func TestPlainWorkOnFilesGetsTheStaples(t *testing.T) {
	t.Parallel()
	for _, request := range []string{"", "Why does the parser in this file crash? Fix it and run the tests.", "이 함수의 버그를 고치고 테스트를 실행해 줘"} {
		if got := names(Tools(t.Context(), everything(), ToolNeeds{Request: request}).Offered); !slices.Equal(got[:6], commonTools()[:6]) {
			t.Errorf("%q gets %v", request, got)
		}
	}
}

func TestThePickStaysUntilAToolGoesOrAnEssentialOneComes(t *testing.T) {
	t.Parallel()
	first := names(Tools(t.Context(), everything(), ToolNeeds{Request: "check my mail"}).Offered)
	later := ToolNeeds{Request: "now commit", Offered: first}
	if fit := Tools(t.Context(), everything(outside("notion_search", "Search.")), later); !slices.Equal(names(fit.Offered), first) || !strings.Contains(fit.Hint, "git_commit {message: string}") {
		t.Errorf("%v became %v, with the hint %q", first, names(fit.Offered), fit.Hint)
	}
	if got := names(Tools(t.Context(), builtIn(), later).Offered); slices.Contains(got, "gmail_search") || !slices.Contains(got, "git_commit") {
		t.Errorf("without the connection: %v", got)
	}
	if got := names(Tools(t.Context(), append(everything(), outside("finish_goal", "")), later).Offered); !slices.Contains(got, "finish_goal") {
		t.Errorf("as a goal: %v", got)
	}
}

func TestNoToolMakesTheListLargeOrShowsItsKeywords(t *testing.T) {
	t.Parallel()
	var heavy []*tool.Tool
	for size := range 40 {
		each := outside(fmt.Sprint("mcp__crm__invoice_", size), strings.Repeat("Handles an invoice ", 50))
		each.Schema = fmt.Appendf(nil, `{"type":"object","properties":{"kind":{"enum":["%s"]}},"required":["kind"]}`, strings.Repeat("x", 4000-100*size))
		heavy = append(heavy, each)
	}
	size := 0
	for _, each := range Tools(t.Context(), everything(heavy...), ToolNeeds{Request: "crm invoice"}).Offered {
		sent, _ := json.Marshal(each.Definition())
		if size += finder.DefinitionSize(each); strings.ContainsFunc(string(sent), func(r rune) bool { return r >= '가' }) {
			t.Errorf("the model is sent %s", sent)
		}
	}
	if size > maxBytes+400 {
		t.Errorf("the list takes %d bytes", size)
	}
	if hint := Tools(t.Context(), everything(heavy[:2]...), ToolNeeds{Request: "crm invoice", Offered: []string{"read_file"}}).Hint; !strings.Contains(hint, "invoice_0") || len(hint) > 2*maxOutline {
		t.Errorf("the hint is %s", hint)
	}
}

func TestTheShortFormOfAnEditWorksHoweverItIsCalled(t *testing.T) {
	t.Parallel()
	const short, whole = `{"path":"a","old":"x","new":"y"}`, `{"edits":[{"new":"y","old":"x"}],"path":"a"}`
	for _, picked := range [][]string{{"read_file"}, {"read_file", editFile}} {
		fit := Tools(t.Context(), everything(), ToolNeeds{Offered: picked})
		edit := named(slices.Concat(fit.Offered, fit.Unlisted), editFile)[0]
		if got := edit.Canonical(short); got != whole || edit.Stage == nil {
			t.Errorf("with %v, the edit becomes %s", picked, got)
		}
	}
}

func TestEachShortSchemaIsPartOfTheWholeOneAndAsksForAllThatItRequires(t *testing.T) {
	t.Parallel()
	for _, whole := range everything() {
		if _, known := briefOf(whole.Name); !known {
			t.Errorf("%s has no brief", whole.Name)
		}
		short := gjson.GetBytes(shortened(whole).Schema, "properties").Map()
		for name, property := range short {
			if !property.Get("type").Exists() {
				t.Errorf("%s has no argument %s", whole.Name, name)
			}
		}
		for _, name := range gjson.GetBytes(whole.Schema, "required").Array() {
			if !short[name.Str].Exists() && name.Str != "edits" {
				t.Errorf("%s is not told to give %s", whole.Name, name)
			}
		}
	}
}
