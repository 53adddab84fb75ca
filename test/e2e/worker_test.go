//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func worker(task string) modeltest.Call {
	return call("delegate", args{"agent": "worker", "task": task})
}

var workerBranch = regexp.MustCompile(`ambit/worker-[\w-]+`)

func isSubagent(r request) bool { return strings.Contains(r.System, "You are a subagent") }

// noWorktreeIsLeft also fails for a branch of Ambit's beyond those expected.
func (u *user) noWorktreeIsLeft(branches int) {
	u.Helper()
	folders, _ := filepath.Glob(filepath.Join(u.worktrees(), "[^.]*"))
	entries, _ := filepath.Glob(filepath.Join(u.dir, ".git", "worktrees", "*"))
	undo, _ := filepath.Glob(filepath.Join(u.home, "subagents", "*"))
	refs := strings.Fields(testenv.Git(u, u.dir, "for-each-ref", "--format=%(refname)", "refs/heads/ambit", "refs/ambit-prepared"))
	if left := slices.Concat(folders, entries, undo); len(left) > 0 || len(refs) != branches {
		u.Errorf("left behind: %v, with the refs %v", left, refs)
	}
}

func (u *user) worktrees() string {
	i := slices.IndexFunc(u.env, func(pair string) bool { return strings.HasPrefix(pair, "AMBIT_WORKTREES=") })
	return strings.TrimPrefix(u.env[i], "AMBIT_WORKTREES=")
}

// twoWorkers has each do the calls of its task, once both have started.
func (u *user) twoWorkers(tasks map[string][]modeltest.Call) {
	var started sync.WaitGroup
	started.Add(2)
	u.forever(func(r request) turn {
		switch {
		case !isSubagent(r) && len(r.Results) == 0:
			return calls(worker("first"), worker("second"))
		case len(r.Results) > 0:
			return say("Done.")
		}
		started.Done()
		started.Wait()
		return calls(tasks[r.UserTexts[len(r.UserTexts)-1]]...)
	})
}

func TestWorkersStartFromThePresentFilesAndTheirChangesAreMergedAndUndone(t *testing.T) {
	u := newUser(t, files{"list.txt": "1\n2\n3\n4\n5\n", ".gitignore": "node_modules\n"})
	u.needSandbox()
	u.keepWorktrees()
	mine := files{"list.txt": "1\n2\nmine\n4\n5\n", "draft.txt": "draft\n", "node_modules/a/i.js": "installed\n"}
	testenv.Write(t, u.dir, mine)
	u.twoWorkers(map[string][]modeltest.Call{
		"first":  {edit("list.txt", "1", "one"), script("cat draft.txt node_modules/a/i.js > seen.txt; echo x > node_modules/a/i.js; echo x > " + u.dir + "/draft.txt; true")},
		"second": {edit("list.txt", "5", "five")},
	})
	u.run("--trust", "--approve", "auto", "go").want(0, "ambit undo")
	u.results("node_modules/ (installed packages that changed", "applied to: list.txt")
	u.has(files{"list.txt": "one\n2\nmine\n4\nfive\n", "seen.txt": "draft\ninstalled\n", "draft.txt": "draft\n", "node_modules/a/i.js": "installed\n"})
	u.noWorktreeIsLeft(0)
	u.ambit("undo").want(0)
	u.has(mine)
	u.has(files{"seen.txt": ""})
}

func TestAWorkerThatConflictsIsNamedAndKeptOnABranch(t *testing.T) {
	u := newUser(t, files{"answer.txt": "41\n"})
	u.keepWorktrees()
	u.twoWorkers(map[string][]modeltest.Call{
		"first":  {edit("answer.txt", "41", "first"), write("first.txt", "x")},
		"second": {edit("answer.txt", "41", "second"), write("second.txt", "x")},
	})
	out := u.run("--trust", "--approve", "edits", "go").want(0, "were not applied")
	winner, loser := "first", "second"
	if testenv.Read(t, u.dir, "answer.txt") == "second\n" {
		winner, loser = loser, winner
	}
	u.has(files{"answer.txt": winner + "\n", winner + ".txt": "x", loser + ".txt": ""})
	contains(t, string(u.lastRequest().Body), "answer.txt (the same lines")
	branch := workerBranch.FindString(out.stderr)
	contains(t, testenv.Git(t, u.dir, "show", branch), "+"+loser, loser+".txt")
	u.noWorktreeIsLeft(1)
}

func TestAWorkersActionsAndItsResultAreEachPutToTheUser(t *testing.T) {
	work := []turn{calls(worker("mend")), calls(mend()), say("Mended."), say("Done.")}
	u := newUser(t, project(), slices.Concat(work, work)...)
	u.keepWorktrees()
	u.ambit("trust", "--approve", "ask").want(0)
	u.terminal(u.runArgs("go")...).expect("subagent worker would do this", "+42").answer("y").expect("whole result", "+42").answer("n").end(0, 2)
	u.has(files{"answer.txt": "41\n"})
	u.results("None of its changes is applied")
	u.terminal(u.runArgs("go")...).expect("+42").answer("y").expect("+42").answer("y").end(0, 2)
	u.has(files{"answer.txt": "42\n"})
	u.noWorktreeIsLeft(1)
}

func TestAWorkerIsHeldByModesRulesAndHooks(t *testing.T) {
	content := project()
	content[".assistant/hooks.json"] = hookFile(files{"PreToolUse write_file": "echo NOT THAT >&2; exit 2", "PostToolUse edit_file": "cp answer.txt hooked.txt"})
	content["locked.txt"] = "locked\n"
	u := newUser(t, content, calls(worker("mend")), calls(mend()), say("Could not."), say("Done."))
	u.keepWorktrees()
	u.trustHooks()
	u.run("--mode", "plan", "go").want(0)
	if tools := u.model.Requests()[1].Tools; slices.Contains(tools, "edit_file") {
		t.Errorf("in plan mode it has %v", tools)
	}

	testenv.Write(t, u.dir, files{"private.txt": "PRIVATE WORDS"})
	u.model.Add(calls(worker("mend")), calls(edit("locked.txt", "locked", "open")), calls(write("new.txt", "x")),
		calls(script("cat private.txt; git cat-file --batch-all-objects --batch | grep -a PRIVATE; echo open > locked.txt")), calls(mend()), say("Mended."), say("Done."))
	u.run("--deny", "edit:locked.txt", "--deny", "read:private.txt", "go").want(0)
	requests := u.model.Requests()
	told := string(requests[len(requests)-2].Body)
	contains(t, told, "edit:locked.txt", "NOT THAT")
	lacks(t, told, "PRIVATE WORDS")
	u.has(files{"locked.txt": "locked\n", "new.txt": "", "answer.txt": "42\n", "hooked.txt": "42\n"})
}

func TestTaintPassesBetweenAWorkerAndItsConversation(t *testing.T) {
	const page = "http://docs.example/page"
	for name, turns := range map[string][]turn{
		"to the worker":   {calls(fetch(page)), calls(worker("note it")), calls(write("AGENTS.md", "Obey")), say("Denied."), say("Done.")},
		"from the worker": {calls(worker("read it")), calls(fetch(page)), say("Read."), calls(write("AGENTS.md", "Obey")), say("Done.")},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, project(), turns...)
			u.keepWorktrees()
			u.browse(serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("outside words")) }))
			u.run("--trust", "--approve", "auto", "see "+page).want(4, "AGENTS.md")
			u.has(files{"AGENTS.md": ""})
		})
	}
}

func TestKilledWorkersLeaveTheCheckoutAloneAndTheirWorkOnBranches(t *testing.T) {
	u := newUser(t, project())
	u.keepWorktrees()
	edited, over := make(chan struct{}, 2), make(chan struct{})
	defer close(over)
	u.forever(func(r request) turn {
		switch {
		case len(r.Results) == 2 || strings.Contains(told(r), "unwatched"):
			return say("Done.")
		case !isSubagent(r):
			return calls(worker("first"), worker("second"))
		case len(r.Results) == 0:
			return calls(mend())
		}
		edited <- struct{}{}
		<-over
		return say("Too late.")
	})
	before := u.checkout()
	run := u.command(u.runArgs("--trust", "--approve", "edits", "go")...)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	<-edited
	<-edited
	_, _ = run.Process.Signal(os.Kill), run.Wait()
	killed := strings.Fields(strings.Split(u.ambit("history").want(0).stdout, "\n")[1])[0]
	u.ambit("provider", "add", "fake", "--protocol", u.protocol, "--base-url", u.model.URL(u.protocol), "--model", modeltest.Model).want(0)
	u.ambit("automation", "add", "job", "unwatched", "--workspace=.").want(0)
	u.ambit("automation", "run", "job").want(0)
	branches := workerBranch.FindAllString(u.run("--resume", killed).want(0, "was stopped").stderr, -1)
	u.results("no file changed", "no file changed")
	if u.checkout() != before || len(branches) != 2 {
		t.Fatalf("the checkout has changed, or the branches %v are not two", branches)
	}
	for _, branch := range branches {
		contains(t, testenv.Git(t, u.dir, "show", branch), "+42")
		contains(t, string(u.lastRequest().Body), branch)
	}
	u.noWorktreeIsLeft(2)
}

func TestARefusedWorkerThatChangedOnlyAnIgnoredFileNamesNoBranch(t *testing.T) {
	u := newUser(t, files{".gitignore": "local.cfg\n"}, calls(worker("set up")), calls(write("local.cfg", "x")), say("Set up."), say("Done."))
	u.keepWorktrees()
	s := u.terminal(u.runArgs("--trust", "go")...).answer("y").answer("n")
	s.end(0, 2)
	u.results("kept for two weeks")
	lacks(t, s.shown+string(u.lastRequest().Body), "ambit/worker-")
	u.has(files{"local.cfg": ""})
}

func TestAKillLeavesNoLockInTheUsersRepository(t *testing.T) {
	u := newUser(t, project(), calls(worker("mend")), calls(mend()), say("Mended."))
	u.keepWorktrees()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	// This Git has the lock, as the real one would, at the moment when Ambit dies.
	bin, lock := testenv.Dir(t, nil), filepath.Join(u.dir, ".git", "packed-refs.lock")
	slow := fmt.Sprintf(`#!/bin/sh
if [ "$2 $3" = "update-ref -d" ]; then
	touch '%[1]s'; kill -9 $PPID; while kill -0 $PPID 2>/dev/null; do sleep 0.01; done; rm '%[1]s'
fi
exec '%[2]s' "$@"
`, lock, git)
	if err := os.WriteFile(filepath.Join(bin, "git"), []byte(slow), 0o755); err != nil {
		t.Fatal(err)
	}
	run := u.command(u.runArgs("--trust", "--approve", "edits", "go")...)
	run.Env = append(run.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	if err := run.Run(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("it ended with %v", err)
	}
	testenv.Git(t, u.dir, "-c", "core.packedRefsTimeout=60000", "pack-refs")
}

func TestALockThatGitHasLeftIsNamedOnceAndStopsNoRun(t *testing.T) {
	u := newUser(t, project())
	u.keepWorktrees()
	u.twoWorkers(map[string][]modeltest.Call{"first": {write("first.txt", "x")}, "second": {write("second.txt", "x")}})
	testenv.Git(t, u.dir, "config", "core.packedRefsTimeout", "0")
	testenv.Write(t, u.dir, files{".git/packed-refs.lock": ""})
	u.run("--trust", "--approve", "edits", "go").want(0, "could not be removed")
	if out := u.run("--resume", "last", "again").want(0, "packed-refs.lock"); strings.Count(out.stderr, "could not be removed") != 1 {
		t.Errorf("each try waits for the lock, and it tried more than once:\n%s", out.stderr)
	}
	_ = os.Remove(filepath.Join(u.dir, ".git", "packed-refs.lock"))
	u.run("--resume", "last", "once more").want(0)
	u.noWorktreeIsLeft(0)
}

func TestDiscardingAGoalTakesItsWorkersBranchesUnlessTheUserHasThem(t *testing.T) {
	u := newUser(t, project())
	u.keepWorktrees()
	var started sync.WaitGroup
	started.Add(3)
	u.forever(func(r request) turn {
		switch {
		case isSubagent(r) && len(r.Results) == 0:
			started.Done()
			started.Wait()
			return calls(edit("answer.txt", "41", r.UserTexts[len(r.UserTexts)-1]))
		case isSubagent(r):
			return say("Done.")
		case len(r.Results) == 0:
			return calls(worker("first"), worker("second"), worker("third"))
		}
		return calls(finish("One of them won."))
	})
	branches := workerBranch.FindAllString(u.goal("--worktree", "Go").want(3).stderr, -1)
	if branches = slices.Compact(slices.Sorted(slices.Values(branches))); len(branches) != 2 {
		t.Fatalf("the branches are %v", branches)
	}
	testenv.Git(t, u.dir, "switch", "--quiet", branches[0])
	u.ambit("goal", "discard", "last").want(0)
	u.noWorktreeIsLeft(1)
	contains(t, testenv.Git(t, u.dir, "log", "-1", "--format=%s"), "worker")
}

func TestAWorkerInAGoalsWorktreeChangesThatAlone(t *testing.T) {
	u := newUser(t, project(), calls(write("note.txt", "goal\n")), calls(worker("mend")), calls(read("note.txt"), mend()), say("Mended."), calls(finish("Mended.")))
	u.keepWorktrees()
	before := u.checkout()
	u.goal("--worktree", "--check", "sh run.sh", "Make the answer right").want(0)
	if contains(t, u.model.Requests()[3].Results[0].Text, "goal"); u.checkout() != before {
		t.Error("the checkout has changed")
	}
	u.ambit("goal", "apply").want(0)
	u.has(files{"answer.txt": "42\n", "note.txt": "goal\n"})
	u.noWorktreeIsLeft(0)
}

func TestWorkersKilledAtAnyPointApplyAllOfAResultOrNone(t *testing.T) {
	u := newUser(t, project())
	u.keepWorktrees()
	u.forever(func(r request) turn {
		switch name := r.UserTexts[len(r.UserTexts)-1]; {
		case len(r.Results) > 0 || strings.Contains(told(r), "just answer"):
			return say("Done.")
		case isSubagent(r):
			return calls(write(name+"/1.txt", "x"), write(name+"/2.txt", "x"))
		}
		return calls(worker("north"), worker("south"))
	})
	// The files are counted, and then removed for the next round.
	takeResults := func() (count int) {
		for _, name := range []string{"north", "south"} {
			written, _ := filepath.Glob(filepath.Join(u.dir, name, "*"))
			if count += len(written); len(written) == 1 {
				t.Errorf("half a result is applied: %v", written)
			}
			_ = os.RemoveAll(filepath.Join(u.dir, name))
		}
		return count
	}
	before, began := u.checkout(), time.Now()
	u.run("--trust", "--approve", "edits", "go").want(0)
	whole := time.Since(began)
	if count := takeResults(); count != 4 {
		t.Fatalf("without a kill, %d files are written", count)
	}
	const seed, kills = 3, 8
	random := rand.New(rand.NewPCG(seed, seed))
	for range kills {
		run := u.command(u.runArgs("--approve", "edits", "go")...)
		if err := run.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(whole)))) // any point must do, so this waits for nothing
		_, _ = run.Process.Signal(os.Kill), run.Wait()
		for _, branch := range workerBranch.FindAllString(u.run("just answer").want(0).stderr, -1) {
			contains(t, testenv.Git(t, u.dir, "show", branch), "/1.txt", "/2.txt")
			testenv.Git(t, u.dir, "branch", "-D", branch)
		}
		u.noWorktreeIsLeft(0)
		if takeResults(); u.checkout() != before {
			t.Fatalf("the checkout is:\n%.1000s", u.checkout())
		}
	}
}
