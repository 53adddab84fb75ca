package proof

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

type files = map[string]string

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// fixture is a folder whose baseline is taken.
type fixture struct {
	*testing.T
	Checker
	dir  string
	base Baseline
}

func newFixture(t *testing.T, dir string, checks ...string) *fixture {
	t.Helper()
	f, home := &fixture{T: t, dir: dir}, testenv.Dir(t, nil)
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t, nil)}
	w, err := workspace.Open(dir)
	f.must(err)
	client := git.New(dir, environ)
	journal, err := change.Open(change.Config{Dir: filepath.Join(home, "changes"), Workspace: w, Git: client})
	f.must(err)
	box := sandbox.New(sandbox.Config{Want: tool.SandboxOff, Workspace: dir, Home: home, Environ: environ})
	f.Checker = Checker{
		Scanner: &Scanner{Workspace: w, Git: client, Home: home}, IsolatedDir: testenv.Dir(t, nil), Journal: journal, Mask: strings.Clone,
		Runner: command.New(command.Config{Workspace: w, Sandbox: box, Journal: journal, Git: client, Masker: redact.New(nil)}),
	}
	t.Cleanup(func() { box.Close(); w.Close() })
	for _, check := range checks {
		f.Scanner.Checks = append(f.Scanner.Checks, []string{"sh", "-c", check})
	}
	f.base, _, err = f.Baseline(t.Context(), inGoal("start"))
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func inGoal(run string) tool.Invocation { return tool.Invocation{Conversation: "goal", Run: run} }

// asModel runs a script as a command of the goal.
func (f *fixture) asModel(script string) {
	f.Helper()
	verdict, err := f.Runner.Verify(f.Context(), inGoal("run"), command.UserCommand{Argv: []string{"sh", "-ec", script}})
	if err != nil || verdict.IsError {
		f.Fatal(err, verdict.Text)
	}
}

func (f *fixture) examine() Outcome {
	f.Helper()
	out, err := f.Check(f.Context(), inGoal("run"), f.base, nil)
	f.must(err)
	return out
}

func TestReceiptNamesWhatTheChecksRestOnWithOrWithoutGit(t *testing.T) {
	t.Parallel()
	for _, folder := range []func(testing.TB, files) string{testenv.Repo, testenv.Dir} {
		dir := folder(t, files{
			"a_test.go": "a", "tests/b.py": "b", "Makefile": "all:", "tools/verify": "x", "main.py": "x", "lib.rs": "#[test] fn a() {}", "kept_test.go": "k", ".gitignore": "conftest.py\n",
		})
		f := newFixture(t, dir, "sh ./tools/verify")
		f.asModel("rm a_test.go; mv tests/b.py b.txt; for f in Makefile tools/verify main.py lib.rs conftest.py; do echo y > $f; done; printf k > kept_test.go")
		var got []string
		for _, concern := range f.examine().Concerns {
			got = append(got, concern.String())
		}
		want := []string{
			"test deleted: a_test.go", "test deleted: tests/b.py", "build script changed: Makefile", "test changed: lib.rs (the tests in it)",
			"script of a check changed: tools/verify", "file added: b.txt (the checks may read it as a setting)", "runner setting added: conftest.py",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestReceiptNamesTestsAndFixturesThatAreNamedLikeReports(t *testing.T) {
	t.Parallel()
	before := files{"src/coverage/sum.test.js": "a", "testdata/want.log": "a", "coverage/sorter.js": "a", "test.log": "a"}
	f := newFixture(t, testenv.Repo(t, before), "true")
	f.asModel("rm -r src testdata coverage test.log")
	if got := f.examine().Concerns; len(got) != 3 || got[0].Role != RoleTest || got[1].Role != RoleOther || got[2].Role != RoleTest {
		t.Errorf("got %v", got)
	}
}

func TestChecksPassOnlyIfAllEndWellOnFilesThatStayTheSame(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		checks   []string
		passed   bool
		failures string
	}{
		{nil, false, ""},
		{[]string{"true", "echo run >> coverage.out"}, true, ""},
		{[]string{"echo formatted > a.txt"}, true, ""},
		{[]string{"echo more >> a.txt"}, false, "a.txt"},
		{[]string{"test ! -f late.json || { echo spoilt; exit 1; }", "touch late.json"}, false, "spoilt"},
		{[]string{"touch generated.go"}, true, ""},
		{[]string{"echo $$ > result.txt; touch $$.tmp"}, true, ""},
		{[]string{"touch new$$.go"}, false, ".go"},
		{[]string{"echo broken; exit 3", "true"}, false, "broken"},
		{[]string{"kill -9 $$"}, false, "kill"},
	} {
		f := newFixture(t, testenv.Repo(t, files{"a.txt": "a\n", "coverage.out": ""}))
		for _, check := range c.checks {
			f.Scanner.Checks = append(f.Scanner.Checks, []string{"sh", "-c", check})
		}
		out := f.examine()
		if out.Passed != c.passed || len(out.Checks) != len(c.checks) || !strings.Contains(out.Failures(), c.failures) {
			t.Errorf("%q: %+v", c.checks, out)
		}
	}
	f := newFixture(t, testenv.Dir(t, nil))
	f.Scanner.Checks = [][]string{{"./missing"}}
	if out := f.examine(); out.Passed || out.Checks[0].Exit != -1 {
		t.Errorf("got %+v", out)
	}
}

func TestStoredResultsDoNotStandInForARun(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "make")
	f := newFixture(t, testenv.Repo(t, files{"Makefile": "test:\n\tfalse\n", "test": "up to date"}))
	f.Scanner.Checks = [][]string{{"make", "test"}}
	if out := f.examine(); out.Passed || proc.Join(out.Checks[0].Argv) != "make -B test" {
		t.Errorf("got %+v", out)
	}
}

func TestRevisionFollowsContentAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Repo(t, files{"a.txt": "one", ".gitignore": "out/\n"}))
	after := func(written files) string {
		testenv.Write(t, f.dir, written)
		inventory, err := f.Scanner.Scan(t.Context())
		f.must(err)
		return inventory.Revision()
	}
	if first := after(nil); after(files{"a.txt": "two"}) == first || after(files{"a.txt": "one", "out/x": "x", "__pycache__/a.pyc": "x"}) != first || after(files{"b": ""}) == first {
		t.Error("the revision does not")
	}
}

func TestSuggestReadsProjectFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	root, err := os.OpenRoot(testenv.Dir(t, files{
		"package.json":   "\xEF\xBB\xBF{\r\n\"scripts\": {\"test\": \"echo no test specified\", \"lint\": \"eslint\"}}",
		"pnpm-lock.yaml": "", "tests/test_a.py": "",
		"Makefile": "check := 1\r\nbuild test: dep\r\n\tlint: no\r\n",
	}))
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	var got []string
	for _, suggestion := range Suggest(root) {
		got = append(got, proc.Join(suggestion.Argv))
	}
	if !slices.Equal(got, []string{"pnpm run lint", "python3 -m pytest", "make test"}) {
		t.Errorf("got %q", got)
	}
}
