package session

import (
	"context"
	"fmt"
	"testing"

	"ambit/internal/event"
	"ambit/internal/modeltest"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

// talkThatAsksDuring has a tool that, once started, asks twice for the effects and reports the answers.
func talkThatAsksDuring(t *testing.T, effects tool.Effects) *talk {
	k := newTalk(t, calling(use("work", "x")), modeltest.Turn{Text: "done"})
	k.extra = []*tool.Tool{tool.New(tool.Spec{Name: "work", Description: "Works.", Consent: tool.PreApproved}, func(context.Context, target) (*tool.Action, error) {
		return &tool.Action{Run: func(ctx context.Context, in tool.Invocation) (tool.Result, error) {
			return tool.Result{Text: fmt.Sprint(in.Ask(ctx, "More", effects), in.Ask(ctx, "More", effects))}, nil
		}}, nil
	})}
	return k
}

func changing(path string) tool.Effects {
	return tool.Effects{Files: []tool.FileChange{{Op: tool.Modify, Path: path}}}
}

func TestAnAnswerDuringAnActionCanHoldForTheConversation(t *testing.T) {
	k := talkThatAsksDuring(t, changing("a"))
	k.approve = func(q *event.Question) (Answer, error) { return Answer{Hash: q.Hash, Choice: ThisConversation}, nil }
	k.say("go", event.Finished)
	holds(t, published[*event.ToolFinished](k)[0].Result.Text, "true true")
	questions, decisions := published[*event.Question](k), published[*event.Decision](k)
	if len(questions) != 1 || !questions[0].During || len(decisions) != 2 || decisions[1].By != policy.ByRule {
		t.Errorf("asked %+v, decided %+v", questions, decisions)
	}
}

func TestWithNobodyThereAnActionIsDeniedMoreAndTheRuleIsNamed(t *testing.T) {
	k := talkThatAsksDuring(t, changing("a")) // its approver would park the run
	end := k.say("go", event.Finished)
	holds(t, published[*event.ToolFinished](k)[0].Result.Text, "false false", "--approve edits")
	if len(end.Denied) != 1 || end.Denied[0].Subject != "modify a" {
		t.Errorf("the summary has %+v", end.Denied)
	}
}

func TestEffectsThatAlwaysAskOfferNoRuleAndIgnoreTheMode(t *testing.T) {
	effects := changing("a")
	effects.AlwaysAsks = "always"
	k := talkThatAsksDuring(t, effects)
	k.approval = policy.ApproveAuto
	k.approve = func(q *event.Question) (Answer, error) { return Answer{Hash: q.Hash, Choice: Always}, nil }
	k.say("go", event.Finished)
	if questions := published[*event.Question](k); len(questions) != 2 || len(questions[0].Rules) > 0 {
		t.Errorf("asked %+v", questions)
	}
}
