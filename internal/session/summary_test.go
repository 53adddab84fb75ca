package session

import (
	"slices"
	"testing"
	"time"

	"ambit/internal/event"
	"ambit/internal/tool"
)

func TestTheSummaryLeavesOutWhatARunMadeAndRemovedAgain(t *testing.T) {
	t.Parallel()
	var summary runSummary
	summary.observe(event.Event{Data: &event.RunStarted{}})
	for _, changes := range [][]tool.FileChange{
		{{Op: tool.Create, Path: "scratch"}, {Op: tool.Create, Path: "cache", Files: 3}, {Op: tool.Delete, Path: "old"}, {Op: tool.Create, Path: "new"}},
		{{Op: tool.Move, From: "scratch", Path: "moved"}, {Op: tool.Create, Path: "old"}},
		{{Op: tool.Delete, Path: "moved"}, {Op: tool.Delete, Path: "cache", Files: 3}, {Op: tool.Delete, Path: "old"}},
	} {
		summary.observe(event.Event{Data: &event.ToolFinished{Result: tool.Result{Changes: changes}}})
	}
	if end := summary.until(time.Now()); !slices.Equal(end.Files, []string{"new", "old"}) || len(end.Folders) > 0 {
		t.Errorf("got %q and %v", end.Files, end.Folders)
	}
}
