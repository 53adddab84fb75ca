package worktree

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/workspace"
)

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// entry is a file or folder of a checkout that is not as its commit has it.
type entry struct {
	// path is relative to the checkout's top.
	path string
	// tracked, ignored or else untracked.
	tracked, ignored bool
	// dependency says that it is a folder of installed packages or a build tool's own.
	dependency bool
	// submodule is the path of the one that it lies in, if any.
	submodule string
}

// status lists the entries of the checkout at top, and of its submodules, less tools' caches.
func (m Manager) status(ctx context.Context, top string) (entries []entry, _ error) {
	// Unlike ls-files, status does not list a folder for having only ignored files in it.
	listed, err := m.git(top).Output(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all")
	if err != nil {
		return nil, err
	}
	submodules, err := m.submodules(ctx, top)
	if err != nil {
		return nil, err
	}
	folders := dependencyFinder{top, map[string]bool{}}
	seen := map[string]bool{}
	for _, line := range fields(string(listed)) {
		e := entry{path: strings.TrimSuffix(line[3:], "/"), tracked: line[0] != '?' && line[0] != '!', ignored: line[0] == '!'}
		if folder := folders.holding(e); folder != "" {
			e.path, e.dependency = folder, true
		}
		isSubmodule := slices.ContainsFunc(submodules, func(s submodule) bool { return s.path == e.path })
		if !seen[e.path] && !isSubmodule && (e.tracked || !workspace.InCache(e.path)) {
			seen[e.path], entries = true, append(entries, e)
		}
	}
	for _, s := range submodules {
		inner, err := m.status(ctx, filepath.Join(top, s.path))
		if err != nil {
			return nil, err
		}
		for _, e := range inner {
			e.path, e.submodule = path.Join(s.path, e.path), path.Join(s.path, e.submodule)
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// dependencyFinder remembers which folders of a checkout are marked as a tool's own.
type dependencyFinder struct {
	top    string
	marked map[string]bool
}

// holding returns the outermost folder of dependencies that an entry is or lies in, if any.
// A mark counts only on what Git ignores, so that it cannot keep new source files out of a result.
func (d dependencyFinder) holding(e entry) string {
	if e.tracked {
		return ""
	}
	folder := ""
	for name := range strings.SplitSeq(e.path, "/") {
		folder = path.Join(folder, name)
		usual := name == "node_modules" || name == ".venv" || name == "venv" || name == ".tox"
		ignoredWhole := e.ignored && folder == e.path && (name == "vendor" || name == "Pods" || name == "target")
		if usual || ignoredWhole || e.ignored && d.isMarked(folder) {
			return folder
		}
	}
	return ""
}

func (d dependencyFinder) isMarked(folder string) bool {
	marked, known := d.marked[folder]
	if !known {
		marked = exists(d.top, folder, "pyvenv.cfg") || exists(d.top, folder, "CACHEDIR.TAG")
		d.marked[folder] = marked
	}
	return marked
}

// Of a file or folder that Git ignores, no more than this is copied unasked, or applied.
const (
	maxIgnoredFiles = 1000
	maxIgnoredBytes = 32 << 20
)

// eachFile visits the files and links at or beneath a path of top, less repositories and caches, until visit returns false.
func eachFile(top, name string, visit func(name string, info fs.FileInfo) bool) {
	start := filepath.Join(top, filepath.FromSlash(name))
	_ = filepath.WalkDir(start, func(full string, found fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read is left out
		}
		if found.IsDir() && (workspace.InGit(found.Name()) || workspace.InCache(found.Name())) {
			return fs.SkipDir
		}
		if !found.Type().IsRegular() && found.Type()&fs.ModeSymlink == 0 {
			return nil
		}
		if info, err := found.Info(); err == nil && !visit(name+filepath.ToSlash(full[len(start):]), info) {
			return fs.SkipAll
		}
		return nil
	})
}

// fits reports whether a file or folder is within both limits.
func fits(top, name string, files int, size int64) bool {
	eachFile(top, name, func(_ string, info fs.FileInfo) bool {
		files, size = files-1, size-info.Size()
		return files >= 0 && size >= 0
	})
	return files >= 0 && size >= 0
}
