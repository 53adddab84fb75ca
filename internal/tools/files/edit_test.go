package files

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func TestAModelThatWritesLFKeepsAFileCRLF(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "a\r\nb\r\n"})
	c.says(readCall("a"), "1\ta\n2\tb\n", "CRLF")
	c.do(editCall("a", "a\n", "x\ny\n"))
	c.holds("a", "x\r\ny\r\nb\r\n")
	c.do(writeCall("a", "one\ntwo\n"))
	c.holds("a", "one\r\ntwo\r\n")
}

func TestAByteOrderMarkIsHiddenAndKeptOnce(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "\uFEFFone\n"})
	c.says(readCall("a"), "1\tone", "!\uFEFF")
	c.do(editCall("a", "one", "two"))
	c.holds("a", "\uFEFFtwo\n")
}

func TestUTF16IsTextAndStaysUTF16(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "\xFF\xFEh\x00i\x00\n\x00"})
	c.says(readCall("a"), "1\thi")
	c.do(editCall("a", "hi", "é"))
	c.holds("a", "\xFF\xFE\xE9\x00\n\x00")
}

func TestLegacyBytesSurviveAndWhatTheyCannotHoldIsRefused(t *testing.T) {
	t.Parallel()
	for encoding, legacy := range map[string]string{"windows-1252": "caf\xE9", "gb2312": "\xD6\xD0\xCE\xC4", "cp949": "\x8C\x63\xB9\xE6"} {
		c := begin(t, map[string]string{"a": legacy + "\nx = 1\n"})
		c.do(editCall("a", "x = 1", "x = 2"))
		c.refuses("encoding", editCall("a", "x = 2", "x = é"))
		c.refuses("cannot hold", editCall("a", "x = 2", "x = 😀").with("encoding", encoding))
		c.holds("a", legacy+"\nx = 2\n")
	}
}

func TestTheEncodingOfAReadIsRememberedForChanges(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "caf\xE9\n"})
	c.do(readCall("a").with("encoding", "windows-1252"))
	c.resume()
	c.do(editCall("a", "café", "thé"))
	c.holds("a", "th\xE9\n")
	c.do(writeCall("a", "€\n"))
	c.holds("a", "\x80\n")
}

func TestSpacesGivenForTabsAreNamed(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a.go": "func f() {\n\treturn\n}\n"})
	c.says(readCall("a.go"), "2\t\treturn")
	c.refuses("the file has tabs where old has spaces", editCall("a.go", "    return", "    panic(1)"))
	c.says(editCall("a.go", "\t\treturn\n", "\t\tpanic(1)\n"), "adjusting for the file's indentation")
	c.holds("a.go", "func f() {\n\tpanic(1)\n}\n")
}

func TestEditingThroughALinkChangesAndNamesItsTarget(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"real/a": "one\n"})
	c.link("link", "real/a")
	action := c.mustPrepare(editCall("link", "one", "two"))
	if got := action.Effects.Files; len(got) != 1 || got[0].Path != "real/a" || got[0].Via != "link" {
		t.Errorf("the effects are %+v", got)
	}
	c.holds("real/a", "one\n")
	_, err := c.run(action)
	c.check(err)
	c.holds("real/a", "two\n")
	_, err = os.Readlink(filepath.Join(c.dir, "link"))
	c.check(err)
}

func TestTheCallsOfADraftSeeEachOther(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"old": "1\n", "spare": ""})
	c.do(readCall("old"))
	c.do(moveCall("old", "dir/new"), editCall("dir/new", "1", "2", "2", "3"), writeCall("dir/new", "4\n"), writeCall("old", "a"), editCall("old", "a", "b"), deleteCall("spare"))
	c.holds("dir/new", "4\n")
	c.holds("old", "b")
	c.lacks("spare")
	c.refuses("edit 2 of 2", writeCall("other", "x"), editCall("old", "b", "c", "b", "d"))
	c.refuses("already exists", moveCall("old", "dir/new"))
	c.refuses("Did you mean dir/new", deleteCall("new"))
	c.refuses("does not name a file", writeCall("dir/", ""))
	c.refuses("edits is empty", call{"edit_file", args{"path": "old", "edits": []args{}}})
	c.holds("old", "b")
}

func TestGitsOwnDataIsNeverWritten(t *testing.T) {
	t.Parallel()
	c := beginIn(t, testenv.Repo(t, map[string]string{"a": "a"}))
	c.link("door", ".git")
	for _, name := range []string{".git/HEAD", ".GIT/hooks/pre-commit", "sub/.git", "sub/deep/.Git/config", "door/HEAD"} {
		for _, each := range []call{writeCall(name, "x"), editCall(name, "ref", "x"), deleteCall(name), moveCall("a", name), moveCall(name, "b")} {
			c.refuses("Git's own data", each)
		}
	}
	dir := testenv.Dir(t, nil)
	testenv.Git(t, dir, "init", "--quiet", "--separate-git-dir", "store")
	beginIn(t, dir).refuses("Git's own data", writeCall("store/info/attributes", "x"))
}

func TestChangesThatSteerAreMarked(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{"a": "a", "tools/hooks/pre-push": "", "docs/rules.md": "rule", "docs/linked.md": "rule"})
	testenv.Git(t, dir, "config", "core.hooksPath", "tools/hooks")
	c := beginIn(t, dir)
	c.link("AGENTS.md", "docs/rules.md")
	c.link("docs/CLAUDE.md", "linked.md")
	for want, calls := range map[bool][]call{
		true: {
			writeCall("tools/hooks/pre-commit", "x"), moveCall("a", "tools/hooks/post-merge"), moveCall("tools/hooks/pre-push", "b"),
			editCall("docs/rules.md", "rule", "x"), editCall("docs/CLAUDE.md", "rule", "x"), writeCall(".assistant/x", ""),
		},
		false: {writeCall("tools/hooks.md", "x"), deleteCall("a")},
	} {
		for _, each := range calls {
			if got := c.mustPrepare(each).Effects.Files; len(got) != 1 || got[0].ControlFile != want {
				t.Errorf("%v: the effects are %+v", each, got)
			}
		}
	}
}

func TestAChangeToWhatGitRunsAlwaysAsks(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{"a": "a", ".husky/_/pre-commit": "", ".husky/pre-commit": "lefthook run pre-commit", "more": ""})
	testenv.Git(t, dir, "config", "core.hooksPath", ".husky/_")
	testenv.Git(t, dir, "config", "include.path", "../more")
	testenv.Git(t, dir, "init", "--quiet", "nested")
	testenv.Git(t, dir, "-C", "nested", "config", "core.hooksPath", "h")
	if err := os.Chmod(filepath.Join(dir, ".husky/_/pre-commit"), 0o755); err != nil {
		t.Fatal(err)
	}
	c := beginIn(t, dir)
	for want, calls := range map[bool][]call{
		true: {
			writeCall(".husky/pre-push", "x"), writeCall(".husky/_/pre-push", "x"), moveCall("a", "lefthook-local.yml"),
			deleteCall(".husky/pre-commit"), deleteCall("more"), writeCall("nested/h/pre-commit", "x"),
		},
		false: {writeCall(".overcommit.yml", "x"), writeCall("AGENTS.md", "x"), writeCall("nested/a", "x"), deleteCall("a")},
	} {
		for _, each := range calls {
			if got := c.mustPrepare(each).Effects; (got.AlwaysAsks != "") != want {
				t.Errorf("%v: the effects are %+v", each, got)
			}
		}
	}
}

func TestAChangeReportsItselfBriefly(t *testing.T) {
	t.Parallel()
	c := begin(t, nil)
	action, staged, err := c.prepare(writeCall("a", "one\ntwo"))
	c.check(err)
	result, err := c.run(action)
	if err != nil || action.Title != "Create a" || staged[0].Text != "Created a (2 lines)." || len(result.Changes) != 1 || result.Changes[0].Op != tool.Create {
		t.Errorf("got %q, %q, %+v, %v", action.Title, staged[0].Text, result.Changes, err)
	}
}

func BenchmarkStageEdit(b *testing.B) {
	c := begin(b, map[string]string{"a.go": numbered(200, "\tresult = append(result, compute(ctx, %d))\n")})
	b.ReportAllocs()
	for b.Loop() {
		c.mustPrepare(editCall("a.go", "ctx, 100)", "ctx, 0)"))
	}
}

func BenchmarkStageEditNearTheLimit(b *testing.B) {
	c := begin(b, map[string]string{"a.go": numbered(600_000, "\tresult = append(result, compute(ctx, %d))\r\n")})
	b.ReportAllocs()
	for b.Loop() {
		c.mustPrepare(editCall("a.go", "ctx, 300000))\n\tresult", "ctx, 0))\n\tother"))
	}
}
