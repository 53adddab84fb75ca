package change

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"ambit/internal/testenv"
)

// settleIndex dates the index later than every file, as it is in a repository
// that was not made a moment ago, so that its entries can vouch for files.
func (f *fixture) settleIndex() {
	later := time.Now().Add(time.Minute)
	index := filepath.Join(f.work, f.git("rev-parse", "--git-path", "index"))
	must(f.t, os.Chtimes(index[:len(index)-1], later, later))
}

func TestCleanFilesAreReadFromGitOnlyOnceChanged(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "old a", "b": "old b"})
	f.shell("touch b")
	f.settleIndex()
	f.command("idle", "true")
	equal(t, "copies", len(f.copies()), 0)
	f.command("r", "printf new > a")
	equal(t, "copies", len(f.copies()), 2)

	f.shell("rm -rf .git")
	f.undo(Selection{})
	f.command("without", "rm b")
	f.undo(Selection{})
	equal(t, "files", f.read("a")+f.read("b"), "old aold b")
}

func TestWorkingBytesAreRestoredWhereGitHoldsOthers(t *testing.T) {
	t.Parallel()
	const recheckout = "; rm f; git checkout -q f"
	for name, setup := range map[string]string{
		"autocrlf":         "git config core.autocrlf true" + recheckout,
		"autocrlf input":   `git config core.autocrlf input; printf 'one\r\ntwo\n' > f; git add f`,
		"autocrlf removed": "rm f; git -c core.autocrlf=true checkout -q f",
		"eol":              "echo 'f eol=crlf' > .gitattributes" + recheckout,
		"ident":            `echo '$Id$' > f; echo 'f ident' > .gitattributes; git add f` + recheckout,
		"same-size filter": "git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'; echo 'f filter=up' > .git/info/attributes" + recheckout,
		"assume-unchanged": `git update-index --assume-unchanged f; printf 'ONE\nTWO\n' > f`,
		"skip-worktree":    `git update-index --skip-worktree f; printf 'ONE\nTWO\n' > f`,
		"time put back":    `git config core.trustctime false; touch -t 200001010000 f; git add f; printf 'ONE\nTWO\n' > f; touch -t 200001010000 f`,
		"intent to add":    "git rm -q --cached f; git add -N f",
		"replaced object":  "git replace $(git rev-parse :f) $(printf 'ONE\nTWO\n' | git hash-object -w --stdin)",
		"sha256":           "rm -rf .git; git init -q --object-format=sha256; git add f",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := repo(t, map[string]string{"f": "one\ntwo\n"})
			f.shell("mkdir -p .git/info; " + setup)
			f.settleIndex()
			before := f.picture()
			equal(t, "uncovered", f.command("r", "echo changed > f").Uncovered, nil)
			f.undoes(before)
		})
	}
}

func TestTrackedFilesInIgnoredPackagesAreCovered(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"node_modules/deep/keep": "1"})
	f.shell("echo node_modules/ > .gitignore")
	before := f.picture()
	f.write("node_modules/installed", "x")
	outcome := f.command("r", "rm -r node_modules")
	equal(t, "uncovered", outcome.Uncovered, []string{"node_modules/ (ignored packages or cache)"})
	f.undoes(before)
}

func TestAddingIgnoredFilesToGitDoesNotMakeThemTheRuns(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{".gitignore": "deps/\n", "deps/lib": "1", "a": "1"})
	equal(t, "changes", f.command("r", "git add -f deps; git rm -q --cached a").Changes, nil)
	f.nothingToUndo()
}

func TestNestedRepositoriesAndSubmodulesKeepTheirGit(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "1"})
	library := testenv.Repo(t, map[string]string{"lib": "1"})
	f.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "module")
	f.git("clone", "--quiet", library, "nested")
	before := f.picture()
	outcome := f.command("r", "echo 2 > module/lib; rm nested/lib")
	equal(t, "changes", summaries(outcome.Changes), []string{"modify module/lib", "delete nested/lib"})
	f.undoes(before)

	equal(t, "uncovered", f.command("removal", "rm -rf nested").Uncovered, []string{"nested/.git/ (Git's own data)"})
	f.undo(Selection{})
	f.shell("test -s nested/lib; test ! -e nested/.git")

	f.command("clone", "git clone -q '"+library+"' cloned")
	cloned := pictureOf(t, filepath.Join(f.work, "cloned", ".git"))
	mentions(t, f.undo(Selection{Confirmed: true}).Notes, "not removed: cloned/")
	equal(t, "the clone's .git", pictureOf(t, filepath.Join(f.work, "cloned", ".git")), cloned)
}

func TestAWorkspaceInsideARepository(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, map[string]string{".gitignore": "/app/web/out/\n", "app/.gitignore": "tmp/\n", "app/web/a": "inner", "a": "outer"})
	testenv.Write(t, top, map[string]string{".git/info/exclude": "local/\n"})
	f := attach(t, filepath.Join(top, "app", "web"), filepath.Join(t.TempDir(), "changes"), 0)
	f.shell("mkdir -p out/node_modules tmp/node_modules local/node_modules src/node_modules")
	f.settleIndex()
	equal(t, "stated", f.stated(), []string{
		"local/node_modules/ (ignored packages or cache)", "out/node_modules/ (ignored packages or cache)", "tmp/node_modules/ (ignored packages or cache)",
	})
	f.command("r", "echo new > a; git commit -qm Work a")
	mentions(t, f.undo(Selection{}).Notes, "remains")
	equal(t, "content", f.read("a"), "inner")
}

func TestAWorkspaceThatItsRepositoryIgnoresIsCovered(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, map[string]string{".gitignore": "*\n", "project/src/a": "1"})
	f := attach(t, filepath.Join(top, "project"), filepath.Join(t.TempDir(), "changes"), 0)
	before := f.picture()
	f.command("r", "rm -r src")
	f.undoes(before)
}

func TestBytesThatGitLostDuringTheCommandAreNamed(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "1", "b": "1", "touched": "1"})
	outcome := f.command("r", "rm -rf .git; echo 2 > a; touch touched")
	equal(t, "uncovered", outcome.Uncovered, []string{"a (could not be copied from Git)", ".git/ (Git's own data)"})
	f.nothingToUndo()
	equal(t, "files", f.read("a")+f.read("b"), "2\n1")
}

func TestGitsIndexLockIsNeverNeeded(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "1", "b": "1"})
	f.shell("touch b .git/index.lock")
	before := f.picture()
	f.command("r", "echo 2 > a")
	equal(t, "copies", len(f.copies()), 2)
	f.undoes(before)
}
