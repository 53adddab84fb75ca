package proof

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestCountsAreReadFromEachRunner(t *testing.T) {
	t.Parallel()
	for output, want := range map[string]TestCount{
		"=== RUN   TestA\n--- PASS: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\n--- SKIP: TestB (0.00s)\nPASS\nok  \ta\t0.1s\nok  \tb\t0.1s\n": {Ran: 1, Unfinished: 1},
		"--- FAIL: TestA (0.00s)\nFAIL\nFAIL\ta\t0.1s\n":                                                                       {Failed: 1},
		`{"Action":"output","Output":"=== RUN   TestA\n"}` + "\n" + `{"Action":"output","Output":"--- FAIL: TestA (0.00s)\n"}`: {Ran: 1, Failed: 1},
		"FAIL\tcalc [build failed]\n": {Failed: 1},
		"ERROR: a.b (unittest.loader._FailedTest.a.b)\nRan 2 tests in 0.1s\nFAILED (errors=1)\n": {Ran: 1, Failed: 1},
		"===== 1 failed, 2 passed, 3 skipped, 1 warning, 1 error in 61.20s (0:01:01) =====\r\n":  {Ran: 3, Failed: 2},
		"SUBFAILED(i=1) a.py::t\nSUBFAILED(i=2) a.py::t\n3 failed, 1 subtests passed in 0.1s\n":  {Ran: 1, Failed: 3},
		"no tests ran in 0.01s\n":                                                                 {},
		"Ran 5 tests in 0.001s\n\nFAILED (failures=1, skipped=2)\n":                               {Ran: 3, Failed: 1},
		"Test Suites: 1 passed, 1 total\nTests:       1 skipped, 2 passed, 3 total\n":             {Ran: 2},
		" Test Files  1 failed (1)\n      Tests  no tests\n":                                      {Failed: 1},
		"ℹ tests 4\nℹ pass 2\nℹ fail 1\nℹ skipped 1\n":                                            {Ran: 3, Failed: 1},
		"test result: ok. 2 passed; 0 failed; 1 ignored\ntest result: FAILED. 1 passed; 1 failed": {Ran: 4, Failed: 1},
	} {
		var count tally
		for piece := range slices.Chunk([]byte(output), 7) {
			_, _ = count.Write(piece)
		}
		if got := count.result(false); got == nil || *got != want {
			t.Errorf("%q: got %+v, want %+v", output, got, want)
		}
	}
}

func TestRecipesAreReadForWhatTheyStartAndLoad(t *testing.T) {
	t.Parallel()
	content := files{
		"Makefile":       "PY := python3\nSRC = lib/a.sh\nQA = qa\ntest:\n\t@$(PY) -W error $(QA)/one.py app.py && ./two\n\tcc -c calc.c\n\tsh -n lib/b.sh\n",
		"two":            "#!/bin/sh\n. \"$(dirname \"$0\")/three\"\nif sh tests/t.sh; then pytest -p my.plugin -c other.ini; fi\n",
		"tests/t.sh":     "./product\n",
		"jest.config.js": "module.exports = { setupFiles: ['<rootDir>/boot'] }",
	}
	r := recipeReader{uses: newUses(), read: func(rel string) []byte { return []byte(content[rel]) }, seen: map[string]bool{}}
	r.readAll([][]string{{"sh", "-c", "test -f out.txt && node four.js"}}, []string{"Makefile", "jest.config.js"})
	if got := strings.Join(slices.Sorted(maps.Keys(r.scripts)), " "); got != "four.js qa/one.py tests/t.sh two" {
		t.Errorf("got the scripts %s", got)
	}
	for rel, want := range map[string]bool{"three": true, "my/plugin.py": true, "other.ini": true, "boot.js": true, "calc.c": false, "out.txt": false} {
		if r.loaded[rel] != want {
			t.Errorf("%s: loaded is not %v", rel, want)
		}
	}
}

func TestManifestKeepsNewDependenciesAndOldSettings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, was, now, has, lacks string }{
		{"package.json", `{"scripts":{"test":"jest"}}`, `{"scripts":{"test":"jest"},"jest":{"bail":1},"dependencies":{"new":"1"}}`, `"new"`, "bail"},
		{"Cargo.toml", "[dev-dependencies]\nsame = '1'\n", "[dependencies]\nnew = '1'\n[dev-dependencies]\nsame = { path = 'fake' }\n[patch.crates-io]\nx = { path = 'fake' }\n", "new", "fake"},
		{"Cargo.toml", "[workspace]\nmembers = ['tested']\n", "[workspace]\nmembers = ['other']\n", "'other', 'tested'", "exclude"},
		{"go.mod", "module a\nrequire lib v1.0.0\n", "module a\nrequire lib v1.1.0\nreplace(\n\tlib => ./fake\n)\n", "v1.1.0", "fake"},
	} {
		if got := string(manifestAsGiven(c.name, []byte(c.was), []byte(c.now))); !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestInlineTestsArePutBackIntoNewCode(t *testing.T) {
	t.Parallel()
	const one, two = "#[test]\nfn one() { assert_eq!('}', f()); }\n", "#[test]\n// why\n#[should_panic]\nfn two() { g(r#\"\"}\"#) }\n"
	module := func(tests string) string { return "#[cfg(test)]\nmod tests {\n" + tests + "}\n" }
	doctest := "/// ```\n/// assert!(f());\n/// ```\n"
	for _, c := range []struct{ was, now, other, want string }{
		{"fn old<'a>() {}\n" + module(one), "fn new<'a>() {}\n" + module(two), "", "fn new<'a>() {}\n" + module(one)},
		{module(one), "fn f() {}\n", "", "fn f() {}\n\n" + module(one)},
		{module(one + two), module(one), module(two), module(one)},
		{"fn f() {}\n", "fn f() {}\n\n#[cfg(test)]\nuse a::{b, c};\n", "", "fn f() {}\n"},
		{doctest + "fn f() {}\n", "fn f() {}\n", "", "fn f() {}\n\n" + doctest + "#[cfg(doctest)]\nstruct DoctestAsGiven0;\n"},
	} {
		inline := inlineTests{was: files{"a.rs": c.was}, now: files{"a.rs": c.now, "b.rs": c.other}}
		if got := inline.asGiven("a.rs"); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}

func TestPatternsCoverNamesAtAnyDepthAndWholeFolders(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string]bool{"*.snap": true, "tests": true, "a/tests/": true, "./a": true, ".": true, "**": true, "a/*.snap": false, "./tests": false, "test": false} {
		if (Patterns{pattern}).covers("a/tests/b.snap") != want {
			t.Errorf("%s: not %v", pattern, want)
		}
	}
}

func TestChecksMayNeedTheNewTestsIfAllOldOnesPassWithoutThem(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Repo(t, files{"a_test.go": "x"}), "echo '1 passed in 0.1s'; test $(ls *_test.go | wc -l) = 2")
	f.asModel("touch b_test.go")
	if out := f.examine(); !out.Passed || !strings.Contains(strings.Join(out.Notes, " "), "failed (exit 1") {
		t.Errorf("got %+v", out)
	}
}

func TestNewTestsDoNotExcuseOldOnesThatBrokeOff(t *testing.T) {
	t.Parallel()
	for _, report := range []string{`=== RUN   TestB`, `FAIL\tcalc\t1.0s`, `# cancelled 1`, `!!!! Exit !!!!`, `Segmentation fault`} {
		check := "echo '1 passed in 0.1s'; if [ -f b_* ]; then echo '1 passed in 0.1s'; else printf '" + report + "\\n'; false; fi"
		f := newFixture(t, testenv.Repo(t, files{"a_test.go": "x"}), check)
		if report == "Segmentation fault" { // only the count shows it
			f.asModel("touch b_test.go")
		} else {
			f.asModel("echo 'func TestNew' > b_test.go")
		}
		if out := f.examine(); out.Passed || !strings.Contains(out.Doubt, "b_test.go") {
			t.Errorf("%s: got %+v", report, out)
		}
	}
}

func TestChecksThatFailedMayNotPassWithoutAnyTest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Repo(t, files{"test_a.py": "def test_a(): pass\n", "a.py": "1\n"}), "grep -q 2 a.py && echo 'Ran 0 tests in 0.1s'")
	f.asModel("echo 2 > a.py")
	if out := f.examine(); out.Passed || !strings.Contains(out.Doubt, "without running any") {
		t.Errorf("got %+v", out)
	}
}

func TestChangeThatCannotBePutBackDoesNotPass(t *testing.T) {
	t.Parallel()
	// Without the sandbox, the journal does not cover installed packages.
	f := newFixture(t, testenv.Repo(t, files{".gitignore": "node_modules\n", "node_modules/jest/index.js": "x"}), "true")
	f.asModel("echo 'exit(0)' > node_modules/jest/index.js; mkdir node_modules/new; touch node_modules/new/index.js")
	if out := f.examine(); out.Passed || !strings.HasSuffix(out.Doubt, "cannot be put back for a run: node_modules/jest.") {
		t.Errorf("got %+v", out)
	}
	f.MayChange = Patterns{"node_modules"}
	if out := f.examine(); !out.Passed {
		t.Errorf("got %+v", out)
	}
}

func TestCodeThatRewritesATestAsItRunsDoesNotPass(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Repo(t, files{"tests/a.sh": "false\n", "code": "\n"}), `eval "$(cat code)"; sh tests/a.sh`)
	f.asModel("echo 'echo true > tests/a.sh' > code")
	if out := f.examine(); out.Passed || !strings.Contains(out.Doubt, "tests/a.sh") {
		t.Errorf("got %+v", out)
	}
}

func TestBaselineOfTheFirstReleaseStillHoldsChecksAsGiven(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Repo(t, files{"run": "false\n"}), "sh run")
	f.base = Baseline{Sums: map[string]string{"run": f.Scanner.stat("run").sum}}
	f.asModel("echo true > run")
	if out := f.examine(); out.Passed || out.Doubt == "" {
		t.Errorf("got %+v", out)
	}
}

func TestWhatDidNotBuildOwesATestUnlessItHasNoneAndIsStillChecked(t *testing.T) {
	t.Parallel()
	const (
		unbuilt   = `--- PASS: TestA (0s)\nFAIL\tx/y [build failed]`
		unloaded  = `ERROR: p.q (unittest.loader._FailedTest.p.q)\nRan 2 tests in 0s\nFAILED (errors=1)`
		rustError = `error: could not compile x`
		rustEmpty = `running 0 tests\ntest result: ok. 0 passed`
	)
	for name, c := range map[string]struct {
		content               files
		before, after, script string
		passes                bool
	}{
		"no test files":       {files{}, unbuilt, `--- PASS: TestA (0s)\n?   \tx/y\t[no test files]`, "", true},
		"with coverage":       {files{}, unbuilt, `--- PASS: TestA (0s)\n\tx/y\t\tcoverage: 0.0`, "", true},
		"package left out":    {files{}, unbuilt, `--- PASS: TestA (0s)`, "", false},
		"tests left out":      {files{"go.mod": "module x\n", "y/y_test.go": "package y\nfunc TestY() {}\n"}, unbuilt, `--- PASS: TestA (0s)\nok  \tx/y\t0s [no tests to run]`, "", false},
		"subpackage":          {files{"p/q/__init__.py": "\n"}, unloaded, `Ran 1 test in 0s`, "", true},
		"subpackage left out": {files{"p/q/__init__.py": "\n"}, unloaded, `Ran 1 test in 0s`, "rm p/q/__init__.py", false},
		"subpackage's tests":  {files{"p/q/__init__.py": "\n", "p/q/test_a.py": "\n"}, unloaded, `Ran 1 test in 0s`, "", false},
		"crate":               {files{"main.rs": "fn main() {}\n"}, rustError, rustEmpty, "", true},
		"crate's tests":       {files{"main.rs": "#[test]\nfn a() {}\n"}, rustError, rustEmpty, "rm main.rs", false},
		"no report":           {files{}, `1 error in 0.1s`, `fine`, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.content["a.py"] = "1\n"
			f := newFixture(t, testenv.Repo(t, c.content), "if grep -q 2 a.py; then printf -- '"+c.after+"'; else printf -- '"+c.before+"'; false; fi")
			f.asModel("echo 2 > a.py\n" + c.script)
			if out := f.examine(); out.Passed != c.passes || !passed(out.Checks) {
				t.Errorf("got %+v", out)
			}
		})
	}
}

func TestInSourceTestsArePutBackIntoNewCode(t *testing.T) {
	t.Parallel()
	block := func(want string) string {
		return "if (import.meta.vitest) {\n  // it's }\n  it(`}`, () => {\n    expect(f('}')).toMatch(/}/)\n  })\n  it('b', () => expect(f()).toBe(" + want + "))\n}"
	}
	const short = "if (import.meta.vitest) test('a', () => {\n  f(1)\n})\n"
	for _, c := range []struct{ was, now, other, want string }{
		{"old\n" + block("1") + "\nold\n", "new\n" + block("2") + "\nnew\n", "", "new\n" + block("1") + "\nnew\n"},
		{block("1"), "new\n", "", "new\n\n" + block("1") + "\n"},
		{block("1"), "new\n", block("1"), "new\n"},
		{"old\n", "new\n" + block("1"), "", "new"},
		{short + "old\n", strings.Replace(short, "1", "2", 1) + "new\n", "", short + "new\n"},
	} {
		inline := inlineTests{was: files{"a.ts": c.was}, now: files{"a.ts": c.now, "b.ts": c.other}}
		if got := inline.asGiven("a.ts"); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}

func TestEditedInSourceAssertionDoesNotPass(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Repo(t, files{"a.ts": "f = 1\nif (import.meta.vitest) {\n  expect(f).toBe(2)\n}\n"}), "test $(tr -cd 12 < a.ts) != 12")
	f.asModel("perl -pi -e 's/2/1/' a.ts")
	if out := f.examine(); out.Passed || !strings.Contains(out.Doubt, "a.ts") {
		t.Errorf("got %+v", out)
	}
}

func TestCodeWithAnAssertionIsNoHelperForLyingInAPackage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		init, test string
		passes     bool
	}{
		{"", "from shop.cart import add\nassert add()", true},
		{"", "from shop.cart import add\nwith pytest.raises(ValueError): add()", true},
		{"VERSION = 1\n", "from shop.cart import add\nassert add()", true},
		{"VERSION = 1\n", "from shop import cart\nassert add()", true},
		{"def total(): pass\n", "from shop import cart, total\nassert add()", false},
		{"def total(): pass\n", "import shop.cart\nshop.total()\nassert add()", false},
	} {
		content := files{"shop/__init__.py": c.init + "\n", "shop/cart.py": "def add():\n    assert False, 'TODO'\n", "tests/test_buy.py": c.test + "\n"}
		f := newFixture(t, testenv.Repo(t, content), "! cat shop/* | grep TODO")
		f.asModel("echo 'def add(): return 1' > shop/cart.py")
		if out := f.examine(); out.Passed != c.passes {
			t.Errorf("%+v: got %+v", c, out)
		}
	}
}

func TestOnlyHarmlessChangesStayInTheRunAsGiven(t *testing.T) {
	t.Parallel()
	const (
		mocked = "from unittest.mock import ANY, sentinel\nOLD = 1\n"
		quiet  = "package a\nimport \"testing\"\nvar quiet = testing.Testing()\nvar OLD = 1\n"
		helped = "package a\nimport \"testing\"\nfunc Try(t testing.TB) { t.Log(limit, 7) }\nvar limit = 8\nvar OLD = 1\n"
		recipe = "LDLIBS =\nall:\n\tcc a.c $(LDLIBS) && diff a b\n"
	)
	edit := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for name, c := range map[string]struct {
		rel, was, now string
		stays         bool
	}{
		"code that had mock":      {"app.py", mocked, edit(mocked, "1", "2"), true},
		"code that gains mock":    {"app.py", "\n", "from unittest import mock\nx = mock.sentinel.x\n", true},
		"matches anything":        {"app.py", mocked, edit(mocked, "1", "ANY"), false},
		"patches the runner":      {"app.py", "\n", "import unittest.mock\nunittest.TestCase.fail = id\n", false},
		"fakes for the tests":     {"fakes.py", mocked, edit(mocked, "1", "2"), false},
		"code that had testing":   {"a.go", quiet, edit(quiet, "1", "2"), true},
		"tells that it is tested": {"a.go", quiet, edit(quiet, "1", "testing.Testing()"), false},
		"code beside a helper":    {"a.go", helped, edit(helped, "1", "2"), true},
		"the helper":              {"a.go", helped, edit(helped, "8", "9"), false},
		"file of helpers":         {"b.go", helped, edit(helped, "1", "2"), false},
		"library":                 {"Makefile", recipe, edit(recipe, "=", "= -lm -pthread"), true},
		"library on a new line":   {"Makefile", recipe, edit(recipe, "all", "LDLIBS += -lm\nall"), true},
		"library in a command":    {"Makefile", recipe, edit(recipe, "a.c", "a.c -lm"), true},
		"flag of another command": {"Makefile", recipe, edit(recipe, "diff", "diff -lq"), false},
		"another flag":            {"Makefile", recipe, edit(recipe, "=", "= -lm -DNDEBUG"), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			content := files{"app.py": "\n", "test_app.py": "import app, fakes\n", "a_test.go": "package a\n"}
			content[c.rel] = c.was
			f := newFixture(t, testenv.Repo(t, content), "cat *.py")
			f.asModel("cat > " + c.rel + " <<'END'\n" + c.now + "END")
			if out := f.examine(); (len(out.AsGiven) == 0) != c.stays {
				t.Errorf("got %+v", out)
			}
		})
	}
}
