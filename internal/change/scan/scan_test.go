package scan

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"ambit/internal/testenv"
	"ambit/internal/workspace/dirfd"
)

func scanOf(t *testing.T, dir string, previous *Snapshot) *Snapshot {
	t.Helper()
	return scanWith(t, dir, previous, Options{})
}

func scanWith(t *testing.T, dir string, previous *Snapshot, options Options) *Snapshot {
	t.Helper()
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	options.Root = root
	s, err := Scan(t.Context(), previous, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// settled marks every Pending file as saved, with the given flags.
func settled(s *Snapshot, flags Flags) *Snapshot {
	s.Walk(func(_ string, n *Node) bool {
		if n.Is(Pending) {
			n.Source, n.Sum, n.Flags = Saved, [32]byte{1}, n.Flags&^(Pending|Racy)|flags
		}
		return true
	})
	return s
}

func TestOnlyARacyFileIsReadAgainWithTheSameStat(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"a": "1"})
	calm := settled(scanOf(t, dir, nil), 0)
	if scanOf(t, dir, calm).Root.Dir != calm.Root.Dir {
		t.Error("an unchanged folder was not shared")
	}

	racy := settled(scanOf(t, dir, nil), Racy)
	next := scanOf(t, dir, racy)
	file := next.Root.Child("a")
	if !file.Is(Pending) {
		t.Fatal("a racy file was trusted")
	}
	file.Sum = [32]byte{2}
	if differences, _ := Compare(racy, next, nil, 0); len(differences) != 1 {
		t.Errorf("new content under the same stat gave %v", differences)
	}
}

func TestRacinessAllowsForCoarseClocks(t *testing.T) {
	t.Parallel()
	const second = int64(time.Second)
	s := scanner{start: 100*second + second/2}
	for changed, want := range map[int64]Flags{
		s.start - 4e6: Racy, s.start + second: Racy, s.start - second: 0, 99 * second: Racy, 97 * second: 0,
	} {
		if got := s.raciness(Stat{Ctime: changed}) & s.raciness(Stat{Mtime: changed}); got != want {
			t.Errorf("a change at %d has flags %d, want %d", changed, got, want)
		}
	}
}

func TestOfIgnoredFoldersOnlyLargePackagesAreNotListed(t *testing.T) {
	t.Parallel()
	files := map[string]string{".gitignore": "*/\n", "cache/CACHEDIR.TAG": "", "cache/deep/a": ""}
	for i := range packageEntries + 1 {
		files[fmt.Sprint("node_modules/", i)] = ""
		files[fmt.Sprint("data/", i)] = ""
	}
	s := scanOf(t, testenv.Dir(t, files), nil)
	for _, path := range []string{"node_modules", "cache/deep/a"} {
		if n := s.Find(path); n == nil || n.Source != Unwatched {
			t.Errorf("%s is %+v", path, n)
		}
	}
	if file := s.Find("data/1"); !file.Is(Pending) {
		t.Errorf("data/1 is %+v", file)
	}
}

func TestATagThatIsNewerThanItsFolderDoesNotCount(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{".gitignore": "*/\n", "data/CACHEDIR.TAG": "", "data/rows": ""})
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	top, err := dirfd.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	defer top.Close()
	if top.Created("data") == 0 {
		t.Skip("this file system does not record when a folder was made")
	}
	if err := root.Chtimes("data/CACHEDIR.TAG", time.Time{}, time.Now().Add(2*tagDelay)); err != nil {
		t.Fatal(err)
	}
	if file := scanOf(t, dir, nil).Find("data/rows"); !file.Is(Pending) || file.Is(Generated) {
		t.Errorf("data/rows is %+v", file)
	}
}

func TestIgnoredFoldersLeaveRoomForTheRest(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{".gitignore": "data/\n"})
	full := settled(scanOf(t, dir, nil), 0)
	full.ignoredEntries = MaxIgnoredEntries - 1
	testenv.Write(t, dir, map[string]string{"data/a": "", "data/b": "", "src/a": "", "src/b": ""})
	next := scanOf(t, dir, full)
	if data := next.Find("data"); data.Source != TooManyEntries || next.Find("src/b") == nil {
		t.Errorf("data is %+v, and src %+v", data, next.Find("src"))
	}
}

func TestAnIgnoredFolderOfAnOlderSnapshotIsListedOnlyBeforeACommand(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{".gitignore": "data/\n", "data/rows": ""})
	// This is how an ignored folder reads if it was stored without the flag Generated.
	older := settled(scanOf(t, dir, nil), 0)
	older.Find("data").Flags = Ignored ^ storedInverted
	older.Find("data/rows").Source = Unwatched
	if file := scanOf(t, dir, older).Find("data/rows"); !file.Is(Pending) {
		t.Errorf("before a command, data/rows is %+v", file)
	}
	after := settled(scanWith(t, dir, older, Options{KeepIgnoreRules: true}), 0)
	if differences, gaps := Compare(older, after, nil, 0); len(differences)+len(gaps) > 0 {
		t.Errorf("after a command, got %v and %v", differences, gaps)
	}
}

func TestFoldersPastTheLimitAreCrowded(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"known/a": ""})
	full := settled(scanOf(t, dir, nil), 0)
	full.entries = MaxEntries - 2
	testenv.Write(t, dir, map[string]string{"new/a": "", "new/b": ""})
	next := scanOf(t, dir, full)
	if differences, gaps := Compare(full, next, nil, 0); len(differences) != 0 || !slices.Equal(gaps, []Gap{{Path: "new", Folder: true, Why: TooManyEntries}}) {
		t.Errorf("got %v and %v", differences, gaps)
	}
}

func TestASnapshotSurvivesEncoding(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{".gitignore": "out/\n", "out/a": "1", "src/.env": "2", "AGENTS.md": ""})
	s := settled(scanOf(t, dir, nil), Racy)
	s.GitState = GitState{Index: "i", Tracked: NewPathSet(slices.Values([]string{"a/b/c", "a/d"})), Outer: []Rules{{"up", "x"}}}
	var file bytes.Buffer
	if err := s.Encode(bufio.NewWriter(&file)); err != nil {
		t.Fatal(err)
	}
	got, err := Decode(bufio.NewReader(&file))
	if err != nil || !reflect.DeepEqual(got, s) {
		t.Fatalf("got %+v (%v), want %+v", got, err, s)
	}
	if !got.Tracked.Has("a/b") || !got.Tracked.Has("a/d") || got.Tracked.Has("a/c") {
		t.Error("the tracked paths are wrong")
	}
}

func TestWalkNotableSkipsOnlyWhatIsPlain(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"plain/deep/a": "", "new/deep/b": ""})
	first := settled(scanOf(t, dir, nil), 0)
	first.Walk(func(_ string, n *Node) bool {
		if n.Name == "a" {
			n.Source = GitSHA1
		}
		return true
	})
	notable := func(s *Snapshot) (paths []string) {
		for range 2 { // the first walk learns what is plain
			paths = nil
			s.WalkNotable(func(folder string, n *Node) bool { paths = append(paths, Join(folder, n.Name)); return true })
		}
		return paths
	}
	want := []string{"new", "new/deep", "new/deep/b"}
	if got := notable(first); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	testenv.Write(t, dir, map[string]string{"plain/deep/a": "changed"})
	if got := notable(scanOf(t, dir, first)); !slices.Contains(got, "plain/deep/a") {
		t.Errorf("a changed file in a plain folder is not among %v", got)
	}
}

func TestASnapshotNeedNotBeStoredAgainForBeingLessRacy(t *testing.T) {
	t.Parallel()
	with := func(flags Flags, sum byte) *Snapshot {
		return &Snapshot{Root: Node{Dir: &Dir{Children: []Node{{Name: "a", Source: Saved, Sum: [32]byte{sum}, Flags: flags}}}}}
	}
	if !with(0, 1).Equal(with(Racy, 1)) || with(Racy, 1).Equal(with(0, 1)) || with(0, 2).Equal(with(Racy, 1)) {
		t.Error("only a cleared Racy flag may go unstored")
	}
}
