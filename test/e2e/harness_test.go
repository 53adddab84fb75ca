//go:build unix

// Package e2e runs the built binary as a user would, against a fake model service.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/modeltest"
	"ambit/internal/testenv"
	"ambit/internal/vault"
)

const dummyKey = "dummy-key-0123456789"

// binary is set once, before any test runs.
var binary string

func TestMain(m *testing.M) {
	mcptest.Main()
	if binary = os.Getenv("AMBIT_BIN"); binary != "" { // an installed one
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "ambit-e2e")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "ambit")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-w", "-o", binary, "ambit/cmd/ambit")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	status := 1
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Printf("cannot build Ambit: %v\n%s", err, output)
	} else {
		status = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

type (
	turn    = modeltest.Turn
	request = modeltest.Request
	usage   = modeltest.Usage
	args    = map[string]any
	files   = map[string]string
)

// user is one person's machine: a data folder, a repository and a model service.
type user struct {
	*testing.T
	home, dir string
	model     *modeltest.Server
	protocol  string
	env       []string
	// launcher, if set, is a command through which Ambit is started.
	launcher []string
}

func newUser(t *testing.T, content files, turns ...turn) *user {
	t.Helper()
	t.Parallel()
	u := &user{T: t, home: testenv.Dir(t, nil), dir: testenv.Repo(t, content), model: modeltest.New(t, turns...), protocol: "responses"}
	u.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t, nil), "AMBIT_HOME=" + u.home, "AMBIT_API_KEY=" + dummyKey, "AMBIT_DISCOVER=", "AMBIT_VAULT_TIMEOUT=0", "TERM=xterm"}
	return u
}

func (u *user) unset(name string) {
	u.env = slices.DeleteFunc(u.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// withVault gives the user a vault and its passphrase. Unlocking one that Ambit made would take each command a second.
func (u *user) withVault(passphrase string) {
	u.Helper()
	u.unset("AMBIT_PASSPHRASE")
	u.env = append(u.env, "AMBIT_PASSPHRASE="+passphrase)
	config := vault.Config{Dir: u.home, WorkFactor: 2, Passphrase: func(context.Context, bool) (string, error) { return passphrase, nil }}
	if err := vault.Open(config).Probe(u.Context()); err != nil {
		u.Fatal(err)
	}
}

// needSandbox skips a test that depends on the full sandbox where that does not work.
func (u *user) needSandbox() {
	u.Helper()
	if !strings.Contains(u.ambit("doctor").stdout, "ok  Sandbox full") {
		testenv.Missing(u, "the full sandbox (see `ambit doctor`)")
	}
}

func (u *user) command(arguments ...string) *exec.Cmd {
	words := slices.Concat(u.launcher, []string{binary}, arguments)
	cmd := exec.CommandContext(u.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

// runArgs is `run` pointed at the model service.
func (u *user) runArgs(arguments ...string) []string {
	return append([]string{"run", "--provider", u.protocol, "--base-url", u.model.URL(u.protocol), "--model", modeltest.Model}, arguments...)
}

type outcome struct {
	*testing.T
	status         int
	stdout, stderr string
}

func (u *user) ambit(arguments ...string) outcome { u.Helper(); return u.pipe("", arguments...) }

func (u *user) run(arguments ...string) outcome {
	u.Helper()
	return u.ambit(u.runArgs(arguments...)...)
}

func (u *user) pipe(input string, arguments ...string) outcome {
	u.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.command(arguments...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		u.Error(err)
	}
	return outcome{u.T, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// want checks the exit status, and that each text was printed on either stream.
func (o outcome) want(status int, texts ...string) outcome {
	o.Helper()
	if o.status != status {
		o.Fatalf("exit status %d, want %d\nstdout: %s\nstderr: %s", o.status, status, o.stdout, o.stderr)
	}
	contains(o.T, o.stdout+o.stderr, texts...)
	return o
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("missing %q in:\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("found %q in:\n%.3000s", bad, text)
		}
	}
}

// has checks files of the workspace. An empty content means that the file is absent.
func (u *user) has(want files) {
	u.Helper()
	for name, content := range want {
		got, err := os.ReadFile(filepath.Join(u.dir, name))
		if string(got) != content || content == "" && err == nil {
			u.Errorf("%s holds %q (%v), want %q", name, got, err, content)
		}
	}
}

func (u *user) lastRequest() modeltest.Request {
	u.Helper()
	requests := u.model.Requests()
	if len(requests) == 0 {
		u.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

// results checks that the model was given one result for each text, in order, holding it.
func (u *user) results(texts ...string) {
	u.Helper()
	results := u.lastRequest().Results
	if len(results) != len(texts) {
		u.Fatalf("%d results, want %d: %+v", len(results), len(texts), results)
	}
	for i, text := range texts {
		contains(u.T, results[i].Text, text)
	}
}

func (u *user) eachRequestExtendsTheLast() {
	u.Helper()
	requests := u.model.Requests()
	for i := 1; i < len(requests); i++ {
		if err := requests[i].Extends(requests[i-1]); err != nil {
			u.Errorf("request %d: %v", i+1, err)
		}
	}
}

// storedNowhere checks that no file of the data folder holds the secret in plain text.
func (u *user) storedNowhere(secret string) {
	u.Helper()
	err := filepath.WalkDir(u.home, func(path string, _ os.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
			u.Errorf("%s holds the secret", path)
		}
		if errors.Is(err, os.ErrNotExist) && path != u.home { // a server that is still running has removed it
			return nil
		}
		return err
	})
	if err != nil {
		u.Error(err)
	}
}

func say(text string) turn { return turn{Text: text} }

func calls(all ...modeltest.Call) turn { return turn{Calls: all} }

func call(name string, arguments any) modeltest.Call {
	return modeltest.Call{Name: name, Args: arguments}
}

func read(path string) modeltest.Call { return call("read_file", args{"path": path}) }

func write(path, content string) modeltest.Call {
	return call("write_file", args{"path": path, "content": content})
}

func edit(path, old, replacement string) modeltest.Call {
	return call("edit_file", args{"path": path, "edits": []args{{"old": old, "new": replacement}}})
}

func argv(words ...string) modeltest.Call { return call("run_command", args{"argv": words}) }

func script(text string) modeltest.Call { return call("run_command", args{"script": text}) }

func fetch(url string) modeltest.Call { return call("web_fetch", args{"url": url}) }

func protocols() []string { return []string{"responses", "chat", "anthropic", "gemini"} }
