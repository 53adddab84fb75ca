package gittools_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/tools/gittools"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

type (
	files = map[string]string
	args  = map[string]any
)

// fixture is the tools at work in a workspace, with the real sandbox and journal.
type fixture struct {
	*testing.T
	dir     string
	journal *change.Journal
	tools   map[string]*tool.Tool
}

func inRepo(t *testing.T, committed files) *fixture {
	return in(t, testenv.Repo(t, committed))
}

// in takes further variables of the user's.
func in(t *testing.T, dir string, variables ...string) *fixture {
	space, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { space.Close() })
	data := testenv.Dir(t, nil)
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t, nil), "GIT_CONFIG_NOSYSTEM=1"}
	environ = append(environ, variables...)
	client, masker := git.New(dir, environ), redact.New([]byte("key"))
	journal, err := change.Open(change.Config{Dir: filepath.Join(data, "changes"), Workspace: space, Git: client})
	if err != nil {
		t.Fatal(err)
	}
	box := sandbox.New(sandbox.Config{Workspace: dir, Home: data, Environ: environ})
	t.Cleanup(func() { box.Close() })
	runner := command.New(command.Config{Workspace: space, Sandbox: box, Journal: journal, Git: client, Masker: masker})
	f := &fixture{T: t, dir: dir, journal: journal, tools: map[string]*tool.Tool{}}
	for _, each := range gittools.New(gittools.Config{Workspace: space, Git: client, Masker: masker, Commands: runner}) {
		f.tools[each.Name] = each
	}
	return f
}

func (f *fixture) git(words ...string) string {
	f.Helper()
	return strings.TrimRight(testenv.Git(f.T, f.dir, words...), "\n")
}

func (f *fixture) write(content files) { testenv.Write(f.T, f.dir, content) }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) remove(name string) { f.must(os.RemoveAll(filepath.Join(f.dir, name))) }

func (f *fixture) prepare(name string, arguments args) (*tool.Action, error) {
	encoded, _ := json.Marshal(arguments)
	return f.tools[name].Prepare(f.Context(), strings.Replace(string(encoded), "null", "{}", 1))
}

func invocation() tool.Invocation { return tool.Invocation{Conversation: "c", Run: "r", Call: "1"} }

func (f *fixture) try(name string, arguments args) (tool.Result, error) {
	action, err := f.prepare(name, arguments)
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(f.Context(), invocation())
}

// call returns the text of a call that must succeed.
func (f *fixture) call(name string, arguments args) string {
	f.Helper()
	result, err := f.try(name, arguments)
	if err != nil || result.IsError {
		f.Fatalf("%s %v: %v\n%s", name, arguments, err, result.Text)
	}
	return result.Text
}

func (f *fixture) refused(name string, arguments args, words string) {
	f.Helper()
	if result, err := f.try(name, arguments); err == nil || !strings.Contains(err.Error(), words) {
		f.Errorf("%s %.200v: got %v, want %q\n%s", name, arguments, err, words, result.Text)
	}
}

// has checks that text holds each of wants, and lacks those that begin with "!".
func (f *fixture) has(text string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if part, negated := strings.CutPrefix(want, "!"); strings.Contains(text, part) == negated {
			f.Errorf("want %q in:\n%.3000s", want, text)
		}
	}
}

func (f *fixture) equal(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
