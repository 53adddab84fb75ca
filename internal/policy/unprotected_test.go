package policy

import (
	"fmt"
	"testing"

	"ambit/internal/tool"
)

func risking(paths ...string) tool.Effects {
	program := tool.Program{Executable: "/bin/make", Argv: []string{"make"}}
	effects := tool.Effects{Command: &tool.Command{Programs: []tool.Program{program}, Sandbox: tool.SandboxFull}}
	for _, path := range paths {
		effects.Unprotected = append(effects.Unprotected, tool.Unprotected{Path: path})
	}
	return effects
}

func TestUnprotectedFilesAskUnlessARuleNamesTheirPlace(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rule, place, remembered string }{
		{"edit:**", "data/", "[no-undo:data]"},
		{"no-undo:data", "data/", "[]"},
		{"no-undo:./data/", "data/raw/", "[]"},
		{"no-undo:data/**", "data/dump", "[]"},
		{"no-undo:data", "database", "[no-undo:database]"},
		{"no-undo:data/raw", "data/", "[no-undo:data]"},
		{"no-undo:data", "./", "[no-undo:.]"},
		{"no-undo:.", "./", "[]"},
		{"no-undo:**", "dump", "[]"},
	} {
		got := Judge(tool.AlwaysAsk, risking(c.place), State{Mode: ModeAct, Approval: ApproveAuto, Rules: rules(t, c.rule), Exposure: NewExposure()})
		if fmt.Sprint(got.Remembered) != c.remembered || (got.Verdict == Allow) != (c.remembered == "[]") || len(got.Rules) > 0 {
			t.Errorf("%s under %s: %+v", c.place, c.rule, got)
		}
	}
}

func TestARuleForUnprotectedFilesAllowsNoCommand(t *testing.T) {
	t.Parallel()
	state := State{Mode: ModeAct, Approval: ApproveAsk, Rules: rules(t, "no-undo:data"), Exposure: NewExposure()}
	if got := Judge(tool.AlwaysAsk, risking("data/"), state); got.Verdict != Ask || len(got.Remembered) > 0 {
		t.Errorf("got %+v", got)
	}
	got := Judge(tool.AlwaysAsk, risking("data/", "dump"), state)
	if fmt.Sprint(got.Rules, got.Remembered) != "[run:make] [no-undo:dump]" {
		t.Errorf("got %+v", got)
	}
	if want := "--allow no-undo:dump together with --approve auto, or --allow run:make"; got.Flags != want {
		t.Errorf("the flags are %q, want %q", got.Flags, want)
	}
}

func TestARuleForUnprotectedFilesNeedsAPlaceInTheWorkspace(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"no-undo", "no-undo:", "no-undo:/", "no-undo:..", "no-undo:../data", "no-undo:*.mp4", "no-undo:data**", "no-undo-prefix:data"} {
		if rule, err := ParseRule(text, nil); err == nil {
			t.Errorf("%s was read as %s", text, rule)
		}
	}
}
