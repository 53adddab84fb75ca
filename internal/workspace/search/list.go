package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"ambit/internal/workspace"
)

// maxEntries is how many entries a listing may hold before it goes no deeper.
const maxEntries = 500_000

// Entry is something in a folder.
type Entry struct {
	// Rel is the path under the listing's Dir, with slashes.
	Rel  string
	Mode fs.FileMode
	Size int64
	// A folder that is ignored or sensitive is listed, but not what is in it.
	Ignored, Sensitive bool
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
}

// List walks start, which may also be a single file.
func (f *Finder) List(ctx context.Context, start workspace.Path, glob Glob) (Listing, error) {
	info, err := start.Root.Lstat(start.Rel)
	if err != nil {
		return Listing{}, err
	}
	if !info.IsDir() {
		entry := Entry{Rel: path.Base(start.Rel), Mode: info.Mode(), Size: info.Size(), Sensitive: start.Is(workspace.Sensitive)}
		return Listing{Dir: start.Join(".."), Entries: []Entry{entry}}, nil
	}
	listing := Listing{Dir: start, Folder: true}
	for level := []*folder{{rel: ".", rules: f.rulesFor(ctx, start)}}; len(level) > 0; {
		if len(listing.Entries) > maxEntries {
			listing.Problems = append(listing.Problems, fmt.Sprintf("%d deeper folders (past the limit of %d entries)", len(level), maxEntries))
			break
		}
		if err := f.readFolders(ctx, start, glob, level); err != nil {
			return Listing{}, err
		}
		level = listing.gather(level)
	}
	slices.SortFunc(listing.Entries, func(a, b Entry) int { return strings.Compare(a.Rel, b.Rel) })
	return listing, nil
}

// folder is one folder to read, and then what it holds.
type folder struct {
	rel     string
	rules   ignoreRules
	entries []Entry
	err     error
}

func (f *Finder) readFolders(ctx context.Context, start workspace.Path, glob Glob, folders []*folder) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for some := range slices.Chunk(folders, 8) {
		group.Go(func() error {
			for _, folder := range some {
				if err := ctx.Err(); err != nil {
					return err
				}
				folder.read(start, glob, f.Closes)
			}
			return nil
		})
	}
	return group.Wait()
}

func (f *folder) read(start workspace.Path, glob Glob, closed func(abs string) bool) {
	dir := start.Join(f.rel)
	var found []fs.DirEntry
	found, f.err = dir.ReadDir()
	f.rules = f.rules.enter(dir, func(name string) bool {
		return slices.ContainsFunc(found, func(entry fs.DirEntry) bool { return entry.Name() == name })
	})
	for _, item := range found {
		entry := Entry{Rel: path.Join(f.rel, item.Name()), Mode: item.Type()}
		if workspace.InGit(item.Name()) || !item.IsDir() && !glob.matches(start, entry.Rel) {
			continue
		}
		if info, err := item.Info(); err == nil {
			entry.Size = info.Size()
		}
		name := item.Name()
		entry.Ignored = f.rules.ignores(path.Join(dir.Rel, name), item.IsDir())
		if item.IsDir() {
			name += "/any" // a folder called .env is no secret, but one called .ssh is
		}
		entry.Sensitive = dir.Is(func(dir string) bool { return workspace.Sensitive(dir + "/" + name) }) ||
			item.IsDir() && closed(filepath.Join(dir.Abs, item.Name()))
		f.entries = append(f.entries, entry)
	}
}

// gather takes in one level of folders and returns the next.
func (l *Listing) gather(level []*folder) (next []*folder) {
	for _, read := range level {
		if read.err != nil && !errors.Is(read.err, fs.ErrNotExist) {
			l.Problems = append(l.Problems, problem(path.Join(l.Dir.Name(), read.rel), read.err))
		}
		l.Entries = append(l.Entries, read.entries...)
		for _, entry := range read.entries {
			if entry.Mode.IsDir() && !entry.Ignored && !entry.Sensitive {
				next = append(next, &folder{rel: entry.Rel, rules: read.rules})
			}
		}
	}
	return next
}

func problem(name string, err error) string {
	return fmt.Sprintf("%s (%v)", name, workspace.Cause(err))
}
