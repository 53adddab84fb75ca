package intercept

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// removedSuffix ends what a link in /proc says of a file whose name has been removed.
const removedSuffix = " (deleted)"

var errUnnamed = errors.New("the file has no name that is known")

// view is the file system as the first process sees it, in which paths are given.
type view struct {
	// changed says that some process may have another root or other mounts.
	changed atomic.Bool

	mutex  sync.Mutex
	root   int
	opened bool
}

// openRoot takes the root from the first caller that can be inspected. It stays open until close.
func (v *view) openRoot(caller process) (int, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.opened {
		return v.root, nil
	}
	if v.changed.Load() {
		return 0, errUnnamed
	}
	var err error
	v.root, err = openPath(unix.AT_FDCWD, caller.entry("root"), 0)
	v.opened = err == nil
	return v.root, err
}

// change is called before a process changes its root or its mounts.
func (v *view) change(caller process) {
	_, _ = v.openRoot(caller) // without it, every later call is Unknown
	v.changed.Store(true)
}

func (v *view) close() {
	if v.opened {
		unix.Close(v.root)
	}
}

// resolve returns the real path of a file. It gives "" if the call will fail or its file
// is in no folder, as a pipe is not, and an error if it cannot tell.
func (v *view) resolve(caller process, file lookup) (string, error) {
	if file.path == "" && !file.orFolder || !file.follow && endsInDots(file.path) {
		return "", nil
	}
	root, err := v.openRoot(caller)
	if err != nil {
		return "", err
	}
	if !v.changed.Load() && !file.inFolder {
		if resolved, ok := resolvePlain(root, caller, file); ok {
			return resolved, nil
		}
	}
	return v.walk(caller, file)
}

func endsInDots(given string) bool {
	last := path.Base(given)
	return given != "" && (last == "." || last == "..")
}

// resolvePlain is the quick way for a path with no link in it and no "..".
func resolvePlain(root int, caller process, file lookup) (string, bool) {
	if strings.Contains(file.path, "..") {
		return "", false
	}
	start := "/"
	if !path.IsAbs(file.path) {
		start, _ = readLink(unix.AT_FDCWD, caller.descriptor(file.folder))
		if !path.IsAbs(start) || strings.HasSuffix(start, removedSuffix) {
			return "", false
		}
	}
	whole := path.Join(start, file.path)
	followed, flags := whole, uint64(0)
	if !file.follow && file.path != "" {
		followed, flags = path.Dir(whole), unix.O_DIRECTORY
	}
	if followed == start {
		return whole, true
	}
	fd, err := openWithoutLinks(root, followed, flags)
	if err == nil {
		unix.Close(fd)
	}
	return whole, err == nil || errors.Is(err, unix.ENOENT)
}

// name returns the real path of what one of this process's descriptors refers to, as resolve does.
func (v *view) name(fd int) (string, error) {
	name, err := readLink(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(fd))
	if errors.Is(err, unix.ENAMETOOLONG) {
		return v.longName(fd)
	} else if err != nil || !path.IsAbs(name) {
		return "", err
	}
	removed := strings.HasSuffix(name, removedSuffix)
	if !removed && !v.changed.Load() || v.holds(name, fd) {
		return name, nil
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return "", err
	}
	kind := stat.Mode & unix.S_IFMT
	// What O_TMPFILE made has only the names that were seen being made.
	temporary := path.Base(name) == fmt.Sprint("#", stat.Ino, removedSuffix)
	if stat.Nlink == 0 || temporary || removed && kind == unix.S_IFDIR || kind == unix.S_IFCHR || inProc(fd) {
		return "", nil
	}
	return "", errUnnamed
}

// holds reports whether a path leads to a descriptor's file.
func (v *view) holds(name string, fd int) bool {
	found, err := openWithoutLinks(v.root, name, unix.O_NOFOLLOW)
	if err != nil {
		return false
	}
	defer unix.Close(found)
	return sameFile(found, "", fd)
}

// longName is name for a folder whose path is too long for /proc to give.
func (v *view) longName(fd int) (string, error) {
	above, err := unix.Openat(fd, "..", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", errUnnamed
	}
	parent := os.NewFile(uintptr(above), "..")
	defer parent.Close()
	entries, _ := parent.Readdirnames(-1) // the folder may be among those that were read
	for _, entry := range entries {
		if sameFile(above, entry, fd) {
			return v.nameBeneath(above, entry)
		}
	}
	return "", errUnnamed
}

func (v *view) nameBeneath(folder int, rest string) (string, error) {
	name, err := v.name(folder)
	if name == "" {
		return "", err
	}
	return path.Join(name, rest), nil
}

// sameFile reports whether an entry of a folder, or with no entry the folder itself, is a descriptor's file.
func sameFile(folder int, entry string, fd int) bool {
	var a, b unix.Stat_t
	err := errors.Join(unix.Fstatat(folder, entry, &a, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH), unix.Fstat(fd, &b))
	return err == nil && a.Dev == b.Dev && a.Ino == b.Ino
}

func inProc(fd int) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(fd, &system) == nil && system.Type == unix.PROC_SUPER_MAGIC
}

func openPath(folder int, name string, flags int) (int, error) {
	return unix.Openat(folder, name, flags|unix.O_PATH|unix.O_CLOEXEC, 0)
}

func openWithoutLinks(root int, name string, flags uint64) (int, error) {
	return unix.Openat2(root, name, &unix.OpenHow{Flags: flags | unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS})
}

func readLink(folder int, name string) (string, error) {
	var buffer [unix.PathMax]byte
	n, err := unix.Readlinkat(folder, name, buffer[:])
	return string(buffer[:max(n, 0)]), err
}
