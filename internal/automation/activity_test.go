package automation

import (
	"testing"
	"time"

	"ambit/internal/event"
	"ambit/internal/tool"
	"ambit/internal/tool/tooltest"
)

func TestEveryKindOfEffectIsAccountedFor(t *testing.T) {
	t.Parallel()
	type noted struct {
		// unrecorded says that the journal may lack files that it changed.
		unrecorded bool
		// posted says that the run lists it among its posts.
		posted bool
	}
	decided := map[tool.EffectKind]noted{
		tool.EffectSensitiveReads: {},
		tool.EffectFiles:          {},
		tool.EffectCommand:        {},
		tool.EffectSend:           {},
		tool.EffectHostAccess:     {},
		tool.EffectBrowser:        {},
		tool.EffectMemory:         {},
		tool.EffectSchedule:       {},
		tool.EffectUnprotected:    {},
		tool.EffectCommit:         {},
		tool.EffectPost:           {posted: true},
		tool.EffectRemote:         {unrecorded: true},
	}
	for kind, effects := range tooltest.Effects() {
		var did activity
		did.observe(event.Event{Data: &event.ToolStarted{Calls: []string{"1"}, Effects: effects}})
		did.observe(event.Event{Data: &event.ToolFinished{Call: "1"}})
		want, known := decided[kind]
		if got := (noted{len(did.unrecorded) > 0, len(did.posts) > 0}); !known {
			t.Errorf("%s: handle it in activity.observe, and add it to this table", kind)
		} else if got != want {
			t.Errorf("%s: got %+v, want %+v", kind, got, want)
		}
	}
}

func TestTheTimeAfterACrashIsNotPartOfTheCallThatItCutOff(t *testing.T) {
	t.Parallel()
	start := instant(monday)
	called, restarted := start.Add(2*time.Second), start.Add(time.Hour)
	var did activity
	for _, e := range []event.Event{
		{Time: start, Data: &event.RunStarted{}},
		{Time: called, Data: &event.ToolStarted{Calls: []string{"1"}, Effects: tool.Effects{Remote: &tool.Remote{}}}},
		{Time: restarted, Data: &event.ToolFinished{Call: "1"}},
		{Time: restarted, Data: &event.RunFinished{Code: "crashed", DurationMS: 2000}},
	} {
		did.observe(e)
	}
	if !did.last.Equal(called) || len(did.unrecorded) != 1 || !did.unrecorded[0].To.Equal(called) {
		t.Errorf("it was at work until %v, and unrecorded in %v", did.last, did.unrecorded)
	}
}

func TestClosingAnEarlierAttemptIsNoWorkOfThisOne(t *testing.T) {
	t.Parallel()
	did := activity{first: instant(monday), last: instant(monday)}
	did.observe(event.Event{Time: instant(monday), Data: &event.RunFinished{Code: "crashed", DurationMS: 2000}})
	if !did.first.IsZero() || !did.last.IsZero() || did.end != nil {
		t.Errorf("it did %+v", did)
	}
}
