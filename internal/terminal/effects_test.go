package terminal

import (
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/tool/tooltest"
)

// An editor is shown the same text.
func TestAQuestionShowsEveryKindOfEffect(t *testing.T) {
	t.Parallel()
	for kind, effects := range tooltest.Effects() {
		var shown strings.Builder
		screen := NewScreen(&shown, nil)
		screen.Question(&event.Question{Effects: effects})
		screen.Flush()
		if !strings.Contains(shown.String(), tooltest.Sample) {
			t.Errorf("%s: Screen.effects shows none of its content:\n%s", kind, &shown)
		}
	}
}
