package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// standIns are the files that one command finds in place of hidden ones. They are
// its alone, so whoever opens one is that command.
type standIns struct {
	dir     string
	watcher *openWatcher

	mu sync.Mutex
	// watches has, by hidden path, the watch on each stand-in that is not yet known to be opened.
	watches map[string]int
	opened  []string
}

// newStandIns writes the stand-ins for those of contents' paths that the job's layout hides.
func (s *Sandbox) newStandIns(job *job, contents map[string][]byte) (*standIns, error) {
	dir, err := os.MkdirTemp(job.private.path, "stand-ins-")
	if err != nil {
		return nil, fmt.Errorf("create the stand-ins for sensitive files: %w", err)
	}
	all := &standIns{dir: dir, watcher: &s.opens, watches: map[string]int{}}
	for path, content := range contents {
		target, _ := resolve(path)
		hidden := job.layout.rules[target]
		if hidden.access != Hidden {
			continue
		}
		hidden.standIn = filepath.Join(dir, strconv.Itoa(len(all.watches)))
		if err := os.WriteFile(hidden.standIn, content, 0o400); err != nil {
			all.close()
			return nil, fmt.Errorf("create the stand-in for %s: %w", path, err)
		}
		job.layout.rules[target], all.watches[path] = hidden, s.opens.add(hidden.standIn)
	}
	return all, nil
}

// list returns the hidden paths whose stand-ins have been opened so far.
func (all *standIns) list() []string {
	all.mu.Lock()
	defer all.mu.Unlock()
	for path, watch := range all.watches {
		if all.watcher.take(watch) {
			all.opened = append(all.opened, path)
			delete(all.watches, path)
		}
	}
	return slices.Sorted(slices.Values(all.opened))
}

// close keeps what list returns.
func (all *standIns) close() {
	if all == nil {
		return
	}
	all.list()
	all.mu.Lock()
	defer all.mu.Unlock()
	clear(all.watches)
	_ = os.RemoveAll(all.dir) // which ends the watches; what stays goes with the private folder
}

// Opened returns the paths of Guard.StandIns that the command has opened so far. Only a
// backend with mounts has stand-ins, and so can tell.
func (p *Process) Opened() (paths []string, known bool) {
	if p.standIns == nil {
		return nil, false
	}
	return p.standIns.list(), true
}
