package search

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// seed is that of stamps and outlines, which no other process sees.
var seed = maphash.MakeSeed()

var scratchEntries = sync.Pool{New: func() any { return new([]Entry) }}

// folder is one folder to read, and then what it holds.
type folder struct {
	rel      string
	rules    ignoreRules
	contents *contents
	entries  []Entry
	// ruledOut holds the stamps of the files that were left out of entries because they cannot match.
	ruledOut []uint64
	// count is that of its entries, with those that were left out as folders or ruled out.
	count int
	inner []*folder
	err   error
	// ignoreHash changes with all in the folder that affects what is ignored, if it has reliable times. newest is the last of that to have changed.
	ignoreHash uint64
	newest     dirfd.Stat
}

// query says what a listing is to hold.
type query struct {
	start workspace.Path
	glob  Glob
	// withoutFolders leaves out those that are entered.
	withoutFolders bool
	// sift, if set, drops the files to search that cannot match, and returns their stamps too.
	sift func([]Entry) (kept []Entry, ruledOut []uint64)
}

// isWholeWorkspace is false for one that is reached through a link, whose name may make all in it sensitive.
func (q query) isWholeWorkspace() bool {
	return q.start.Rel == "." && !q.start.Added && q.start.Via == ""
}

// walker reads the folders of one listing.
type walker struct {
	query
	root   dirfd.Handle
	closed func(abs string) bool
	// unreadable covers what is left out. It is not part of a folder's contents, which outlast a change of rules.
	unreadable workspace.PathRules
	began      int64
	// known holds what an earlier walk found, by path.
	known map[string]*contents
}

func (w *walker) readAll(ctx context.Context, folders []*folder) error {
	var next atomic.Int64
	work := func() {
		scratch := scratchEntries.Get().(*[]Entry)
		defer scratchEntries.Put(scratch)
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= len(folders) {
				return
			}
			folders[i].err = w.read(folders[i], scratch)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(folders)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return ctx.Err()
}

// read fills f in. It gathers the entries in scratch, under their own names, since a search keeps few of them.
func (w *walker) read(f *folder, scratch *[]Entry) error {
	// Only readContents needs more of the path than this, and only for a folder that has changed.
	dir := workspace.Path{Root: w.start.Root, Rel: path.Join(w.start.Rel, f.rel)}
	open, err := w.root.OpenDir(dir.Rel)
	if err != nil {
		return err
	}
	defer open.Close()
	if f.contents = w.knownContents(open, dir.Rel); f.contents == nil {
		f.contents, err = w.readContents(open, w.start.Join(f.rel))
	}
	f.newest, f.ignoreHash = f.contents.stat, f.contents.hash
	f.rules = f.rules.enter(dir, f.contents.has)
	f.entries = (*scratch)[:0]
	defer w.keep(f, scratch)
	names := f.contents.names
	for _, kind := range f.contents.kinds {
		entry := Entry{Mode: kind.mode, Sensitive: kind.sensitive}
		entry.Rel, names, _ = strings.Cut(names, "/")
		entry.Ignored = f.rules.ignores(dir.Rel, entry.Rel, kind.mode.IsDir())
		if err := w.add(f, open, entry); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}

// keep moves the entries that the query wants out of scratch, and gives them their paths.
func (w *walker) keep(f *folder, scratch *[]Entry) {
	*scratch = f.entries
	if w.sift != nil {
		f.entries, f.ruledOut = w.sift(f.entries)
	}
	f.entries = append([]Entry(nil), f.entries...)
	for i := range f.entries {
		f.entries[i].Rel = join(f.rel, f.entries[i].Rel)
	}
}

// add completes an entry and adds it to its folder, if the query wants it.
func (w *walker) add(f *folder, open dirfd.Handle, entry Entry) (err error) {
	name, isDir := entry.Rel, entry.Mode.IsDir()
	wanted := isDir || w.glob == (Glob{}) || w.glob.matches(w.start, join(f.rel, name))
	// Git calls a folder ignored that holds only what is, and so only until something else is put there.
	affectsIgnoring := name == ".gitignore" || entry.Ignored && isDir
	if len(w.unreadable) > 0 && w.unreadable.FindPath(w.start.Join(join(f.rel, name))) != nil {
		wanted = false
	}
	var stat dirfd.Stat
	if affectsIgnoring || wanted && !isDir {
		if stat, err = open.Stat(name); err != nil {
			return err
		}
	}
	if affectsIgnoring {
		f.addToHash(name, stat)
	}
	if !wanted {
		return nil
	}
	f.count++
	if isDir && !entry.Ignored && !entry.Sensitive {
		f.inner = append(f.inner, &folder{rel: join(f.rel, name), rules: f.rules})
		if w.withoutFolders {
			return nil
		}
	}
	if !isDir {
		entry.Size = stat.Size
	}
	if !isDir && f.contents.reliableTimes && !stat.Racy(w.began) {
		entry.stamp = maphash.Comparable(seed, named{f.rel, name, stat}) | 1
	}
	f.entries = append(f.entries, entry)
	return nil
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
	dir, name string
	stat      dirfd.Stat
}

func (f *folder) addToHash(name string, stat dirfd.Stat) {
	if stat.Ctime > f.newest.Ctime {
		f.newest = stat
	}
	f.ignoreHash += maphash.Comparable(seed, named{name: name, stat: stat})
}

// join is path.Join for clean paths.
func join(dir, rel string) string {
	if dir == "." {
		return rel
	}
	return dir + "/" + rel
}
