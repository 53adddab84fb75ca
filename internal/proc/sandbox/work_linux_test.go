package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ambit/internal/testenv"
)

// project is a small piece of real work for one toolchain.
type project struct {
	program, script, want string
	files                 map[string]string
}

var projects = []project{
	{"go", `CGO_ENABLED=0 go test -vet=off ./...`, "ok", map[string]string{
		"go.mod":    "module example\n",
		"a_test.go": "package a\nimport (\"os\"; \"testing\")\nfunc TestTemp(t *testing.T) { if err := os.Mkdir(t.TempDir()+\"/a\", 0o700); err != nil { t.Fatal(err) } }\n",
	}},
	{"npm", `npm test`, "dialled", map[string]string{
		"package.json": `{"scripts": {"test": "node test.js"}}`,
		"test.js": `const net = require("net"), server = net.createServer(c => c.end("dialled")).listen(0, "localhost", () =>
			net.connect(server.address().port, "localhost").on("data", d => { console.log(String(d)); server.close() }))`,
	}},
	{"pytest", `PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q`, "1 passed", map[string]string{
		"test_a.py": "import multiprocessing, socket\ndef test_a(tmp_path):\n    (tmp_path / 'a').write_text('a')\n    multiprocessing.Lock()\n" +
			"    server = socket.create_server(('127.0.0.1', 0))\n    socket.create_connection(server.getsockname())\n",
	}},
	{"cargo", `cargo test --lib`, "1 passed", map[string]string{
		"Cargo.toml": "[package]\nname = \"example\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs": `#[test] fn dials() { let l = std::net::TcpListener::bind("127.0.0.1:0").unwrap(); std::net::TcpStream::connect(l.local_addr().unwrap()).unwrap(); }`,
	}},
	{"make", `make`, "built", map[string]string{
		"Makefile": "check: main\n\t./main\n",
		"main.c":   "#include <stdio.h>\nint main(void) { puts(\"built\"); return 0; }\n",
	}},
}

// goCache is the caller's build cache. Tests borrow it, since compiling the standard library takes long.
func goCache(t *testing.T) string {
	output, err := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

// This test is not parallel, so that the ordinary user's turn finds the build cache filled.
func TestRealWorkSucceeds(t *testing.T) {
	for _, p := range projects {
		t.Run(p.program, func(t *testing.T) {
			program := testenv.Program(t, p.program)
			at(t, []setting{full, reducedOld}, func(t *testing.T, r *rig) {
				// The rig has a home of its own, so rustup has to be told of the real one.
				if home, found := strings.CutSuffix(program, "/.cargo/bin/cargo"); found {
					r.setenv("RUSTUP_HOME=" + home + "/.rustup")
				}
				if p.program == "go" {
					r.setenv("GOCACHE=" + goCache(t))
					r.allows(`go env GOCACHE | xargs mkdir`)
					r.grants = []string{"env:GOCACHE", "folder-rw:" + goCache(t)}
				}
				testenv.Write(t, r.workspace, p.files)
				if got := r.allows(p.script); !strings.Contains(got, p.want) {
					t.Errorf("got %s", got)
				}
			})
		})
	}
}

// rerun runs some of these tests again through a wrapper.
func rerun(t *testing.T, pattern string, wrap func(scratch string) []string) {
	newRig(t, full).sandbox()
	scratch := newRig(t, off).root
	self, err := os.Executable()
	if err = errors.Join(err, os.Chmod(scratch, 0o777)); err != nil {
		t.Fatal(err)
	}
	// Copied by another process, or one of this process's forks could hold it open for writing.
	install := exec.CommandContext(t.Context(), "install", "-m", "755", self, scratch+"/tests")
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	argv := append(wrap(scratch), scratch+"/tests", "-test.run", pattern, "-test.v", "-test.short")
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "bwrap"), argv...)
	cmd.Dir, cmd.Env = scratch, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + scratch, "CI=" + os.Getenv("CI"), "GORACE=atexit_sleep_ms=0"}
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		if strings.Contains(line, "skipped:") {
			t.Log(strings.TrimSpace(line))
		}
	}
}

// playUser runs a program as nobody.
func playUser(argv []string) error {
	const nobody = 65534
	for _, err := range []error{syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody)} {
		if err != nil {
			return err
		}
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}

func TestAllHoldsForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("skipped: the other tests already run as an ordinary user")
	}
	root, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	const pattern = "RealWork|NothingOutside|WorkspaceTemp|Capabilities|ReadOnlyPath|HiddenPath|Quarantined|HostPort|HostSocket|ShareALoopback|OutsideProcess|TempFolder|Git|DiesWithAmbit"
	rerun(t, pattern, func(scratch string) []string {
		// Root's home is closed to others, so its toolchains are shown in a blank one.
		args := []string{"--dev-bind", "/", "/", "--die-with-parent", "--tmpfs", root.HomeDir, "--dir", root.HomeDir + "/.cargo"}
		for _, dir := range beneath(root.HomeDir, ".cargo/bin .rustup .pyenv .nvm sdk") {
			args = append(args, "--ro-bind-try", dir, dir)
		}
		// Hard links lend the build cache without letting it be changed. If they fail, it starts empty.
		cache := filepath.Join(scratch, "go-build")
		_ = exec.CommandContext(t.Context(), "sh", "-c", `cp -Rl "$0" "$1"; chmod 777 "$1" "$1"/??`, goCache(t), cache).Run()
		return append(args, "--setenv", "GOCACHE", cache, filepath.Join(scratch, "tests"), partUser)
	})
}

func TestFullWorksInsideAnotherBubblewrap(t *testing.T) {
	t.Parallel()
	rerun(t, "BestLevel|HiddenPath|HostPort|ShareALoopback", func(scratch string) []string {
		return []string{
			"--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--ro-bind", "/", "/", "--dev", "/dev",
			"--proc", "/proc", "--tmpfs", "/run", "--tmpfs", "/tmp", "--bind", scratch, scratch,
		}
	})
}
