// Package durable writes files that survive a crash, and detects those that did not.
//
// A SyncGroup syncs many files at once, so that the file system can merge their
// commits and the caller waits once. A sealed file ends in a checksum, so that
// one which a crash cut short is never mistaken for a whole one.
package durable

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// parallelSyncs also bounds the files that a SyncGroup holds open.
const parallelSyncs = 32

// SyncGroup is a set of syncs that may finish in any order.
type SyncGroup struct{ group errgroup.Group }

// NewSyncGroup begins a SyncGroup.
func NewSyncGroup() *SyncGroup {
	r := &SyncGroup{}
	r.group.SetLimit(parallelSyncs)
	return r
}

// File syncs and closes a file that was opened for writing.
func (g *SyncGroup) File(f *os.File) {
	g.group.Go(func() error { return errors.Join(f.Sync(), f.Close()) })
}

// Folder syncs the names in a folder, where the system can.
func (g *SyncGroup) Folder(open func(string) (*os.File, error), name string) {
	if runtime.GOOS == "windows" {
		return
	}
	g.group.Go(func() error {
		f, err := open(name)
		if err == nil {
			err = errors.Join(f.Sync(), f.Close())
		}
		if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, os.ErrPermission) {
			return nil
		}
		return err
	})
}

// Wait returns when everything added so far is on the disk, or has failed.
func (g *SyncGroup) Wait() error { return g.group.Wait() }
