package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// maxEntries is the default of Finder.MaxEntries.
const maxEntries = 500_000

// Entry is something in a folder.
type Entry struct {
	// Rel is the path under the listing's Dir, with slashes.
	Rel  string
	Mode fs.FileMode
	// Size is zero for a folder.
	Size int64
	// A folder that is ignored or sensitive is listed, but not what is in it.
	Ignored, Sensitive bool
	// stamp changes whenever the file does. It is zero where that is not sure.
	stamp uint64
}

// Listing is what lies under a path.
type Listing struct {
	// Dir is the path that was named if that is a Folder, or else the folder that holds it.
	Dir    workspace.Path
	Folder bool
	// Entries is sorted by path. The glob applies to all but folders.
	Entries []Entry
	// Problems names what could not be listed, each with its reason.
	Problems []string
	// ruledOut is that of all its folders.
	ruledOut [][]uint64
}

// List walks start, which may also be a single file.
func (f *Finder) List(ctx context.Context, start workspace.Path, glob Glob) (Listing, error) {
	return f.list(ctx, query{start: start, glob: glob})
}

func (f *Finder) list(ctx context.Context, q query) (Listing, error) {
	start := q.start
	info, err := start.Root.Lstat(start.Rel)
	if err != nil {
		return Listing{}, err
	}
	if rule := f.unreadable().FindPath(start); rule != nil {
		return Listing{}, rule.Refusal(start.Name())
	}
	if !info.IsDir() {
		entry := Entry{Rel: path.Base(start.Rel), Mode: info.Mode(), Size: info.Size(), Sensitive: start.Is(workspace.Sensitive)}
		return Listing{Dir: start.Join(".."), Entries: []Entry{entry}}, nil
	}
	if q.isWholeWorkspace() && f.Git != nil {
		return f.listWorkspace(ctx, q)
	}
	return f.walk(ctx, q, f.rulesFor(ctx, start), func(*folder) error { return nil })
}

// walk reads a level of folders at a time. It shows each to visit, whose error ends the walk.
func (f *Finder) walk(ctx context.Context, q query, rules ignoreRules, visit func(*folder) error) (Listing, error) {
	root, err := dirfd.Open(q.start.Root)
	if err != nil {
		return Listing{}, err
	}
	defer root.Close()
	w := walker{query: q, root: root, closed: f.InSensitiveDir, unreadable: f.unreadable(), began: time.Now().UnixNano()}
	if known := f.folders.Load(); known != nil && q.isWholeWorkspace() {
		w.known = *known
	}
	lasting := make(map[string]*contents, len(w.known))
	listing, count, listed := Listing{Dir: q.start, Folder: true}, 0, 0
	top := &folder{rel: ".", rules: rules}
	for level := []*folder{top}; len(level) > 0; level = listing.gather(level) {
		if most := cmp.Or(f.MaxEntries, maxEntries); count > most {
			listing.Problems = append(listing.Problems, fmt.Sprintf("%d deeper folders (past the limit of %d entries)", len(level), most))
			break
		}
		if err := w.readAll(ctx, level); err != nil {
			return Listing{}, err
		}
		for _, read := range level {
			if err := visit(read); err != nil {
				return Listing{}, err
			}
			count, listed = count+read.count, listed+len(read.entries)
			listing.ruledOut = append(listing.ruledOut, read.ruledOut)
			if read.contents != nil && read.contents.lasts {
				lasting[read.rel] = read.contents
			}
		}
	}
	if q.isWholeWorkspace() {
		f.folders.Store(&lasting)
	}
	listing.Entries = top.appendTo(make([]Entry, 0, listed))
	return listing, nil
}

// gather notes the problems of one level of folders and returns the next.
func (l *Listing) gather(level []*folder) (next []*folder) {
	for _, read := range level {
		if read.err != nil && !errors.Is(read.err, fs.ErrNotExist) {
			l.Problems = append(l.Problems, problem(path.Join(l.Dir.Name(), read.rel), read.err))
		}
		next = append(next, read.inner...)
	}
	return next
}

func problem(name string, err error) string {
	return fmt.Sprintf("%s (%v)", name, workspace.Cause(err))
}
