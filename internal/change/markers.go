package change

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"ambit/internal/change/durable"
)

// writeMarker does not sync that of an intercepted command, whose log is not synced either.
func (d dataDir) writeMarker(round *durable.SyncGroup, marker *step) error {
	if marker.How != intercepted {
		return d.write(round, runningSteps, marker)
	}
	return durable.WriteUnsynced(d.stepPath(runningSteps, marker.name()), func(w *bufio.Writer) error { return gob.NewEncoder(w).Encode(marker) })
}

// alivePath is the file that a command's process keeps locked while it does not hold the write lock.
func (d dataDir) alivePath(marker stepName) string {
	return filepath.Join(d.path(runningSteps), fmt.Sprint("alive.", marker.seq))
}

// isLive says whether a command's process is still there. A scanned foreground
// command's would hold the lock.
func (w *writeLock) isLive(marker stepName) bool {
	if marker.how == DuringCommand {
		return false
	}
	lock, err := tryLock(w.data.alivePath(marker))
	if lock != nil {
		_ = lock.Close()
	}
	return lock == nil && err == nil
}

// commandSteps reads the steps of the command that began at a Seq.
func (d dataDir) commandSteps(began int64) ([]*step, error) {
	names, err := d.list(doneSteps)
	if err != nil {
		return nil, err
	}
	return d.readAll(slices.DeleteFunc(names, func(n stepName) bool { return n.began != began }))
}

func (d dataDir) isDropped(marker stepName) bool {
	_, err := os.Lstat(d.stepPath(runningSteps, marker))
	return errors.Is(err, fs.ErrNotExist)
}

// dropMarker removes the marker last. If alive is set, it is given up only once nothing is left to recover.
func (d dataDir) dropMarker(marker stepName, alive *flock.Flock) error {
	if err := errors.Join(os.RemoveAll(d.confinementPath(marker)), os.RemoveAll(d.commandPath(marker)), os.RemoveAll(d.watchesPath(marker))); err != nil {
		return err
	}
	if alive != nil {
		_ = alive.Close()
	}
	return errors.Join(os.RemoveAll(d.alivePath(marker)), os.RemoveAll(d.stepPath(runningSteps, marker)))
}
