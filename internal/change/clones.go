package change

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/clone"
	"ambit/internal/change/durable"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
)

// clonesFolder holds the baseline's clones. They take no room while their files are unchanged, so the
// quota counts one only once a command has changed its file, which moves it among the copies.
//
// A hard link would be as cheap and work everywhere, but a write in place would change it too.
const clonesFolder = "clones"

// cloner is package clone, which tests replace.
type cloner struct {
	file     func(source *os.File, to string) error
	possible func(source *os.File, folder string) bool
}

func systemCloner() cloner { return cloner{clone.File, clone.Possible} }

func cloneName(n *scan.Node) string {
	return fmt.Sprintf("%x-%x-%x-%x", n.Inode, n.Size, n.Mtime, n.Ctime)
}

func (d dataDir) clonePath(n *scan.Node) string {
	return filepath.Join(d.path(clonesFolder), cloneName(n))
}

// cloneNames is empty if the folder cannot be read, which has its files cloned again.
func (d dataDir) cloneNames() map[string]bool {
	entries, _ := os.ReadDir(d.path(clonesFolder))
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[entry.Name()] = true
	}
	return names
}

func (f pendingFile) cloneable() bool { return f.node.Mode.IsRegular() && !f.node.Is(scan.Generated) }

// canClone tries the first of some files that can be opened.
func (j *Journal) canClone(files []pendingFile) bool {
	folder := j.data.dir
	for _, err := os.Stat(folder); err != nil && folder != filepath.Dir(folder); _, err = os.Stat(folder) {
		folder = filepath.Dir(folder)
	}
	for _, f := range files {
		if !f.cloneable() {
			continue
		}
		if content, err := swap.Open(j.root, f.path(), swap.File); err == nil {
			possible := j.cloner.possible(content.(*os.File), folder)
			content.Close()
			return possible
		}
	}
	return false
}

// cloneFiles settles the files that it can clone, and says whether that was all of them.
func (w *writeLock) cloneFiles(ctx context.Context, round *durable.SyncGroup, files []pendingFile) (all bool, _ error) {
	if len(files) == 0 {
		return true, nil
	}
	if err := errors.Join(w.fault("clone"), os.MkdirAll(w.data.path(clonesFolder), 0o700)); err != nil {
		return false, err
	}
	var cloned atomic.Int64
	err := w.eachFile(ctx, files, func(f pendingFile, content io.ReadSeeker) error {
		if w.cloneFile(f.node, content.(*os.File)) == nil {
			f.settle(scan.Cloned, blob.Sum{})
			cloned.Add(1)
		}
		return nil
	})
	round.Folder(os.Open, w.data.path(clonesFolder))
	return cloned.Load() == int64(len(files)), err
}

// cloneFile gives the clone its name only once it is whole and dated, so one that is there already will do.
func (w *writeLock) cloneFile(n *scan.Node, source *os.File) error {
	name := w.data.clonePath(n)
	if w.data.hasClone(n) {
		return nil
	}
	temp := name + "." + rand.Text()
	if err := w.cloner.file(source, temp); err != nil {
		return err
	}
	err := os.Chtimes(temp, time.Time{}, time.Unix(0, n.Mtime))
	if info, failed := source.Stat(); err == nil && (failed != nil || !nodeStamp(n).Fits(info)) {
		err = blob.ErrNotAsStamped
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return os.Rename(temp, name)
}

func (d dataDir) hasClone(n *scan.Node) bool {
	info, err := os.Lstat(d.clonePath(n))
	return err == nil && nodeStamp(n).Fits(info)
}

// keepClone adds a clone to the copies. It returns the zero Sum if the clone is missing or damaged.
func (d dataDir) keepClone(batch *blob.Batch, n *scan.Node) (blob.Sum, error) {
	if !d.hasClone(n) {
		return blob.Sum{}, nil
	}
	file, err := os.Open(d.clonePath(n))
	if err != nil {
		return blob.Sum{}, err
	}
	defer file.Close()
	batch.Sync(file.Name())
	if n.Size > blob.MaxSize {
		return nodeStamp(n), batch.Keep(file, nodeStamp(n), true)
	}
	return batch.KeepHashed(file, true)
}

// pruneClones removes the clones that a baseline does not name. What it cannot remove, the next call does.
func (d dataDir) pruneClones(baseline *scan.Snapshot) {
	unneeded := d.cloneNames()
	if len(unneeded) == 0 {
		return
	}
	baseline.WalkNotable(func(_ string, n *scan.Node) bool {
		if n.Source == scan.Cloned {
			delete(unneeded, cloneName(n))
		}
		return true
	})
	for name := range unneeded {
		_ = os.Remove(filepath.Join(d.path(clonesFolder), name))
	}
}

// DropClones removes the clones that were made ahead of commands, unless a command is running. Otherwise
// they would keep the room of files that the user deletes. The next command makes them again.
func (j *Journal) DropClones() error {
	if _, err := os.Lstat(j.data.path(clonesFolder)); err != nil {
		return nil // there are none
	}
	lock, err := j.data.tryLock()
	if lock == nil {
		return err
	}
	defer lock.Close()
	if running, err := j.data.list(runningSteps); err != nil || len(running) > 0 {
		return err
	}
	return os.RemoveAll(j.data.path(clonesFolder))
}
