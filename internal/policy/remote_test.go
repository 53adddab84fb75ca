package policy

import (
	"testing"

	"ambit/internal/event"
	"ambit/internal/tool"
)

func TestRulesForServersAndMemory(t *testing.T) {
	t.Parallel()
	remote := tool.Effects{Remote: &tool.Remote{Server: "hub", Identity: "one", Tool: "get"}}
	note, whole := tool.Effects{Memory: &tool.MemoryChange{}}, tool.Effects{Memory: &tool.MemoryChange{Whole: true}}
	for _, c := range []struct {
		rule           string
		effects        tool.Effects
		plain, exposed Verdict
	}{
		{"mcp:hub/get", remote, Allow, Allow},
		{"mcp:hub/*", remote, Allow, Ask},
		{"mcp:hub/get_all", remote, Ask, Ask},
		{"mcp:hu/*", remote, Ask, Ask},
		{"memory", note, Allow, Ask},
		{"memory", whole, Ask, Ask},
		{"edit:**", note, Ask, Ask},
	} {
		rule, err := ParseRule(c.rule, nil)
		if err != nil || rule.String() != c.rule {
			t.Fatalf("%s reads as %s: %v", c.rule, rule, err)
		}
		state := State{Mode: ModeAct, Approval: ApproveAuto, Rules: []Rule{rule}, Exposure: NewExposure()}
		plain := Judge(tool.AlwaysAsk, c.effects, state).Verdict
		state.Exposure.Observe(&event.UserMessage{Attachments: []event.Attachment{{Outside: true}}})
		if exposed := Judge(tool.AlwaysAsk, c.effects, state).Verdict; plain != c.plain || exposed != c.exposed {
			t.Errorf("%+v: got %v and %v", c, plain, exposed)
		}
	}
}

func TestARuleMadeByAlwaysDoesNotPassToAnotherServerOfThatName(t *testing.T) {
	t.Parallel()
	state := State{Mode: ModeAct, Exposure: NewExposure()}
	verdict := func(identity string) Judgement {
		return Judge(tool.AlwaysAsk, tool.Effects{Remote: &tool.Remote{Server: "hub", Identity: identity, Tool: "get"}}, state)
	}
	if state.Rules = verdict("one").Rules; verdict("one").Verdict != Allow || verdict("two").Verdict != Ask {
		t.Errorf("with %v: %+v and %+v", state.Rules, verdict("one"), verdict("two"))
	}
}
