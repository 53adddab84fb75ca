package automation

import (
	"testing"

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
		tool.EffectMemory:         {},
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
