package policy

import (
	"testing"

	"ambit/internal/event"
	"ambit/internal/tool"
)

func post(kind tool.PostKind, identity string, recipients ...string) tool.Effects {
	return tool.Effects{Post: &tool.Post{Kind: kind, Tool: "send", Identity: identity, Recipients: recipients}}
}

func TestAPostNeedsARuleForEachRecipient(t *testing.T) {
	tainted := NewExposure()
	tainted.Observe(&event.ToolFinished{Result: tool.Result{Outside: true}})
	allowed := rules(t, "post:send/A@example.com", "post:send/#dev", "post:draft/c@example.com")
	for name, c := range map[string]struct {
		effects tool.Effects
		want    Verdict
	}{
		"named":          {post(tool.PostMail, "me", "a@example.com", "#dev"), Allow},
		"one more":       {post(tool.PostMail, "me", "a@example.com", "b@example.com"), Ask},
		"longer":         {post(tool.PostMessage, "me", "#dev-public"), Ask},
		"another tool's": {post(tool.PostMail, "me", "c@example.com"), Ask},
		"nobody":         {post(tool.PostMail, "me"), Ask},
		"money":          {post(tool.PostPayment, "me", "a@example.com"), Ask},
	} {
		for _, exposure := range []*Exposure{NewExposure(), tainted} {
			state := State{Mode: ModeAct, Approval: ApproveAuto, Rules: allowed, Exposure: exposure}
			got := Judge(tool.AlwaysAsk, c.effects, state)
			if got.Verdict != c.want || name == "money" && got.Rules != nil {
				t.Errorf("%s: got %+v", name, got)
			}
			if state.Mode = ModePlan; Judge(tool.PreApproved, c.effects, state).Verdict != Deny {
				t.Errorf("%s: planning may post", name)
			}
		}
	}
}

func TestARuleMadeByAlwaysDoesNotPassToAnotherAccount(t *testing.T) {
	state := State{Mode: ModeAct, Exposure: NewExposure()}
	state.Rules = Judge(tool.AlwaysAsk, post(tool.PostMessage, "work", "#dev"), state).Rules
	for identity, want := range map[string]Verdict{"work": Allow, "club": Ask} {
		if got := Judge(tool.AlwaysAsk, post(tool.PostMessage, identity, "#dev"), state); got.Verdict != want {
			t.Errorf("as %s: got %+v", identity, got)
		}
	}
}

func TestARuleForPostsHasNoWildcard(t *testing.T) {
	for _, text := range []string{"post", "post:send", "post:send/*", "post:send/*@example.com", "post-prefix:send/a", "post:/a"} {
		if rule, err := ParseRule(text, resolve); err == nil {
			t.Errorf("%s is taken as %+v", text, rule)
		}
	}
}

func TestALinkThatTheModelCouldHavePostedDoesNotPass(t *testing.T) {
	const link = "https://drop.example.net/?the+plans"
	fetch := tool.Effects{Send: &tool.Send{Host: "drop.example.net", URL: link}}
	read := func(x *Exposure, effects tool.Effects) {
		x.Observe(&event.ToolStarted{Calls: []string{"call"}, Effects: effects})
		x.Observe(&event.ToolFinished{Call: "call", Result: page(link)})
	}
	for rule, want := range map[string]Verdict{"post:send/#dev": Ask, "mcp:chat/send": Ask, "commit": Allow} {
		state := State{Mode: ModeAct, Rules: rules(t, rule), Exposure: NewExposure()}
		read(state.Exposure, tool.Effects{})
		if got := Judge(tool.OncePerConversation, fetch, state); got.Verdict != want || want == Ask && got.Why != whyPlantedLink {
			t.Errorf("from a connection, under %s: got %+v", rule, got)
		}
		read(state.Exposure, tool.Effects{Send: &tool.Send{Host: "example.com", URL: "https://example.com/"}})
		read(state.Exposure, tool.Effects{})
		if got := Judge(tool.OncePerConversation, fetch, state); got.Verdict != Allow {
			t.Errorf("from a web page too, under %s: got %+v", rule, got)
		}
	}
}

func TestNoRuleAllowsAPostThatSaysSo(t *testing.T) {
	t.Parallel()
	state := State{Mode: ModeAct, Exposure: NewExposure(), Rules: []Rule{{Kind: KindPost, Pattern: "send/a@example.com"}}}
	for noRule, want := range map[bool]Verdict{false: Allow, true: Ask} {
		post := &tool.Post{Tool: "send", Recipients: []string{"a@example.com"}, NoRule: noRule}
		if got := Judge(tool.AlwaysAsk, tool.Effects{Post: post}, state); got.Verdict != want || len(got.Rules) > 0 && noRule {
			t.Errorf("with NoRule %v: %+v", noRule, got)
		}
	}
}
