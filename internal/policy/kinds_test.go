package policy

import (
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/tool"
	"ambit/internal/tool/tooltest"
)

func TestEveryKindOfEffectIsJudgedAndNamed(t *testing.T) {
	t.Parallel()
	decided := map[tool.EffectKind]struct {
		// subject is how Subject starts.
		subject string
		// inPlan is the verdict in plan mode, and why the reason to ask in act mode once the conversation is tainted.
		inPlan Verdict
		why    Why
		// unscanned says that it can put data where no scan looks, for a networked command to send.
		unscanned bool
	}{
		tool.EffectSensitiveReads: {"read sample", Ask, whySensitive, false},
		tool.EffectFiles:          {"sample sample", Deny, "", false},
		tool.EffectCommand:        {"type into sample", Deny, "", true},
		tool.EffectCommit:         {"commit on sample", Deny, "", false},
		tool.EffectSend:           {"fetch from sample", Ask, whySends, false},
		tool.EffectHostAccess:     {"connect to sample", Deny, whyTaintedNetwork, false},
		tool.EffectBrowser:        {"browse sample", Deny, whySends, false},
		tool.EffectPost:           {"sample:sample to sample", Deny, whyTaintedPost, false},
		tool.EffectRemote:         {"call sample", Deny, whyTaintedRemote, false},
		tool.EffectMemory:         {"change the memory", Deny, whyTaintedMemory, false},
		tool.EffectSchedule:       {"cancel an automation", Deny, whyTaintedSchedule, false},
		tool.EffectUnprotected:    {"risk sample", Deny, "", false},
	}
	examples := tooltest.Effects()
	if len(examples) != len(decided) {
		t.Errorf("there are %d kinds of effect, and %d in this table", len(examples), len(decided))
	}
	for kind, effects := range examples {
		want, known := decided[kind]
		if !known {
			t.Errorf("%s: handle it in State.effect, Subject and Exposure.started, and add it to this table", kind)
			continue
		}
		exposure := NewExposure()
		exposure.Observe(&event.ToolFinished{Result: tool.Result{Outside: true}})
		if got := Judge(tool.PreApproved, effects, State{Mode: ModePlan, Exposure: exposure}); got.Verdict != want.inPlan {
			t.Errorf("%s in plan mode: %+v", kind, got)
		}
		if got := Judge(tool.PreApproved, effects, State{Mode: ModeAct, Exposure: exposure}); got.Verdict != Ask || got.Why != want.why {
			t.Errorf("%s in act mode: %+v", kind, got)
		}
		if got := Subject(effects); !strings.HasPrefix(got, want.subject) {
			t.Errorf("%s is named %q", kind, got)
		}
		exposure.Observe(&event.ToolStarted{Calls: []string{"1"}, Effects: effects})
		if exposure.changedSinceTaint != want.unscanned {
			t.Errorf("%s: changedSinceTaint is %v", kind, exposure.changedSinceTaint)
		}
	}
}

func TestAnUnknownEffectAsksAndIsNeverARead(t *testing.T) {
	t.Parallel()
	state := State{Mode: ModeAct, Approval: ApproveAuto, Rules: rules(t, "edit:**"), Exposure: NewExposure()}
	allowed := tool.Effects{Files: []tool.FileChange{{Op: tool.Create, Path: "a"}}}
	for _, kinds := range [][]tool.EffectKind{{"unknown"}, {tool.EffectFiles, "unknown"}} {
		if got := judgeKinds(tool.PreApproved, kinds, allowed, state); got.Verdict != Ask || len(got.Rules) > 0 || got.Flags != "" {
			t.Errorf("%v: %+v", kinds, got)
		}
	}
	for _, state.Mode = range []Mode{ModeAnswer, ModePlan} {
		if got := judgeKinds(tool.PreApproved, []tool.EffectKind{"unknown"}, tool.Effects{}, state); got.Verdict != Deny {
			t.Errorf("in %s mode: %+v", state.Mode, got)
		}
	}
}

func TestWarningsAndEmptyListsAreNoEffects(t *testing.T) {
	t.Parallel()
	effects := tool.Effects{Files: []tool.FileChange{}, Warnings: []string{"take care"}}
	if got := Judge(tool.PreApproved, effects, State{Mode: ModePlan}); got.Verdict != Allow || got.By != ByRead {
		t.Errorf("got %+v", got)
	}
}
