package change

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
)

// recordCost is a generous guess at the room that a step with n entries takes.
func recordCost(n int) int64 { return blob.Cost(int64(n)*512) + blob.Cost(0) }

func (j *Journal) dataDirs() ([]dataDir, error) {
	entries, err := os.ReadDir(j.dir)
	var dirs []dataDir
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, openDataDir(filepath.Join(j.dir, entry.Name())))
		}
	}
	return dirs, err
}

func (j *Journal) free(dirs []dataDir) int64 {
	free := j.quota
	for _, s := range dirs {
		free -= s.blobs.Used()
	}
	return free
}

// makeRoom evicts, oldest first and from any workspace that is not being
// written to, until need bytes are free. It returns how many are, which is
// fewer if the run at work and this workspace's baseline leave no more.
func (w *writeLock) makeRoom(need int64) (free int64, err error) {
	dirs, err := w.dataDirs()
	if free = w.free(dirs); err != nil || free >= need {
		return free, err
	}
	var usages []*usage
	for _, s := range dirs {
		if s.dir != w.data.dir {
			lock, _ := s.tryLock()
			if lock == nil {
				continue
			}
			defer lock.Close()
		}
		st, err := w.measureUsage(s)
		if err == nil {
			err = st.collect()
		}
		if err == nil {
			usages = append(usages, st)
		} else if s.dir == w.data.dir {
			return 0, err
		}
	}
	if short := need - w.free(dirs); short > 0 {
		// A little more than is needed, so that the next change does not start over.
		err = evict(usages, short+w.quota/20)
	}
	return w.free(dirs), err
}

// usage lists the saved copies in one workspace's undo folder, and the runs that refer to each.
type usage struct {
	data      dataDir
	sets      []*copySet
	refCounts map[blob.Sum]int
}

// copySet is a run or a baseline.
type copySet struct {
	usage *usage
	// used is when it was last written, in nanoseconds.
	used int64
	// files are its records, oldest first, and cost is the room that they take.
	files  []string
	cost   int64
	copies map[blob.Sum]int64
	pinned bool
}

func (u *usage) add(pinned bool) *copySet {
	h := &copySet{usage: u, copies: map[blob.Sum]int64{}, pinned: pinned}
	u.sets = append(u.sets, h)
	return h
}

func (c *copySet) addFile(path string, used int64) {
	c.files, c.cost, c.used = append(c.files, path), c.cost+fileCost(path), max(c.used, used)
}

func (c *copySet) addCopy(sum blob.Sum, size int64) {
	if _, held := c.copies[sum]; !held && sum != (blob.Sum{}) {
		c.copies[sum] = blob.Cost(size)
		c.usage.refCounts[sum]++
	}
}

func (c *copySet) addSnapshot(s *scan.Snapshot) {
	if s != nil {
		s.Walk(func(_ string, n *scan.Node) bool {
			if n.Source == scan.Saved {
				c.addCopy(n.Sum, n.Size)
			}
			return true
		})
	}
}

func (w *writeLock) measureUsage(s dataDir) (*usage, error) {
	own := s.dir == w.data.dir
	st := &usage{data: s, refCounts: map[blob.Sum]int{}}
	running, err := s.list(runningSteps)
	if err = errors.Join(err, s.prepare()); err != nil {
		return nil, err
	}
	baseline, _, err := s.readBaseline()
	if err != nil {
		return nil, err
	}
	h := st.add(own || len(running) > 0)
	h.addSnapshot(baseline)
	if info, err := os.Stat(s.path(baselineFile)); err == nil {
		h.addFile(s.path(baselineFile), info.ModTime().UnixNano())
	}
	if own {
		h.addSnapshot(w.unsaved)
	}
	runs := map[string]*copySet{}
	for _, folder := range []string{doneSteps, openSteps} {
		if err := st.addSteps(folder, runs); err != nil {
			return nil, err
		}
	}
	if h := runs[runKey(w.run)]; own && h != nil {
		h.pinned = true
	}
	return st, nil
}

func (u *usage) addSteps(folder string, runs map[string]*copySet) error {
	names, err := u.data.list(folder)
	for _, name := range names {
		h := runs[name.run]
		if h == nil {
			h = u.add(false)
			runs[name.run] = h
		}
		h.pinned = h.pinned || folder == openSteps
		h.addFile(u.data.stepPath(folder, name), name.seq)
		st, err := u.data.read(folder, name)
		if err != nil && !isDamage(err) {
			return err
		}
		for _, e := range st.Entries {
			h.addCopy(e.Before.Sum, e.Before.Size)
			h.addCopy(e.After.Sum, e.After.Size)
		}
	}
	return err
}

// collect removes the copies that nothing holds.
func (u *usage) collect() error {
	var records int64
	for _, h := range u.sets {
		records += h.cost
	}
	return u.data.blobs.Collect(func(sum blob.Sum) bool { return u.refCounts[sum] > 0 }, records)
}

// evict drops the oldest runs and baselines until enough bytes are free.
func evict(usages []*usage, enough int64) (err error) {
	var holdings []*copySet
	for _, s := range usages {
		holdings = append(holdings, s.sets...)
	}
	slices.SortFunc(holdings, func(a, b *copySet) int { return cmp.Compare(a.used, b.used) })
	for _, h := range holdings {
		if enough > 0 && !h.pinned {
			freed, err := h.drop()
			if err != nil {
				return err
			}
			enough -= freed
		}
	}
	for _, s := range usages {
		err = errors.Join(err, s.collect())
	}
	return err
}

// drop removes the newest records first. If it is cut short, what remains of a
// run still starts from the true old bytes, and undoing it can at worst conflict.
func (c *copySet) drop() (freed int64, err error) {
	for _, path := range slices.Backward(c.files) {
		if err := os.Remove(path); err != nil {
			return 0, err
		}
	}
	freed, c.cost = c.cost, 0
	for sum, cost := range c.copies {
		if c.usage.refCounts[sum]--; c.usage.refCounts[sum] == 0 {
			freed += cost
		}
	}
	return freed, nil
}
