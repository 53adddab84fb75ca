package change

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

// scenario is a piece of work to be interrupted at each of its steps.
type scenario struct {
	prepare func(*fixture)
	act     func(*fixture) error
}

func scenarioFiles() map[string]string {
	return map[string]string{"a": "old a", "gone": "old gone", "swap": "a file", "tree/leaf": "leaf"}
}

func scenarios() map[string]scenario {
	apply := func(pairs ...string) func(*fixture) error {
		return func(f *fixture) error { return f.Apply(f.t.Context(), origin("r"), f.propose(pairs...)) }
	}
	return map[string]scenario{
		"one file":   {func(*fixture) {}, apply("a", "new")},
		"many files": {func(*fixture) {}, apply("a", "new", "gone", "-", "new/file", "x", "swap", "-", "swap/inside", "y")},
		"moves": {func(*fixture) {}, func(f *fixture) error {
			p := NewProposal(f.Journal)
			return errors.Join(p.Move("a", "new/a"), p.Move("swap", "swap/inside"), f.Apply(f.t.Context(), origin("r"), p))
		}},
		"folder": {func(*fixture) {}, func(f *fixture) error {
			p := NewProposal(f.Journal)
			return errors.Join(p.MoveFolder("tree", "new/tree"), f.Apply(f.t.Context(), origin("r"), p))
		}},
		"undo of moves": {
			func(f *fixture) { f.command("r", "mv tree moved; mv a gone; mv swap tree") },
			func(f *fixture) error { _, err := f.Undo(f.t.Context(), Selection{}); return err },
		},
		"undo": {
			func(f *fixture) {
				f.command("r", "chmod 700 a; rm -r tree gone; ln -s a tree; rm swap; mkdir swap; echo x > swap/in")
			},
			func(f *fixture) error { _, err := f.Undo(f.t.Context(), Selection{}); return err },
		},
	}
}

var errInjected = errors.New("injected fault")

// atStep calls do at the nth step, and says whether that was reached.
func (f *fixture) atStep(n int, do func() error) (reached *bool) {
	reached = new(bool)
	f.fault = func(string) error {
		if n--; n != -1 {
			return nil
		}
		*reached = true
		return do()
	}
	return reached
}

// crashAt abandons work at its nth step, with nothing but the locks released.
func (f *fixture) crashAt(n int, work func(*fixture) error) (crashed bool) {
	f = f.reopen()
	reached := f.atStep(n, func() error { panic(errInjected) })
	defer func() {
		if crashed = *reached; crashed {
			_ = recover()
		}
	}()
	must(f.t, work(f))
	return false
}

// child is a process that plays a scenario and is killed at the nth step.
func (f *fixture) child(n int, name string) *exec.Cmd {
	child := exec.CommandContext(f.t.Context(), os.Args[0], "-test.run=^TestChildProcess$")
	child.Env = append(gitEnviron(), "CHILD_WORK="+f.work, "CHILD_DATA="+f.folder, "CHILD_SCENARIO="+name,
		"CHILD_STEP="+strconv.Itoa(n), "GORACE=atexit_sleep_ms=0")
	return child
}

func (f *fixture) killAt(n int, name string) (killed bool) {
	output, err := f.child(n, name).CombinedOutput()
	if err != nil && string(output) != "dying\n" {
		f.t.Fatalf("the child failed: %v\n%s", err, output)
	}
	return err != nil
}

func killSelf() {
	self, _ := os.FindProcess(os.Getpid())
	_ = self.Kill()
	select {}
}

func TestChildProcess(t *testing.T) {
	name := os.Getenv("CHILD_SCENARIO")
	if name == "" {
		t.Skip("the body of the processes that other tests kill")
	}
	f := attach(t, os.Getenv("CHILD_WORK"), os.Getenv("CHILD_DATA"), 0)
	n, _ := strconv.Atoi(os.Getenv("CHILD_STEP"))
	f.atStep(n, func() error {
		fmt.Println("dying")
		killSelf()
		return nil
	})
	if s, ok := scenarios()[name]; ok {
		must(t, s.act(f))
		return
	}
	if name == "measured" {
		f.stated()
		for range 5 {
			f.finish(f.begin("r", false))
		}
		status, _ := os.ReadFile("/proc/self/status")
		fmt.Print(string(status))
		return
	}
	c := f.begin("r", name == "background")
	f.during(c, "echo new > a; rm -r tree; mkdir made")
	must(t, f.fault("mid-command"))
	f.finish(c)
}

func TestAnInterruptionAtAnyStepLeavesAllOrNothing(t *testing.T) {
	t.Parallel()
	interruptions := map[string]func(f *fixture, n int, name string) bool{
		"kill":  (*fixture).killAt,
		"crash": func(f *fixture, n int, name string) bool { return f.crashAt(n, scenarios()[name].act) },
		"error": func(f *fixture, n int, name string) bool {
			f, before := f.reopen(), f.picture()
			reached := f.atStep(n, func() error { return errInjected })
			if err := scenarios()[name].act(f); errors.Is(err, errInjected) != *reached {
				f.t.Fatalf("step %d: %v", n, err)
			}
			if *reached {
				f.looksLike(before)
			}
			return *reached
		},
	}
	for name, s := range scenarios() {
		for way, interrupt := range interruptions {
			t.Run(name+"/"+way, func(t *testing.T) {
				t.Parallel()
				f := plain(t, scenarioFiles())
				s.prepare(f)
				must(t, s.act(f))
				after := f.picture()
				for n, interrupted := 0, true; interrupted; n++ {
					f := plain(t, scenarioFiles())
					s.prepare(f)
					before := f.picture()
					interrupted = interrupt(f, n, name)
					if !interrupted && n < 5 {
						t.Fatalf("only %d steps", n)
					}
					f.recovered()
					f.isWhole(name, s, before, after)
				}
			})
		}
	}
}

// isWhole checks that files and history agree on one side, and that work can go on.
func (f *fixture) isWhole(name string, s scenario, before, after picture) {
	f.t.Helper()
	done, err := f.Applied(f.t.Context(), "r", "call")
	must(f.t, err)
	if strings.HasPrefix(name, "undo") {
		done = f.runs()[0].Undone == WhollyUndone
	}
	if !done {
		f.looksLike(before)
		must(f.t, s.act(f))
	}
	f.looksLike(after)
	if strings.HasPrefix(name, "undo") {
		f.redo(Selection{})
	} else {
		f.undo(Selection{})
	}
	f.looksLike(before)
}

// crashHalfway stops "many files" with all but its last file in place.
func (f *fixture) crashHalfway() {
	f.t.Helper()
	f = f.reopen()
	f.fault = func(step string) error {
		if info, err := f.root.Lstat("swap"); step == "place" && err == nil && info.IsDir() {
			panic(errInjected)
		}
		return nil
	}
	defer func() { equal(f.t, "panic", recover(), any(errInjected)) }()
	_ = scenarios()["many files"].act(f)
}

func TestRecoveryCanItselfBeInterrupted(t *testing.T) {
	t.Parallel()
	for n, crashed := 0, true; crashed; n++ {
		f := plain(t, scenarioFiles())
		before := f.picture()
		f.crashHalfway()
		crashed = f.crashAt(n, func(f *fixture) error { _, err := f.Recover(t.Context()); return err })
		f.recovered()
		f.looksLike(before)
	}
}

func TestRecoveryKeepsWhatTheUserWroteAfterTheCrash(t *testing.T) {
	t.Parallel()
	f := plain(t, scenarioFiles())
	want := f.picture()
	f.crashHalfway()
	f.shell("printf mine > a; printf mine > new/mine")
	now := f.picture()
	for _, path := range []string{"/a", "/new", "/new/mine"} {
		want[path] = now[path]
	}
	mentions(t, f.recovered(), "was rolled back", "left alone: a, new")
	f.looksLike(want)
	equal(t, "notices the second time", f.recovered(), nil)
}

func TestAFailedRollbackIsFinishedByTheNextWriter(t *testing.T) {
	t.Parallel()
	f := plain(t, scenarioFiles())
	before := f.picture()
	broken := f.reopen()
	broken.fault = func(string) error {
		if f.read("a") == "new" {
			return errInjected
		}
		return nil
	}
	mentions(t, scenarios()["many files"].act(broken), "rolling back failed")
	f.edit("next", "other", "x")
	f.undo(Selection{})
	f.looksLike(before)
}

func TestAnIntentCutShortIsDropped(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	f.edit("r", "a", "1")
	name := stepName{1, 1, runKey("torn"), ByEdit}
	testenv.Write(t, f.data.path(openSteps), map[string]string{name.String(): "ha"})
	equal(t, "notices", f.recovered(), nil)
	equal(t, "restored", f.undo(Selection{}).Restored, []string{"a"})
}

func TestACommandCanBeUndoneAfterAKillAtAnyStep(t *testing.T) {
	bothWays(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		for _, name := range []string{"foreground", "background"} {
			asked := 0
			for n, killed := 0, true; killed; n++ {
				f := open(t, scenarioFiles())
				before := f.picture()
				killed = f.killAt(n, name)
				if f.recovered(); maps.Equal(f.picture(), before) {
					f.nothingToUndo()
					continue
				}
				_, err := f.Undo(t.Context(), Selection{})
				if need, ok := errors.AsType[*NeedsConfirmation](err); ok {
					equal(t, "doubtful", need.Paths, []string{"a", "made/", "tree/", "tree/leaf"})
					equal(t, "before confirming", f.read("a"), "new\n")
					f.undo(Selection{Confirmed: true})
					asked++
				}
				f.looksLike(before)
				f.nothingToUndo()
			}
			if asked == 0 {
				t.Fatal("undo never asked for confirmation")
			}
		}
	})
}

func TestAChangeThatTakesBackAnEarlierOneIsNotFoundAgainAfterACrash(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*fixture){
		"command": func(f *fixture) { f.shell("rm made"); _, _ = f.Position(f.t.Context(), "talk") },
		"edit":    func(f *fixture) { f.edit("r", "made", "-") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for n, crashed := 0, true; crashed; n++ {
				f := plain(t, map[string]string{"a": "1"})
				before := f.picture()
				f.command("r", "echo 2 > a; echo x > made")
				server := f.begin("r", true)
				crashed = f.crashAt(n, func(f *fixture) error { remove(f); return nil })
				server.release()
				f.reopen().undo(Selection{Confirmed: true})
				f.looksLike(before)
			}
		})
	}
}

func TestAFailedFinishIsMadeUpForByTheNextTurn(t *testing.T) {
	t.Parallel()
	for n, reached := 0, true; reached; n++ {
		f := plain(t, scenarioFiles())
		before := f.picture()
		c := f.begin("r", false)
		f.during(c, "echo new > a; rm gone")
		hit := f.atStep(n, func() error { return errInjected })
		_, err := c.Finish(t.Context(), unmasked)
		reached = *hit
		equal(t, "failure", err != nil, reached)
		f.reopen().undo(Selection{Confirmed: true})
		f.looksLike(before)
	}
}
