//go:build linux || darwin

package scan

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// handle is an open folder. The first comes from os.Root, and each call takes
// one name and follows no link, so none leaves the workspace. os.Root would do
// the same, but allocates a FileInfo for each file.
type handle struct {
	fd int
	// wrapped, once set, owns fd.
	wrapped **os.File
}

func openRoot(root *os.Root) (handle, error) {
	f, err := root.Open(".")
	if err != nil {
		return handle{}, err
	}
	return handle{int(f.Fd()), &f}, nil
}

func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (h handle) openAt(name string, flags int) (handle, error) {
	opened := handle{wrapped: new(*os.File)}
	err := retry(func() (err error) {
		opened.fd, err = unix.Openat(h.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC|flags, 0)
		return err
	})
	return opened, err
}

func (h handle) open(name string) (handle, error) { return h.openAt(name, unix.O_DIRECTORY) }

func (h handle) file() *os.File {
	if *h.wrapped == nil {
		*h.wrapped = os.NewFile(uintptr(h.fd), "")
	}
	return *h.wrapped
}

func (h handle) close() {
	if *h.wrapped != nil {
		_ = (*h.wrapped).Close()
	} else {
		_ = unix.Close(h.fd)
	}
}

// read returns the start of a regular file, or nothing.
func (h handle) read(name string, limit int64) string {
	if stat, err := h.stat(name); err != nil || !stat.Mode.IsRegular() {
		return ""
	}
	f, err := h.openAt(name, unix.O_NONBLOCK)
	if err != nil {
		return ""
	}
	defer f.close()
	text, _ := io.ReadAll(io.LimitReader(f.file(), limit))
	return string(text)
}

func (h handle) stat(name string) (Stat, error) {
	var st unix.Stat_t
	if err := retry(func() error { return unix.Fstatat(h.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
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
