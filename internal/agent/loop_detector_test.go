package agent

import (
	"fmt"
	"testing"

	"ambit/internal/llm"
	"ambit/internal/tool"
)

// runsAllowed repeats a call until the guard ends the run, or 30 times. Its output is format with a rising number.
func runsAllowed(format string, result tool.Result, between func(g *loopDetector, turn int)) (runs int) {
	g, call := newLoopDetector(func(string) bool { return true }), llm.Call{Name: "run"}
	for turn := 0; turn < 30 && g.stuck() == nil; turn++ {
		if err := g.before(call); err != nil {
			g.after(call, failure(err))
			continue
		}
		runs++
		result.Fingerprint = fmt.Sprintf(format, 10+turn)
		g.after(call, result)
		if between != nil {
			between(g, turn)
		}
	}
	return runs
}

func TestTimesAddressesAndTemporaryNamesAreNoProgress(t *testing.T) {
	for _, format := range []string{
		"FAIL\tp\t0.0%ds", "took 1m%d.5s", "(%d ms)", "1 failed in 0.%d seconds", "duration_ms: 0.%d", "Time: 00:%d.120",
		"2026-01-02T10:11:%dZ refused", "Sat Jan  2 13:24:%d UTC", `"ts":17000000%d.5`,
		"<A object at 0x7f3a5c0012%d>", "dial 127.0.0.1:412%d", "goroutine %d [running]",
		"open /tmp/TestA%d/001", "/data/tmp.Xy%dabQ", "/tmp/pytest-of-a/pytest-%d/x", "/data/go-build123456%d/b001",
	} {
		if runs := runsAllowed(format, tool.Result{IsError: true}, nil); runs != allowedRepeats {
			t.Errorf("%q ran %d times", format, runs)
		}
	}
}

func TestACounterOrAStatusIsProgress(t *testing.T) {
	for _, format := range []string{"%d", "%d%% done in 3s", "%d/90 ready", "10:11:12 step %d", "%d specs left", "%d MB", "a.go:%d:12: bad", "wrote /tmp/out/part%d"} {
		if runs := runsAllowed(format, tool.Result{}, nil); runs != 30 {
			t.Errorf("%q ran %d times", format, runs)
		}
	}
}

func TestACallThatKeepsFailingIsStoppedUnlessAnotherChangesAFile(t *testing.T) {
	changes := []tool.FileChange{{Path: "a"}}
	for _, result := range []tool.Result{{IsError: true}, {IsError: true, Changes: changes}} {
		if runs := runsAllowed("seed %d", result, nil); runs != allowedFailures {
			t.Errorf("%+v ran %d times", result, runs)
		}
	}
	edit := func(g *loopDetector, turn int) {
		if turn%5 == 0 {
			g.after(llm.Call{Name: "edit"}, tool.Result{Changes: changes})
		}
	}
	if runs := runsAllowed("seed %d", tool.Result{IsError: true}, edit); runs != 30 {
		t.Errorf("with edits between, it ran %d times", runs)
	}
}
