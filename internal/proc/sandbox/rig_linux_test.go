package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

// The test binary doubles as the programs that tests run: with one of these as
// its first argument it plays that part.
const (
	partDial  = "part:dial"
	partServe = "part:serve"
	partSelf  = "part:dial-self"
	partAmbit = "part:ambit"
	partUser  = "part:user"
)

func TestMain(m *testing.M) {
	Main()
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "part:") {
		if err := play(os.Args[1], os.Args[2:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func play(part string, args []string) error {
	switch part {
	case partUser:
		return playUser(args)
	case partDial:
		conn, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	case partServe, partSelf:
		listener, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		if part == partSelf {
			go greet(listener)
			return play(partDial, []string{args[0], listener.Addr().String()})
		}
		fmt.Println(listener.Addr())
		greet(listener)
		return nil
	}
	return playAmbit(args[0], args[1], args[2], args[3])
}

const greeting = "hello from the listener"

func greet(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		fmt.Fprint(conn, greeting)
		conn.Close()
	}
}

func listen(t *testing.T, network, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go greet(listener)
	return listener
}

// listenLow listens on a port below those that the kernel hands out, as databases do.
func listenLow(t *testing.T) (address, port string) {
	t.Helper()
	for candidate := 20000 + os.Getpid()%5000; candidate < 32000; candidate++ {
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(candidate)); err == nil {
			t.Cleanup(func() { listener.Close() })
			go greet(listener)
			return listener.Addr().String(), strconv.Itoa(candidate)
		}
	}
	t.Fatal("no port is free")
	return "", ""
}

// setting is a level, and the newest Landlock that it may use.
type setting struct {
	level tool.Sandbox
	abi   int
}

var (
	full       = setting{level: tool.SandboxFull}
	fullOld    = setting{level: tool.SandboxFull, abi: helper.ABITCP}
	reduced    = setting{level: tool.SandboxReduced}
	reducedOld = setting{level: tool.SandboxReduced, abi: helper.ABITCP}
	off        = setting{level: tool.SandboxOff}

	mounted  = []setting{full, fullOld}
	confined = []setting{full, fullOld, reduced, reducedOld}
	every    = []setting{full, fullOld, reduced, reducedOld, off}
)

// rig is a small machine: a home folder that holds Ambit's data, and a workspace with a neighbour.
type rig struct {
	testing.TB
	setting
	root, home, workspace string
	config                Config
	sandbox               func() *Sandbox
	grants                []string
	guard                 Guard
}

func at(t *testing.T, settings []setting, test func(t *testing.T, r *rig)) {
	t.Parallel()
	if testing.Short() {
		settings = slices.Compact([]setting{settings[0], settings[len(settings)-1]})
	}
	for _, s := range settings {
		t.Run(fmt.Sprintf("%s%d", s.level, s.abi), func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, s))
		})
	}
}

func newRig(t testing.TB, s setting) *rig {
	// A short name, as a socket's path is limited.
	root, err := os.MkdirTemp("", "rig") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = removeTree(root) })
	testenv.Write(t, root, map[string]string{
		"home/notes.txt": "private notes", "home/.ambit/vault": "the vault", "work/main.txt": "main", "work-other/file.txt": "neighbour", "temp/.keep": "",
	})
	r := &rig{TB: t, setting: s, root: root, home: filepath.Join(root, "home"), workspace: filepath.Join(root, "work")}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r.config = Config{
		Want: s.level, Workspace: r.workspace, Home: filepath.Join(r.home, ".ambit"), landlockCap: s.abi,
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "TMPDIR=" + filepath.Join(root, "temp")},
		Profile: func() (Profile, error) { return NewProfile(append([]string{"folder:" + self}, r.grants...)) },
	}
	r.sandbox = sync.OnceValue(func() *Sandbox {
		sandbox := New(r.config)
		t.Cleanup(func() {
			if err := sandbox.Close(); err != nil {
				t.Error(err)
			}
		})
		if _, _, err := sandbox.Level(t.Context()); err != nil {
			testenv.Missing(t, err.Error())
		}
		return sandbox
	})
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) setenv(pairs ...string) { r.config.Environ = proc.SetEnv(r.config.Environ, pairs...) }

// needs skips a test of what this kernel's Landlock cannot do.
func (r *rig) needs(abi int) {
	if have, _ := r.sandbox().landlockABI(); have < abi {
		r.Skipf("skipped: needs Landlock ABI %d", abi)
	}
}

// command runs a script, in which $PART is the test binary and $ROOT the rig's folder.
func (r *rig) command(script string) Command {
	self, _ := os.Executable()
	env := []string{"PART=" + self, "ROOT=" + r.root, "GORACE=atexit_sleep_ms=0"}
	return Command{Cmd: proc.Cmd{Path: "/bin/sh", Argv: []string{"sh", "-c", script}, Env: env}, Guard: r.guard}
}

type outcome struct {
	*Process
	exit   proc.Exit
	output string
}

func (r *rig) run(command Command) outcome {
	r.Helper()
	var output strings.Builder
	command.Stdout, command.Stderr = &output, &output
	process, err := r.sandbox().Start(r.Context(), command)
	if err != nil {
		r.Fatal(err)
	}
	exit, err := process.Wait()
	if err != nil {
		r.Fatal(err)
	}
	return outcome{process, exit, output.String()}
}

// start runs a command until the test ends, and returns its first line of output.
func (r *rig) start(command Command) (*Process, string) {
	r.Helper()
	reader, writer := io.Pipe()
	command.Stdout, command.Stderr = writer, writer
	process, err := r.sandbox().Start(r.Context(), command)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(process.Stop)
	go func() {
		_, _ = process.Wait()
		writer.Close()
	}()
	line, _ := bufio.NewReader(reader).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, reader) }()
	return process, strings.TrimSpace(line)
}

// allows fails the test unless the script succeeds inside, and returns its output.
func (r *rig) allows(script string) string {
	r.Helper()
	got := r.run(r.command(script))
	if got.exit.Code != 0 {
		r.Fatalf("%s\nfailed inside the sandbox with %+v:\n%s", script, got.exit, got.output)
	}
	return strings.TrimSpace(got.output)
}

// stops fails the test unless each script fails inside and then, as a control, succeeds outside.
func (r *rig) stops(scripts ...string) {
	r.Helper()
	for _, script := range scripts {
		command := r.command(script)
		if got := r.run(command); got.exit.Code == 0 {
			r.Fatalf("%s\nsucceeded inside the sandbox:\n%s", script, got.output)
		}
		var output strings.Builder
		control := command.Cmd
		control.Dir, control.Env, control.Stdout, control.Stderr = r.config.Workspace, proc.SetEnv(r.config.Environ, command.Env...), &output, &output
		if exit, err := proc.Run(r.Context(), control); err != nil || exit.Code != 0 {
			r.Fatalf("%s\nfails outside the sandbox too (%+v, %v):\n%s", script, exit, err, &output)
		}
	}
}

func (r *rig) equal(got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("got %q, want %q", fmt.Sprint(got), fmt.Sprint(want))
	}
}
