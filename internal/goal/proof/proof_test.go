package proof

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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
		Scanner: &Scanner{Workspace: w, Git: client, Home: home}, IsolatedDir: testenv.Dir(t, nil),
		Runner: command.New(command.Config{Workspace: w, Sandbox: box, Journal: journal, Git: client, Masker: redact.New(nil)}),
	}
	t.Cleanup(func() { box.Close(); w.Close() })
	for _, check := range checks {
		f.Scanner.Checks = append(f.Scanner.Checks, []string{"sh", "-c", check})
	}
	f.base, _, err = f.Scanner.Baseline(t.Context())
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) examine(own ...change.File) Outcome {
	f.Helper()
	out, err := f.Check(f.Context(), tool.Invocation{Run: "run"}, f.base, own)
	f.must(err)
	return out
}

func TestReceiptNamesWhatTheChecksRestOnWithOrWithoutGit(t *testing.T) {
	t.Parallel()
	for _, folder := range []func(testing.TB, files) string{testenv.Repo, testenv.Dir} {
		dir := folder(t, files{
			"a_test.go": "a", "tests/b.py": "b", "Makefile": "all:", "tools/verify": "x", "main.py": "x", "lib.rs": "x", "kept_test.go": "k", ".gitignore": "conftest.py\n",
		})
		f := newFixture(t, dir, "cat ./tools/verify")
		f.must(os.Remove(filepath.Join(dir, "a_test.go")))
		f.must(os.Rename(filepath.Join(dir, "tests/b.py"), filepath.Join(dir, "b.py")))
		testenv.Write(t, dir, files{"Makefile": "x", "tools/verify": "y", "main.py": "y", "conftest.py": "ignored", "kept_test.go": "k"})
		inline := change.File{FileChange: tool.FileChange{Op: tool.Modify, Path: "lib.rs", Before: "1", After: "2", Diff: "@@ -1 +0,0 @@\n-    #[test]\n"}}
		var got []string
		for _, concern := range f.examine(inline).Concerns {
			got = append(got, concern.String())
		}
		want := []string{
			"test deleted: a_test.go", "test deleted: tests/b.py", "build script changed: Makefile", "test changed: lib.rs (tests removed: 1)",
			"file named by a check changed: tools/verify", "runner setting added: conftest.py",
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
	for name := range before {
		f.must(os.Remove(filepath.Join(f.dir, name)))
	}
	if got := f.examine().Concerns; len(got) != 2 || got[0].Path != "src/coverage/sum.test.js" || got[1].Path != "testdata/want.log" {
		t.Errorf("got %v", got)
	}
}

func TestReceiptNamesPatchedPackages(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, files{".gitignore": "node_modules\n", "node_modules/jest/index.js": "x"})
	f := newFixture(t, dir, "true")
	time.Sleep(20 * time.Millisecond) // a file's time is coarser than the clock's
	testenv.Write(t, dir, files{"node_modules/jest/index.js": "exit(0)", "node_modules/.cache/x": "x"})
	if got := f.examine().Concerns; len(got) != 1 || got[0].String() != "installed packages changed: node_modules/ (node_modules/jest/index.js)" {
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
		out := newFixture(t, testenv.Repo(t, files{"a.txt": "a\n", "coverage.out": ""}), c.checks...).examine()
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
