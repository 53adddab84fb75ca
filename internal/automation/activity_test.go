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
		// changesUnknown and unsandboxed say that undo's record may lack files that it changed, in the workspace and anywhere.
		changesUnknown, unsandboxed bool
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
		tool.EffectCommit:         {changesUnknown: true},
		tool.EffectPost:           {posted: true},
		tool.EffectRemote:         {changesUnknown: true, unsandboxed: true},
	}
	for kind, effects := range tooltest.Effects() {
		var did activity
		did.observe(event.Event{Data: &event.ToolStarted{Effects: effects}})
		want, known := decided[kind]
		if got := (noted{did.changesUnknown, did.unsandboxed, len(did.posts) > 0}); !known {
			t.Errorf("%s: handle it in activity.observe, and add it to this table", kind)
		} else if got != want {
			t.Errorf("%s: got %+v, want %+v", kind, got, want)
		}
	}
}
