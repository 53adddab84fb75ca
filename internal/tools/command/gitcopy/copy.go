// Package gitcopy lets a sandboxed command use Git without ever writing to the real Git folder.
//
// The command sees a private Copy in that folder's place. It holds the small files, and borrows the objects
// from the real folder, which is mounted read-only inside it. Afterwards Review sorts what the command changed:
//
//   - new objects are checked and added, and none is ever removed;
//   - what cannot make Git run a program is applied: refs, the index, a rebase in progress, harmless settings;
//   - hooks, other settings and the like are held for the user's approval;
//   - the rest stays in the Copy, or is dropped.
//
// So the user's own Git never meets what a command planted, not even while it runs.
// A Copy is for one command at a time, and its methods are called only while none is using it.
package gitcopy

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"ambit/internal/workspace/git"
)

// RealName is where in a Copy the real folder appears.
const RealName = "ambit"

// Copy is a private copy of a Git folder, or of another protected folder, such as one of hooks.
type Copy struct {
	// Real is the folder that it stands in for, and Dir holds it.
	Real, Dir string
	// Repository is nil for any but a Git folder.
	Repository *Repository

	// synced holds each mirrored path as it was on both sides when they last agreed.
	synced map[string]syncedPath
	// indexes holds the real index files as they were copied. Git replaces an index and never writes to it.
	indexes map[string]*os.File
	// stashes holds the real lists of stash entries as they were copied.
	stashes map[string]string
	skipped skipped
}

// Repository says whose Git folder a Copy is.
type Repository struct {
	git.Repo
	Client *git.Client
	// Hidden lists the paths, relative to Top, whose real content commands cannot see.
	Hidden []string
	// StandIns has what they see instead, and Replaced lists the files of which they have a private copy.
	StandIns map[string][]byte
	Replaced []string
	// Visible, if set, lists the only folders of the working tree that commands see.
	Visible []string
	// Unsearched lists the folders in which a planted repository would not be found.
	Unsearched []string
	// Name is how the user knows the Git folder.
	Name string
	// Lasts says that later commands will find what this one wrote at a path outside the working tree.
	Lasts func(path string) bool
}

type syncedPath struct{ real, copied fs.FileInfo }

// New returns a Copy, which is empty until Refresh.
func New(folder, dir string) *Copy {
	return &Copy{Real: folder, Dir: dir, synced: map[string]syncedPath{}, indexes: map[string]*os.File{}, stashes: map[string]string{}}
}

// Close leaves Dir to its owner.
func (c *Copy) Close() {
	for _, index := range c.indexes {
		index.Close()
	}
}

// Forget is for a real folder that is gone. The next Refresh starts afresh.
func (c *Copy) Forget() {
	clear(c.synced)
	clear(c.stashes)
	_ = os.RemoveAll(c.Dir) // Review takes what is left for the command's changes
}

func unchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Mode() == b.Mode() && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Refresh brings the Copy up to date with the real folder.
func (c *Copy) Refresh() error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	// An earlier command may have left anything in it, so it is written to only through a Root.
	root, err := openOwn(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	r := refresh{Copy: c, root: root, present: map[string]bool{}}
	if err := r.folder(".", c.Repository != nil); err != nil {
		return err
	}
	for rel := range c.synced {
		if !r.present[rel] {
			delete(c.synced, rel)
			delete(c.stashes, rel)
			err = errors.Join(err, ignoreAbsence(root.RemoveAll(rel)))
		}
	}
	if c.Repository == nil {
		return err
	}
	return errors.Join(err, r.ensureFolder(RealName), r.writeExcludes())
}

// openOwn takes back the permission that a command may have removed.
func openOwn(dir string) (*os.Root, error) {
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

func ignoreAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

type refresh struct {
	*Copy
	root    *os.Root
	present map[string]bool
}

// mirroredFolders are those of a Git folder that are copied. Others can only be read.
var mirroredFolders = []string{"refs", "logs", "reftable", "hooks", "info", "rr-cache", "rebase-merge", "rebase-apply", "sequencer", "modules", "worktrees"}

// maxUnknownFile is the size above which a file that Git does not know can only be read.
const maxUnknownFile = 1 << 20

// folder mirrors what a real folder holds. The user's Git may be at work there, so anything may vanish.
func (r refresh) folder(rel string, isGitDir bool) error {
	entries, err := os.ReadDir(filepath.Join(r.Real, rel))
	if err != nil {
		return ignoreAbsence(err)
	}
	for _, entry := range entries {
		name, inner := entry.Name(), path.Join(rel, entry.Name())
		info, err := entry.Info()
		switch {
		case err != nil:
		case r.Repository != nil && (strings.HasSuffix(name, ".lock") || inner == RealName || inner == excludesFile || strings.HasSuffix("/"+inner, "/logs/refs/remotes")):
		case isGitDir && name == "objects":
			err = r.borrowObjects(inner)
		case isGitDir && name == "lfs": // Git LFS finds the real files beside the borrowed objects
		case isGitDir && (entry.IsDir() && !slices.Contains(mirroredFolders, name) || info.Size() > maxUnknownFile && !isState(name) && !entry.IsDir()):
			err = r.put(inner, info, func() error { return r.root.Symlink(path.Join(r.Real, RealName, inner), inner) })
		case entry.IsDir():
			r.present[inner], r.synced[inner] = true, syncedPath{info, info}
			if err = r.ensureFolder(inner); err == nil {
				err = r.folder(inner, r.holdsGitDirs(rel, isGitDir) && exists(filepath.Join(r.Real, inner, "HEAD")))
			}
		case entry.Type() == fs.ModeSymlink:
			err = r.put(inner, info, func() error {
				target, err := os.Readlink(filepath.Join(r.Real, inner))
				return cmp.Or(err, r.root.Symlink(target, inner))
			})
		case entry.Type().IsRegular():
			err = r.put(inner, info, func() error { return r.copyFile(inner, info, isGitDir && name == "index") })
		}
		if err := ignoreAbsence(err); err != nil {
			return err
		}
	}
	return nil
}

// holdsGitDirs says that a folder lies where Git keeps the folders of submodules and worktrees.
func (r refresh) holdsGitDirs(rel string, isGitDir bool) bool {
	if r.Repository == nil || isGitDir {
		return false
	}
	_, name := r.locate(rel + "/")
	return strings.HasPrefix(name, "modules/") || name == "worktrees/"
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func (r refresh) ensureFolder(rel string) error {
	info, err := r.root.Lstat(rel)
	switch {
	case err == nil && info.IsDir() && info.Mode()&0o700 == 0o700:
		return nil
	case err == nil && info.IsDir():
		return r.root.Chmod(rel, 0o755)
	case err == nil:
		_ = r.root.Remove(rel) // Mkdir reports it
	}
	return r.root.Mkdir(rel, 0o755)
}

// put writes a path of the Copy anew, unless the real one is as it was.
func (r refresh) put(rel string, now fs.FileInfo, write func() error) error {
	r.present[rel] = true
	if was := r.synced[rel]; was.copied != nil && unchanged(was.real, now) {
		return nil
	}
	delete(r.synced, rel)
	if err := cmp.Or(r.root.RemoveAll(rel), write()); err != nil {
		return err
	}
	copied, err := r.root.Lstat(rel)
	r.synced[rel] = syncedPath{now, copied}
	return err
}

// copyFile keeps the date, by which Git tells whether it can trust an index.
func (r refresh) copyFile(rel string, info fs.FileInfo, isIndex bool) error {
	source, err := os.Open(filepath.Join(r.Real, rel))
	if err != nil {
		return err
	}
	if isIndex {
		r.keepIndex(rel, source)
	} else {
		defer source.Close()
	}
	copied, err := r.root.OpenFile(rel, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	if strings.HasSuffix("/"+rel, "/"+stashLog) {
		var list strings.Builder
		_, err = io.Copy(io.MultiWriter(copied, &list), source)
		r.stashes[rel] = list.String()
	} else {
		_, err = io.Copy(copied, source)
	}
	return errors.Join(err, copied.Chmod(info.Mode().Perm()), copied.Close(), r.root.Chtimes(rel, time.Time{}, info.ModTime()))
}

func (c *Copy) keepIndex(rel string, index *os.File) {
	if old := c.indexes[rel]; old != nil {
		old.Close()
	}
	c.indexes[rel] = index
}

// borrowObjects gives the Copy an empty object store that falls back on the real one.
func (r refresh) borrowObjects(rel string) error {
	return errors.Join(r.ensureFolder(rel), r.ensureFolder(rel+"/pack"), r.ensureFolder(rel+"/info"),
		r.writeOwn(rel+"/info/alternates", path.Join(r.Real, RealName, rel)+"\n"))
}

// writeOwn writes a file that is never applied to the real folder.
func (r refresh) writeOwn(rel, text string) error {
	if now, _ := readFile(r.root, rel, int64(len(text))); string(now) == text && now != nil {
		return nil
	}
	return cmp.Or(r.root.RemoveAll(rel), r.root.WriteFile(rel, []byte(text), 0o644))
}

const excludesFile = "info/exclude"

// writeExcludes has Git ignore the hidden files, or `git add -A` would commit their stand-ins.
func (r refresh) writeExcludes() error {
	own, _ := os.ReadFile(filepath.Join(r.Real, excludesFile)) // many repositories have none
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	lines := []string{string(own)}
	for _, hidden := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Repository.Hidden, r.skipped.places, r.skipped.replaced)))) {
		lines = append(lines, "/"+literal.Replace(hidden))
	}
	return cmp.Or(r.ensureFolder("info"), r.writeOwn(excludesFile, strings.Join(lines, "\n")+"\n"))
}

var errNotPlain = errors.New("it is too large, or no regular file")

// readFile reads a regular file that is at most so large.
func readFile(root *os.Root, rel string, limit int64) ([]byte, error) {
	info, err := root.Lstat(rel)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, errNotPlain
	}
	return root.ReadFile(rel)
}
