package app

import (
	"errors"
	"os"
	"path/filepath"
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
	for choice, kept := range map[session.Choice]bool{session.No: true, session.Yes: false} {
		t.Run(string(choice), func(t *testing.T) {
			remove := modeltest.Call{Name: "run_command", Args: map[string]any{"argv": []string{"rm", "huge"}}}
			w := watch(t, modeltest.Turn{Calls: []modeltest.Call{remove}}, say("done"))
			box := sandbox.New(w.sandboxConfig(w.record.Workspace, ""))
			defer box.Close()
			if !box.Intercepts(t.Context()) {
				testenv.Missing(t, "a seccomp listener")
			}
			huge := filepath.Join(w.record.Workspace, "huge")
			must(t, errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, change.DefaultQuota)))
			w.send("go", Steer)
			must(t, w.approve(w.until(event.Waiting).Question))
			status, _ := until(w, func(s *event.Status) bool { return s.Question != nil && s.Question.WhyCode == "no_undo" })
			question := status.Question
			warnings := question.Effects.WarningsMsg
			if last := warnings[len(warnings)-1]; last.Code != "undo.cannot_save" || !strings.Contains(last.Text, "huge") {
				t.Errorf("the question warns of %+v", last)
			}
			must(t, w.Answer(w.id, question.Calls[0], session.Answer{Hash: question.Hash, Choice: choice, Reason: "it is my only copy"}))
			if finished, _ := until(w, func(*event.ToolFinished) bool { return true }); strings.Contains(finished.Result.Text, "my only copy") != kept {
				t.Errorf("the model is told: %s", finished.Result.Text)
			}
			if end, _ := until(w, func(*event.RunFinished) bool { return true }); (len(end.Uncovered) == 0) != kept {
				t.Errorf("the run's end names %q", end.Uncovered)
			}
			if _, err := os.Stat(huge); (err == nil) != kept {
				t.Errorf("after %q: %v", choice, err)
			}
		})
	}
}
