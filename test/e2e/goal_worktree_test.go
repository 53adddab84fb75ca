//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/testenv"
)

// checkout describes all of the user's files, their index and their HEAD.
func (u *user) checkout() string {
	u.Helper()
	return testenv.Git(u, u.dir, "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--ignored", "--untracked-files=all") +
		testenv.Git(u, u.dir, "--no-optional-locks", "diff", "HEAD") + testenv.Read(u, u.dir, ".git/index")
}

func (u *user) keepWorktrees() { u.env = append(u.env, "AMBIT_WORKTREES="+testenv.Dir(u, nil)) }

func TestWorktreeIsPreparedConfinedAndAppliedUndoably(t *testing.T) {
	content := project()
	content[".gitignore"] = "local.cfg\n"
	u := newUser(t, content)
	u.keepWorktrees()
	testenv.Write(t, u.dir, files{"local.cfg": "mine\n"})
	u.model.Add(
		calls(script("cat local.cfg made.txt"), script("git status --short"), script("git branch other"), script("echo x > "+u.dir+"/answer.txt")),
		calls(mend(), write("new.txt", "new\n"), finish("Mended.")))
	before := u.checkout()
	u.goal("--worktree", "--copy", "local.cfg", "--setup", "sh -c 'echo set up > made.txt'", "--check", "sh run.sh", "Make the answer right").want(0, "goal apply", "Checking: sh run.sh")
	u.results("mine\nset up", "?? made.txt", "Read-only", "")
	if u.checkout() != before {
		t.Fatal("the checkout has changed")
	}
	lacks(t, u.ambit("goal", "diff").want(0, "+42", "new.txt").stdout, "made.txt", "local.cfg")
	g := u.lastGoal()
	u.ambit("goal", "delete", g.Get("id").Str).want(1, "apply, keep or discard")

	testenv.Write(t, u.dir, files{"answer.txt": "mine\n"})
	u.ambit("goal", "apply").want(1, "answer.txt", "same lines", "ambit goal keep")
	u.has(files{"answer.txt": "mine\n", "new.txt": ""})
	testenv.Write(t, u.dir, files{"answer.txt": "41\n"})
	u.ambit("goal", "apply").want(0, "ambit undo")
	u.has(files{"answer.txt": "42\n", "new.txt": "new\n", "made.txt": ""})
	if _, err := os.Stat(g.Get("worktree.folder").Str); err == nil {
		t.Error("the worktree is still there")
	}
	lacks(t, testenv.Git(t, u.dir, "branch", "--all")+testenv.Git(t, u.dir, "worktree", "list"), "ambit/", "other")
	u.ambit("undo").want(0)
	u.has(files{"answer.txt": "41\n", "new.txt": ""})
	u.ambit("goal", "list").want(0, "applied and undone")
	testenv.Write(t, u.dir, files{"answer.txt": "mine\n"})
	lacks(t, u.ambit("goal", "apply").want(1, "same lines").stderr, "keep")
	testenv.Write(t, u.dir, files{"answer.txt": "41\n"})
	u.ambit("goal", "apply").want(0, "new.txt")
	u.ambit("goal", "delete", g.Get("id").Str).want(0)
}

func TestResultSaysHowItDiffersFromWhatWasChecked(t *testing.T) {
	content := project()
	content[".gitignore"] = "*.local\n"
	u := newUser(t, content, calls(mend(), write("needed.local", "x"), finish("Mended.")))
	u.keepWorktrees()
	testenv.Write(t, u.dir, files{"needed.local": "mine"})
	const unchecked = "The checks have not passed on these files"
	u.goal("--worktree", "--check", "cat needed.local", "Make the answer right").want(0, "the result leaves it out: needed.local (ignored by Git, and you have another")
	lacks(t, u.ambit("goal", "diff").want(0, "Left out: needed.local").stdout, unchecked)
	testenv.Write(t, u.lastGoal().Get("worktree.folder").Str, files{"answer.txt": "43\n"})
	u.ambit("goal", "diff").want(0, "+43", unchecked)
	u.ambit("goal", "apply").want(0, "Left out: needed.local", "kept for two weeks in", unchecked)
	u.has(files{"needed.local": "mine"})
}

func TestApplyBringsTheIgnoredFilesThatTheChecksUsed(t *testing.T) {
	u := newUser(t, files{".gitignore": "local.cfg\ndist/\n", "a.txt": "committed\n"},
		calls(edit("local.cfg", "off", "on"), write("dist/report.html", "report"), finish("Switched.")))
	u.keepWorktrees()
	testenv.Write(t, u.dir, files{"local.cfg": "off\n", "a.txt": "uncommitted\n"})
	u.goal("--worktree", "--uncommitted", "--copy", "local.cfg", "--check", "sh -c 'grep -qx on local.cfg && grep -q uncommitted a.txt'", "Switch it on").want(0)
	lacks(t, u.ambit("goal", "diff").want(0, "+on", "dist/report.html").stdout, "a.txt", "have not passed")
	u.ambit("goal", "apply").want(0)
	u.has(files{"local.cfg": "on\n", "dist/report.html": "report", "a.txt": "uncommitted\n"})
	u.ambit("undo").want(0)
	u.has(files{"local.cfg": "off\n", "dist/report.html": ""})
}

func TestFailedSetUpSpendsNothingAndCanBeDiscarded(t *testing.T) {
	u := newUser(t, project())
	u.keepWorktrees()
	u.goal("--worktree", "--setup", "sh -c 'echo no such package; exit 7'", "--check", "sh run.sh", "Go").want(1, "setup failed", "no such package")
	u.ambit("goal", "discard", u.lastGoal().Get("id").Str).want(0)
	lacks(t, testenv.Git(t, u.dir, "branch", "--all"), "ambit/")
	u.ambit("goal", "resume").want(1, "abandoned")
}

// steadyWorker does a goal's steps in order, and after an interruption looks before it appends again.
func steadyWorker(r request) turn {
	name := regexp.MustCompile(`Write (\w+)`).FindStringSubmatch(told(r))[1]
	steps := []turn{
		calls(call("update_plan", args{"steps": []args{{"text": "write", "status": "doing"}}})),
		calls(write(name+".txt", name+"\n")),
		calls(script("sleep 0.05; echo once >> log.txt; sleep 0.05")),
		calls(call("checkpoint", args{"note": "written"})),
		calls(finish("Wrote " + name)),
	}
	done, last := 0, len(r.Results)-1
	for _, result := range r.Results {
		if !result.IsError {
			done++
		}
	}
	unsure := last >= 0 && (strings.Contains(r.Results[last].Text, "Check before repeating") || strings.Contains(r.Calls[last].Args.(string), "grep"))
	if done == 2 && unsure {
		return calls(script(fmt.Sprintf("grep -q once log.txt || echo once >> log.txt # %d", last)))
	}
	return steps[min(done, len(steps)-1)]
}

func TestFourGoalsInWorktreesOutlastKillsAndLeaveTheCheckoutAlone(t *testing.T) {
	u := newUser(t, project())
	u.needSandbox()
	u.keepWorktrees()
	u.forever(steadyWorker)
	testenv.Write(t, u.dir, files{"answer.txt": "staged\n", "draft.txt": "untracked\n"})
	testenv.Git(t, u.dir, "add", "answer.txt")
	before, names := u.checkout(), []string{"north", "east", "south", "west"}
	ids := map[string]string{}
	for _, name := range names {
		check := fmt.Sprintf(`sh -c 'grep -qx %s %[1]s.txt && [ "$(cat log.txt)" = once ]'`, name)
		ids[name] = strings.TrimSpace(u.ambit(u.goalArgs("--detach", "--worktree", "--setup", "sleep 0.05", "--check", check, "Write "+name)...).want(0).stdout)
	}
	u.env = append(u.env, "AMBIT_TOKEN=dummy-token-0123456789")
	const seed = 6
	random, kills := rand.New(rand.NewPCG(seed, seed)), 0
	for {
		w, _ := u.startWorkbench("serve")
		w.token = "dummy-token-0123456789"
		// Each server may live longer than the last, so that every step gets its time on any machine.
		time.Sleep(time.Duration(random.IntN(60+30*kills)) * time.Millisecond)
		active := w.activeGoals()
		if _ = w.end(syscall.SIGKILL); active == 0 || kills == 60 {
			break
		}
		kills++
	}
	t.Logf("%d kills, %d requests", kills, len(u.model.Requests()))
	if u.checkout() != before || kills < 4 {
		t.Fatalf("after %d kills the checkout is:\n%.1000s", kills, u.checkout())
	}
	for _, name := range names {
		g := gjson.Parse(u.ambit("goal", "show", "--json", ids[name]).want(0).stdout)
		if g.Get("state").Str != "completed" || !g.Get("receipt.passed").Bool() {
			t.Fatalf("%s: %s", name, g)
		}
		u.ambit("goal", "keep", ids[name]).want(0)
		if changed := testenv.Git(t, u.dir, "diff", "--name-only", "HEAD", g.Get("worktree.branch").Str); len(strings.Fields(changed)) != 2 || !strings.Contains(changed, name+".txt") {
			t.Errorf("the branch of %s changes %s", name, changed)
		}
	}
	testenv.Git(t, u.dir, "fsck", "--strict")
	if left, _ := filepath.Glob(filepath.Join(u.dir, ".git", "worktrees", "*")); len(left) > 0 || u.checkout() != before {
		t.Errorf("left behind: %v", left)
	}
}

func (w *workbench) activeGoals() int64 {
	return w.call("GET /goals?state=active", "").Get("items.#").Int()
}
