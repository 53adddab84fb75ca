package watch

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/search"
)

const (
	// maxFolders keeps one automation from using up the watches that the OS gives a user.
	maxFolders = 10_000
	// maxHashed is the size of the largest file whose stamp has a hash.
	maxHashed = 1 << 20
)

// Listing holds the watched files by their paths, which are relative to the workspace and have slashes.
type Listing map[string]store.FileStamp

// Has reports whether a file is listed.
func (l Listing) Has(rel string) bool {
	_, listed := l[rel]
	return listed
}

// Change is a file that is not as it was.
type Change struct {
	Path string
	Op   tool.Op
	// Before is nil for a new file, and After for a deleted one.
	Before, After *store.FileStamp
	// Modified is the file's own time, or for a deleted one its folder's.
	Modified time.Time
}

// Folder is a workspace in which some files are watched.
type Folder struct {
	dir     string
	matcher matcher
	finder  search.Finder
}

// NewFolder chooses files of the workspace dir, but none in Ambit's data folder home.
func NewFolder(dir, home string, files WatchedFiles) (*Folder, error) {
	m, err := files.matcher()
	return &Folder{dir: dir, matcher: m, finder: search.Finder{SensitiveDir: filepath.ToSlash(home)}}, err
}

// Check refuses a pattern that could never fire, because of where it leads.
func (f *Folder) Check() error {
	space, err := workspace.Open(f.dir)
	if err != nil {
		return err
	}
	defer space.Close()
	for _, pattern := range f.matcher.in {
		named := literalStart(pattern)
		if named == "." {
			continue
		}
		if workspace.InGit(named) || workspace.Sensitive(named) {
			return msg.New("watch.sensitive", "{path} cannot be watched, since it is sensitive or belongs to Git", named)
		}
		for at := named; at != "."; at = path.Dir(at) {
			if info, err := space.Root().Lstat(at); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return msg.New("watch.link", "{path} is a symbolic link, which is not followed; watch what it points to", at)
			}
		}
	}
	return nil
}

// List lists the watched files. It reads only those that differ from the known ones.
func (f *Folder) List(ctx context.Context, known Listing) (Listing, error) {
	found, err := f.scan(ctx, known)
	return found.files, err
}

// scanned is what one look at the workspace found.
type scanned struct {
	files Listing
	// folders may hold watched files. Events for what is skipped mean nothing.
	folders, skipped map[string]bool
	// inUse are the folders that hold something which is not ignored, other than a file such as .gitkeep.
	inUse map[string]bool
}

func (f *Folder) scan(ctx context.Context, known Listing) (none scanned, _ error) {
	space, err := workspace.Open(f.dir)
	if err != nil {
		return none, err
	}
	defer space.Close()
	root, err := space.Resolve(".")
	if err != nil {
		return none, err
	}
	found := scanned{files: Listing{}, folders: map[string]bool{".": true}, skipped: map[string]bool{}, inUse: map[string]bool{}}
	// A listing does not enter an ignored folder, so each that is wanted gets its own.
	for starts := []string{"."}; len(starts) > 0; starts = starts[1:] {
		listing, err := f.finder.List(ctx, root.Join(starts[0]), search.Glob{})
		if errors.Is(err, fs.ErrNotExist) && starts[0] != "." || err == nil && !listing.Folder {
			continue
		} else if err != nil {
			return none, err
		}
		found.noteFoldersInUse(starts[0], listing.Entries)
		for _, entry := range listing.Entries {
			rel, isDir := path.Join(starts[0], entry.Rel), entry.Mode.IsDir()
			switch {
			case entry.Sensitive || swap.IsTemp(path.Base(rel)) || entry.Ignored && !f.matcher.wantsIgnored(rel, isDir, found.inUse[path.Dir(rel)]):
				found.skipped[rel] = true
			case isDir && f.matcher.matchesUnder(rel):
				if found.folders[rel] = true; entry.Ignored {
					starts = append(starts, rel)
				}
			case !isDir && f.matcher.matchesFile(rel):
				if stamp, ok := stampOf(space.Root(), rel, known); ok {
					found.files[rel] = stamp
				}
			}
		}
	}
	if len(found.folders) > maxFolders {
		return none, msg.New("watch.too_many_folders", "the patterns reach more than {limit} folders. Start them with a folder's name, as in src/**", maxFolders)
	}
	return found, nil
}

func (s scanned) noteFoldersInUse(start string, entries []search.Entry) {
	for _, entry := range entries {
		if !entry.Ignored && !strings.HasPrefix(path.Base(entry.Rel), ".") {
			s.inUse[path.Join(start, path.Dir(entry.Rel))] = true
		}
	}
}

// stampOf reports false for a file that is gone, or is the empty one that Firefox leaves in a download's place until it is complete.
func stampOf(root *os.Root, rel string, known Listing) (_ store.FileStamp, ok bool) {
	info, err := root.Lstat(rel)
	if err != nil {
		return store.FileStamp{}, false
	}
	stamp := store.FileStamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if before, listed := known[rel]; listed && sameVersion(before, stamp) {
		return before, true
	}
	if stamp.Size == 0 && downloading(root, rel) {
		return stamp, false
	}
	if info.Mode().IsRegular() && stamp.Size <= maxHashed {
		if content, err := swap.Open(root, rel, swap.File); err == nil { // one that cannot be read has no hash
			stamp.Sum, _, _ = blob.Hash(content)
			content.Close()
		}
	}
	return stamp, true
}

// downloading looks for the file that is being written: report.pdf.part or report.x1Y2.pdf.part for report.pdf.
func downloading(root *os.Root, rel string) bool {
	stem, _, _ := strings.Cut(path.Base(rel), ".")
	siblings, _ := fs.ReadDir(root.FS(), path.Dir(rel)) // without them, the file counts
	return slices.ContainsFunc(siblings, func(other fs.DirEntry) bool {
		return strings.HasPrefix(other.Name(), stem+".") && strings.HasSuffix(other.Name(), path.Ext(rel)+".part")
	})
}

func sameVersion(a, b store.FileStamp) bool { return a.Size == b.Size && a.Modified == b.Modified }

// Compare returns what has changed from one listing to a later one, by path.
func (f *Folder) Compare(before, now Listing) (changes []Change) {
	for rel, stamp := range now {
		if old, existed := before[rel]; !existed {
			changes = append(changes, Change{rel, tool.Create, nil, &stamp, time.Unix(0, stamp.Modified)})
		} else if !sameVersion(old, stamp) {
			changes = append(changes, Change{rel, tool.Modify, &old, &stamp, time.Unix(0, stamp.Modified)})
		}
	}
	for rel, old := range before {
		if now.Has(rel) {
			continue
		}
		if folderTime, gone := f.deleted(rel); gone {
			changes = append(changes, Change{rel, tool.Delete, &old, nil, folderTime})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// deleted tells a file that is gone from one that is now ignored or out of reach, and returns the time of the nearest folder that is left.
func (f *Folder) deleted(rel string) (time.Time, bool) {
	for at := rel; ; at = path.Dir(at) {
		info, err := os.Lstat(filepath.Join(f.dir, at))
		switch {
		case err == nil:
			return info.ModTime(), at != rel || info.IsDir()
		case errors.Is(err, fs.ErrPermission):
			return time.Time{}, false
		case at == ".":
			return time.Time{}, true
		}
	}
}

// Without returns the listing as it was before those of the changes that the folder watches.
func (f *Folder) Without(now Listing, changes []Change) Listing {
	before := maps.Clone(now)
	for _, change := range changes {
		if change.Before == nil {
			delete(before, change.Path)
		} else if f.matcher.matchesFile(change.Path) {
			before[change.Path] = *change.Before
		}
	}
	return before
}
