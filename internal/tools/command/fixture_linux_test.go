package command

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ambit/internal/change"
	"ambit/internal/kept"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

type args = map[string]any

// fixture is a Runner with everything real behind it.
type fixture struct {
	testing.TB
	*Runner
	dir, home string
	grants    atomic.Value
	tainted   atomic.Bool
	in        tool.Invocation
}

type setup struct {
	level   tool.Sandbox
	added   []string
	environ []string
}

const providerKey = "dummy-provider-key-0123"

func newFixture(t testing.TB, dir string, s setup) *fixture {
	t.Helper()
	d := &fixture{TB: t, dir: dir, home: testenv.Dir(t, nil), in: tool.Invocation{Conversation: "conversation", Run: "run", RunTitle: "Test", Call: "call"}}
	d.grant()
	environ := append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.home, "OPENAI_API_KEY=" + providerKey}, s.environ...)
	space, err := workspace.Open(dir, s.added...)
	if err != nil {
		t.Fatal(err)
	}
	repo := git.New(dir, environ)
	journal, err := change.Open(change.Config{Dir: filepath.Join(d.home, "ambit/changes"), Workspace: space, Git: repo})
	if err != nil {
		t.Fatal(err)
	}
	if s.level == "" {
		s.level = tool.SandboxFull
	}
	box := sandbox.New(sandbox.Config{
		Want: s.level, Workspace: dir, Added: space.Added(), Home: filepath.Join(d.home, "ambit"), Environ: environ, Secrets: func() []string { return []string{providerKey} },
		Profile: func() (sandbox.Profile, error) { return sandbox.NewProfile(d.grants.Load().([]string)) },
	})
	texts := kept.New(filepath.Join(d.home, "ambit/kept"))
	d.Runner = New(Config{Workspace: space, Sandbox: box, Journal: journal, Git: repo, Masker: redact.New([]byte("key")), Tainted: d.tainted.Load, Kept: texts})
	t.Cleanup(func() {
		for _, err := range []error{d.Close(), box.Close(), space.Close(), texts.Close()} {
			if err != nil {
				t.Error(err)
			}
		}
	})
	if _, err := d.Level(t.Context()); err != nil {
		testenv.Missing(t, err.Error())
	}
	return d
}

func (d *fixture) grant(grants ...string) { d.grants.Store(grants) }

func (d *fixture) prepare(name string, arguments args) (*tool.Action, error) {
	encoded, _ := json.Marshal(arguments)
	tools := d.Tools()
	return tools[slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name })].Prepare(d.Context(), string(encoded))
}

func (d *fixture) action(name string, arguments args) *tool.Action {
	d.Helper()
	action, err := d.prepare(name, arguments)
	if err != nil {
		d.Fatal(err)
	}
	return action
}

func (d *fixture) call(name string, arguments args) tool.Result {
	d.Helper()
	// As in the product, a call's context ends with the call.
	ctx, cancel := context.WithCancel(d.Context())
	defer cancel()
	result, err := d.action(name, arguments).Run(ctx, d.in)
	if err != nil {
		d.Fatal(err)
	}
	return result
}

func (d *fixture) script(text string) tool.Result {
	d.Helper()
	return d.call("run_command", args{"script": text})
}

func (d *fixture) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(d.dir, name))
	return err == nil
}

func (d *fixture) expect(result tool.Result, failed bool, parts ...string) {
	d.Helper()
	if result.IsError != failed || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(result.Text, part) }) {
		d.Fatalf("got (error: %v)\n%s\nwant (error: %v) with %q", result.IsError, result.Text, failed, parts)
	}
}

func (d *fixture) lacks(text string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			d.Errorf("%q is in\n%s", part, text)
		}
	}
}
