package change

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/msg"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// fixture is a real workspace with its own data folder.
type fixture struct {
	*Journal
	t      testing.TB
	work   string
	folder string
	// intercepts says that commands are intercepted, and not scanned.
	intercepts bool
}

func plain(t testing.TB, files map[string]string) *fixture {
	return attach(t, testenv.Dir(t, files), filepath.Join(t.TempDir(), "changes"), 0)
}

func repo(t testing.TB, files map[string]string) *fixture {
	return attach(t, testenv.Repo(t, files), filepath.Join(t.TempDir(), "changes"), 0)
}

// recorded is a folder whose commands are intercepted.
func recorded(t testing.TB, files map[string]string) *fixture {
	needInterception(t)
	f := plain(t, files)
	f.intercepts = true
	return f
}

// eachWay is bothWays, and with interception too.
func eachWay(t *testing.T, test func(t *testing.T, open func(testing.TB, map[string]string) *fixture)) {
	bothWays(t, test)
	t.Run("intercepted", func(t *testing.T) { t.Parallel(); test(t, recorded) })
}

// bothWays runs a test of the scan with and without Git.
func bothWays(t *testing.T, test func(t *testing.T, open func(testing.TB, map[string]string) *fixture)) {
	t.Parallel()
	t.Run("plain", func(t *testing.T) { t.Parallel(); test(t, plain) })
	t.Run("git", func(t *testing.T) { t.Parallel(); test(t, repo) })
}

func gitEnviron() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

func openWorkspace(t testing.TB, dir string) *workspace.Workspace {
	t.Helper()
	ws, err := workspace.Open(dir)
	must(t, err)
	t.Cleanup(func() { _ = ws.Close() })
	return ws
}

func attach(t testing.TB, work, data string, quota int64) *fixture {
	t.Helper()
	j, err := Open(Config{Dir: data, Workspace: openWorkspace(t, work), Git: git.New(work, gitEnviron()), Quota: quota})
	must(t, err)
	j.cloner = withoutClones()
	return &fixture{Journal: j, t: t, work: work, folder: data}
}

// reopen is the same workspace as another process sees it.
func (f *fixture) reopen() *fixture { return f.withQuota(f.quota) }

func (f *fixture) withSmallQuota() *fixture { return f.withQuota(testQuota) }

func (f *fixture) withQuota(quota int64) *fixture {
	g := attach(f.t, f.work, f.folder, quota)
	g.intercepts = f.intercepts
	return g
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		t.Fatalf("%s = %q, want %q", what, g, w)
	}
}

func mentions(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			t.Fatalf("%q does not mention %q", text, want)
		}
	}
}

func unmasked(text string) string { return text }

func origin(run string) Origin {
	return Origin{Conversation: "talk", Run: run, Title: "Do " + run, Call: "call"}
}

func (f *fixture) write(name, content string) {
	testenv.Write(f.t, f.work, map[string]string{name: content})
}

// stampedSize is that of a file which is stamped, and quick to compare.
const stampedSize = maxHashed + 1

func (f *fixture) addSparse(name string, size int64) {
	f.t.Helper()
	f.write(name, name)
	must(f.t, os.Truncate(filepath.Join(f.work, name), size))
}

func (f *fixture) read(name string) string { return testenv.Read(f.t, f.work, name) }

func (f *fixture) git(args ...string) string { return testenv.Git(f.t, f.work, args...) }

// propose takes pairs of path and content; the content "-" deletes.
func (f *fixture) propose(pairs ...string) *Proposal {
	f.t.Helper()
	p := NewProposal(f.Journal)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] == "-" {
			must(f.t, p.Delete(pair[0]))
		} else {
			must(f.t, p.Write(pair[0], []byte(pair[1])))
		}
	}
	return p
}

func (f *fixture) edit(run string, pairs ...string) {
	f.t.Helper()
	must(f.t, f.Apply(f.t.Context(), origin(run), f.propose(pairs...)))
}

// shell runs a script in the workspace, as the user would.
func (f *fixture) shell(script string) {
	f.t.Helper()
	f.during(&Checkpoint{}, script)
}

// during runs a script as a part of a command.
func (f *fixture) during(c *Checkpoint, script string) {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), testenv.Program(f.t, "sh"), "-ec", script)
	cmd.Dir, cmd.Env = f.work, gitEnviron()
	run := cmd.CombinedOutput
	if c.recorder != nil {
		run = func() ([]byte, error) { return runIntercepted(cmd, c.BeforeChange) }
	}
	if output, err := run(); err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (f *fixture) begin(run string, background bool) *Checkpoint {
	f.t.Helper()
	c, err := f.Begin(f.t.Context(), origin(run), Command{Label: "sh", Background: background, Intercepted: f.intercepts})
	must(f.t, err)
	return c
}

func (f *fixture) finish(c *Checkpoint) Outcome {
	f.t.Helper()
	outcome, err := c.Finish(f.t.Context(), unmasked)
	must(f.t, err)
	return outcome
}

func (f *fixture) command(run, script string) Outcome {
	f.t.Helper()
	c := f.begin(run, false)
	f.during(c, script)
	return f.finish(c)
}

func (f *fixture) undo(s Selection) Report {
	f.t.Helper()
	report, err := f.Undo(f.t.Context(), s)
	must(f.t, err)
	return report
}

func (f *fixture) redo(s Selection) Report {
	f.t.Helper()
	report, err := f.Redo(f.t.Context(), s)
	must(f.t, err)
	return report
}

func (f *fixture) recovered() []string {
	f.t.Helper()
	notices, err := f.reopen().Recover(f.t.Context())
	must(f.t, err)
	return msg.Texts(notices)
}

func (f *fixture) runs() []Run {
	f.t.Helper()
	runs, err := f.Runs(f.t.Context())
	must(f.t, err)
	return runs
}

// picture is every path under a folder with its mode and content.
type picture map[string]string

func pictureOf(t testing.TB, dir string) picture {
	t.Helper()
	p := picture{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		p[filepath.ToSlash(strings.TrimPrefix(path, dir))] = fmt.Sprintf("%v %s%s", info.Mode(), content, target)
		return err
	}))
	return p
}

// picture includes .git, so every comparison also shows that nothing wrote there.
func (f *fixture) picture() picture { return pictureOf(f.t, f.work) }

func (f *fixture) looksLike(want picture) {
	f.t.Helper()
	f.same(f.picture(), want)
}

func (f *fixture) same(got, want picture) {
	f.t.Helper()
	if maps.Equal(got, want) {
		return
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if got[path] != want[path] {
			f.t.Errorf("%q is %.80q, want %.80q", path, got[path], want[path])
		}
	}
	f.t.FailNow()
}

// undoes checks that undo gives the picture, redo the present state, and undo the picture again.
func (f *fixture) undoes(before picture) {
	f.t.Helper()
	after := f.picture()
	equal(f.t, "conflicts", f.reopen().undo(Selection{}).Conflicts, nil)
	f.looksLike(before)
	equal(f.t, "conflicts", f.redo(Selection{}).Conflicts, nil)
	f.looksLike(after)
	f.undo(Selection{})
	f.looksLike(before)
}

func (f *fixture) copies() []string {
	names, err := filepath.Glob(f.data.path(filepath.Join("copies", "*")))
	must(f.t, err)
	return names
}

func summaries(changes []tool.FileChange) (lines []string) {
	for _, c := range changes {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(c.Op, " ", c.From, " ", c.Path, " ", c.Note)), " "))
	}
	return lines
}
