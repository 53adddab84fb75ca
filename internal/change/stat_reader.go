package change

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// statReader describes paths in the workspace without following any link. It is for one goroutine at a time.
type statReader struct {
	root *os.Root
	top  *dirfd.Handle
}

func (s *statReader) close() {
	if s.top != nil {
		s.top.Close()
		s.top = nil
	}
}

// inFolder opens a folder for the length of a call. "" and "." are the workspace.
func (s *statReader) inFolder(folder string, do func(dirfd.Handle) error) error {
	if s.top == nil {
		top, err := dirfd.Open(s.root)
		if err != nil {
			return err
		}
		s.top = &top
	}
	handle, err := s.top.OpenDir(cmp.Or(folder, "."))
	if err != nil {
		return err
	}
	defer handle.Close()
	return do(handle)
}

// ignoreAbsence drops the errors which say that nothing is at a path, as beneath a link or a file.
func ignoreAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil
	}
	return err
}

// stat is zero if nothing is there.
func (s *statReader) stat(rel string) (stat scan.Stat, _ error) {
	err := s.inFolder(path.Dir(rel), func(folder dirfd.Handle) (err error) {
		stat, err = folder.Stat(path.Base(rel))
		return err
	})
	return stat, ignoreAbsence(err)
}

// linkCount is 0 if it is not known. It is for a path that stat has found, so no link lies on the way.
func (s *statReader) linkCount(rel string) int {
	info, err := os.Lstat(filepath.Join(s.root.Name(), rel))
	if err != nil {
		return 0
	}
	return swap.LinkCount(info)
}

// statAll notes what each of some sorted paths holds now.
func (s *statReader) statAll(paths []*pendingPath) {
	for len(paths) > 0 {
		folder, count := path.Dir(paths[0].Path), 1
		for count < len(paths) && path.Dir(paths[count].Path) == folder {
			count++
		}
		err := s.inFolder(folder, func(handle dirfd.Handle) error {
			for _, p := range paths[:count] {
				stat, err := handle.Stat(path.Base(p.Path))
				p.now, p.unreadable = stat, ignoreAbsence(err) != nil
			}
			return nil
		})
		for i := 0; i < count && err != nil; i++ {
			paths[i].now, paths[i].unreadable = scan.Stat{}, ignoreAbsence(err) != nil
		}
		paths = paths[count:]
	}
}

// walk visits a path and all beneath it, but nothing inside a .git. It enters a folder if visit returns true.
func (s *statReader) walk(rel string, visit func(rel string, stat scan.Stat) bool) {
	if rel != "" {
		stat, err := s.stat(rel)
		if err != nil || isAbsent(stat) || !visit(rel, stat) || !stat.Mode.IsDir() || workspace.InGit(rel) {
			return
		}
	}
	var names []string
	// What cannot be listed is not recorded. Its folder is, so undo reports it.
	_ = s.inFolder(rel, func(folder dirfd.Handle) (err error) {
		names, err = folder.Names(math.MaxInt)
		return err
	})
	for _, name := range names {
		s.walk(scan.Join(rel, name), visit)
	}
}
