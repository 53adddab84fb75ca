package app

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/event"
	"ambit/internal/modeltest"
)

// BenchmarkMessage times one short message in a conversation that has had so many steps. Both have
// just been compacted, so the requests are alike and any difference is Ambit's own.
func BenchmarkMessage(b *testing.B) {
	for _, steps := range []int{300, 3000} {
		w := longConversation(b, steps)
		send := func() {
			w.send("And now?", Steer)
			w.until(event.Idle)
		}
		b.Run(fmt.Sprint("loaded/", steps), func(b *testing.B) {
			for b.Loop() {
				send()
			}
		})
		b.Run(fmt.Sprint("reopened/", steps), func(b *testing.B) {
			for b.Loop() {
				must(b, w.Release(w.id))
				send()
			}
		})
	}
}

// longConversation has had so many steps, in runs of 50 that each read files, and has just been compacted.
func longConversation(b *testing.B, steps int) *watcher {
	w := watch(b)
	must(b, w.UpdateSettings(b.Context(), w.record, func(s *Settings) { s.ContextWindow, s.SmallModel = 32_000, event.SmallOff }))
	step := 0
	var work func(modeltest.Request) modeltest.Turn
	work = func(request modeltest.Request) modeltest.Turn {
		w.model.Add(modeltest.Turn{Do: work})
		if len(request.Tools) == 0 || step >= steps {
			return say("Done so far.")
		}
		if step++; step%50 == 0 {
			return say("Done so far.")
		}
		name := fmt.Sprint("file", step, ".txt")
		must(b, os.WriteFile(filepath.Join(w.record.Workspace, name), bytes.Repeat([]byte(name+" has a line of text\n"), 40), 0o600))
		return modeltest.Turn{Calls: []modeltest.Call{{Name: "read_file", Args: map[string]any{"path": name}}}}
	}
	w.model.Add(modeltest.Turn{Do: work})
	for step < steps {
		w.send("Read on.", Steer)
		w.until(event.Idle)
	}
	w.send("/compact", Steer)
	w.until(event.Idle)
	return w
}
