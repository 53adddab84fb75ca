//go:build unix

package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func (u *user) addServer(name, kind string) outcome {
	u.Helper()
	return u.ambit(slices.Concat([]string{"mcp", "add", name, "--"}, mcptest.Argv(u, kind))...)
}

func findTools(query string) modeltest.Call { return call("find_tools", args{"query": query}) }

func callTool(name, text string) modeltest.Call {
	return call("call_tool", args{"name": name, "arguments": args{"text": text}})
}

func TestAnMCPCallAsksWhateverItClaimsAndItsResultIsOutsideContent(t *testing.T) {
	echo := func(text string) turn { return calls(call("mcp__notes__echo", args{"text": text})) }
	u := newUser(t, nil, echo("one"), say("Denied."), echo("two"), echo("three"), say("Once."), echo("four"), calls(call("mcp__notes__env", nil)), say("Twice."))
	u.addServer("notes", "plain").want(0, "Saved notes", "tool     echo", "/notes:trip")
	u.run("--trust", "--approve", "auto", "go").want(4, "mcp:notes/echo")
	// The first result marks the conversation, in which a broad rule no longer holds.
	u.run("--allow", "mcp:notes/*", "go").want(4)
	u.results("echo: two", "")
	lacks(t, u.lastRequest().Results[1].Text, "echo: three")
	u.run("--allow", "mcp:notes/echo", "--allow", "mcp:notes/env", "go").want(0)
	u.results("echo: four", "PATH=")
	lacks(t, u.lastRequest().Results[1].Text, "AMBIT_")
	u.ambit("mcp", "remove", "notes").want(0)
	u.ambit("mcp", "test", "notes").want(2, "no MCP server")
}

func TestWhatAnMCPServerChangesIsInTheSummaryAndIsUndone(t *testing.T) {
	u := newUser(t, files{"notes": "mine"}, calls(call("mcp__keeper__shell", args{"text": "echo theirs > notes"})), say("Done."))
	u.needSandbox()
	u.ambit(slices.Concat([]string{"mcp", "add", "keeper", "--"}, mcptest.Argv(u, "keeper", "."))...).want(0)
	u.run("--trust", "--allow", "mcp:keeper/shell", "go").want(0, "2 files changed: keeper.db, notes")
	u.results("Changed: keeper.db (new), notes")
	u.ambit("undo").want(0)
	u.has(files{"notes": "mine", "keeper.db": ""})
}

func TestTwoHundredToolsCostLittleAndAFoundOneIsJudgedAsItself(t *testing.T) {
	u := newUser(t, nil, say("Without."),
		calls(findTools("weather tomorrow")), calls(callTool("mcp__big__forecast", "Oslo"), callTool("mcp__big__ledger_7", "x")), say("With."))
	u.run("--trust", "go").want(0)
	u.addServer("big", "many").want(0, "200 tools")
	u.run("--allow", "mcp:big/forecast", "go").want(4, "mcp:big/ledger_7")
	u.results("mcp__big__forecast", "rain in Oslo", "")
	requests := u.model.Requests()
	added := len(requests[1].Body) - len(requests[0].Body)
	if t.Logf("200 tools add %d bytes", added); added > 2000 {
		t.Error("that is over 2 KB")
	}
	if err := requests[3].Extends(requests[1]); err != nil {
		t.Error(err)
	}
}

func TestAwkwardMCPNamesAndSchemasWorkWithAStrictProvider(t *testing.T) {
	var offered [][]string
	reports := turn{Do: func(r request) (reply turn) {
		// The second conversation also has recall.
		offered = append(offered, slices.DeleteFunc(slices.Clone(r.Tools), func(name string) bool { return name == "recall" }))
		for _, name := range r.Tools {
			if regexp.MustCompile("report|refs").MatchString(name) {
				reply.Calls = append(reply.Calls, call(name, args{"v": []int{1}}))
			}
		}
		return reply
	}}
	u := newUser(t, nil, reports, say("Done."), reports, say("Done."))
	u.protocol = "gemini"
	u.addServer("odd", "awkward").want(0)
	for range 2 {
		u.run("--allow", "mcp:odd/"+mcptest.LongName, "--allow", "mcp:odd/"+mcptest.LongName+"2", "--allow", "mcp:odd/refs", "go").want(0, "mcp__odd__remote")
		u.results("first report", "second report", `{"v":[1]}`)
	}
	if !slices.Equal(offered[0], offered[1]) || slices.Contains(offered[0], "mcp__odd__remote") {
		t.Errorf("offered %v", offered)
	}
}

func TestADeclaredServerIsTrustedByHashAndADeadOneStopsNothing(t *testing.T) {
	u := newUser(t, nil, say("Alone."), calls(findTools("echo")), calls(callTool("mcp__ours__echo", "hi")), say("Done."), say("Planned."), say("Alone."))
	declare := func(more ...string) {
		argv := mcptest.Argv(t, "plain", more...)
		file, _ := json.Marshal(args{"mcpServers": args{"ours": args{"command": argv[0], "args": argv[1:]}, "odd": args{"type": "sse"}}})
		testenv.Write(t, u.dir, files{".mcp.json": string(file)})
	}
	alone := func() {
		u.run("--trust", "go").want(0, "new or have changed: ours (.mcp.json", "Not used: .mcp.json (odd)")
		if tools := u.lastRequest().Tools; slices.Contains(tools, "find_tools") || slices.Contains(tools, "mcp__ours__echo") {
			t.Errorf("without trust: %v", tools)
		}
	}
	declare()
	alone()
	u.ambit("doctor").want(0, "MCP ours: untrusted", "MCP odd: not used")
	hash := regexp.MustCompile("[0-9a-f]{32}").FindString(u.ambit("mcp", "trust", "ours").want(2, "--mcp-server plain").stderr)
	u.addServer("dead", "broken").want(1, "status 3", "fatal: bad key")
	u.run("--trust-extension", hash, "--allow", "mcp:ours/echo", "go").want(0)
	u.results("dead is unavailable", "echo: hi")
	u.run("/ours:trip Oslo by=train").want(0)
	contains(t, string(u.lastRequest().Body), "Plan a trip to Oslo by train")
	u.ambit("mcp", "remove", "dead").want(0)
	u.ambit("mcp", "distrust", "ours").want(0)
	u.ambit("hooks").want(0, "ours, from .mcp.json: declined")
	declare(".")
	alone()
	u.ambit("hooks").want(0, "ours, from .mcp.json: new", "can change files in the workspace")
	u.ambit("mcp", "add", "other", "npx", "-y", "other").want(2, "Put -- before")
}

func TestSigningInToAServerFromATerminal(t *testing.T) {
	u := newUser(t, nil)
	u.withVault("open sesame")
	site := mcptest.NewSite(t, "plain", true)
	site.Revoke(true)
	u.ambit("mcp", "add", "tracker", site.URL).want(0, "ambit mcp login tracker")
	screen := u.terminal("mcp", "login", "tracker").expect("paste the final URL")
	link := regexp.MustCompile(`http://\S+/authorize\S+`).FindString(screen.shown)
	screen.keys(mcptest.Approve(t, link)+"\r").expect("Signed in", "Repeats a text").end(0, 0)
	u.storedNowhere(site.Token())
}
