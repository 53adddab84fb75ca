//go:build linux || darwin

package swap

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"ambit/internal/msg"
)

const nonBlocking = unix.O_NONBLOCK

func inspect(f *os.File, info fs.FileInfo) (owner *Owner, id uint64, linked bool) {
	stat := info.Sys().(*syscall.Stat_t)
	return &Owner{UID: int(stat.Uid), GID: int(stat.Gid), Attributes: attributes(int(f.Fd()))}, stat.Ino, stat.Nlink > 1
}

// attributes leaves out those that certify the old content, which the kernel
// would drop or renew on a write in place too.
func attributes(fd int) map[string][]byte {
	names := fetch(func(buffer []byte) (int, error) { return unix.Flistxattr(fd, buffer) })
	if len(names) == 0 {
		return nil
	}
	found := map[string][]byte{}
	for name := range strings.SplitSeq(string(names), "\x00") {
		switch name {
		case "", "security.capability", "security.ima", "security.evm", "com.apple.provenance":
		default:
			found[name] = fetch(func(buffer []byte) (int, error) { return unix.Fgetxattr(fd, name, buffer) })
		}
	}
	return found
}

// fetch asks for a value's size, then for the value.
func fetch(get func([]byte) (int, error)) []byte {
	size, err := get(nil)
	if err != nil || size == 0 {
		return nil
	}
	buffer := make([]byte, size)
	if size, err = get(buffer); err != nil {
		return nil
	}
	return buffer[:size]
}

// apply makes a new file belong to o.
func (o *Owner) apply(f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	has, _, _ := inspect(f, info)
	if has.UID != o.UID || has.GID != o.GID {
		// Only root can give a file away. Anyone else who may replace it becomes its owner.
		if f.Chown(o.UID, o.GID) != nil {
			if err := f.Chown(-1, o.GID); err != nil {
				return msg.New("undo.group_not_kept", "its group {group} cannot be kept: {cause}", o.GID, err)
			}
		}
	}
	for name, value := range o.Attributes {
		if inherited, ok := has.Attributes[name]; ok && bytes.Equal(inherited, value) {
			continue
		}
		if err := unix.Fsetxattr(int(f.Fd()), name, value, 0); err != nil {
			return msg.New("undo.attribute_not_kept", "its attribute {name} cannot be kept: {cause}", name, err)
		}
	}
	return nil
}

// Inode is 0 where the system's FileInfo has none.
func Inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// LinkCount is how many names a file has, or 1 where the system's FileInfo does not say.
func LinkCount(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

// linkCopy gives a saved copy a name in the workspace, if it has the mode and owner that the file should have.
func linkCopy(root *os.Root, name, copyPath string, want State) bool {
	info, err := os.Lstat(copyPath)
	if err != nil || !want.Sum.Fits(info) || Describe(info.Mode(), 0).Mode != want.Mode {
		return false
	}
	if stat := info.Sys().(*syscall.Stat_t); want.Owner == nil || int(stat.Uid) != want.Owner.UID || int(stat.Gid) != want.Owner.GID {
		return false
	}
	folder, err := root.Open(path.Dir(name))
	if err != nil {
		return false
	}
	defer folder.Close()
	return unix.Linkat(unix.AT_FDCWD, copyPath, int(folder.Fd()), path.Base(name), 0) == nil
}
