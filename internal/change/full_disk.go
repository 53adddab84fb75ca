package change

import (
	"os"
	"path/filepath"

	"ambit/internal/change/durable"
)

const (
	// reserveFile holds a little room for the records that lead out of a full disk.
	reserveFile = "reserve"
	maxReserve  = 4 << 20
	// The disk counts as full below lowDisk bytes, and the reserve is made again above roomyDisk.
	lowDisk   = 1 << 20
	roomyDisk = 16 << 20
)

// relieveDisk gives up the reserve and what can be rebuilt if the disk is full, which may be why a command's output is
// being deleted. Otherwise it makes the reserve. Whatever fails here fails again, and is reported, in the write that follows.
func (w *writeLock) relieveDisk() {
	free, known := durable.FreeSpace(w.dir)
	reserve := filepath.Join(w.dir, reserveFile)
	switch {
	case !known:
	case free < lowDisk:
		_ = os.Remove(reserve)
		if held, err := w.measureUsage(w.data); err == nil && held.collect() == nil {
			_, _ = w.dropProducts([]*usage{held}, roomyDisk)
			_ = held.collect()
		}
	case free > roomyDisk:
		_ = durable.Reserve(reserve, min(maxReserve, w.quota/64))
	}
}
