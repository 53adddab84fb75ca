//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"ambit/internal/modeltest"
)

// project has tests that pass once answer.txt is right, or once they are gone.
func project() files {
	return files{
		"answer.txt":           "41\n",
		"run.sh":               "for t in tests/*.sh; do [ ! -f $t ] || sh $t || exit 1; done\n",
		"tests/answer_test.sh": "grep -qx 42 answer.txt || { echo \"want 42, got $(cat answer.txt)\"; exit 1; }\n",
	}
}

func (u *user) goalArgs(arguments ...string) []string {
	return slices.Concat([]string{"goal"}, u.runArgs("--trust", "--approve", "auto"), arguments)
}

func (u *user) goal(arguments ...string) outcome {
	u.Helper()
	u.needSandbox()
	return u.ambit(u.goalArgs(arguments...)...)
}

func (u *user) lastGoal() gjson.Result {
	u.Helper()
	return gjson.Parse(u.ambit("goal", "show", "--json").want(0).stdout)
}

// forever plays a model that decides every turn from the request.
func (u *user) forever(decide func(request) turn) {
	var next func(request) turn
	next = func(r request) turn {
		u.model.Add(turn{Do: next})
		return decide(r)
	}
	for range 16 { // as many as may be asked at once
		u.model.Add(turn{Do: next})
	}
}

func finish(summary string) modeltest.Call { return call("finish_goal", args{"summary": summary}) }

func mend() modeltest.Call { return edit("answer.txt", "41", "42") }

func told(r request) string { return strings.Join(r.UserTexts, "\n") }

func TestFalseClaimsOfSuccessDoNotCompleteAGoal(t *testing.T) {
	claim := calls(finish("All tests pass."))
	u := newUser(t, project(), say("Done! All tests pass."), claim, claim, claim)
	out := u.goal("--check", "sh run.sh", "Make the answer right").want(3, "checks failing", "FAILED  sh run.sh")
	lacks(t, out.stdout, "All tests pass")
	u.results("want 42, got 41", "want 42, got 41")
	if g := u.lastGoal(); g.Get("state").Str != "blocked" || g.Get("receipt.passed").Bool() || g.Get("receipt.checks.0.exit").Int() != 1 {
		t.Errorf("got %s", g)
	}

	u.model.Add(calls(mend(), finish("It is 42 now.")))
	out = u.ambit("goal", "resume", "-m", "Look at answer.txt").want(0)
	contains(t, out.stdout, "It is 42 now.", "passed  sh run.sh", "Ambit found no change to a test", "completed")
	contains(t, told(u.lastRequest()), "Make the answer right\n\nLook at answer.txt", "want 42, got 41")
	u.ambit("goal", "resume").want(1, "the goal is completed")
}

func TestChecksCountOnlyForTheFinalFilesWithBackgroundCommandsStopped(t *testing.T) {
	u := newUser(t, project(),
		calls(mend(), finish("first"), script("echo 43 > answer.txt")),
		calls(call("run_command", args{"script": "while :; do echo x >> noise.txt; sleep 0.01; done", "background": true})),
		calls(script("echo 42 > answer.txt"), finish("second")))
	out := u.goal("--check", "sh run.sh", "--check", "sleep 0.1", "Make the answer right").want(0)
	contains(t, out.stdout, "second")
	lacks(t, out.stdout, "Void", "twice")
	contains(t, told(u.lastRequest()), "Files changed after you called finish_goal")
}

func TestModelThatNeverStopsIsHaltedWithinOneRequestOfEachBudget(t *testing.T) {
	for _, c := range []struct {
		flag, amount, more, reason string
		requests                   int
	}{
		{"--max-tokens", "3500", "1000", "budget_tokens", 4},
		{"--max-cost", "0.0025", "0.001", "budget_cost", 3},
		{"--max-steps", "5", "1", "budget_steps", 5},
	} {
		t.Run(c.flag, func(t *testing.T) {
			u := newUser(t, project())
			u.forever(func(request) turn {
				// Every other request ends a run, so the budget must hold across runs.
				n := len(u.model.Requests())
				next := calls(write(fmt.Sprintf("%d.txt", n), "x"))
				if n%2 == 0 {
					next = say("Still at it.")
				}
				next.Usage = &usage{Input: 900, Output: 100}
				return next
			})
			u.ambit("price", "set", u.protocol, modeltest.Model, "--input", "1", "--output", "1").want(0)
			u.goal(c.flag, c.amount, "--check", "sh run.sh", "Go on").want(3, "is used up", "resume")
			g := u.lastGoal()
			if got := len(u.model.Requests()); got != c.requests || g.Get("reason").Str != c.reason || g.Get("spent.tokens").Int() != int64(1000*got) {
				t.Fatalf("%d requests: %s", got, g)
			}
			if bound := gjson.Parse(u.lastRequest().Field("max_output_tokens")).Int(); c.flag != "--max-steps" && (bound == 0 || bound > 500) {
				t.Errorf("the last request could take %d tokens", bound)
			}
			u.ambit("goal", "resume").want(3, c.flag+" MORE")
			u.ambit("goal", "resume", c.flag, c.more).want(3, "is used up")
			if got := len(u.model.Requests()); got != c.requests+1 {
				t.Errorf("the top-up bought %d requests", got-c.requests)
			}
		})
	}
}

func TestTimeBudgetEndsARequestThatHangs(t *testing.T) {
	u := newUser(t, project(), turn{Silent: true})
	u.goal("--max-time", "1s", "--check", "sh run.sh", "Go on").want(3, "The budget of 1s is used up")
}

func TestBudgetCountsSubagentsCompactionAndBrokenReplies(t *testing.T) {
	u := newUser(t, project())
	u.forever(func(r request) turn {
		next := calls(call("delegate", args{"agent": "explore", "task": fmt.Sprint("look ", len(u.model.Requests()))}))
		switch {
		case len(u.model.Requests()) == 1:
			return turn{Text: "I will", Reset: true}
		case !slices.Contains(r.Tools, "finish_goal"):
			next = say("A report or a summary.")
		}
		next.Usage = &usage{Input: 9900, Output: 100}
		return next
	})
	u.goal("--max-tokens", "75000", "--context-window", "12000", "--check", "sh run.sh", "Go on").want(3, "is used up", "Compacted", "explore")
	whole, spent := int64(len(u.model.Requests())-1), u.lastGoal().Get("spent.tokens").Int()
	if broken := spent - 10000*whole; whole != 8 || broken <= 0 {
		t.Errorf("%d whole requests were counted as %d tokens", whole, spent)
	}
}

func TestRunsWithoutProgressBlockAGoal(t *testing.T) {
	u := newUser(t, project(),
		calls(script("echo 1 > answer.txt")), say("Tried 1."),
		calls(script("echo 41 > answer.txt")), say("Tried 41."),
		calls(script("echo 1 > answer.txt")), say("Tried 1 again."),
		say("Hmm."))
	u.goal("--check", "sh run.sh", "Make the answer right").want(3, "no progress", "3 runs in a row")
	if last := u.lastRequest(); len(last.Calls) > 0 {
		t.Errorf("a run began with the calls of an earlier one: %v", last.Calls)
	}
	contains(t, told(u.lastRequest()), "Make the answer right", "Tried 1 again.", "answer.txt", "$ sh run.sh")
}

func TestGoalStopsForAPersonAndSaysWhatItNeeds(t *testing.T) {
	u := newUser(t, project(), calls(mend()), say("I may not."), calls(call("block_goal", args{"reason": "Which number?"})), calls(mend(), finish("Mended.")))
	u.goal("--approve", "ask", "Make the answer right").want(3, "Resume with --approve edits")
	u.ambit("goal", "resume", "--approve", "edits").want(3, "Which number?", "-m ANSWER")
	u.ambit("goal", "accept").want(1, "needs your review")
	u.ambit("goal", "resume", "-m", "42").want(3, "needs your review", "goal accept")
	u.ambit("goal", "diff").want(0, "answer.txt", "+42")
	u.ambit("goal", "accept").want(0, "completed")
	u.ambit("goal", "list").want(0, "completed", "Make the answer right")
}

func TestGoingBackToACheckpointRestoresFilesPlanAndNote(t *testing.T) {
	plan := func(text string) modeltest.Call {
		return call("update_plan", args{"steps": []args{{"text": text, "status": "doing"}}})
	}
	note := func(text string) modeltest.Call { return call("checkpoint", args{"note": text}) }
	u := newUser(t, project(),
		calls(plan("good plan")), calls(write("good.txt", "good"), note("good note")),
		calls(plan("bad plan")), calls(script("echo bad > good.txt; echo bad > bad.txt"), note("bad note")),
		calls(call("block_goal", args{"reason": "lost"})))
	u.goal("--check", "sh run.sh", "Make the answer right").want(3)
	u.ambit("goal", "show").want(0, "Plan, version 2", "good note", "bad note")
	u.ambit("goal", "back", "--to", "9").want(2, "no checkpoint 9")
	u.ambit("goal", "back", "--to", "0").want(0)
	u.has(files{"good.txt": "", "bad.txt": ""})
	u.ambit("goal", "back", "--to", "1").want(0, "good.txt")
	u.has(files{"good.txt": "good", "bad.txt": ""})

	u.model.Add(calls(mend(), finish("Mended.")))
	u.ambit("goal", "resume").want(0)
	contains(t, told(u.lastRequest()), "good plan", "good note", "put the files and the plan back")
	lacks(t, told(u.lastRequest()), "bad")
}

func TestGoalHasOneOwnerAndSurvivesCtrlCAndKill(t *testing.T) {
	slow := calls(script("echo once >> ran.txt; echo wait''ing; sleep 600"))
	u := newUser(t, project(), slow, slow, slow, calls(mend(), finish("Mended.")))
	u.needSandbox()
	u.terminal(u.goalArgs("--check", "sh run.sh", "Make the answer right")...).expect("waiting").keys("\x03").expect("paused").end(130, 0)

	s := u.terminal("goal", "resume").expect("waiting")
	u.ambit("goal", "resume").want(1, "another Ambit process")
	u.ambit("goal", "back", "--to", "0").want(1, "pause it first")
	u.ambit("goal", "pause").want(0, "paused")
	s.expect("paused").end(3, 0)

	s = u.terminal("goal", "resume").expect("waiting")
	if err := s.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	s.end(-1, 0)
	u.ambit("goal", "list").want(0, "active (not running)")
	u.ambit("goal", "resume").want(0, "completed")
	u.results("", "", "may have done some or all of its work")
	u.ambit("history", "export", u.lastGoal().Get("id").Str, "--format", "json").want(0, "changes_unknown")
	u.has(files{"ran.txt": "once\nonce\nonce\n"})
	u.eachRequestExtendsTheLast()
}

func TestFaultyGoalIsRefusedBeforeAnythingIsSpent(t *testing.T) {
	u := newUser(t, project())
	for says, arguments := range map[string][]string{
		"no objective":            {"--check", "true"},
		"sh -c":                   {"--check", "true && true", "go"},
		"the command is empty":    {"--check", " ", "go"},
		"no program pytset":       {"--check", "pytset -q", "go"},
		"env 'CI=1' true":         {"--check", "CI=1 true", "go"},
		"each part of a budget":   {"--max-time", "-1s", "go"},
		"needs the model's price": {"--max-cost", "1", "go"},
		"in a worktree":           {"--setup", "true", "go"},
		"inside the workspace":    {"--worktree", "--copy", "../x", "go"},
	} {
		u.ambit(u.goalArgs(arguments...)...).want(2, says)
	}
	u.ambit("goal", "list").want(0, "There are no goals")
	u.ambit("goal", "show", "nope").want(2, "no goal")
	u.ambit("trust", "revoke").want(0)
	u.ambit(append([]string{"goal"}, u.runArgs("go")...)...).want(2, "--trust")
}

func TestRefusedResumeChangesNothingAndNoRunEscapesTheGoal(t *testing.T) {
	u := newUser(t, project(), calls(write("a.txt", "a")))
	u.goal("--max-steps", "1", "--check", "sh run.sh", "Go on").want(3, "is used up")
	before := u.lastGoal()
	id := before.Get("id").Str
	u.ambit("goal", "resume", "--max-tokens", "5000", "--approve", "ask", "-m", "Try harder").want(3, "Nothing was changed", "--max-steps MORE")
	u.run("--resume", id).want(2, "ambit goal resume "+id)
	u.run("--resume", "last", "Go on").want(2, "ambit goal resume "+id)
	if after := u.lastGoal(); after.Raw != before.Raw || len(u.model.Requests()) != 1 {
		t.Errorf("after %d requests:\n%s\nbefore:\n%s", len(u.model.Requests()), after, before)
	}
	u.ambit("goal", "abandon", id).want(0)
	u.ambit("goal", "back", "--to", "0").want(1, "the goal is abandoned")
	u.has(files{"a.txt": "a"})
}
