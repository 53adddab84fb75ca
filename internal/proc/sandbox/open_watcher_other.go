//go:build !linux

package sandbox

// openWatcher has nothing to watch where there are no mounts.
type openWatcher struct{}

func (*openWatcher) add(string) int { return -1 }
func (*openWatcher) take(int) bool  { return true }
func (*openWatcher) close()         {}
