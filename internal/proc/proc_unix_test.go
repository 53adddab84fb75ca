//go:build unix

package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"ambit/internal/testenv"
)

func shell(script string) Cmd {
	return Cmd{Argv: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func TestRunReportsStreamsAndStatus(t *testing.T) {
	t.Parallel()
	var stdout, stderr strings.Builder
	cmd := shell(`cat; pwd -P >&2; exit 3`)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = testenv.Dir(t, nil), strings.NewReader("input"), &stdout, &stderr
	exit, err := Run(t.Context(), cmd)
	if err != nil || exit != (Exit{Code: 3}) || stdout.String() != "input" || stderr.String() != cmd.Dir+"\n" {
		t.Fatalf("got %+v, %v, %q, %q", exit, err, &stdout, &stderr)
	}
	if exit, _ := Run(t.Context(), shell(`kill -KILL $$`)); exit != (Exit{Code: -1, Signal: "SIGKILL"}) {
		t.Fatalf("got %+v", exit)
	}
}

func TestOneWriterKeepsTheOrderOfBothStreams(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	cmd := shell(`printf 1; printf 2 >&2; printf 3`)
	cmd.Stdout, cmd.Stderr = &output, &output
	if _, err := Run(t.Context(), cmd); err != nil || output.String() != "123" {
		t.Fatalf("got %q, %v", &output, err)
	}
}

func TestNoEnvironmentMeansAnEmptyOne(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	if _, err := Run(t.Context(), Cmd{Argv: []string{testenv.Program(t, "env")}, Stdout: &output}); err != nil || output.Len() > 0 {
		t.Fatalf("got %d bytes of environment, %v", output.Len(), err)
	}
}

func TestMissingProgramIsAnError(t *testing.T) {
	t.Parallel()
	if _, err := Run(t.Context(), Cmd{Argv: []string{"sh"}}); !errors.Is(err, ErrNotFound) {
		t.Fatalf("got %v, although the given environment has no PATH", err)
	}
}

func TestGroupEndsEvenIfItIgnoresTheRequest(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Process, context.CancelFunc){
		"stop":   func(p *Process, _ context.CancelFunc) { p.Stop() },
		"cancel": func(_ *Process, cancel context.CancelFunc) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := shell(`trap '' TERM; exec 3>pipe; (sleep 600 & echo up >&3; wait) & wait`)
			cmd.Dir = t.TempDir()
			if err := syscall.Mkfifo(cmd.Dir+"/pipe", 0o600); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			process, err := Start(ctx, cmd)
			if err != nil {
				t.Fatal(err)
			}
			pipe, err := os.Open(cmd.Dir + "/pipe")
			if err != nil {
				t.Fatal(err)
			}
			defer pipe.Close()
			held := bufio.NewReader(pipe)
			_, _ = held.ReadString('\n')
			end(process, cancel)
			if exit, err := process.Wait(); exit.Signal != "SIGKILL" || (err != nil) != (name == "cancel") {
				t.Errorf("got %+v, %v", exit, err)
			}
			if _, err := held.ReadByte(); !errors.Is(err, io.EOF) {
				t.Errorf("got %v, want the pipe to end with its last holder", err)
			}
		})
	}
}

func TestTimeoutIsNotAnError(t *testing.T) {
	t.Parallel()
	cmd := shell(`sleep 600`)
	cmd.Timeout = time.Millisecond
	if exit, err := Run(t.Context(), cmd); !exit.TimedOut || err != nil {
		t.Fatalf("got %+v, %v", exit, err)
	}
}

// gatedWriter takes nothing until its gate opens.
type gatedWriter struct {
	gate <-chan struct{}
	size int
}

func (w *gatedWriter) Write(p []byte) (int, error) {
	<-w.gate
	w.size += len(p)
	return len(p), nil
}

type reportingTree struct {
	Tree
	exited chan struct{}
}

func (r reportingTree) Wait() Exit {
	defer close(r.exited)
	return r.Tree.Wait()
}

func TestSlowReaderLosesNothingAndAStrayHolderDelaysNothing(t *testing.T) {
	t.Parallel()
	exited := make(chan struct{})
	output := &gatedWriter{gate: exited}
	cmd := shell(`printf x; sleep 0.05; head -c 9999 /dev/zero`)
	cmd.Stdout = output
	process, err := Supervise(t.Context(), cmd, func(stdio []*os.File) (Tree, error) {
		// Another tree holds the pipe, as a descendant that left the group would.
		stray, err := Spawn(shell(`sleep 600`), stdio)
		if err != nil {
			return nil, err
		}
		t.Cleanup(stray.Kill)
		tree, err := Spawn(cmd, stdio)
		return reportingTree{tree, exited}, err
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := process.Wait(); err != nil || output.size != 10000 {
		t.Fatalf("got %d bytes, %v", output.size, err)
	}
}

func TestFailingWriterEndsAnEndlessProcess(t *testing.T) {
	t.Parallel()
	reader, writer := io.Pipe()
	reader.Close()
	cmd := shell(`exec yes`)
	cmd.Stdout = writer
	if exit, err := Run(t.Context(), cmd); exit.Code == 0 || err != nil {
		t.Fatalf("got %+v, %v", exit, err)
	}
}

func TestLookPathKeepsLinksAndIgnoresRelativeEntries(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"bin/plain": ""})
	if err := os.Symlink("/bin/sh", dir+"/bin/tool"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, path, want string }{
		{"tool", "/absent:" + dir + "/bin", dir + "/bin/tool"},
		{"./bin/tool", "", dir + "/bin/tool"},
		{"tool", "bin:.:", ""},
		{"plain", dir + "/bin", ""},
		{"./bin", "", ""},
	} {
		if got, err := LookPath(c.name, dir, []string{"PATH=" + c.path}); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s on %s: got %q, %v", c.name, c.path, got, err)
		}
	}
}

func TestCleanEnvKeepsToolchainsAndDropsTheRest(t *testing.T) {
	t.Parallel()
	env := CleanEnv([]string{
		"PATH=/bin::.:bin:/usr/bin", "LC_ALL=C", "GOFLAGS=-mod=mod", "OPENAI_API_KEY=dummy", "AMBIT_API_KEY=dummy", "SSH_AUTH_SOCK=/agent",
		"GOPROXY=https://a.invalid,https://user:dummy@b.invalid", "GIT_DIR=/elsewhere", "LD_PRELOAD=/x.so", "PAGER=less",
	})
	for name, want := range map[string]string{
		"PATH": "/bin:/usr/bin", "LC_ALL": "C", "GOFLAGS": "-mod=mod", "PAGER": "cat", "GIT_TERMINAL_PROMPT": "0",
		"OPENAI_API_KEY": "", "AMBIT_API_KEY": "", "SSH_AUTH_SOCK": "", "GOPROXY": "", "GIT_DIR": "", "LD_PRELOAD": "",
	} {
		if got := Getenv(env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
