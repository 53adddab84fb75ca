package policy

import (
	"testing"

	"ambit/internal/event"
	"ambit/internal/tool"
)

func TestALocalPageIsLikeACommandAndAnOutsidePagesInputAlwaysAsks(t *testing.T) {
	t.Parallel()
	local := tool.Effects{Browser: &tool.BrowserUse{Input: "click"}}
	opening := tool.Effects{Send: &tool.Send{Host: "a.example", URL: "https://a.example/"}, Browser: &tool.BrowserUse{Host: "a.example", Opens: true}}
	typing := tool.Effects{Browser: &tool.BrowserUse{Host: "a.example", Input: "type"}}
	for name, c := range map[string]struct {
		effects  tool.Effects
		approval Approval
		rules    []string
		want     Verdict
	}{
		"local":                    {local, ApproveEdits, nil, Ask},
		"local under auto":         {local, ApproveAuto, nil, Allow},
		"local by rule":            {local, ApproveAsk, []string{"browser"}, Allow},
		"a look":                   {tool.Effects{Browser: &tool.BrowserUse{Host: "a.example"}}, ApproveAsk, nil, Allow},
		"opening":                  {opening, ApproveAuto, []string{"browser", "host:a.example"}, Ask},
		"opening by rule":          {opening, ApproveAsk, []string{"fetch:a.example"}, Allow},
		"opening a denied host":    {opening, ApproveAuto, []string{"fetch:a.example", "deny:host:*.example"}, Deny},
		"typing":                   {typing, ApproveAuto, []string{"browser", "fetch:a.example", "host:a.example"}, Ask},
		"typing at a denied host":  {typing, ApproveAuto, []string{"deny:fetch:a.example"}, Deny},
		"a host without a network": {tool.Effects{HostAccess: &tool.HostAccess{Host: "a.example"}}, ApproveAuto, []string{"deny:network"}, Deny},
	} {
		state := State{Mode: ModeAct, Approval: c.approval, Rules: rules(t, c.rules...), Exposure: NewExposure()}
		if got := RestrictionsOf(state.Rules).Apply(Judge(tool.AlwaysAsk, c.effects, state), Action{Effects: c.effects}); got.Verdict != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOnceTaintedAHostRuleDoesNotCoverALocalPageThatTheModelHasUsed(t *testing.T) {
	t.Parallel()
	exposure := NewExposure()
	exposure.Observe(&event.ToolFinished{Result: tool.Result{Outside: true}})
	exposure.Observe(&event.Decision{Allowed: true, Exact: true})
	exposure.Observe(&event.ToolStarted{Calls: []string{"1"}, Effects: tool.Effects{Browser: &tool.BrowserUse{Opens: true}}})
	state := State{Mode: ModeAct, Approval: ApproveAuto, Rules: rules(t, "host:a.example"), Exposure: exposure}
	if got := Judge(tool.PreApproved, tool.Effects{HostAccess: &tool.HostAccess{Host: "a.example"}}, state); got.Verdict != Ask {
		t.Errorf("got %+v", got)
	}
}
