//go:build !linux

package names

import "ambit/internal/workspace/dirfd"

// watcher does not exist here: these systems report changes only after a delay.
type watcher struct{}

func sharedWatcher() *watcher { return nil }

func (*watcher) add(dirfd.Handle, *folder, *inbox)                    {}
func (*watcher) remove(*folder)                                       {}
func (*watcher) take(*inbox) (changes map[change]struct{}, lost bool) { return nil, true }
