package policy

import (
	"strings"
	"testing"

	"ambit/internal/tool"
)

func TestADeniedCommandCannotBeTyped(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ receiver, earlier, sent, by string }{
		{"bash", "", "git push\n", ByRule},
		{"bash", "git pu", "sh\n", ByRule},
		{"bash", "git \\\n", "push\n", ByRule},
		{"bash", "x", "\x03git push\n", ByRule},
		{"uv run bash -i", "", "true; git -C a push\n", ByRule},
		{"ssh host", "", "git push\n", ByRule},
		{"gdb", "", "shell git push\n", ByRule},
		{"vim", "", ":!git push\n", ByRule},
		{"bash", "", "git pux\x7fsh\n", ByUnclearRule},
		{"bash", "", "git pus\t\n", ByUnclearRule},
		{"bash", "", "\x1b[A\n", ByUnclearRule},
		{"bash", "", "git !$\n", ByUnclearRule},
		{"bash", "", "^pull^push\n", ByUnclearRule},
		{"bash", "", "git $X\n", ByUnclearRule},
		{"bash", "", "git status; echo \"hi!\" $!\n", ByMode},
		{"bash", "", "\x03\x04", ByMode},
		{"python3", "", "print('git push', (\n", ByMode},
		{"python3", "", "\x1b[A\t\n", ByMode},
	} {
		command := &tool.Command{Argv: strings.Fields(c.receiver), Input: &tool.Input{Earlier: c.earlier, Sent: c.sent}}
		if got := restricted(t, "deny:run-prefix:git push", "/work", Action{Effects: tool.Effects{Command: command}}); got.By != c.by {
			t.Errorf("%q after %q into %s is judged by %q, want %q", c.sent, c.earlier, c.receiver, got.By, c.by)
		}
	}
}

func TestInputFollowsTheModeAndNoRule(t *testing.T) {
	t.Parallel()
	typed := func(c *tool.Command) { c.Input = &tool.Input{Sent: "1\n"} }
	for name, c := range map[string]struct {
		mode     Mode
		approval Approval
		effects  tool.Effects
		want     Verdict
	}{
		"auto":           {ModeAct, ApproveAuto, run("python", typed), Allow},
		"a rule":         {ModeAct, ApproveEdits, run("python", typed), Ask},
		"a weak sandbox": {ModeAct, ApproveAuto, run("python", typed, reduced), Ask},
		"the network":    {ModeAct, ApproveAuto, run("python", typed, network), Ask},
		"unsandboxed":    {ModeAct, ApproveAuto, run("python", typed, unsandboxed), Ask},
		"plan":           {ModePlan, ApproveAuto, run("python", typed), Deny},
	} {
		state := State{Mode: c.mode, Approval: c.approval, Rules: rules(t, "run-prefix:python", "network:python", "unsandboxed:python"), Exposure: NewExposure()}
		if got := Judge(tool.AlwaysAsk, c.effects, state); got.Verdict != c.want || len(got.Rules) > 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
