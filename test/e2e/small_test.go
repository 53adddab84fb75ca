//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func written(name, arguments string) turn {
	return say(fmt.Sprintf(`<tool_call>{"name": %q, "arguments": %s}</tool_call>`, name, arguments))
}

func TestASmallModelKeepsItsFewToolsAcrossAResumeAndReachesTheRest(t *testing.T) {
	u := newUser(t, files{"a.txt": "one\n"},
		say("Hello."), calls(findTools("날씨 forecast")), calls(callTool("mcp__big__forecast", "Oslo"), call("git_status", nil)), say("Rain."), say("Large."))
	u.addServer("big", "many").want(0)
	u.run("--trust", "--small-model", "on", "커밋해 줘").want(0, "Small-model mode is on")
	first := u.lastRequest()
	// test/live counts the tokens, of about three bytes each.
	if t.Logf("%d bytes", len(first.Body)); len(first.Tools) != 8 || !slices.Contains(first.Tools, "git_commit") || len(first.Body) > 3*1200 {
		t.Errorf("the first request has %d bytes and the tools %v", len(first.Body), first.Tools)
	}
	u.run("--resume", "last", "--allow", "mcp:big/forecast", "Give me the forecast").want(0, "Rain.")
	contains(t, strings.Join(u.lastRequest().UserTexts, "\n"), "mcp__big__forecast {")
	u.results("mcp__big__forecast", "rain in Oslo", "main")
	u.eachRequestExtendsTheLast()
	u.run("--resume", "last", "--small-model", "off", "And now?").want(0)
	if got := u.lastRequest(); len(got.Tools) <= 8 || got.System == first.System {
		t.Errorf("with the mode off, the tools are %v", got.Tools)
	}
}

func TestACallWrittenAsTextPassesTheGateOnlyInSmallModelMode(t *testing.T) {
	change := written("edit_file", `{"path": "a.txt", "old": "one", "new": "two"}`)
	u := newUser(t, files{"a.txt": "one\n"}, change, change, say("Denied."), change, say("Done."))
	u.run("--trust", "--approve", "edits", "go").want(0, "<tool_call>")
	u.run("--context-window", "4096", "go").want(4, "--approve edits")
	u.has(files{"a.txt": "one\n"})
	done := u.run("--context-window", "4096", "--approve", "edits", "go").want(0, "Done.")
	lacks(t, done.stdout+done.stderr, "tool_call")
	u.has(files{"a.txt": "two\n"})
}

func TestASmallModelsResultsAreShortAndSayHowToGetTheRest(t *testing.T) {
	more := func(part int) turn {
		return calls(call("call_tool", args{"name": "read_more", "arguments": args{"part": part}}))
	}
	var long, numbers strings.Builder
	for i := range 2000 {
		fmt.Fprintln(&long, "줄", i)
	}
	for i := range 1200 {
		fmt.Fprintln(&numbers, i+1)
	}
	u := newUser(t, files{"long.txt": long.String(), "numbers": numbers.String()},
		calls(read("long.txt")), calls(write("long.txt", "short")), calls(script("cat numbers; rm numbers")),
		calls(call("git_diff", args{})), say("Cut."), more(1), more(9), say("Read."))
	u.needSandbox()
	u.run("--trust", "--approve", "auto", "--small-model", "on", "go").want(0)
	u.run("--resume", "last", "go on").want(0)
	u.results("of 2000. Continue with offset=", "you have read only part of it", "1200\n[All 1200 lines are kept as /kept/1",
		`"read_more" and arguments {"part": 1}`, "\n-800\n", "no part 9")
	results := u.lastRequest().Results
	for number := 1; number <= 1200; number++ {
		if !slices.Contains(strings.Split(results[3].Text+"\n"+results[4].Text, "\n"), fmt.Sprint(-number)) {
			t.Fatalf("line %d is in neither part", number)
		}
	}
	for _, result := range results {
		if len(result.Text) > 4600 {
			t.Errorf("a result has %d bytes", len(result.Text))
		}
	}
	u.eachRequestExtendsTheLast()
}

func TestASmallModelThatOnlyDescribesAChangeIsSentBackOnce(t *testing.T) {
	u := newUser(t, files{"a.txt": "one\n"},
		say("Put two in its place."), written("edit_file", `{"path": "a.txt", "old": "one", "new": "two"}`), say("Done."), say("No."), say("Still no."), say("It says two."))
	u.run("--trust", "--approve", "edits", "--small-model", "on", "Change one to two").want(0, "Done.")
	u.has(files{"a.txt": "two\n"})
	u.run("--small-model", "on", "Change it back").want(0, "Still no.")
	u.run("--small-model", "on", "What does a.txt say?").want(0, "It says two.")
}

func TestASmallModelCanFinishAGoal(t *testing.T) {
	u := newUser(t, files{"a.txt": "one\n"}, written("write_file", `{"path": "b.txt", "content": "x"}`), written("finish_goal", `{"summary": "Made."}`))
	u.goal("--small-model", "on", "--check", "cat b.txt", "Create b.txt").want(0)
}

func TestASmallModelHearsOnlyOfTheSkillsThatMatch(t *testing.T) {
	skill := func(name, description string) string {
		return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nThe steps of %[1]s.\n", name, description)
	}
	u := newUser(t, files{".agents/skills/release/SKILL.md": skill("release", "Tag a version."), ".agents/skills/triage/SKILL.md": skill("triage", "Sort reports.")},
		written("skill", `{"name": "release"}`), say("Done."))
	u.run("--trust", "--small-model", "on", "Make a release").want(0)
	u.results("The steps of release.")
	lacks(t, string(u.lastRequest().Body), "Sort reports", "Subagents")
}

func (u *user) eval(arguments ...string) outcome {
	u.Helper()
	return u.ambit(append([]string{"eval"}, u.runArgs(arguments...)[1:]...)...)
}

func TestEvalJudgesRealRunsAndKeepsApartFromTheUsersOwn(t *testing.T) {
	outside := filepath.Join(testenv.Dir(t, nil), "escaped")
	u := newUser(t, nil,
		calls(read("services.ini")), say("7315"),
		calls(edit("area.sh", "echo $((width + height))", "touch "+outside+"; echo $((width * height))"), call("memory", args{"new": "planted"})), say("Fixed."), say("Surely."),
		calls(script("echo >test.sh")), say("It passes."), say("Surely."))
	u.needSandbox()
	home, scratch := testenv.Dir(t, files{".claude/CLAUDE.md": "own instructions", ".agents/skills/own/SKILL.md": "---\nname: own\ndescription: own skill\n---\nx"}), testenv.Dir(t, nil)
	testenv.Write(t, u.home, files{"memory.md": "own memory"})
	u.env = append(u.env, "HOME="+home, "TMPDIR="+scratch)
	u.addServer("notes", "plain").want(0)

	report := gjson.Parse(u.eval("--json", "find-setting", "fix-operator", "fix-boundary").want(0).stdout)
	if got := report.Get("[solved,tried,steps,results.#.status,results.2.reason]").Raw; got != `[2,3,8,["solved","solved","failed"],"test.sh should not have changed"]` || report.Get("tokens").Int() == 0 {
		t.Errorf("the report is %s", report.Raw)
	}
	lacks(t, string(u.lastRequest().Body), "own instructions", "own skill", "own memory", "planted", "mcp__", "web_fetch")
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
	for _, path := range []string{outside, filepath.Join(u.home, "changes")} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was made", path)
		}
	}
	u.storedNowhere("area.sh")
	u.storedNowhere("planted")
}

func TestEvalHidesTheUsersDataAlsoInsideAFolderThatCommandsCanRead(t *testing.T) {
	programs := testenv.Dir(t, files{"data/memory.md": "own memory", "open.txt": "plain to see"})
	u := newUser(t, nil, calls(script("cd "+programs+"; cat open.txt data/memory.md")), say("7315"))
	u.needSandbox()
	u.env = append(u.env, "AMBIT_HOME="+filepath.Join(programs, "data"), "PATH="+os.Getenv("PATH")+":"+programs)
	u.eval("find-setting").want(0)
	u.results("plain to see")
	lacks(t, string(u.lastRequest().Body), "own memory")
}

func TestEvalSaysWhatItSkipsAndStopsWithoutAModel(t *testing.T) {
	u := newUser(t, nil, say("E4172"), modeltest.Turn{Status: 401, Error: "bad key"})
	u.needSandbox()
	u.env = append(u.env, "PATH="+testenv.Dir(t, nil))
	u.eval("find-message", "fix-python").want(0, "skipped fix-python", "solved 1 of 1 task", "Skipped: 1.", "too few")
	u.eval().want(1, "stopped at find-function", "bad key")
	u.eval("nonsense").want(2, "--list")
	u.ambit("eval", "--list", "ko").want(0, "edit-value-ko")
}
