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
	// With less than roomyDisk free, what can be rebuilt goes. With less than lowDisk, so does the reserve.
	lowDisk   = 1 << 20
	roomyDisk = 16 << 20
)

// relieveDisk gives up the reserve and what can be rebuilt if the disk is full, which may be why a command's output is
// being deleted. Otherwise it makes the reserve. Whatever fails here fails again, and is reported, in the write that follows.
func (w *writeLock) relieveDisk() {
	free, known := w.freeSpace(w.dir)
	reserve := filepath.Join(w.dir, reserveFile)
	if !known {
		return
	} else if free >= roomyDisk {
		_ = durable.Reserve(reserve, min(maxReserve, w.quota/64))
		return
	}
	if free < lowDisk {
		_ = os.Remove(reserve)
	}
	if held, err := w.measureUsage(w.data); err == nil && held.collect() == nil {
		_, _ = w.dropProducts([]*usage{held}, roomyDisk)
		_ = held.collect()
	}
}
