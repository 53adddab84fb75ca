package search

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// seed is that of stamps and outlines, which no other process sees.
var seed = maphash.MakeSeed()

// folder is one folder to read, and then what it holds.
type folder struct {
	rel     string
	rules   ignoreRules
	entries []Entry
	inner   []*folder
	err     error
	// ignoreHash changes with all in the folder that affects what is ignored, if it has reliable times. newest is the last of that to have changed.
	ignoreHash    uint64
	reliableTimes bool
	newest        dirfd.Stat
}

// walker reads the folders of one listing.
type walker struct {
	root   dirfd.Handle
	start  workspace.Path
	glob   Glob
	closed func(abs string) bool
	began  int64
}

func (w walker) readAll(ctx context.Context, folders []*folder) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for some := range slices.Chunk(folders, 8) {
		group.Go(func() error {
			for _, f := range some {
				if err := ctx.Err(); err != nil {
					return err
				}
				f.err = w.read(f)
			}
			return nil
		})
	}
	return group.Wait()
}

func (w walker) read(f *folder) error {
	dir := w.start.Join(f.rel)
	open, err := w.root.OpenDir(dir.Rel)
	if err != nil {
		return err
	}
	defer open.Close()
	names, err := open.Names(math.MaxInt)
	slices.Sort(names)
	f.newest, _ = open.Stat(".") // after the names, so that it is no older than they
	f.reliableTimes, f.entries = open.HasReliableTimes(), make([]Entry, 0, len(names))
	f.rules = f.rules.enter(dir, func(name string) bool { return slices.Contains(names, name) })
	for _, name := range names {
		if workspace.InGit(name) {
			f.ignoreHash += maphash.String(seed, name)
			continue
		}
		stat, statErr := open.Stat(name)
		if errors.Is(statErr, fs.ErrNotExist) {
			continue
		} else if statErr != nil {
			return statErr
		}
		entry := Entry{Rel: join(f.rel, name), Mode: stat.Mode.Type(), Size: stat.Size}
		entry.Ignored = f.rules.ignores(join(w.start.Rel, entry.Rel), entry.Mode.IsDir())
		// Git calls a folder ignored that holds only what is, and so only until something else is put there.
		f.addToHash(name, stat, name == ".gitignore" || entry.Ignored && entry.Mode.IsDir())
		if !entry.Mode.IsDir() && !w.glob.matches(w.start, entry.Rel) {
			continue
		}
		if f.reliableTimes && !stat.Racy(w.began) {
			entry.stamp = maphash.Comparable(seed, named{entry.Rel, stat}) | 1
		}
		w.classify(&entry, dir, name)
		f.entries = append(f.entries, entry)
	}
	return err
}

// appendTo adds all that the folder holds in the order of the paths, in which a.go comes between a and a/b.
func (f *folder) appendTo(all []Entry) []Entry {
	slices.SortFunc(f.inner, func(a, b *folder) int { return strings.Compare(a.rel+"/", b.rel+"/") })
	rest := f.entries
	for _, inner := range f.inner {
		before, _ := slices.BinarySearchFunc(rest, inner.rel+"/", func(e Entry, rel string) int { return strings.Compare(e.Rel, rel) })
		all, rest = inner.appendTo(append(all, rest[:before]...)), rest[before:]
	}
	return append(all, rest...)
}

type named struct {
	name string
	stat dirfd.Stat
}

// addToHash adds a name to the outline, with its type or with its whole Stat.
func (f *folder) addToHash(name string, stat dirfd.Stat, whole bool) {
	if !whole {
		stat = dirfd.Stat{Mode: stat.Mode.Type()}
	} else if stat.Ctime > f.newest.Ctime {
		f.newest = stat
	}
	f.ignoreHash += maphash.Comparable(seed, named{name, stat})
}

func (w walker) classify(entry *Entry, dir workspace.Path, name string) {
	switch entry.Mode {
	case fs.ModeIrregular:
		if info, err := dir.Root.Lstat(path.Join(dir.Rel, name)); err == nil {
			entry.Mode = info.Mode().Type()
		}
	case fs.ModeDir:
		entry.Sensitive = w.closed(filepath.Join(dir.Abs, name))
		name += "/any" // a folder called .env is no secret, but one called .ssh is
	}
	entry.Sensitive = entry.Sensitive || dir.Is(func(dir string) bool { return workspace.Sensitive(dir + "/" + name) })
}

// join is path.Join for clean paths.
func join(dir, rel string) string {
	if dir == "." {
		return rel
	}
	return dir + "/" + rel
}
