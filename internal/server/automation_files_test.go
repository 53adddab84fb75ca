package server

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"ambit/internal/modeltest"
	"ambit/internal/store"
	"ambit/internal/testenv"
)

func watching(quietMS int, patterns ...string) object {
	return object{"kind": "files", "files": object{"patterns": patterns, "quiet_ms": quietMS}}
}

// ranFor waits until $AUTO's runs have ended, so many of them, and checks the state and subject of each, newest first.
func (s watcher) ranFor(want ...string) {
	s.Helper()
	var got []string
	s.awaits("GET /automations/$AUTO/runs", func(runs answer) bool {
		got = nil
		for _, run := range runs.Get("items").Array() {
			if state := run.Get("state").Str; state != "queued" && state != "running" {
				got = append(got, strings.Join(strings.Fields(state+" "+run.Get("code").Str+" "+run.Get("subject").Str), " "))
			}
		}
		return len(got) >= len(want)
	})
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		s.Fatalf("the history is\n%s\nwant\n%s", got, want)
	}
}

func TestFilesSavedDuringARunFireAndThoseOfItsCommandsAndChecksDoNot(t *testing.T) {
	s := goalsReady(t, "ask")
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does the journal tell a command's changes from others")
	}
	testenv.Write(t, s.dir, texts{".gitignore": "inbox/\n", "inbox/old/a": "a", "inbox/gone/b": "b", "inbox/same": "same", "inbox/again": "same", "inbox/shared": "1"})
	s.model.Add(turn{Do: func(modeltest.Request) turn {
		testenv.Write(t, s.dir, texts{"inbox/dropped": "the user's", "inbox/both": "the user's", "inbox/again": "same"})
		return calling("run_command", object{"script": `cd inbox; mv old new; rm -r gone; touch same; echo 2 >> shared; echo run >> both
			mkdir done; mv first done/; head -c 3000000 /dev/zero > large`})
	}}, turn{Do: func(modeltest.Request) turn {
		testenv.Write(t, s.dir, texts{"inbox/shared": "the user's"})
		return finishing()
	}}, finishing(), finishing())
	s.automate(object{"trigger": watching(20, "inbox/"), "approval": "auto", "goal": object{"checks": []string{"sh -c 'echo ok >> inbox/checked'"}}})
	s.must(os.Rename(filepath.Join(testenv.Dir(t, texts{"first": "1"}), "first"), filepath.Join(s.dir, "inbox/first")))
	s.ranFor(`finished create "inbox/both" create "inbox/dropped" modify "inbox/shared"`, `missed same_content modify "inbox/again"`, `finished create "inbox/first"`)
	if s.has(texts{"inbox/new/a": "a", "inbox/gone/b": "", "inbox/done/first": "1"}); testenv.Read(t, s.dir, "inbox/checked") == "" {
		t.Error("the check wrote nothing")
	}
}

func TestFileThatARunRemovesBeforeItWasSeenIsReportedOnce(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does the journal tell a command's changes from others")
	}
	w := ready(t, "ask", texts{".gitignore": "*.o\ncache/\n", "inbox/keep": "x", "inbox/old.o": "x", "inbox/cache/a": "x"})
	w.model.Add(turn{Do: func(modeltest.Request) turn {
		testenv.Write(t, w.dir, texts{"inbox/moved": "x", "inbox/new/deleted": "x", "inbox/new/b.o": "x", "inbox/a.swp": "x", "outside": "x"})
		return calling("run_command", object{"script": "rm outside; cd inbox; mv first moved ..; rm -r new cache old.o a.swp; echo x > own; echo x > again"})
	}}, calling("run_command", object{"script": "rm inbox/own inbox/again"}), turn{Do: func(modeltest.Request) turn {
		testenv.Write(t, w.dir, texts{"inbox/again": "the user's"})
		return calling("run_command", object{"script": "rm inbox/again"})
	}}, turn{Text: "Done."}, turn{Text: "Done."})
	s := w.watch()
	w.automate(object{"trigger": watching(20, "inbox/"), "approval": "auto"})
	w.must(os.Rename(filepath.Join(testenv.Dir(t, texts{"first": "1"}), "first"), filepath.Join(w.dir, "inbox/first")))
	history := []string{`missed removed create "inbox/again" create "inbox/moved" create "inbox/new/b.o" create "inbox/new/deleted"`, `finished create "inbox/first"`}
	s.ranFor(history...)
	w.must(os.Remove(filepath.Join(w.dir, "inbox/keep")))
	s.ranFor(append([]string{`finished delete "inbox/keep"`}, history...)...)
	w.play(row{"GET /notices", "", texts{"items.#.kind": `["passed_over"]`}})
}

func TestChangeDuringAScannedCommandIsReportedAsNotRun(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, calling("run_command", object{"script": "echo x > inbox/either"}), turn{Text: "Done."})
	w.play(row{"PUT /workspaces/trust?$WS", `{"approval":"ask","sandbox":"off"}`, nil})
	s := w.watch()
	w.automate(object{"trigger": watching(20, "inbox/")})
	w.must(os.Rename(testenv.Dir(t, texts{"first": "1"}), filepath.Join(w.dir, "inbox")))
	s.awaits("GET /inbox", func(inbox answer) bool { return inbox.Get("items.#").Int() == 1 })
	w.names["JOB"] = w.play(row{"GET /inbox", "", nil}).Get("items.0.run.id").Str
	s.settles(ends("parked", "approval"))
	s.answers("yes", ends("finished", ""))
	s.ranFor(`missed unattributed create "inbox/either"`, `finished create "inbox/first"`)
}

func TestFilesOutlastAnEditOfTheTriggerAndAreReportedAfterAPause(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", texts{"inbox/old": "x", "other/old": "x"}, turn{Text: "Done."}, turn{Text: "Done."})
	s, draft := w.watch(), object{"trigger": watching(3_600_000, "inbox/")}
	w.automate(draft)
	testenv.Write(t, w.dir, texts{"inbox/waits": "x"})
	draft["trigger"] = watching(20, "inbox/", "other/")
	w.play(row{"PUT /automations/$AUTO", encode(draft), nil})
	s.ranFor(`finished create "inbox/waits"`)

	w.play(row{"POST /automations/$AUTO/pause", "", nil})
	testenv.Write(t, w.dir, texts{"other/paused": "x"})
	w.must(os.Chtimes(filepath.Join(w.dir, "other/paused"), time.Time{}, time.Now().Add(-time.Second)))
	w.play(row{"POST /automations/$AUTO/resume", "", nil})
	w.must(os.Remove(filepath.Join(w.dir, "inbox/old")))
	s.ranFor(`finished delete "inbox/old"`, `missed paused create "other/paused"`, `finished create "inbox/waits"`)

	draft["trigger"] = watching(20, ".git/refs/")
	w.play(row{"PUT /automations/$AUTO", encode(draft), fails("invalid_automation")})
}

func TestTriggerSavedWithoutAListOfFilesCountsFromItsFirstWatch(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", texts{"inbox/old": "x"}, turn{Text: "Done."})
	w.names["AUTO"] = "released"
	s := w.watch()
	definition := encode(object{"instruction": "Go.", "workspace": w.dir, "trigger": watching(20, "inbox/")})
	record := store.AutomationRecord{ID: "released", Name: "job", Definition: []byte(definition)}
	w.must(w.app.Store.AddAutomation(t.Context(), store.StoredAutomation{AutomationRecord: record, ActiveSince: time.Now()}, nil))
	w.must(w.app.Store.Watch(t.Context(), time.Second, func() bool {
		files, err := w.app.Store.AutomationFiles(t.Context(), "released")
		return err == nil && len(files) == 0
	}))
	w.must(os.Remove(filepath.Join(w.dir, "inbox/old")))
	s.ranFor(`finished delete "inbox/old"`)
}
