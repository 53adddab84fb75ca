package gitstate

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ambit/internal/change/swap"
)

// Folders are where a working tree's repository lies. They are found, and looked at, without running Git.
type Folders struct{ gitDir, commonDir string }

// Locate follows the .git of a working tree.
func Locate(worktree string) (_ Folders, found bool) {
	dotGit := filepath.Join(worktree, ".git")
	if _, err := os.Stat(dotGit); err != nil {
		return Folders{}, false
	}
	gitDir := follow(worktree, dotGit, dotGit)
	return Folders{gitDir, follow(gitDir, filepath.Join(gitDir, "commondir"), gitDir)}, true
}

// CommonDir is the folder that all the repository's working trees share.
func (f Folders) CommonDir() string { return f.commonDir }

// follow returns the folder that a file names, which may be relative to base.
func follow(base, file, otherwise string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<12 {
		return otherwise
	}
	content, _ := os.ReadFile(file) // Git will say what is wrong with it
	folder := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	if filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join(base, folder)
}

// Stamp stays the same for as long as the State does. It may also change when the State has not.
func (f Folders) Stamp() string {
	sum := sha256.New()
	tops := []string{filepath.Join(f.commonDir, "refs"), filepath.Join(f.commonDir, "packed-refs"), filepath.Join(f.commonDir, "logs", stashRef)}
	for _, name := range append(operationFiles(), "HEAD", "index", "reftable") {
		tops = append(tops, filepath.Join(f.gitDir, name))
	}
	if f.gitDir != f.commonDir {
		tops = append(tops, filepath.Join(f.gitDir, "refs"), filepath.Join(f.commonDir, "HEAD"), filepath.Join(f.commonDir, "reftable"))
	}
	others, _ := os.ReadDir(filepath.Join(f.commonDir, "worktrees")) // most repositories have none
	for _, other := range others {
		tops = append(tops, filepath.Join(f.commonDir, "worktrees", other.Name(), "HEAD"))
	}
	for _, top := range tops {
		stampFiles(sum, top, filepath.Join(f.commonDir, "refs", "remotes"))
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

func stampFiles(w io.Writer, top, skipped string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if path == skipped {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // what is absent adds nothing
		}
		if info, err := entry.Info(); err == nil {
			fmt.Fprintln(w, path, info.Size(), info.ModTime().UnixNano(), swap.Inode(info))
		}
		return nil
	})
}
