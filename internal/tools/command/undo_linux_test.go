package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"ambit/internal/change"
	"ambit/internal/change/blob"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

const large = blob.MaxSize + 1

// tree describes every path in a folder but Git's.
func tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" {
			return cmp.Or(err, fs.SkipDir)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		all[path[len(dir):]] = fmt.Sprintf("%v %s %08x", info.Mode(), target, crc32.ChecksumIEEE(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// withData returns a repository with ignored folders, of which one is too deep for the scan.
func withData(t testing.TB, s setup) *fixture {
	t.Helper()
	dir := testenv.Repo(t, map[string]string{".gitignore": "data/\nnode_modules/\n.env\n", "app/main.txt": "main"})
	files := map[string]string{"data/a": "a", "data/b": "b", "data/deep/er/c": "c", "app/data/d": "d", "app/.env": "KEY=1", "data/caf\xe9": "not UTF-8"}
	for i := range 300 {
		files[fmt.Sprint("data/many/", i)] = ""
	}
	testenv.Write(t, dir, files)
	if err := errors.Join(os.Symlink("a", dir+"/data/link"), os.Symlink("data/deep", dir+"/shortcut"), os.Mkdir(dir+"/data/empty", 0o750)); err != nil {
		t.Fatal(err)
	}
	d := newFixture(t, dir, s)
	if !d.config.Sandbox.Intercepts(t.Context()) {
		testenv.Missing(t, "a seccomp listener")
	}
	return d
}

func (d *fixture) addLarge(name string) {
	d.Helper()
	testenv.Write(d.TB, d.dir, map[string]string{name: "start"})
	if err := os.Truncate(filepath.Join(d.dir, name), large); err != nil {
		d.Fatal(err)
	}
}

// restores runs an undo or a redo, and checks that it gives a tree.
func (d *fixture) restores(restore func(context.Context, change.Selection) (change.Report, error), want map[string]string) {
	d.Helper()
	report, err := restore(d.Context(), change.Selection{Confirmed: true})
	if err != nil || len(report.Conflicts) > 0 {
		d.Fatalf("%v, conflicts %v", err, report.Conflicts)
	}
	got := tree(d.TB, d.dir)
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want)) {
		if got[path] != want[path] {
			d.Fatalf("%q is %q, want %q", path, got[path], want[path])
		}
	}
}

// undoes runs a script, which must change something, and then undoes, redoes and undoes it.
func (d *fixture) undoes(script string) {
	d.Helper()
	before := tree(d.TB, d.dir)
	result := d.script("set -e; " + script)
	d.expect(result, false, "Changed: ")
	d.lacks(result.Text, "not covered")
	after, journal := tree(d.TB, d.dir), d.config.Journal
	d.restores(journal.Undo, before)
	d.restores(journal.Redo, after)
	d.restores(journal.Undo, before)
}

func TestChangesInIgnoredFoldersAreUndone(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"removing":              "rm -rf data",
		"git clean":             "git clean -fdxq data",
		"writing":               "echo x > data/a; echo y >> data/deep/er/c; truncate -s 0 data/b; echo z > data/many/7; mkdir data/new; echo n > data/new/n",
		"through links":         "echo x > data/link; cd shortcut; rm ../b er/c",
		"through a descriptor":  "exec 7< data/a; echo x > /proc/self/fd/7",
		"through a hard link":   "ln data/a data/other; echo x > data/other",
		"replacing":             "sed -i s/a/x/ data/a; mv data/b data/deep/er/c",
		"moving out":            "mv data/deep kept; echo x > kept/er/c",
		"moving across a mount": "mv app/data datasets",
		"moving in":             "mv app/main.txt data/main.txt",
		"moving away":           "mv data/deep /tmp/",
		"making anew":           "rm -r data; mkdir data; echo x > data/a",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withData(t, setup{}).undoes(script)
		})
	}
}

func TestIgnoredFoldersAreCoveredInTheReducedSandbox(t *testing.T) {
	t.Parallel()
	withData(t, setup{level: tool.SandboxReduced}).undoes("rm -rf data/deep")
}

func TestChangesToLargeFilesAreUndone(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"compressing": "gzip -1 dump",
		"moving":      "mkdir sorted; mv dump sorted/",
		"patching":    "printf x | dd of=dump conv=notrunc",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := withData(t, setup{})
			d.addLarge("dump")
			d.undoes(script)
		})
	}
}

func TestWhatCannotBeSavedCanBeMovedButNotDestroyed(t *testing.T) {
	t.Parallel()
	d := withData(t, setup{})
	if err := os.Truncate(d.dir+"/data/a", change.DefaultQuota); err != nil {
		t.Fatal(err)
	}
	d.expect(d.script("rm data/a || echo x > data/a"), true, "quota exceeded", "data/a (beyond the undo quota", "Only the user")
	d.expect(d.script("echo more >> data/a"), false, "not covered by undo: data/")
	d.expect(d.script("echo >> data/b; true >> data/a; rm data/a"), true, "quota exceeded")
	d.expect(d.script("mv data moved && rm moved/a"), true, "moved/a (beyond the undo quota")
	if info, err := os.Stat(d.dir + "/moved/a"); err != nil || info.Size() != change.DefaultQuota+int64(len("more\n")) {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestNothingIsUncoveredAndPackagesAreOneLine(t *testing.T) {
	t.Parallel()
	d := withData(t, setup{})
	d.addLarge("dump")
	testenv.Write(t, d.dir, map[string]string{"node_modules/p/index.js": "1", "node_modules/p/other.js": "2"})
	if warnings := d.action("run_command", args{"script": "true"}).Effects.Warnings; len(warnings) > 0 {
		t.Errorf("the warnings are %s", warnings)
	}
	before := tree(t, d.dir)
	d.expect(d.script("rm -r node_modules"), false, "Changed: node_modules/ (deleted, 2 files)")
	d.restores(d.config.Journal.Undo, before)
}

// BenchmarkInterception runs each script by hand and as a command.
func BenchmarkInterception(b *testing.B) {
	for name, script := range map[string]string{
		"outside":  `i=0; while [ $i -lt 5000 ]; do echo > "${TMPDIR:-/tmp}/ambit-benchmark"; i=$((i+1)); done; rm "${TMPDIR:-/tmp}/ambit-benchmark"`,
		"packages": `mkdir -p node_modules; i=0; while [ $i -lt 5000 ]; do echo > node_modules/$i; i=$((i+1)); done; rm -r node_modules`,
		"ignored":  `now=$(date +%N); i=0; while [ $i -lt 5000 ]; do echo $now $i > data/many/$i; i=$((i+1)); done`,
	} {
		d := withData(b, setup{})
		b.Run(name+"/by hand", func(b *testing.B) {
			for b.Loop() {
				shell := exec.CommandContext(b.Context(), "sh", "-c", script)
				shell.Dir = d.dir
				if err := shell.Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/as a command", func(b *testing.B) {
			for b.Loop() {
				d.expect(d.script(script), false)
			}
		})
	}
}
