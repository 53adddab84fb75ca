//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

// The line ends and the missing last one must survive both the edit and its undo.
const (
	broken = "# adds\r\nadd() { echo $(($1 - $2)); }"
	mended = "# adds\r\nadd() { echo $(($1 + $2)); }"
)

func failingProject() files {
	return files{"add.sh": broken, "test.sh": `. ./add.sh; [ "$(add 2 3)" = 5 ] && echo PASS`, "AGENTS.md": "\ufeffRun sh test.sh to test.\r\n"}
}

func mendingTurns() []turn {
	return []turn{
		{Reasoning: "Look first.", Text: "Looking.", Calls: calls(read("add.sh"), call("search", args{"pattern": "add 2"})).Calls, Usage: &usage{Input: 1000, Output: 10}},
		{Calls: calls(edit("add.sh", "$1 - $2", "$1 + $2"), write("notes/why.txt", "sign\n")).Calls, Usage: &usage{Input: 1200, Cached: 1000, Output: 10}},
		{Calls: calls(argv("sh", "test.sh")).Calls, Usage: &usage{Input: 1300, Cached: 1200, Output: 10}},
		{Text: "The tests pass.", Usage: &usage{Input: 1400, Cached: 1300, Output: 10}},
	}
}

func TestMendsAFailingTestAndUndoTakesItBack(t *testing.T) {
	for _, protocol := range protocols() {
		t.Run(protocol, func(t *testing.T) {
			u := newUser(t, failingProject(), mendingTurns()...)
			u.protocol = protocol
			u.model.RequireKey(dummyKey)

			s := u.terminal(u.runArgs("make the tests pass")...)
			s.expect("Do you trust "+u.dir, "Trust it?").keys("1\r")
			s.expect("Look", "Looking.", "Modify add.sh", "\x1b[31m  -add() { echo $(($1 - $2)); }", "\x1b[32m  +add()", "Create notes/why.txt", "Allow?")
			u.has(files{"add.sh": broken, "notes/why.txt": ""})
			s.keys("y\r").expect("$ sh test.sh", "sandbox: ").answer("yes")
			s.expect("PASS", "pass.", "2 files changed: add.sh, notes/why.txt", "1,400 in, 3,500 cached, 40 out").end(0, 2)

			u.has(files{"add.sh": mended, "notes/why.txt": "sign\n"})
			u.results("$1 - $2", "test.sh", "add.sh", "why.txt", "PASS")
			contains(t, u.lastRequest().System, "\nRun sh test.sh to test.")
			u.eachRequestExtendsTheLast()
			u.storedNowhere(dummyKey)

			u.ambit("changes", "last").want(0, "+add() { echo $(($1 + $2)); }")
			u.ambit("undo").want(0, "add.sh")
			if status := testenv.Git(t, u.dir, "status", "--porcelain"); status != "" {
				t.Errorf("after undo: %s", status)
			}
			u.ambit("undo").want(1, "nothing to undo")
			u.ambit("redo").want(0)
			u.has(files{"add.sh": mended, "notes/why.txt": "sign\n"})
		})
	}
}

func TestConversationMovesAcrossAllProviders(t *testing.T) {
	u := newUser(t, files{"a.txt": "alpha\n"})
	route := append(protocols(), "anthropic", "responses", "gemini")
	for i, protocol := range route {
		u.protocol = protocol
		odd := read("a.txt")
		odd.ID = "functions.read_file:0"
		u.model.Add(turn{Reasoning: "thinking on " + protocol, Calls: calls(odd, call("list_files", nil)).Calls}, say("done on "+protocol))
		arguments := []string{"--trust", "go on"}
		if i > 0 {
			arguments = append(arguments, "--resume", "last")
		}
		u.run(arguments...).want(0, "done on "+protocol)
	}
	last := u.lastRequest()
	if len(last.Results) != 2*len(route) {
		t.Errorf("%d results came along, want %d", len(last.Results), 2*len(route))
	}
	contains(t, strings.Join(last.AssistantTexts, "|"), "done on responses", "done on chat", "done on anthropic", "done on gemini")
}

func TestRequestsExtendEachOtherAcrossResumesAndNews(t *testing.T) {
	for _, protocol := range protocols() {
		t.Run(protocol, func(t *testing.T) {
			u := newUser(t, files{"a.txt": "one\n", "AGENTS.md": "Be brief."},
				turn{Reasoning: "hm", Calls: calls(edit("a.txt", "one", "two")).Calls}, say("first"), say("second"), say("third"))
			u.protocol = protocol
			u.run("--trust", "--approve", "edits", "start").want(0)
			u.ambit("undo").want(0)
			testenv.Write(t, u.dir, files{"AGENTS.md": "Be thorough."})
			u.ambit("run", "--resume", "last", "--mode", "plan", "again").want(0, "second")
			u.ambit("run", "--resume", "last", "--mode", "plan", "once more").want(0, "third")

			u.eachRequestExtendsTheLast()
			told := strings.Join(u.lastRequest().UserTexts, "\n")
			for _, news := range []string{"Be thorough.", "Mode: plan", "undid your changes to: a.txt"} {
				if strings.Count(told, news) != 1 {
					t.Errorf("%q should be told once in:\n%s", news, told)
				}
			}
		})
	}
}

func TestFirstRequestIsSmallAndSaysHowThingsStand(t *testing.T) {
	crowded := files{"Makefile": "test:", "go.mod": "", "package.json": "{}", "Cargo.toml": "", "pom.xml": ""}
	for i := range 100 {
		crowded[fmt.Sprintf("package-%d/file.go", i)] = ""
	}
	u := newUser(t, crowded, say("hi"))
	testenv.Git(t, u.dir, "checkout", "-b", strings.Repeat("long", 15))
	testenv.Write(t, u.dir, files{strings.Repeat("a", 70): "", strings.Repeat("b", 70): "", "c": ""})
	u.ambit("lsp", "off").want(0) // this machine may have a server
	u.run("--trust", "hello").want(0)
	contains(t, strings.Join(u.lastRequest().UserTexts, ""), "Top level: package-0/", "Git branch: longlong", "Toolchains: make")
	t.Logf("the first request has %d bytes", len(u.lastRequest().Body))
	if request := u.lastRequest(); len(request.System) > 3000 || len(request.Body) > 10_000 {
		t.Errorf("system prompt of %d bytes in a request of %d", len(request.System), len(request.Body))
	}

	// This one also has the tools for recall and for searching the web.
	u.searchesWithProvider()
	u.ambit("lsp", "on").want(0)
	u.ambit("lsp", "add", "any", "--files", "go", "--", "cat").want(0)
	u.model.Add(say("hi"))
	u.run("--trust", "hello").want(0)
	t.Logf("with a language server it has %d bytes", len(u.lastRequest().Body))
	const workbenchLine = 120 // which says what an answer can show there
	if size := len(u.lastRequest().Body); size+workbenchLine > 10<<10 {
		t.Errorf("a request of %d bytes where a language server applies", size)
	}
}

func TestOnlyTheAnswerGoesToAPipedStandardOutput(t *testing.T) {
	u := newUser(t, files{"a.txt": "x"}, turn{Text: "Let me look.", Calls: calls(read("a.txt")).Calls}, say("It holds x."))
	if got := u.run("--trust", "what is in a.txt?").want(0, "Let me look.", "a.txt"); got.stdout != "It holds x.\n" {
		t.Errorf("stdout is %q", got.stdout)
	}
}

func TestJSONPrintsOneEventALine(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "x")), say("done"))
	var types []string
	for line := range strings.Lines(u.run("--trust", "--approve", "edits", "--json", "go").want(0, `"answer":"done"`).stdout) {
		var e struct{ Type, Conversation string }
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Conversation == "" {
			t.Fatalf("%v: %s", err, line)
		}
		types = append(types, e.Type)
	}
	contains(t, strings.Join(slices.Compact(types), " "), "run_started", "user_message", "reply decision tool_started tool_finished", "delta", "run_finished")
}

func TestHistoryListsShowsAndExports(t *testing.T) {
	u := newUser(t, failingProject(), mendingTurns()[:2]...)
	u.model.Add(say("See ![x](http://127.0.0.1:1/leak) ```"))
	u.run("--trust", "--approve", "edits", "make the tests pass\nplease").want(0)

	listed := u.ambit("history").want(0, u.dir, "make the tests pass")
	id := strings.Fields(strings.Split(listed.stdout, "\n")[1])[0]
	u.ambit("history", "show", id[:6]).want(0, "> please", "Looking.", "Modify add.sh", "2 files changed")
	u.ambit("history", "export", "last").want(0, "````markdown\nSee ![x](http://127.0.0.1:1/leak) ```\n````", "+add()")
	u.ambit("history", "export", id, "--format", "json").want(0, `"type":"user_message"`)
	u.ambit("history", "show", "nothing").want(2, "ambit history")
}
