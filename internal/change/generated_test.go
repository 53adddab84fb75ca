package change

import (
	"testing"

	"ambit/internal/tool"
)

const install = `mkdir -p app/node_modules/a/.claude .venv/bin .venv/lib/site-packages src/__pycache__ target/debug
echo a > app/node_modules/a/index.js; echo b > app/node_modules/a/key.pem; echo c > app/node_modules/a/.claude/x
echo d > .venv/pyvenv.cfg; echo e > .venv/bin/python; echo f > .venv/lib/site-packages/cacert.pem
echo g > src/__pycache__/a.pyc; echo h > target/CACHEDIR.TAG; echo i > target/debug/app; echo j > src/a.py`

func (f *fixture) shown(run string) (changes []tool.FileChange) {
	f.t.Helper()
	detail, err := f.Show(f.t.Context(), run, unmasked)
	must(f.t, err)
	for _, file := range detail.Files {
		changes = append(changes, file.FileChange)
	}
	return changes
}

func TestGeneratedFoldersAreOneLineAndStillUndone(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{"src/main.py": "main"})
		before := f.picture()
		want := []string{
			"create .venv 3 installed or generated files", "create app/node_modules 3 installed or generated files",
			"create src/__pycache__ 1 installed or generated file", "create src/a.py", "create target 2 installed or generated files",
		}
		outcome := f.command("r", install)
		equal(t, "outcome", summaries(outcome.Changes), want)
		equal(t, "diff and count", []any{outcome.Changes[0].Diff, outcome.Changes[0].Files}, []any{"", 3})
		equal(t, "files of the run", f.runs()[0].Files, len(want))
		f.undoes(before)
		equal(t, "shown after undo", summaries(f.shown("r")), want)
	})
}

func TestGeneratedFolderCanBeKeptOrUndoneAlone(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "a"})
	f.command("r", "mkdir node_modules; echo x > node_modules/x; echo y > node_modules/y; echo b > a")
	undone := func() []bool {
		detail, err := f.Show(t.Context(), "r", unmasked)
		must(t, err)
		return []bool{detail.Files[0].Undone, detail.Files[1].Undone}
	}
	f.undo(Selection{Keep: []string{"node_modules/"}})
	equal(t, "kept", []any{f.read("a"), f.read("node_modules/x"), undone()}, []any{"a", "x\n", []bool{true, false}})
	f.undo(Selection{Paths: []string{"node_modules"}})
	equal(t, "undone", []any{len(f.picture()), undone()}, []any{2, []bool{true, true}})
}

func TestLaterBuildsInATaggedFolderAreOneLine(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"target/CACHEDIR.TAG": "tag", "target/a": "a"})
	equal(t, "build", summaries(f.command("r", "echo b > target/a; echo b > target/b").Changes), []string{"modify target 2 installed or generated files"})
	equal(t, "clean", summaries(f.command("s", "rm -r target").Changes), []string{"delete target 3 installed or generated files"})
}

func TestGeneratedFoldersHideNothingThatNeedsReading(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"src/a": "a", "src/b": "b"})
	equal(t, "a tag among sources", summaries(f.command("tag", "echo t > src/CACHEDIR.TAG; echo 1 > src/a").Changes), []string{"create src/CACHEDIR.TAG", "modify src/a"})
	equal(t, "in a later run", summaries(f.command("later", "echo 2 > src/a").Changes), []string{"modify src/a"})

	f.command("r", "mkdir out node_modules; echo t > out/CACHEDIR.TAG; echo s > out/.env; echo i > out/AGENTS.md; mv src/b node_modules/b")
	f.edit("r", "node_modules/patched.js", "patch")
	equal(t, "shown", summaries(f.shown("r")), []string{
		"create node_modules 1 installed or generated file", "create node_modules/patched.js",
		"create out 1 installed or generated file", "create out/.env", "create out/AGENTS.md", "delete src/b",
	})
}

func TestAFileThatAGeneratedFolderReplacesIsListed(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"node_modules": "notes"})
	outcome := f.command("r", "rm node_modules; mkdir node_modules; echo x > node_modules/x")
	equal(t, "changes", summaries(outcome.Changes), []string{"modify node_modules file to folder", "modify node_modules 1 installed or generated file"})
}
