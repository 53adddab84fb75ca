package hook

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"ambit/internal/extension/extensiontest"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

type files = map[string]string

const clean = "{\"hooks\": {\"PreToolUse\": [\n{\"matcher\": \"Shell\", \"hooks\": [{\"type\": \"command\", \"command\": \"sh \\\"$OTHER_DIR\\\"/guard.sh\", \"timeout\": 5}]}\n]}}\n"

func TestSavingAFileInAnotherWayKeepsItsHooksHash(t *testing.T) {
	l := extensiontest.Library(t, files{ownFile: clean})
	want, _ := Load(l)
	for _, content := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "// mine\n" + clean + "// end", strings.Replace(clean, "5}", "5,},", 1),
		strings.Replace(clean, "5}", `"5"}`, 1), strings.Replace(clean, "PreToolUse", "preToolUse", 1),
	} {
		testenv.Write(t, l.Workspace.Dir(), files{ownFile: content})
		if got, problems := Load(l); len(got) != 1 || got[0].Hash != want[0].Hash {
			t.Errorf("%q gave %+v, %v", content, got, problems)
		}
	}
}

func TestABadHookIsNamedAndTheOthersLoad(t *testing.T) {
	hooks, problems := Load(extensiontest.Library(t, files{".cursor/hooks.json": "{\n\"hooks\": }", ownFile: `{"hooks": {"Later": [], "Stop": [
		{"hooks": [{"argv": "ls"}, {"type": "prompt"}, {}, {"argv": ["true"]}]}, {"matcher": "(", "hooks": [{"command": "x"}]}]}}`}))
	if len(hooks) != 1 || len(problems) != 6 {
		t.Fatalf("%+v, %v", hooks, problems)
	}
	for i, want := range []string{"(Later)", "(hook 1 of Stop) is not used: argv cannot be a JSON string", `"prompt"`, "either", "matcher", "not JSON: line 2"} {
		if !strings.Contains(problems[i].String(), want) {
			t.Errorf("%q lacks %q", problems[i], want)
		}
	}
}

func TestWhatAHookPrintsCanObjectOrInform(t *testing.T) {
	for _, c := range []struct {
		event        Event
		stdout, want string
	}{
		{SessionStart, "plain", "false  plain"},
		{PreToolUse, `{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"no"}}`, "true no "},
		{PreToolUse, `{"hookSpecificOutput":{"permissionDecision":"ask"}}`, "true  "},
		{PreToolUse, `{"decision":"approve","reason":"fine"}`, "false  "},
		{PreToolUse, `{"reason":5,"decision":"block"}`, "true  "},
		{UserPromptSubmit, `{"continue":false,"stopReason":"halt"}`, "true halt "},
		{Stop, `{"continue":false,"decision":"block"}`, "false  "},
		{Stop, "a log line", "false  "},
	} {
		var v Verdict
		Hook{definition: definition{Event: c.event}}.answer(c.stdout, &v)
		if got := fmt.Sprintf("%t %s %s", v.Block, v.Reason, strings.TrimSpace(v.Context)); got != c.want {
			t.Errorf("%s printing %s gave %q", c.event, c.stdout, got)
		}
	}
}

func TestAHookGetsItsCallsUntilItsScriptChanges(t *testing.T) {
	l := extensiontest.Library(t, files{".cursor/hooks.json": clean, "guard.sh": "exit 0"})
	hooks, _ := Load(l)
	for _, h := range hooks {
		if err := l.Trust(t.Context(), h.Runnable, true); err != nil {
			t.Fatal(err)
		}
	}
	var inputs []string
	runner := Runner{Library: l, Hooks: hooks, Exec: func(_ context.Context, _ tool.Invocation, job Job) (Output, error) {
		inputs = append(inputs, job.Stdin)
		return Output{}, nil
	}}
	call := Call{Event: PreToolUse, Tool: "run_command", Arguments: `{"argv":"[\"rm\",\"a b\"]"}`}
	runner.Fire(t.Context(), call)
	runner.Fire(t.Context(), Call{Event: PreToolUse, Tool: "read_file"})
	testenv.Write(t, l.Workspace.Dir(), files{"guard.sh": "exit 1"})
	notices := fmt.Sprint(runner.Fire(t.Context(), call).Notices)
	if len(inputs) != 1 || !strings.Contains(inputs[0], `"command":"rm 'a b'"},"tool_name":"Shell"`) || !strings.Contains(notices, "has changed") {
		t.Errorf("inputs %q, notices %s", inputs, notices)
	}
}

func TestAScriptTooLargeToReadDoesNotPassForAnAbsentOne(t *testing.T) {
	l := extensiontest.Library(t, files{ownFile: clean})
	absent, _ := Load(l)
	testenv.Write(t, l.Workspace.Dir(), files{"guard.sh": strings.Repeat("\n", maxScript+1)})
	if large, _ := Load(l); large[0].Hash == absent[0].Hash {
		t.Error("the hash is the same")
	}
}

func TestATimeoutWithAUnitIsExplained(t *testing.T) {
	_, problems := Load(extensiontest.Library(t, files{ownFile: strings.Replace(clean, "5}", `"30s"}`, 1)}))
	if !strings.Contains(fmt.Sprint(problems), "a number of seconds") {
		t.Error(problems)
	}
}
