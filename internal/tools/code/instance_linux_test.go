package code

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ambit/internal/change"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/tools/code/lsp"
	"ambit/internal/tools/command"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// fixture is a Manager in a real sandbox. Its one server is a shell script, which can start gopls.
type fixture struct {
	*testing.T
	*Manager
	server *instance
}

func newFixture(t *testing.T, script string) *fixture {
	t.Helper()
	t.Parallel()
	bin, _ := filepath.Abs("../../../.cache/language-servers/gopls/bin")
	if _, err := os.Stat(bin); err != nil {
		testenv.Missing(t, "gopls (run test/language-servers/install)")
	}
	dir, home := testenv.Repo(t, map[string]string{"go.mod": "module a\n\ngo 1.22\n", "a.go": "package a\n"}), testenv.Dir(t, nil)
	environ := []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + home}
	space, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	repo, masker := git.New(dir, environ), redact.New([]byte("key"))
	journal, err := change.Open(change.Config{Dir: filepath.Join(home, "ambit/changes"), Workspace: space, Git: repo})
	if err != nil {
		t.Fatal(err)
	}
	box := sandbox.New(sandbox.Config{Workspace: dir, Home: filepath.Join(home, "ambit"), Environ: environ})
	server := known()[0]
	server.Path, server.Argv = "/bin/sh", []string{"sh", "-c", script}
	m := New(Config{
		Workspace: space, Git: repo, Masker: masker, Servers: func() []Server { return []Server{server} },
		Commands: command.New(command.Config{Workspace: space, Sandbox: box, Journal: journal, Git: repo, Masker: masker}),
	})
	t.Cleanup(func() {
		if err := errors.Join(m.Close(), box.Close(), space.Close()); err != nil {
			t.Error(err)
		}
	})
	if !box.EnforcesReadOnly(t.Context()) {
		testenv.Missing(t, "the full sandbox")
	}
	m.timeouts.result = time.Minute
	return &fixture{t, m, m.instanceFor(m.Servers(), "a.go")}
}

// write changes a file as the file tools do, and returns what the result is told.
func (f *fixture) write(name, text string) string {
	applied := f.BeforeChange([]tool.FileChange{{Path: name}})
	testenv.Write(f.T, f.Workspace.Dir(), map[string]string{name: text})
	applied()
	told, _ := f.NewErrors(f.Context())
	return told
}

func (f *fixture) finds(name, text, want string) {
	f.Helper()
	if told := f.write(name, text); !strings.Contains(told, want) {
		f.Fatalf("%s was told %q, want %q", name, told, want)
	}
}

func TestAnIdleServerEndsAndStartsAgain(t *testing.T) {
	f := newFixture(t, "exec gopls")
	f.timeouts.idle = time.Millisecond
	for _, name := range []string{"first", "second"} {
		f.finds("a.go", "package a\n\nvar A = "+name, "undefined: "+name)
		for running := true; running; time.Sleep(time.Millisecond) {
			f.server.turn <- struct{}{}
			running = f.server.kill != nil
			<-f.server.turn
		}
	}
	if crashes := f.server.crashes.Load(); crashes > 0 {
		t.Errorf("%d crashes were counted", crashes)
	}
}

func TestAHungServerIsLeftAloneAlthoughEachEditReplacesItsCheck(t *testing.T) {
	f := newFixture(t, "exec sleep 600")
	f.timeouts.result, f.timeouts.answer = 20*time.Millisecond, 300*time.Millisecond
	for edits := 0; f.server.crashes.Load() < maxCrashes; edits++ {
		if f.write("a.go", "package a\n"); edits > 2000 {
			t.Fatal("edits still wait for it")
		}
	}
	if told := f.write("a.go", "package a\n"); strings.Contains(told, "still checking") {
		t.Errorf("told %q", told)
	}
}

func TestEditsWaitLessForAServerThatHasNotFinished(t *testing.T) {
	f := newFixture(t, "exec sleep 600")
	f.timeouts.result = 20 * time.Millisecond
	f.finds("a.go", "package a\n", "still checking")
	f.finds("a.go", "package a\n\n", "still checking")
	if !f.server.slow.Load() {
		t.Error("the second edit waited as long as the first")
	}
}

func TestACallCanBeStoppedWhileItsServerDoesNotRead(t *testing.T) {
	f := newFixture(t, "dd bs=1 count=20000 status=none | gopls 2>/dev/null; exec sleep 600")
	f.timeouts.answer = time.Hour
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	err := f.server.use(ctx, func(ctx context.Context) error {
		path := filepath.Join(f.Workspace.Dir(), "a.go")
		if err := f.server.client.Show(ctx, path, "go", strings.Repeat("// more than a pipe holds\n", 50_000)); err != nil {
			t.Errorf("Show: %v", err)
		}
		stop()
		_, err := f.server.client.Hover(ctx, lsp.Location{Path: path})
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("it ended with %v", err)
	}
}

func TestANewPackageIsCheckedAndRenamedIn(t *testing.T) {
	f := newFixture(t, "exec gopls")
	f.write("a.go", "package a\n\nvar Old = 1\n")
	f.finds("b/b.go", "package b\n\nvar B = missing\n", "b/b.go:3: undefined: missing")
	testenv.Write(t, f.Workspace.Dir(), map[string]string{"c/c.go": "package c\n\nimport \"a\"\n\nvar C = a.Old\n"})
	_, text, err := f.rename(t.Context(), input{Path: "a.go", Symbol: "Old", RenameTo: "New"})
	if err != nil || !strings.Contains(text, "in 2 files: a.go, c/c.go") {
		t.Errorf("%q, %v", text, err)
	}
	f.finds("a.go", "package a\n", "c/c.go:5: undefined: a.Old")
}
