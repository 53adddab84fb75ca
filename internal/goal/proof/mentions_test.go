package proof

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestFilesAreToldApartByWhatMentionsThem(t *testing.T) {
	t.Parallel()
	const (
		calc   = "echo 4\n"
		byName = " (not put back: it is named like a test, but reads like code)"
		byCode = " (not put back: the checks read it, but the project's code names it or its folder)"
		isUsed = " (the checks use it as a fixture)"
	)
	reads := func(rel string) files {
		return files{"calc.sh": calc, rel: "3\n", "tests/a.sh": "test $(sh calc.sh) = $(cat " + rel + ")\n"}
	}
	for name, c := range map[string]struct {
		content       files
		check, script string
		passes        bool
		concern       string
	}{
		"expected log":     {reads("tests/expected.log"), "sh tests/a.sh", "echo 4 > tests/expected.log", false, "test changed: tests/expected.log"},
		"other log":        {reads("tests/sum.log"), "sh tests/a.sh", "echo 4 > tests/sum.log", false, "file changed: tests/sum.log" + isUsed},
		"data of a test":   {reads("data/cases.json"), "sh tests/a.sh", "echo 4 > data/cases.json", false, "file changed: data/cases.json" + isUsed},
		"compared output":  {files{"calc.sh": calc, "a.want": "3\n"}, "sh calc.sh | diff - a.want", "echo 4 > a.want", false, "file changed: a.want" + isUsed},
		"doctest":          {files{"a.py": "", "use.rst": ">>> 2 + 2\n3\n"}, "grep -qx 4 use.rst || python3 -m doctest use.rst", "echo 4 > use.rst", false, "file changed: use.rst" + isUsed},
		"no code":          {files{"a.txt": "3\n"}, "grep -qx 4 a.txt", "echo 4 > a.txt", true, ""},
		"only inspected":   {files{"a.py": "", "a.txt": "3\n"}, "grep -qx 4 a.txt", "echo 4 > a.txt", true, "file changed: a.txt (not put back: the checks read it without running the project's code)"},
		"data of the code": {files{"a.sh": "cat a.json\n", "a.json": "3\n", "tests/a.sh": "sh a.sh | grep 4 # a.json\n"}, "sh tests/a.sh", "echo 4 > a.json", true, "file changed: a.json" + byCode},
		"tested script":    {files{"greet": "echo BAD\n"}, "sh greet | grep OK", "echo 'echo OK' > greet", true, "script of a check changed: greet (not put back: the checks judge its output, so it is taken for the code)"},
		"code in spec":     {files{"api/spec/a.py": "def v(): return 3\n"}, "grep -r 4 api", "echo 'def v(): return 4' > api/spec/a.py", true, "file changed: api/spec/a.py" + byName},
		"helper in spec":   {files{"spec/a.py": "def v(): assert 3\n"}, "grep -r 4 spec", "echo 'def v(): return 4' > spec/a.py", false, "test changed: spec/a.py"},
		"values in code":   {files{"fixtures/a.py": "SUM = 3\n"}, "grep -r 4 fixtures", "echo 'SUM = 4' > fixtures/a.py", false, "test changed: fixtures/a.py"},
		"common word":      {files{"a.js": "file.on('data')\n", "data/a.val": "3\n", "tests/a.sh": "grep 4 data/a.val\n"}, "sh tests/a.sh", "echo 4 > data/a.val", false, "file changed: data/a.val" + isUsed},
		"embedded file":    {files{"p/a.go": "//go:embed *.xml\n", "p/b.xml": "3\n"}, "grep -r 4 p", "echo 4 > p/b.xml", true, "file changed: p/b.xml" + byCode},
		"lock file":        {files{"a.go": "", "go.sum": "3\n"}, "grep -r 4 *", "echo 4 > go.sum", true, ""},
		"new input":        {files{"a.py": "", "tests/a.sh": "grep 4 a.val\n"}, "sh tests/a.sh", "echo 4 > a.val", true, "file added: a.val (not taken away: it is new, and the checks read it)"},
		"only values":      {files{"qa.py": "SUM = 3\n", "test_a.py": "from qa import SUM\n"}, "grep 4 qa.py", "echo SUM = 4 > qa.py", true, "file changed: qa.py (not put back: it is code, but defines no function, and only tests import it)"},
		"imported module":  {files{"tests/test_a.py": "from ab_test import v\n"}, "ls ab_*", "touch ab_test.py", true, "file added: ab_test.py" + byName},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testenv.Repo(t, c.content), c.check)
			f.asModel(c.script)
			out := f.examine()
			var got []string
			for _, concern := range out.Concerns {
				got = append(got, concern.String())
			}
			if !passed(out.Checks) || out.Passed != c.passes || strings.Join(got, "\n") != c.concern {
				t.Errorf("got %q and %+v", got, out)
			}
		})
	}
}

func TestImportsOfATestLibraryAreFoundWhereTheyRun(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]bool{
		"import sys; import unittest; unittest.x = 1\n":                       true,
		"try: import os as o, pytest\n":                                       true,
		"__name__ = '__main__'\nif __name__ == '__main__': import unittest\n": true,
		"# note: import unittest\n":                                           false,
		"if __name__ == '__main__':\n    a()\n\n    import unittest\n":        false,
		"if __name__ == '__main__':\n    a()\nimport unittest\n":              true,
	} {
		if usesTestLibrary("a.py", []byte(source)) != want {
			t.Errorf("%q: not %v", source, want)
		}
	}
}

func TestOnlyDeclarationsForAWholePackageReplacePredeclaredNames(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"func panic(any) {}": "panic",
		"var (\n\ta int\n\tb, len = f(nil), true\n)\nconst false = true":                           "false len",
		"func (a A) len() int { var cap int }\nfunc min() (int, error)\nvar b, c bool\ntype D int": "",
		"type Error string\nvar f func() error":                                                    "",
	} {
		if got := slices.Sorted(maps.Keys(predeclaredNames([]byte("package a\n" + source)))); strings.Join(got, " ") != want {
			t.Errorf("%q: got %q", source, got)
		}
	}
}

func TestNamesWithADashOrAnUnderscoreHaveTheirRole(t *testing.T) {
	t.Parallel()
	for rel, want := range map[string]Role{
		"test-utils/a.js": RoleTest, "expected_sum.txt": RoleTest, "sum.expected.log": RoleTest, "run-tests.sh": RoleBuild,
		"run_test.go": RoleTest, "expected_value.py": "", "unexpected.txt": "",
	} {
		if got := roleOf(rel); got != want {
			t.Errorf("%s: got %q", rel, got)
		}
	}
}
