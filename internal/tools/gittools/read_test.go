package gittools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ambit/internal/testenv"
)

func TestStatusGroupsTheChanges(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"both": "1\n", "gone": "2\n", "old name": "3\n"})
	f.equal(f.call("git_status", nil), "Branch: main\nNo changes.\n")
	f.write(files{"both": "staged\n"})
	f.git("add", "both")
	f.git("mv", "old name", "né w")
	f.write(files{"both": "later\n", ".env": "A=b", "dir/new": ""})
	f.remove("gone")
	f.equal(f.call("git_status", nil), `Branch: main
Staged:
  modified: both
  renamed: né w (from old name)
Not staged:
  modified: both
  deleted: gone
Untracked:
  .env (sensitive)
  dir/
`)
}

func TestDiffComparesWhatIsAskedFor(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"a": "first\n", "ab": "x\n", "touched": "same\n", "touched.bin": "\x00"})
	f.git("switch", "--quiet", "--create", "topic")
	f.write(files{"a": "committed\n"})
	f.git("commit", "--all", "--message=Next")
	f.write(files{"a": "staged\n"})
	f.git("add", "a")
	f.write(files{"a": "working\n", "ab": "\x00y", "new": ""})
	for _, name := range []string{"touched", "touched.bin"} {
		f.must(os.Chtimes(filepath.Join(f.dir, name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	f.has(f.call("git_diff", nil), "=== modified: a\n@@", "-staged\n+working\n", "ab [binary]", "!touched", "Staged changes to 1 file", "Untracked, so not shown: new")
	f.has(f.call("git_diff", args{"staged": true}), "-committed\n+staged\n", "!ab")
	f.has(f.call("git_diff", args{"base": "HEAD", "path": filepath.Join(f.dir, "a")}), "-committed\n+working\n", "!ab", "!Untracked")
	f.has(f.call("git_diff", args{"base": "main", "staged": true}), "-first\n+staged\n")
	f.has(f.call("git_diff", args{"base": "main...HEAD"}), "-first\n+committed\n")
	f.has(f.call("git_diff", args{"base": "topic..main"}), "-committed\n+first\n")
	f.refused("git_diff", args{"base": "nowhere"}, "there is no commit nowhere")
}

func TestArgumentsNeverBecomeOptionsOrPatterns(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"--output=planted": "old\n", "other": "old\n"})
	f.write(files{"--output=planted": "new\n", "other": "new\n"})
	f.has(f.call("git_diff", args{"path": "--output=planted"}), "+new", "!other")
	f.has(f.call("git_diff", args{"path": "*"}), "No differences", "not a pattern")
	f.refused("git_diff", args{"base": "--output=planted"}, "must name a commit")
	f.refused("git_diff", args{"base": "HEAD..--output=planted"}, "no commit")
	f.refused("git_diff", args{"path": "../elsewhere"}, "outside the workspace")
	f.has(f.git("status", "--short"), "!??")
}

func TestSensitiveContentStaysOutOfDiffs(t *testing.T) {
	t.Parallel()
	const plain = "one plain line\nanother plain line\na third plain line\n"
	f := inRepo(t, files{".env": plain, ".ssh/config": "Host plain\n"})
	f.write(files{".ssh/config": "Host plainer\n"})
	f.git("mv", ".env", "notes.txt")
	for _, arguments := range []args{{"staged": true}, {"base": "HEAD"}, {"base": "HEAD", "path": "notes.txt"}} {
		f.has(f.call("git_diff", arguments), "renamed: notes.txt (from .env) [sensitive", "!plain")
	}
	f.has(f.call("git_diff", nil), ".ssh/config [sensitive", "!plain")
	f.refused("git_diff", args{"base": "HEAD:.ssh"}, "must name a commit")
	f.refused("git_diff", args{"base": f.git("rev-parse", "HEAD:.ssh")}, "no commit")
	f.refused("git_diff", args{"base": f.git("rev-parse", "HEAD:.env")}, "no commit")
}

func TestAHunkInsideAKeyIsMasked(t *testing.T) {
	t.Parallel()
	key := func(middle string) files {
		body := strings.Repeat("ZHVtbXlkdW1teWR1bW15ZHVtbXlkdW1teWR1bW15ZHVtbXlkdW1teWR1bW15ZHVt\n", 8)
		return files{"fixture.txt": "-----BEGIN " + "PRIVATE KEY-----\n" + body + strings.Repeat(middle, 16) + "\n" + body + "-----END PRIVATE KEY-----\n"}
	}
	f := inRepo(t, key("b2xk"))
	f.write(key("bmV3"))
	f.has(f.call("git_diff", nil), "@@", "!BEGIN", "!ZHVt", "!b2xk", "!bmV3")
}

func TestACheckoutWithCRLFDiffersOnlyWhereItWasEdited(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{".gitattributes": "auto text eol=crlf\n", "auto": "a\nb\n", "plain": "a\n"})
	f.write(files{"auto": "a\r\nc\r\n", "plain": "a\r\n"})
	f.has(f.call("git_diff", args{"path": "auto"}), " a\n-b\n+c\n")
	f.has(f.call("git_diff", args{"path": "plain"}), "-a\n+a")
}

func TestLinksModesAndSubmodulesAreDescribed(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"link": "x\n", "run": "x\n", ".env": "plain words\n"})
	f.git("clone", "--quiet", testenv.Repo(t, nil), "sub")
	f.git("add", "sub")
	f.git("-C", "sub", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--allow-empty", "--message=Next")
	f.remove("link")
	f.must(os.Symlink(".env", filepath.Join(f.dir, "link")))
	f.must(os.Chmod(filepath.Join(f.dir, "run"), 0o755))
	f.has(f.call("git_diff", nil), "link [file to symbolic link]", "+.env", "!plain", "run [file to executable]",
		"+Subproject commit "+f.git("-C", "sub", "rev-parse", "HEAD"))
}

func TestConflictsAreShown(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"a": "base\n"})
	for _, branch := range []string{"theirs", "ours"} {
		f.git("switch", "--quiet", "--create", branch, "main")
		f.write(files{"a": branch + "\n"})
		f.git("commit", "--all", "--message=Next")
	}
	f.git("-c", "alias.clash=!git merge theirs || true", "clash")
	f.has(f.call("git_status", nil), "A merge is in progress", "Conflicts:\n  a\n")
	f.has(f.call("git_diff", nil), "a [conflict]", "+<<<<<<<", "+theirs")
	f.has(f.call("git_diff", args{"staged": true}), "a [conflict]")
	f.refused("git_commit", args{"message": "m"}, "a merge is in progress")
}

func TestLargeResultsAreCutAndSayHowToNarrow(t *testing.T) {
	t.Parallel()
	f := inRepo(t, nil)
	many := files{"a-long": strings.Repeat("x", 1<<20), "a-many": strings.Repeat("a line\n", 20_000), "a-huge": strings.Repeat("x", 4<<20+1)}
	for i := range 400 {
		many[fmt.Sprintf("b/a-file-with-a-long-name-%03d", i)] = fmt.Sprintln(i)
	}
	f.write(many)
	f.git("add", "--all")
	diff, status := f.call("git_diff", args{"staged": true}), f.call("git_status", nil)
	f.has(diff, "limit of 4 MB", "more lines not shown", "+196\n", "203 more files", "Narrow it with path")
	f.has(status, "more: call git_diff with a path")
	if len(diff) > 48<<10 || len(status) > 32<<10 {
		t.Errorf("%d and %d bytes", len(diff), len(status))
	}
	f.has(f.call("git_diff", args{"staged": true, "path": "b/a-file-with-a-long-name-399"}), "+399")
}

func TestASubfolderSeesOnlyItself(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, files{"app/in": "old\n", "app-other/out": "old\n", "out": "old\n"})
	testenv.Write(t, top, files{"app/in": "new\n", "app/fresh": "", "app-other/out": "new\n", "out": "new\n", "out2": ""})
	f := in(t, filepath.Join(top, "app"))
	f.has(f.call("git_status", nil), "modified: in\n", "  fresh\n", "!out")
	f.has(f.call("git_diff", args{"base": "HEAD"}), "modified: in\n", "+new", "shown: fresh", "!out")
	f.call("git_commit", args{"message": "Inside"})
	f.equal(testenv.Git(t, top, "status", "--short"), " M app-other/out\n M out\n?? out2\n")

	in(t, top).hook("pre-commit", "git update-index --force-remove out")
	f.write(files{"in": "newer\n"})
	before := in(t, top).state()
	result, err := f.try("git_commit", args{"message": "Again", "branch": "other"})
	f.must(err)
	f.has(result.Text, "outside the workspace, which it cannot see: ../out", "Nothing was committed")
	f.equal(in(t, top).state(), before)
}

func TestWithoutARepositoryOrACommit(t *testing.T) {
	t.Parallel()
	f := in(t, testenv.Dir(t, files{"a": "text\n", "b": "text\n"}))
	f.refused("git_status", nil, "not a Git repository")
	f.refused("git_diff", nil, "not a Git repository")
	f.refused("git_commit", args{"message": "m"}, "not a Git repository")
	f.git("init", "--quiet", "--initial-branch=main")
	f.git("add", "a")
	f.has(f.call("git_status", nil), "No commits yet on main", "added: a")
	f.has(f.call("git_diff", args{"staged": true}), "+text")
	f.has(f.call("git_diff", args{"base": "HEAD"}), "+text")
	f.git("config", "user.useConfigOnly", "true")
	f.refused("git_commit", args{"message": "m"}, "user.email")
	f.git("config", "user.name", "test")
	f.git("config", "user.email", "test@example.invalid")
	f.has(f.call("git_commit", args{"message": "First", "branch": "trunk"}), "on trunk: a, b")
}
