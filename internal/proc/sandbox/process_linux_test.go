package sandbox

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

// family starts descendants of every stubborn kind, which all hold a lock on a
// file and the output pipe, and then prints a line.
const family = `exec 9>lock; flock 9; mkfifo up
(trap '' TERM; setsid sh -c 'sleep 600 & echo >up; exec sleep 600' &)
sleep 600 & read _ <up; echo started; `

func (r *rig) familyLives() bool {
	lock := flock.New(r.path("work/lock"))
	defer lock.Close()
	free, err := lock.TryLock()
	if err != nil {
		r.Fatal(err)
	}
	return !free
}

func TestNoDescendantOutlivesItsCommand(t *testing.T) {
	t.Run("exit", func(t *testing.T) {
		at(t, every, func(_ *testing.T, r *rig) {
			got := r.run(r.command(family + `exit 3`))
			r.equal([]any{got.exit.Code, got.output, r.familyLives()}, []any{3, "started\n", false})
		})
	})
	t.Run("stop", func(t *testing.T) {
		at(t, every, func(_ *testing.T, r *rig) {
			process, _ := r.start(r.command(`trap '' TERM; ` + family + `wait`))
			r.equal(r.familyLives(), true)
			process.Stop()
			r.equal(r.familyLives(), false)
		})
	})
	t.Run("timeout", func(t *testing.T) {
		at(t, every, func(_ *testing.T, r *rig) {
			command := r.command(family + `wait`)
			command.Timeout = 200 * time.Millisecond
			r.equal([]any{r.run(command).exit.TimedOut, r.familyLives()}, []any{true, false})
		})
	})
}

func TestStoppedCommandGetsToCleanUp(t *testing.T) {
	at(t, every, func(t *testing.T, r *rig) {
		process, _ := r.start(r.command(`trap 'echo cleaned >log; exit 7' TERM; echo started; while :; do sleep 0.05; done`))
		process.Stop()
		exit, _ := process.Wait()
		r.equal([]any{exit.Code, testenv.Read(t, r.workspace, "log")}, []any{7, "cleaned\n"})
	})
}

// playAmbit runs a command and waits to be killed.
func playAmbit(level, abi, root, background string) error {
	limit, _ := strconv.Atoi(abi)
	s := New(Config{Want: tool.Sandbox(level), landlockCap: limit, Workspace: filepath.Join(root, "work"), Home: filepath.Join(root, "home/.ambit"), Environ: os.Environ()})
	cmd := proc.Cmd{Path: "/bin/sh", Argv: []string{"sh", "-c", family + `wait`}, Stdout: os.Stdout, Stderr: os.Stdout}
	process, err := s.Start(context.Background(), Command{Cmd: cmd, Background: background == "true"})
	if err == nil {
		_, err = process.Wait()
	}
	return err
}

func TestCommandDiesWithAmbit(t *testing.T) {
	for _, background := range []string{"false", "true"} {
		t.Run("background="+background, func(t *testing.T) {
			at(t, every, func(t *testing.T, r *rig) {
				r.sandbox()
				ambit := exec.CommandContext(t.Context(), "/proc/self/exe", partAmbit, string(r.level), strconv.Itoa(r.abi), r.root, background)
				ambit.Env = r.config.Environ
				output, _ := ambit.StdoutPipe()
				if err := ambit.Start(); err != nil {
					t.Fatal(err)
				}
				line, _ := bufio.NewReader(output).ReadString('\n')
				r.equal([]any{line, r.familyLives()}, []any{"started\n", true})
				_, _ = ambit.Process.Kill(), ambit.Wait()
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				lock := flock.New(r.path("work/lock"))
				defer lock.Close()
				if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
					t.Fatalf("descendants still hold the lock: %v", err)
				}
			})
		})
	}
}

func TestOutsideProcessIsOutOfReach(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		other, err := proc.Start(t.Context(), proc.Cmd{Argv: []string{"sh", "-c", `echo $$ >pid.new; mv pid.new pid; exec sleep 600`}, Dir: r.workspace, Env: append([]string{"MARK=hush"}, r.config.Environ...)})
		if err != nil {
			t.Fatal(err)
		}
		defer other.Stop()
		r.allows(`until test -s pid; do sleep 0.01; done`)
		// Within the sandbox, that number could be a process of its own, which has no such variable.
		inspect := `grep -q MARK=hush /proc/$(cat pid)/environ`
		r.stops(inspect)
		if r.level == tool.SandboxReduced {
			r.needs(helper.ABIScopes)
		}
		r.stops(`kill -CONT $(cat pid)`)
	})
}

func TestThereIsNoTerminalAndInputEnds(t *testing.T) {
	at(t, every, func(_ *testing.T, r *rig) {
		r.equal(r.allows(`cat; (: </dev/tty) 2>/dev/null || echo "no terminal, $GIT_PAGER, $GIT_TERMINAL_PROMPT"`), "no terminal, cat, 0")
		command := r.command(`tr a-z A-Z`)
		command.Stdin = strings.NewReader("input")
		r.equal(r.run(command).output, "INPUT")
	})
}

func TestEnvironmentHoldsOnlyWhatWasGranted(t *testing.T) {
	at(t, every, func(_ *testing.T, r *rig) {
		r.config.Secrets = func() []string { return []string{"dummy-provider-key"} }
		r.setenv("OPENAI_API_KEY=dummy-provider-key", "CFLAGS=-DKEY=dummy-provider-key", "AMBIT_PASSPHRASE=phrase", "DATABASE_URL=db", "OTHER=other", "https_proxy=proxy")
		const show = `echo "$OPENAI_API_KEY,$CFLAGS,$AMBIT_PASSPHRASE,$DATABASE_URL,$OTHER"`
		r.equal(r.allows(show), ",,,,")
		r.grants = []string{"env:DATABASE_URL", "env:OPENAI_API_KEY"}
		r.equal(r.allows(show), ",,,db,")
		command := r.command(show + `; cat ~/notes.txt`)
		command.Unsandboxed = true
		r.equal(r.run(command).output, ",,,db,other\nprivate notes")
		command = r.command(`echo "$https_proxy"`)
		r.equal(r.run(command).output == "proxy\n", r.level == tool.SandboxOff)
		command.Network = true
		r.equal(r.run(command).output, "proxy\n")
	})
}

func TestCommandsVariablesReachOnlyTheCommand(t *testing.T) {
	at(t, every, func(_ *testing.T, r *rig) {
		// Each program that sees these complains: the loader once, and the Go runtime at length.
		command := r.command(`true`)
		command.Env = []string{"LD_PRELOAD=/absent.so", "GODEBUG=inittrace=1"}
		if got := r.run(command).output; strings.Count(got, "\n") != 1 || !strings.Contains(got, "absent.so") {
			r.Errorf("got %q, want one complaint, from the shell's loader", got)
		}
	})
}

func TestProgramThatCannotStartSaysWhy(t *testing.T) {
	at(t, every, func(t *testing.T, r *rig) {
		r.allows(`echo true >plain && chmod +x plain`)
		var output strings.Builder
		process, err := r.sandbox().Start(t.Context(), Command{Cmd: proc.Cmd{Path: r.path("work/plain"), Argv: []string{"plain"}, Stderr: &output}})
		if err == nil {
			exit, _ := process.Wait()
			r.equal(exit.Code, helper.ExitCannotRun)
			err = errors.New(output.String())
		}
		if !strings.Contains(err.Error(), "#! line") {
			t.Errorf("got %v", err)
		}
	})
}

func BenchmarkSpawn(b *testing.B) {
	path := testenv.Program(b, "true")
	cmd := proc.Cmd{Path: path, Argv: []string{"true"}}
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			if _, err := proc.Run(b.Context(), cmd); err != nil {
				b.Fatal(err)
			}
		}
	})
	for _, s := range []setting{off, reduced, full} {
		b.Run(string(s.level), func(b *testing.B) {
			r := newRig(b, s)
			r.sandbox()
			for b.Loop() {
				r.equal(r.run(Command{Cmd: cmd}).exit.Code, 0)
			}
		})
	}
}
