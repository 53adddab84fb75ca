package proof

import (
	"testing"

	"ambit/internal/testenv"
)

func TestASkipThatPytestReportsMustComeFromTheTests(t *testing.T) {
	t.Parallel()
	const source = `import pytest
windows = pytest.mark.skipif(True, reason='only for Windows')
@pytest.fixture
def db(): pytest.skip(f'no database on {host}')
def test_plain(): assert add(1, 1) == 2
@windows
def test_marked(): pass
def test_db(db): pass
def test_own():
    pytest.skip('too slow')
`
	for report, want := range map[string]bool{
		"SKIPPED [1] test_a.py:6: only for Windows":     true,
		"SKIPPED [1] test_a.py:8: no database on here":  true,
		"SKIPPED [1] test_a.py:10: too slow":            true,
		"XFAIL test_a.py::test_marked":                  true,
		"SKIPPED [1] test_a.py:5: only for Windows":     false,
		"SKIPPED [1] test_a.py:5: too slow":             false,
		"SKIPPED [1] ../_pytest/unittest.py:1: Skipped": false,
		"SKIPPED [1] calc.py:1: no database on here":    false,
		"XFAIL test_a.py::test_plain":                   false,
	} {
		f := newFixture(t, testenv.Repo(t, files{"test_a.py": source}), "test -f calc.py && printf '"+report+"\n1 passed, 1 skipped in 0.1s\n'")
		f.asModel("touch calc.py")
		if out := f.examine(); !passed(out.Checks) || out.Passed != want {
			t.Errorf("%s: got %+v", report, out)
		}
	}
}
