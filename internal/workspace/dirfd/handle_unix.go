//go:build linux || darwin

package dirfd

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const readFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// Handle is an open folder. It is safe for concurrent use, except for Names.
type Handle struct{ fd int }

// Open returns a Handle on a root's own folder.
func Open(root *os.Root) (Handle, error) {
	f, err := root.Open(".")
	if err != nil {
		return Handle{}, err
	}
	defer f.Close()
	return Handle{int(f.Fd())}.openChild(".")
}

func retry[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

func (h Handle) openChild(name string) (Handle, error) {
	if name == ".." {
		return Handle{}, fs.ErrInvalid
	}
	fd, err := retry(func() (int, error) { return unix.Openat(h.fd, name, readFlags|unix.O_DIRECTORY, 0) })
	return Handle{fd}, err
}

// OpenDir opens a folder beneath this one, by a path with slashes.
func (h Handle) OpenDir(rel string) (Handle, error) {
	name, rest, deeper := strings.Cut(rel, "/")
	if !deeper {
		return h.openChild(name)
	}
	if inner, ok := h.openBeneath(rel); ok {
		return inner, nil
	}
	next, err := h.openChild(name)
	if err != nil {
		return next, err
	}
	defer next.Close()
	return next.OpenDir(rest)
}

// Close must be called once.
func (h Handle) Close() { _ = unix.Close(h.fd) }

// Names lists the folder, in no order, or gives ErrTooManyEntries. A Handle can do that once.
func (h Handle) Names(limit int) (names []string, _ error) {
	var buffer [8 << 10]byte
	for len(names) <= limit {
		n, err := unix.ReadDirent(h.fd, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	return nil, ErrTooManyEntries
}

// File opens a regular file by its name. It never waits on a pipe.
func (h Handle) File(name string) (io.ReadSeekCloser, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(h.fd, name, readFlags|unix.O_NONBLOCK, 0) })
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || !fileMode(st.Mode).IsRegular() {
		_ = unix.Close(fd)
		return nil, cmp.Or(err, errNotFile)
	}
	return file(fd), nil
}

// file does without the poller and the finaliser of an os.File.
type file int

func (f file) Read(p []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(int(f), p) })
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (f file) Seek(offset int64, whence int) (int64, error) { return unix.Seek(int(f), offset, whence) }
func (f file) Close() error                                 { return unix.Close(int(f)) }

// Stat describes what has this name, and not what it links to.
func (h Handle) Stat(name string) (Stat, error) {
	var st unix.Stat_t
	if _, err := retry(func() (int, error) { return 0, unix.Fstatat(h.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return Stat{}, err
	}
	return Stat{
		Size: st.Size, Mtime: st.Mtim.Nano(), Ctime: st.Ctim.Nano(), Inode: st.Ino,
		Mode: fileMode(st.Mode), UID: st.Uid, GID: st.Gid,
	}, nil
}

func fileMode[T uint16 | uint32](raw T) fs.FileMode {
	mode := fs.FileMode(raw) & fs.ModePerm
	switch raw & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	if raw&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if raw&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if raw&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}
