package prompt

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/llm"
)

func TestTheTimeIsToldAgainOnlyOnceItIsBehindAndChangesNothingBefore(t *testing.T) {
	t.Parallel()
	start := time.Date(2026, 3, 2, 23, 58, 59, 0, time.FixedZone("KST", 9*60*60))
	transcript := NewTranscript()
	after := func(passed time.Duration) llm.Request {
		for _, update := range transcript.Update(RunContext{Now: start.Add(passed), Zone: "Asia/Seoul"}, nil) {
			transcript.Observe(update)
		}
		return transcript.Request()
	}
	first, soon, later := after(0), after(time.Minute), after(2*time.Minute)
	if len(first.Messages) != 1 || len(soon.Messages) != 1 || len(later.Messages) != 2 {
		t.Fatalf("%d, %d and %d messages", len(first.Messages), len(soon.Messages), len(later.Messages))
	}
	if later.System != first.System || !slices.Equal(later.Messages[:1], first.Messages) {
		t.Error("the later request does not extend the first")
	}
	if text := later.Messages[1].Text(); !strings.Contains(text, "Tuesday, 2026-03-03 00:00 Asia/Seoul (+09:00)") {
		t.Errorf("the model is told %q", text)
	}
}
