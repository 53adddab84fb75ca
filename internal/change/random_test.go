//go:build linux || darwin

package change

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/testenv"
)

var (
	wantedKills = flag.Int("kills", 100, "how often the test of random work kills each mechanism")
	firstSeed   = flag.Uint64("seed", 1, "the seed of its first round")
)

// Commands and edits change a workspace at random while the user works in it, and Ambit is killed again and again.
// Each run must undo and redo exactly, and the user's files must stay as the user left them.
//
// A seed fixes the choices but not the timing, so a failure prints all that was done.
func TestRandomWorkIsUndoneAndTheUsersStaysAfterKills(t *testing.T) {
	t.Parallel()
	for name, intercepts := range map[string]bool{"scanned": false, "intercepted": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if intercepts {
				needInterception(t)
			}
			kills, seed, failures := map[string]int{}, *firstSeed, 0
			for ; kills["all"] < *wantedKills && failures < 10; seed++ {
				if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { newRound(t, seed, intercepts, kills).play() }) {
					failures++
				}
			}
			t.Logf("%d rounds, %d failed; kills: %v", seed-*firstSeed, failures, kills)
		})
	}
}

// round is the history of one workspace.
type round struct {
	*fixture
	dice
	session session
	// users holds what the user has written, by path.
	users map[string]string
	log   strings.Builder
	kills map[string]int
}

func newRound(t *testing.T, seed uint64, intercepts bool, kills map[string]int) *round {
	files := map[string]string{".gitignore": "ignored/\n"}
	if intercepts {
		files[".gitignore"] += "node_modules/\n" // a scan does not cover ignored packages
	}
	for _, top := range append([]string{serversFolder}, fixedFolders...) {
		for _, name := range []string{"a", "b/a", "b/b", "c"} {
			files[path.Join(top, name)] = top + "/" + name
		}
	}
	s := session{Data: filepath.Join(t.TempDir(), "changes"), Intercepts: intercepts, Git: seed%8 == 2}
	if s.Git {
		s.Work = testenv.Repo(t, files)
	} else {
		s.Work = testenv.Dir(t, files)
	}
	r := &round{fixture: s.open(t), dice: newDice(seed), session: s, users: map[string]string{}, kills: kills}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.log.String())
		}
	})
	large := int64(stampedSize)
	if !intercepts && seed%50 == 0 {
		large = blob.MaxSize + 1 // a scan stamps only these, and copies them first
	}
	r.addSparse(path.Join(r.pick(fixedFolders...), r.pick("d", "b/d")), large)
	earlier := r.newOperator(r.dice, &r.log, fixedFolders...)
	for range 6 {
		earlier.operate()
	}
	earlier.exit()
	return r
}

func (r *round) play() {
	const runs = 3
	pictures := []picture{r.check()}
	for run := range runs {
		for range 1 + r.IntN(3) {
			r.kill("work", run, 30)
			r.recoverAfterKills()
		}
		pictures = append(pictures, r.check())
	}
	undoAll := func() {
		for run := runs - 1; run >= 0; run-- {
			r.restoreAfterKills("undo", run, pictures[run+1], pictures[run])
		}
	}
	undoAll()
	for run := range runs {
		r.restoreAfterKills("redo", run, pictures[run], pictures[run+1])
	}
	undoAll()
}

func runName(run int) string { return fmt.Sprint("run", run) }

// recoverAfterKills ends with a write by the user, which even a scan must not take for a command's.
func (r *round) recoverAfterKills() {
	for r.interrupted() && !r.oneIn(3) {
		r.kill("recover", 0, 5)
	}
	notices, err := r.session.open(r.t).Recover(r.t.Context())
	must(r.t, err)
	fmt.Fprintln(&r.log, "recovered:", notices)
	equal(r.t, "still interrupted", r.interrupted(), false)
	r.writeAsUser()
}

func (r *round) interrupted() bool {
	open, err := r.data.list(openSteps)
	running, failed := r.data.list(runningSteps)
	must(r.t, errors.Join(err, failed))
	return len(open)+len(running) > 0
}

// restoreAfterKills checks that an undo or a redo is all or nothing, and then completes it.
func (r *round) restoreAfterKills(direction string, run int, from, to picture) {
	if r.oneIn(2) {
		r.kill(direction, run, 20)
		r.recoverAfterKills()
		if now := r.check(); !maps.Equal(now, from) {
			r.same(now, to)
		}
	}
	fmt.Fprintln(&r.log, direction, runName(run))
	r.session.open(r.t).restoreRun(direction, runName(run))
	r.same(r.check(), to)
}

// kill has a process do a task, and die at one of its first steps or shortly after. The user writes meanwhile.
func (r *round) kill(task string, run int, steps int64) {
	s := r.session
	s.Task, s.Run, s.Seed, s.KillAt = task, runName(run), r.Uint64(), 1+r.Int64N(steps)
	if r.oneIn(2) {
		s.Delay = time.Duration(1 + r.Int64N(int64(time.Millisecond)))
	}
	user := newDice(r.Uint64())
	fmt.Fprintln(&r.log, "== process:", task, s.Run)
	plan, err := json.Marshal(s)
	must(r.t, err)
	child := exec.CommandContext(r.t.Context(), os.Args[0], "-test.run=^TestRandomSessionProcess$", "-test.timeout=2m")
	child.Env = append(gitEnviron(), "CHILD_SESSION="+string(plan), "GORACE=atexit_sleep_ms=0")
	output, err := child.StdoutPipe()
	must(r.t, err)
	child.Stderr = child.Stdout
	must(r.t, child.Start())
	last, failed := "", false
	for lines := bufio.NewScanner(io.TeeReader(output, &r.log)); lines.Scan(); {
		if name, ok := strings.CutPrefix(lines.Text(), phaseMark); ok {
			last = name
		}
		failed = failed || strings.HasPrefix(lines.Text(), "--- FAIL") || strings.HasPrefix(lines.Text(), "panic:")
		// A scan cannot tell the user's writes from a command's.
		if (s.Intercepts || task == "undo" || task == "redo") && user.oneIn(5) {
			r.writeAs(user)
		}
	}
	err = child.Wait()
	killed := child.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
	if failed || err != nil && !killed {
		r.t.Fatal("the process failed:", err)
	}
	if killed && last != "done" {
		r.kills["all"]++
		r.kills[last]++
		if s.Delay > 0 {
			r.kills["by a timer"]++
		}
	}
}

func (r *round) writeAsUser() { r.writeAs(r.dice) }

func (r *round) writeAs(user dice) {
	rel, text := path.Join(user.pick(fixedFolders...), usersPrefix+user.pick("1", "2")), user.text()
	name := filepath.Join(r.work, rel)
	switch user.IntN(4) {
	case 0:
		must(r.t, os.RemoveAll(name))
		delete(r.users, rel)
		return
	case 1:
		must(r.t, errors.Join(os.WriteFile(name+"~", text, 0o644), os.Rename(name+"~", name)))
	default:
		must(r.t, os.WriteFile(name, text, 0o644))
	}
	r.users[rel] = string(text)
}

// check compares the user's files with what the user wrote, and returns a picture of the others.
func (r *round) check() picture {
	r.t.Helper()
	users, others := picture{}, picture{}
	must(r.t, filepath.WalkDir(r.work, func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		rel := strings.TrimPrefix(name, r.work+"/")
		if rel == ".git" {
			return fs.SkipDir
		}
		if strings.HasPrefix(d.Name(), usersPrefix) {
			users[rel] = r.read(rel)
			return nil
		}
		info, content := r.lstat(name), ""
		if info.Mode().IsRegular() {
			content, err = ends(name, info.Size())
		} else if !info.IsDir() {
			content, err = os.Readlink(name)
		}
		others[rel] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	r.same(users, r.users)
	return others
}

func (r *round) lstat(name string) fs.FileInfo {
	info, err := os.Lstat(name)
	must(r.t, err)
	return info
}
