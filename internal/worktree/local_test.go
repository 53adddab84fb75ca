package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/msg"
	"ambit/internal/testenv"
)

func (f fixture) worktreeHas(want files) {
	f.Helper()
	for name, content := range want {
		if got, _ := os.ReadFile(filepath.Join(f.Folder(), name)); string(got) != content {
			f.Errorf("the worktree's %s holds %q, want %q", name, got, content)
		}
	}
}

func (f fixture) differs(want ...string) {
	f.Helper()
	var got []string
	for _, line := range f.result().Overview(f.Context()) {
		got = append(got, line.name())
	}
	if !slices.Equal(got, want) {
		f.Errorf("the differences are %q, want %q", got, want)
	}
}

// remove removes the worktree as its owners do, and returns what they tell the user.
func (f fixture) remove(result *Result, keepBranch bool) string {
	f.Helper()
	f.Final = result.Tree
	f.must(f.Remove(f.Context(), f.Worktree, keepBranch))
	return strings.Join(msg.Texts(result.LeftOut()), "\n")
}

func TestIgnoredFilesAreAppliedOrElseNamedAndKept(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, files{"app/.gitignore": "*.cfg\n*.log\ndist/\nhuge/\nnode_modules/\n.env*\n"})
	mine := files{"local.cfg": "a=1\n2\n3\n4\n5\n", "gone.cfg": "x", "same.cfg": "x", ".env": "KEY=old", "dist/app.js": "mine", "node_modules/a/i.js": "a"}
	testenv.Write(t, filepath.Join(top, "app"), mine)
	f := newFixture(t, filepath.Join(top, "app"), Recipe{Copy: []string{"*.cfg", ".env"}})
	untouched := f.result()
	written := files{
		"local.cfg": "a=2\n2\n3\n4\n5\n", ".env": "KEY=new", ".env.test": "KEY=test", "dist/report.html": "report", "dist/app.js": "built",
		"run.log": "log", "node_modules/b/i.js": "b", "huge/blob": "",
	}
	testenv.Write(t, f.Folder(), written)
	f.must(errors.Join(os.Remove(filepath.Join(f.Folder(), "gone.cfg")), os.Truncate(filepath.Join(f.Folder(), "huge/blob"), maxIgnoredBytes+1)))
	testenv.Write(t, f.Origin, files{"local.cfg": "a=1\n2\n3\n4\nuser\n"})
	f.differs(".env", "dist/report.html", "gone.cfg", "local.cfg")
	result := f.result()
	if len(untouched.Omitted)+len(untouched.Differences) > 0 || untouched.Tree == result.Tree {
		t.Errorf("before the work, the result was %+v", untouched)
	}
	told := f.remove(result, false)
	for _, name := range []string{".env.test (", "dist/app.js (", "huge (", "node_modules/ ("} {
		if !strings.Contains(told, name) {
			t.Errorf("%s is not named in:\n%s", name, told)
		}
	}
	kept := filepath.Join(f.side(), keptFolder)
	for _, name := range []string{".env.test", "dist/app.js", "run.log"} {
		if got := testenv.Read(t, kept, name); got != written[name] || !strings.Contains(told, kept) {
			t.Errorf("%s was kept as %q, and the user is told:\n%s", name, got, told)
		}
	}
	_, err := f.apply() // a result outlasts its worktree
	f.must(err)
	f.userHas(files{"local.cfg": "a=2\n2\n3\n4\nuser\n", "gone.cfg": "", ".env": "KEY=new", ".env.test": "", "dist/report.html": "report", "dist/app.js": "mine"})
	if objects := testenv.Git(t, top, "cat-file", "--batch-all-objects", "--batch"); strings.Contains(objects, "KEY=") || strings.Contains(objects, "a=2") {
		t.Error("an ignored file is in the repository's objects")
	}
}

func TestACopiedFileConflictsLikeAnyOtherAndIsNamedWhenTheResultIsCommitted(t *testing.T) {
	t.Parallel()
	origin := testenv.Repo(t, files{".gitignore": "*.cfg\n", "a": "old"})
	testenv.Write(t, origin, files{"local.cfg": "old\n"})
	f := newFixture(t, origin, Recipe{Copy: []string{"local.cfg"}})
	testenv.Write(t, f.Folder(), files{"local.cfg": "new\n", "a": "new"})
	testenv.Write(t, origin, files{"local.cfg": "user\n"})
	if _, err := f.apply(); err == nil || !strings.Contains(err.Error(), "local.cfg (the same lines") {
		t.Errorf("got %v", err)
	}
	result := f.result()
	f.must(result.Commit(t.Context(), "Mend"))
	if told := f.remove(result, true); !strings.HasPrefix(told, "local.cfg (") || testenv.Read(t, f.side(), "files/local.cfg") != "new\n" {
		t.Errorf("the user is told %q", told)
	}
}

func TestAWorktreeCanStartFromTheFilesAsTheyAre(t *testing.T) {
	t.Parallel()
	origin := testenv.Repo(t, files{".gitignore": "gen/\n", "edited": "old\n", "staged": "old\n", "gone/a": "x", "was-file": "x", "was-folder/a": "x"})
	f := fixture{T: t}
	f.must(errors.Join(os.RemoveAll(origin+"/gone"), os.Remove(origin+"/was-file"), os.RemoveAll(origin+"/was-folder")))
	present := files{"edited": "mine\n", "staged": "mine\n", "new/file": "mine", "gen/a.go": "mine", "was-file/a": "mine", "was-folder": "mine"}
	testenv.Write(t, origin, present)
	testenv.Write(t, origin, files{".env": "KEY=1", "gen/key.pem": "key"})
	testenv.Git(t, origin, "add", "staged")
	before := testenv.Git(t, origin, "status", "--porcelain")
	f = fixtureFrom(t, origin, Recipe{}, true)
	f.worktreeHas(present)
	f.worktreeHas(files{"gone/a": "", ".env": "", "gen/key.pem": ""})
	f.differs()
	testenv.Write(t, f.Folder(), files{".gitignore": "gen/\nnew/\n"})
	f.differs(".gitignore") // new/file is not deleted
	testenv.Write(t, f.Folder(), files{".gitignore": "gen/\n", "edited": "mine\nmore\n"})
	f.differs("edited")
	for range 2 { // as after a crash
		f.must(f.result().Commit(t.Context(), "More"))
	}
	if got := strings.Fields(testenv.Git(t, origin, "show", "--format=%s", "--numstat", f.Branch)); !slices.Equal(got, []string{"More", "1", "0", "edited"}) {
		t.Errorf("the last commit is %q", got)
	}
	f.remove(f.result(), true)
	if after := testenv.Git(t, origin, "status", "--porcelain"); after != before || exists(f.side()) {
		t.Errorf("the checkout was\n%s\nand is\n%s", before, after)
	}
}

func TestSubmodulesAreCheckedOutAndTheirChangesApplied(t *testing.T) {
	t.Parallel()
	add := func(to, from, as string) {
		testenv.Git(t, to, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", from, as)
		testenv.Git(t, to, "-c", "protocol.file.allow=always", "submodule", "update", "--quiet", "--init", "--recursive")
		testenv.Git(t, to, "commit", "--quiet", "--message", "Add")
	}
	origin, library := testenv.Repo(t, files{"a": "a"}), testenv.Repo(t, files{"edited": "old\n", "gone": "x", "dirty": "old\n"})
	add(library, testenv.Repo(t, files{"deep": "old\n"}), "inner")
	add(origin, library, "lib")
	testenv.Write(t, origin, files{"lib/dirty": "mine\n"})
	committed := newFixture(t, origin, Recipe{})
	committed.worktreeHas(files{"lib/dirty": "old\n", "lib/inner/deep": "old\n"})
	committed.remove(committed.result(), false)

	f := fixtureFrom(t, origin, Recipe{}, true)
	f.worktreeHas(files{"lib/dirty": "mine\n"})
	f.differs()
	written := files{"lib/edited": "new\n", "lib/dirty": "old\n", "lib/added": "new", "lib/inner/deep": "new\n"}
	testenv.Write(t, f.Folder(), written)
	f.must(os.Remove(filepath.Join(f.Folder(), "lib/gone")))
	f.differs("lib/added", "lib/dirty", "lib/edited", "lib/gone", "lib/inner/deep")
	f.userHas(files{"lib/edited": "old\n"})
	_, err := f.apply()
	f.must(err)
	f.userHas(written)
	f.userHas(files{"lib/gone": ""})
	f.remove(f.result(), false)
	for _, dir := range []string{"", "lib", "lib/inner"} {
		if listed := testenv.Git(t, filepath.Join(origin, dir), "worktree", "list"); strings.Contains(listed, f.Root) || strings.Contains(listed, committed.Root) {
			t.Errorf("left behind: %s", listed)
		}
	}
}

func TestDependenciesComeAlongAndNothingLeadsBackToTheCheckout(t *testing.T) {
	t.Parallel()
	origin := testenv.Repo(t, files{".gitignore": "node_modules\ntarget/\n", "packages/own/i.js": "own"})
	installed := func(top string) files {
		return files{
			"node_modules/a/i.js": "a", "packages/own/node_modules/b/i.js": "b", "target/CACHEDIR.TAG": "tag", "target/debug/x": "x",
			"env/.gitignore": "*\n", "env/pyvenv.cfg": "home = /usr\n", "env/bin/pip": "#!" + top + "/env/bin/python\n",
			"env/lib/site-packages/own.pth": top + "\n" + origin + "-other\n",
		}
	}
	testenv.Write(t, origin, installed(origin))
	f := fixture{T: t, Manager: manager(t)}
	f.must(errors.Join(os.Symlink(origin+"/packages/own", origin+"/node_modules/own"), os.Symlink("../packages/own", origin+"/node_modules/near")))
	planned, err := f.Plan(t.Context(), origin, "id", "")
	f.must(err)
	var wait func() error
	f.Worktree, wait, err = f.Start(t.Context(), *planned)
	f.must(err)
	f.must(wait())
	f.worktreeHas(installed(f.Top))
	if result := f.result(); len(result.Differences)+len(result.Omitted) > 0 {
		t.Errorf("before the work, the result is %+v", result)
	}
	for _, name := range []string{"node_modules/a/i.js", "node_modules/own/i.js", "node_modules/near/i.js", "target/debug/x"} {
		f.must(os.WriteFile(filepath.Join(f.Top, name), []byte("changed in place"), 0o600))
	}
	f.userHas(installed(origin))
	f.userHas(files{"packages/own/i.js": "own"})
	f.differs("packages/own/i.js")
	if omitted := msg.Texts(f.result().Omitted); len(omitted) != 1 || !strings.HasPrefix(omitted[0], "node_modules/ (installed") {
		t.Errorf("omitted %q", omitted)
	}
}

// BenchmarkReady makes worktrees of 2,000 tracked files, with 10,000 more in node_modules.
func BenchmarkReady(b *testing.B) {
	fill := func(folder string, count int) files {
		all := files{".gitignore": "node_modules\n"}
		for i := range count {
			all[fmt.Sprintf("%s/%d/%d.js", folder, i/10, i)] = strings.Repeat(fmt.Sprintf("%7d\n", i), 512)
		}
		return all
	}
	origin := testenv.Repo(b, fill("src", 2000))
	testenv.Write(b, origin, fill("node_modules", 10000))
	m, count := manager(b), 0
	start := func(b *testing.B) func() error {
		count++
		w, err := m.Plan(b.Context(), origin, fmt.Sprint(count), "")
		if err != nil {
			b.Fatal(err)
		}
		w.Uncommitted = true
		_, wait, err := m.Start(b.Context(), *w)
		if err != nil {
			b.Fatal(err)
		}
		return wait
	}
	b.Run("git_worktree_add", func(b *testing.B) {
		for b.Loop() {
			count++
			testenv.Git(b, origin, "worktree", "add", "--quiet", filepath.Join(m.Root, fmt.Sprint(count)))
		}
	})
	b.Run("files", func(b *testing.B) {
		for b.Loop() {
			wait := start(b)
			b.StopTimer()
			if err := wait(); err != nil {
				b.Fatal(err)
			}
			b.StartTimer()
		}
	})
	b.Run("with_dependencies", func(b *testing.B) {
		for b.Loop() {
			if err := start(b)(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
