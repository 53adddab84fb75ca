package policy

import (
	"slices"
	"testing"

	"ambit/internal/event"
	"ambit/internal/tool"
)

func TestAHostNeedsItsOwnRuleAndRegistriesShareOne(t *testing.T) {
	t.Parallel()
	registries := []string{"pypi.org", "mirror.example"}
	for _, c := range []struct {
		rule   string
		access tool.HostAccess
		// flags is empty if it is allowed.
		flags string
	}{
		{"host:A.example", tool.HostAccess{Host: "a.example"}, ""},
		{"host:http://a.example:80/", tool.HostAccess{Host: "a.example"}, ""},
		{"host:a.example", tool.HostAccess{Host: "a.example:22"}, "--allow host:a.example:22"},
		{"host:a.example", tool.HostAccess{Host: "b.a.example"}, "--allow host:b.a.example"},
		{"fetch:a.example", tool.HostAccess{Host: "a.example"}, "--allow host:a.example"},
		{"registries", tool.HostAccess{Host: "a.example"}, "--allow host:a.example"},
		{"registries", tool.HostAccess{Host: "pypi.org", Registries: registries}, ""},
		{"host:pypi.org", tool.HostAccess{Host: "pypi.org", Registries: registries}, ""},
		{"host:pypi.org", tool.HostAccess{Host: "mirror.example", Registries: registries}, "--allow registries"},
	} {
		got := Judge(tool.PreApproved, tool.Effects{HostAccess: &c.access}, State{Mode: ModeAct, Approval: ApproveAuto, Rules: rules(t, c.rule), Exposure: NewExposure()})
		if got.Flags != c.flags || (got.Verdict == Allow) != (c.flags == "") {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	for _, text := range []string{"host:", "host:*.example", "host:a.example/path", "host:me@a.example", "registries:x"} {
		if _, err := ParseRule(text, nil); err == nil {
			t.Errorf("%s was taken", text)
		}
	}
}

func TestInATaintedConversationAHostRuleHoldsOnlyForAnExactCommand(t *testing.T) {
	t.Parallel()
	for exact, want := range map[bool]Verdict{true: Allow, false: Ask} {
		exposure := NewExposure()
		exposure.Observe(&event.ToolFinished{Result: tool.Result{Outside: true}})
		exposure.Observe(&event.Decision{Allowed: true, Exact: exact})
		exposure.Observe(&event.ToolStarted{Calls: []string{"1"}, Effects: tool.Effects{Command: &tool.Command{}}})
		access := &tool.HostAccess{Host: "pypi.org", Registries: []string{"pypi.org"}}
		got := Judge(tool.PreApproved, tool.Effects{HostAccess: access}, State{Mode: ModeAct, Rules: rules(t, "registries", "host:pypi.org"), Exposure: exposure})
		if got.Verdict != want || len(got.Rules) > 0 {
			t.Errorf("exact: %v; got %+v", exact, got)
		}
	}
}

func TestAYesToOneRegistryHoldsForTheOthersUntilTheNextCommand(t *testing.T) {
	t.Parallel()
	registries := []string{"pypi.org", "mirror.example"}
	first := tool.Effects{HostAccess: &tool.HostAccess{Host: "pypi.org", Registries: registries}}
	state := State{Mode: ModeAct, Exposure: NewExposure()}
	expect := func(access tool.HostAccess, want Verdict) {
		t.Helper()
		if got := Judge(tool.PreApproved, tool.Effects{HostAccess: &access}, state); got.Verdict != want {
			t.Errorf("%+v: got %+v", access, got)
		}
	}
	second := tool.HostAccess{Host: "mirror.example", Registries: registries}
	state.Exposure.Observe(&event.Question{Effects: first, Hash: first.Hash(), During: true})
	expect(second, Ask)
	state.Exposure.Observe(&event.Decision{Hash: first.Hash(), Allowed: true, By: ByUser, During: true})
	expect(second, Allow)
	expect(tool.HostAccess{Host: "other.example"}, Ask)
	state.Exposure.Observe(&event.ToolStarted{Calls: []string{"2"}, Effects: tool.Effects{Command: &tool.Command{}}})
	expect(second, Ask)
}

func TestDenyRulesCoverACommandsConnections(t *testing.T) {
	t.Parallel()
	argv := []string{"npm", "ci"}
	action := Action{
		Effects: tool.Effects{HostAccess: &tool.HostAccess{Host: "a.example:8443"}},
		Running: &tool.Command{Argv: argv, Programs: []tool.Program{{Executable: "/usr/bin/npm", Argv: argv}}},
	}
	for text, denied := range map[string]bool{
		"host": true, "host:*.example": true, "fetch:a.example": true, "network": true, "network:npm *": true,
		"host:b.example": false, "fetch": false, "network:pip *": false, "unsandboxed": false,
	} {
		got := RestrictionsOf(rules(t, "deny:"+text)).Apply(Judgement{Verdict: Allow}, action)
		if (got.Verdict == Deny) != denied {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestSuggestedRulesLeaveOutWhatOnlyTrimsOutput(t *testing.T) {
	t.Parallel()
	system := func(argv ...string) tool.Program { return tool.Program{Executable: "/usr/bin/" + argv[0], Argv: argv} }
	install, planted := system("npm", "ci"), tool.Program{Executable: "/work/bin/tail", Argv: []string{"tail"}}
	for _, c := range []struct {
		programs []tool.Program
		want     []string
	}{
		{[]tool.Program{install, system("grep", "-v", "a b"), system("tail", "-5")}, []string{"network:npm ci"}},
		{[]tool.Program{system("cat", "a"), install, system("head", "-n", "3")}, []string{"run:cat a", "network:npm ci"}},
		{[]tool.Program{install, system("tail", "-5", "log")}, []string{"network:npm ci", "run:tail -5 log"}},
		{[]tool.Program{install, system("grep", "a", "log")}, []string{"network:npm ci", "run:grep a log"}},
		{[]tool.Program{install, planted}, []string{"network:npm ci", "network:tail"}},
	} {
		command := &tool.Command{Programs: c.programs, Network: true, Sandbox: tool.SandboxFull}
		state := State{Mode: ModeAct, Exposure: NewExposure()}
		state.Rules = Judge(tool.AlwaysAsk, tool.Effects{Command: command}, state).Rules
		var got []string
		for _, rule := range state.Rules {
			got = append(got, rule.String())
		}
		if !slices.Equal(got, c.want) || Judge(tool.AlwaysAsk, tool.Effects{Command: command}, state).Verdict != Allow {
			t.Errorf("got %q, want %q and that they allow it", got, c.want)
		}
	}
}
