//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"ambit/internal/testenv"
)

func TestCtrlCInACommandStopsCleanlyAndResumeCarriesOn(t *testing.T) {
	u := newUser(t, nil, calls(script("echo made > made.txt; echo wait''ing; sleep 600"), write("later.txt", "x")), say("carried on"))
	u.protocol = "anthropic"
	s := u.terminal(u.runArgs("--trust", "--approve", "auto", "--sandbox", "off", "go")...)
	s.expect("waiting").keys("\x03").expect("Interrupted", "--resume").end(130, 0)
	u.has(files{"made.txt": "made\n", "later.txt": ""})

	u.ambit("run", "--resume", "last").want(0, "carried on")
	u.results("", "before this call started")
	u.eachRequestExtendsTheLast()
	u.ambit("undo").want(0)
	u.has(files{"made.txt": ""})
}

func TestKillInACommandLeavesTheConversationResumableAndTheChangeUndoable(t *testing.T) {
	for _, level := range []string{"full", "off"} {
		t.Run(level, func(t *testing.T) {
			u := newUser(t, files{"a.txt": "old\n", "b.txt": "old\n"},
				calls(edit("b.txt", "old", "new"), script("echo new > a.txt; echo wait''ing; sleep 600")), say("carried on"))
			u.needSandbox()
			s := u.terminal(u.runArgs("--trust", "--approve", "auto", "--sandbox", level, "go")...).expect("waiting")
			u.ambit("history", "show").want(0, "still in progress")
			u.ambit("run", "--resume", "last", "me too").want(1, "another Ambit process")
			if err := s.cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			s.end(-1, 0)

			u.ambit("history", "show").want(0, "Interrupted")
			u.ambit("run", "--resume", "last").want(0, "carried on")
			u.results("b.txt", "Check before repeating")
			// An intercepted command's change may have been recorded before the kill, and is then known to be its own.
			if level == "off" {
				u.ambit("undo").want(1, "a.txt", "--yes")
			}
			u.has(files{"a.txt": "new\n", "b.txt": "new\n"})
			u.ambit("undo", "--yes").want(0)
			u.has(files{"a.txt": "old\n", "b.txt": "old\n"})
		})
	}
}

func TestKillAroundAProposalLeavesAllOrNothingAndTellsTheModelWhich(t *testing.T) {
	const count = 60
	for _, moment := range []string{`"type":"reply"`, `"type":"tool_started"`, `"type":"tool_finished"`} {
		t.Run(moment, func(t *testing.T) {
			var proposal turn
			for i := range count {
				proposal.Calls = append(proposal.Calls, write(fmt.Sprintf("new/%d.txt", i), "x"))
			}
			u := newUser(t, nil, proposal)
			// Whether the killed process asked again is a matter of timing.
			var next func(request) turn
			next = func(r request) turn {
				if r.Model == "resumed" {
					return say("carried on")
				}
				u.model.Add(turn{Do: next})
				return turn{Silent: true}
			}
			u.model.Add(turn{Do: next})
			s := u.terminal(u.runArgs("--trust", "--approve", "edits", "--json", "go")...).expect(moment)
			if err := s.cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			s.end(-1, 0)

			u.ambit("run", "--resume", "last", "--model", "resumed").want(0, "carried on")
			made := strings.Count(testenv.Git(t, u.dir, "status", "--porcelain", "-uall"), "\n")
			for _, result := range u.lastRequest().Results {
				if made != 0 && made != count || result.IsError != (made == 0) {
					t.Fatalf("%d of %d files exist, and the model is told: %s", made, count, result.Text)
				}
			}
		})
	}
}

func TestRunStoppedAtALimitCanBeResumedInItsMode(t *testing.T) {
	for flag, reason := range map[string]string{"--max-steps=2": "--max-steps 2", "--max-tokens=150": "150 tokens"} {
		t.Run(flag, func(t *testing.T) {
			step := func(path string) turn {
				return turn{Calls: calls(read(path)).Calls, Usage: &usage{Input: 90, Output: 10}}
			}
			u := newUser(t, files{"a": "1", "b": "2"}, step("a"), step("b"), calls(write("c", "3")), say("done"))
			u.run("--trust", "--mode", "plan", flag, "go").want(3, reason, "--resume")
			u.ambit("run", "--resume", "last", "--approve", "edits").want(0, "done")
			u.results("1", "2", "plan mode")
		})
	}
}

func TestEightInstancesShareOneDataFolder(t *testing.T) {
	u := newUser(t, nil)
	var group sync.WaitGroup
	outcomes := make([]outcome, 8)
	for i := range outcomes {
		reply := turn{Do: func(r request) turn {
			if len(r.Results) > 0 {
				return say("done")
			}
			return calls(write(r.UserTexts[len(r.UserTexts)-1], "x"))
		}}
		u.model.Add(reply, reply)
		group.Go(func() { outcomes[i] = u.run("--trust", "--approve", "edits", fmt.Sprint("task-", i)) })
	}
	group.Wait()
	history, changes := u.ambit("history"), u.ambit("changes")
	for i, got := range outcomes {
		name := fmt.Sprint("task-", i)
		got.want(0, "done")
		history.want(0, name)
		changes.want(0, name)
		u.has(files{name: "x"})
	}
}
