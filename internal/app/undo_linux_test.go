package app

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/modeltest"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/testenv"
)

func TestACommandWaitsForTheUserBeforeItDestroysWhatCannotBeSaved(t *testing.T) {
	for choice, kept := range []bool{true, false} {
		t.Run(strconv.Itoa(choice), func(t *testing.T) {
			remove := modeltest.Call{Name: "run_command", Args: map[string]any{"argv": []string{"rm", "huge"}}}
			w := watch(t, modeltest.Turn{Calls: []modeltest.Call{remove}}, say("done"))
			box := sandbox.New(w.sandboxConfig(t.Context(), w.record.Workspace, ""))
			defer box.Close()
			if !box.Intercepts(t.Context()) {
				testenv.Missing(t, "a seccomp listener")
			}
			huge := filepath.Join(w.record.Workspace, "huge")
			must(t, errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, change.DefaultQuota)))
			w.send("go", Steer)
			must(t, w.approve(w.until(event.Waiting).Question))
			status, _ := until(w, func(s *event.Status) bool { return s.Question != nil && strings.Contains(s.Question.Prompt, "huge") })
			question := status.Question
			must(t, w.Answer(w.id, question.Calls[0], session.Answer{Hash: question.Hash, Choice: session.Yes, Reason: question.Choices[choice]}))
			if end, _ := until(w, func(*event.RunFinished) bool { return true }); (len(end.Uncovered) == 0) != kept {
				t.Errorf("the run's end names %q", end.Uncovered)
			}
			if _, err := os.Stat(huge); (err == nil) != kept {
				t.Errorf("after %q: %v", question.Choices[choice], err)
			}
		})
	}
}
