//go:build unix

package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

// attemptsUser has a folder for worktrees, and a model that decides each turn. It returns the names of the worktrees there.
func attemptsUser(t *testing.T, decide func(request) turn) (u *user, worktrees func() []string) {
	u, root := newUser(t, project()), testenv.Dir(t, nil)
	u.needSandbox()
	u.env = append(u.env, "AMBIT_WORKTREES="+root)
	u.forever(decide)
	return u, func() (names []string) {
		entries, _ := os.ReadDir(root) // none is there before the first
		for _, entry := range entries {
			if name, _, _ := strings.Cut(entry.Name(), "."); name != "" { // what serves a worktree has its name and an ending
				names = append(names, name)
			}
		}
		return slices.Compact(names)
	}
}

func onModels(names ...string) (flags []string) {
	for _, name := range names {
		flags = append(flags, "--attempt-model", name)
	}
	return flags
}

func TestFirstProvedAttemptWinsAndTheRestStop(t *testing.T) {
	var others sync.WaitGroup
	others.Add(2)
	u, worktrees := attemptsUser(t, func(r request) turn {
		switch {
		case r.Model == "right":
			others.Wait()
			return calls(mend(), finish("Mended."))
		case len(r.Results) == 0 && r.Model == "wrong":
			return calls(edit("answer.txt", "41", "43"), finish("Sure of it."))
		case len(r.Results) == 0:
			return calls(write("slow.txt", "half\n"))
		}
		others.Done()
		return turn{Silent: true}
	})
	before := u.checkout()
	u.goal("--attempts", "9", "Go").want(2, "from 1 to 8")
	u.goal("--compare", "Go").want(2, "two attempts")
	out := u.goal(append(onModels("wrong", "right", "slow"), "--check", "sh run.sh", "Make the answer right")...).want(0)
	contains(t, out.stdout, "Attempt 2 was the first to pass", "won", "abandoned, discarded", "1 file +1 -1", "want 42, got 43")
	contains(t, out.stderr, "[1] Working with wrong", "[2] Checking: sh run.sh")
	id := u.lastGoal().Get("id").Str
	if left := worktrees(); len(left) != 1 || !strings.HasSuffix(left[0], id+"-2") || u.checkout() != before {
		t.Fatalf("worktrees: %v; checkout:\n%.500s", left, u.checkout())
	}
	if list := u.ambit("goal", "list").want(0, "completed, 3 attempts").stdout; strings.Count(list, id) != 1 {
		t.Errorf("the list has the group more than once:\n%s", list)
	}
	lacks(t, u.ambit("goal", "diff").want(0, "+42").stdout, "+43")
	u.ambit("goal", "diff", id[:6]+"-3").want(0, "+half")
	u.ambit("goal", "resume", "last-1").want(1, "abandoned")
	u.ambit("goal", "delete", id).want(1, "apply, keep or discard")
	u.ambit("goal", "apply").want(0, "answer.txt")
	u.has(files{"answer.txt": "42\n", "slow.txt": ""})

	w, link := u.startWorkbench("serve")
	w.signIn(link)
	export, err := io.ReadAll(w.send("GET /export", ""))
	w.check(err)
	u.ambit("goal", "delete", id).want(0)
	u.ambit("goal", "list").want(0, "There are no goals")
	if left := fmt.Sprint(worktrees(), testenv.Git(t, u.dir, "for-each-ref")); strings.Contains(left, id) {
		t.Errorf("left behind: %s", left)
	}
	w.call("POST /import", string(export))
	u.ambit("goal", "show", id).want(0, "Attempt 2 was the first to pass", id+"-3")
}

func TestComparedAttemptsAllFinishAndTheOneNamedIsApplied(t *testing.T) {
	u, worktrees := attemptsUser(t, func(r request) turn {
		return calls(mend(), write(r.Model+".txt", "notes\n"), finish("Mended by "+r.Model))
	})
	lines := strings.Split(strings.TrimSpace(u.goal(append(onModels("north", "south"), "--attempts", "3", "--compare", "--json", "--check", "sh run.sh", "Go")...).want(0).stdout), "\n")
	for _, line := range lines {
		if !gjson.Valid(line) {
			t.Fatalf("not JSON: %s", line)
		}
	}
	g := gjson.Get(lines[len(lines)-1], "data")
	if g.Get("attempts.#.state").Raw != `["completed","completed","completed"]` || g.Get("attempts.#.settings.model").Raw != `["north","south","north"]` ||
		g.Get("attempts.#(attempt.won==true)#.id").Raw != "["+g.Get("group.winner").Raw+"]" {
		t.Fatalf("got %s", g)
	}
	u.ambit("goal", "diff").want(0, "north.txt", "south.txt")
	u.ambit("goal", "show").want(0, "Mended by north", "Mended by south", "2 files +2 -1", "TOKENS")
	u.ambit("goal", "back", "--to", "0").want(1, "name it")
	u.ambit("goal", "apply", "last-2").want(0)
	u.has(files{"answer.txt": "42\n", "south.txt": "notes\n", "north.txt": ""})
	u.ambit("goal", "list").want(0, "number 2 applied")
	if left := worktrees(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	u.ambit("undo").want(0)
	u.ambit("goal", "apply", "last-3").want(0)
	u.has(files{"answer.txt": "42\n", "south.txt": "", "north.txt": "notes\n"})
}

func TestAttemptThatNeedsReviewNeverWins(t *testing.T) {
	u, worktrees := attemptsUser(t, func(request) turn { return calls(mend(), finish("Mended.")) })
	objection := calls(call(modeltest.ReviewTool, args{"reason": "It is unclear what is meant.", "needs_user": true}))
	u.model.AddReviews(objection, objection)
	u.goal("--attempts", "2", "--check", "sh run.sh", "Go").want(3, "needs your review", "-NUMBER")
	u.ambit("goal", "apply").want(1, "no attempt has been proved")
	u.ambit("goal", "accept").want(1, "name it")
	u.ambit("goal", "discard", "last").want(0)
	if g := u.lastGoal(); g.Get("state").Str != "abandoned" || len(worktrees()) > 0 {
		t.Errorf("worktrees %v of %s", worktrees(), g)
	}
}

func TestAttemptsAskOneAtATimeAndPauseTogether(t *testing.T) {
	var mended sync.WaitGroup
	mended.Add(2)
	var asked atomic.Int32
	u, _ := attemptsUser(t, func(r request) turn {
		switch {
		case len(r.Results) == 0:
			return calls(mend())
		case asked.Add(1) <= 2:
			mended.Done()
			return turn{Silent: true}
		}
		return calls(finish("Mended."))
	})
	s := u.terminal(u.goalArgs("--approve", "ask", "--attempts", "2", "--check", "sh run.sh", "Go")...)
	s.expect("asks:").answer("y").expect("asks:").answer("y")
	mended.Wait()
	s.keys("\x03").expect("paused").end(130, 2)
	if states := u.lastGoal().Get("attempts.#.state").Raw; states != `["paused","paused"]` {
		t.Fatalf("got %s", states)
	}
	u.ambit("goal", "resume").want(0, "was the first to pass")
}

// spender never finishes, and each of its requests costs 1,000 tokens.
func spender(r request) turn {
	next := calls(write(fmt.Sprintf("%d.txt", len(r.Results)), "x"))
	next.Usage = &usage{Input: 900, Output: 100}
	return next
}

func TestAttemptsShareOneBudgetAcrossProcesses(t *testing.T) {
	u, _ := attemptsUser(t, spender)
	spent := func(least, most int) {
		t.Helper()
		g, got := u.lastGoal(), len(u.model.Requests())
		if got < least || got > most || g.Get("spent.tokens").Int() != int64(1000*got) || g.Get("reason").Str != "budget_tokens" {
			t.Fatalf("%d requests, want %d to %d: %s", got, least, most, g)
		}
	}
	u.goal("--attempts", "3", "--max-tokens", "9000", "--check", "sh run.sh", "Go on").want(3, "is used up", "--max-tokens MORE")
	spent(9, 9+2)
	u.ambit("goal", "resume").want(3, "Nothing was changed")
	u.ambit("goal", "delete", "last-1").want(1)

	first := len(u.model.Requests())
	u.ambit("goal", "resume", "--detach", "--max-tokens", "12000").want(0)
	u.ambit("goal", "pause").want(0, "paused")
	var processes sync.WaitGroup
	for _, attempt := range []string{"last-1", "last-2", "last-3"} {
		processes.Go(func() {
			if got := u.ambit("goal", "resume", attempt); got.status != 3 {
				t.Errorf("%s ended with %d: %s", attempt, got.status, got.stderr)
			}
		})
	}
	processes.Wait()
	if got := len(u.model.Requests()) - first; got < 12 || got > 12+2 {
		t.Errorf("a top-up for 12 requests bought %d", got)
	}
	u.ambit("goal", "abandon", "last").want(0)
	if states := u.lastGoal().Get("attempts.#.state").Raw; states != `["abandoned","abandoned","abandoned"]` {
		t.Errorf("got %s", states)
	}
}

// killServersUntil starts a workbench and kills it at a random point, again and again, until done. It returns how often.
func (u *user) killServersUntil(seed uint64, done func(group gjson.Result) bool) (kills int) {
	u.Helper()
	random := rand.New(rand.NewPCG(seed, seed))
	for ; !done(u.lastGoal()); kills++ {
		if kills == 80 {
			u.Fatalf("not done: %s", u.lastGoal())
		}
		w, _ := u.startWorkbench("serve")
		// Each server may live longer than the last, so that every step gets its time on any machine.
		time.Sleep(time.Duration(random.IntN(60+80*kills)) * time.Millisecond)
		_ = w.end(syscall.SIGKILL)
	}
	u.Logf("%d kills, %d requests", kills, len(u.model.Requests()))
	return kills
}

// delegator has two subagents write a file each, until both have done so, and goes on as a steadyWorker.
func delegator(r request) turn {
	if isSubagent(r) && len(r.Results) > 0 {
		return say("Written.")
	} else if isSubagent(r) {
		name := strings.Fields(r.UserTexts[len(r.UserTexts)-1])[0]
		return calls(write(name+".txt", name+"\n"))
	}
	for i := 2; i <= len(r.Results); i += 2 {
		if !r.Results[i-2].IsError && !r.Results[i-1].IsError {
			r.Calls, r.Results = r.Calls[i:], r.Results[i:]
			return steadyWorker(r)
		}
	}
	return calls(worker(fmt.Sprint("east ", len(r.Results))), worker(fmt.Sprint("west ", len(r.Results))))
}

func TestFourAttemptsWithTwoWritingSubagentsOutlastKillsWithOneResult(t *testing.T) {
	u, worktrees := attemptsUser(t, delegator)
	testenv.Write(t, u.dir, files{"answer.txt": "staged\n", "draft.txt": "untracked\n"})
	testenv.Git(t, u.dir, "add", "answer.txt")
	before := u.checkout()
	const check = `sh -c 'cat north.txt east.txt west.txt && [ "$(cat log.txt)" = once ]'`
	id := strings.TrimSpace(u.goal("--detach", "--attempts", "4", "--setup", "sleep 0.05", "--check", check, "Write north").want(0).stdout)
	kills := u.killServersUntil(7, func(g gjson.Result) bool { return g.Get("state").Str != "active" && len(worktrees()) <= 1 })
	g := u.lastGoal()
	if completed := g.Get(`attempts.#(state=="completed")#.id`).Raw; completed != "["+g.Get("group.winner").Raw+"]" || !g.Get("receipt.passed").Bool() {
		t.Fatalf("completed %s: %s", completed, g)
	}
	if u.checkout() != before || kills < 4 {
		t.Fatalf("after %d kills the checkout is:\n%.1000s", kills, u.checkout())
	}
	u.ambit("goal", "apply").want(0)
	u.has(files{"north.txt": "north\n", "east.txt": "east\n", "west.txt": "west\n", "log.txt": "once\n", "answer.txt": "staged\n", "draft.txt": "untracked\n"})
	testenv.Git(t, u.dir, "fsck", "--strict")
	if locks, _ := filepath.Glob(filepath.Join(u.dir, ".git", "*.lock")); len(locks) > 0 {
		t.Errorf("the user's repository is locked: %v", locks)
	}
	entries, _ := filepath.Glob(filepath.Join(u.dir, ".git", "worktrees", "*"))
	if left, refs := slices.Concat(entries, worktrees()), testenv.Git(t, u.dir, "for-each-ref"); len(left) > 0 || strings.Contains(refs, id) {
		t.Errorf("left behind: %v, with the refs %s", left, refs)
	}
}

func TestBudgetOfFourAttemptsHoldsAcrossKills(t *testing.T) {
	const attempts, price = 4, 500
	for _, c := range []struct {
		part string
		// each is what a request spends of it, and askers how many requests an attempt makes at once.
		limit, each, askers int64
	}{{"steps", 24, 1, 1}, {"tokens", 60_000, price, 2}} {
		t.Run(c.part, func(t *testing.T) {
			u, _ := attemptsUser(t, func(r request) turn {
				time.Sleep(100 * time.Millisecond) // so that most kills cut requests off
				next := spender(r)
				if n := len(r.Results); c.askers == 2 && !isSubagent(r) {
					next = calls(worker(fmt.Sprint("east ", n)), worker(fmt.Sprint("west ", n)))
				}
				next.Usage = &usage{Input: price - 100, Output: 100}
				return next
			})
			u.goal("--detach", "--attempts", fmt.Sprint(attempts), "--max-"+c.part, fmt.Sprint(c.limit), "--check", "sh run.sh", "Go on").want(0)
			kills := u.killServersUntil(8, func(g gjson.Result) bool { return g.Get("state").Str != "active" })
			g, billed := u.lastGoal(), c.each*int64(len(u.model.Requests()))
			if g.Get("reason").Str != "budget_"+c.part || billed > g.Get("spent."+c.part).Int() || billed > c.limit+attempts*c.askers*c.each || kills < 3 {
				t.Errorf("after %d kills, the model's service has counted %d: %s", kills, billed, g)
			}
		})
	}
}
