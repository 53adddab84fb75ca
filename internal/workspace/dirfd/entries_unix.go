//go:build linux || darwin

package dirfd

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Entries gives each name in the folder and its type, as in Stat, until each returns false.
// A name's bytes last for that call only. A Handle can be listed once.
func (h Handle) Entries(each func(name []byte, kind fs.FileMode) bool) error {
	buffer := buffers.Get().(*direntBuffer)
	defer buffers.Put(buffer)
	for {
		n, err := retry(func() (int, error) { return unix.ReadDirent(h.fd, buffer[:]) })
		if n <= 0 {
			return err
		}
		for rest := buffer[:n]; len(rest) > 0; {
			var name []byte
			var raw byte
			name, raw, rest = cutDirent(rest)
			if string(name) == "." || string(name) == ".." {
				continue
			}
			kind, err := h.typeOf(name, raw)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil || !each(name, kind) {
				return err
			}
		}
	}
}

type direntBuffer [16 << 10]byte

var buffers = sync.Pool{New: func() any { return new(direntBuffer) }}

func cutDirent(records []byte) (name []byte, raw byte, rest []byte) {
	var layout unix.Dirent
	length := binary.NativeEndian.Uint16(records[unsafe.Offsetof(layout.Reclen):])
	name, _, _ = bytes.Cut(records[unsafe.Offsetof(layout.Name):length], []byte{0})
	return name, records[unsafe.Offsetof(layout.Type)], records[length:]
}

// typeOf needs a call only on a file system whose listings have no types.
func (h Handle) typeOf(name []byte, raw byte) (fs.FileMode, error) {
	switch raw {
	case unix.DT_REG:
		return 0, nil
	case unix.DT_DIR:
		return fs.ModeDir, nil
	case unix.DT_LNK:
		return fs.ModeSymlink, nil
	case unix.DT_UNKNOWN:
		stat, err := h.Stat(string(name))
		return stat.Mode.Type(), err
	}
	return fs.ModeIrregular, nil
}
