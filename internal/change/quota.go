package change

import (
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

// makeRoom evicts, from any workspace that is not being
// written to, until need bytes are free. It returns how many are, which is
// fewer if the run at work and this workspace's baseline leave no more.
func (w *writeLock) makeRoom(need int64) (free int64, err error) {
	w.relieveDisk()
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
		err = w.evict(usages, short)
	}
	return w.free(dirs), err
}

// usage lists the saved copies in one workspace's undo folder, and the runs that refer to each.
type usage struct {
	data      dataDir
	sets      []*copySet
	refCounts map[blob.Sum]int
	// stored holds the copies that collect has found; records may name others.
	stored     map[blob.Sum]bool
	provenance provenance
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
	// pinned says that it must not be dropped, and needsAll that none of its copies may be dropped without it.
	pinned, needsAll bool
	isBaseline       bool
	// steps are a run's, and starts is what its paths held before it.
	steps  runNames
	starts map[blob.Sum]bool
}

func (u *usage) add(pinned bool) *copySet {
	h := &copySet{usage: u, copies: map[blob.Sum]int64{}, starts: map[blob.Sum]bool{}, pinned: pinned}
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
	st := &usage{data: s, refCounts: map[blob.Sum]int{}, stored: map[blob.Sum]bool{}, provenance: newProvenance(w.quota)}
	running, err := s.list(runningSteps)
	if err = errors.Join(err, s.prepare()); err != nil {
		return nil, err
	}
	baseline, _, err := s.readBaseline()
	if err != nil {
		return nil, err
	}
	h := st.add(own || len(running) > 0)
	h.isBaseline, h.needsAll = true, true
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
	substituted, err := s.list(substitutions)
	if err != nil {
		return nil, err
	}
	for _, marker := range substituted {
		if h := runs[marker.run]; h != nil {
			h.pinned, h.needsAll = true, true
		}
	}
	for _, marker := range running {
		if h := runs[marker.run]; h != nil {
			h.pinned = true
		}
	}
	if h := runs[runKey(w.run)]; own && h != nil {
		h.pinned = true
	}
	return st, nil
}

func (u *usage) addSteps(folder string, runs map[string]*copySet) error {
	names, err := u.data.list(folder)
	begun := map[[2]string]bool{} // by run and path
	for _, name := range names {
		h := runs[name.run]
		if h == nil {
			h = u.add(false)
			runs[name.run] = h
		}
		h.pinned = h.pinned || folder == openSteps
		h.needsAll = h.needsAll || folder == openSteps
		h.steps = append(h.steps, name)
		h.addFile(u.data.stepPath(folder, name), name.seq)
		st, err := u.data.read(folder, name)
		if err != nil && !isDamage(err) {
			return err
		}
		u.provenance.add(st)
		h.needsAll = h.needsAll || len(st.Destroyed) > 0 // what it produced may be the last copy
		for _, e := range st.Entries {
			if key := [2]string{name.run, e.Path}; !begun[key] {
				begun[key], h.starts[e.Before.Sum] = true, h.starts[e.Before.Sum] || e.Generated == ""
			}
			// What an undo has taken out of the workspace is there for redo.
			h.starts[e.Before.Sum] = h.starts[e.Before.Sum] || st.How == byUndo && u.provenance.unsure[e.Before.Sum] != ""
			h.addCopy(e.Before.Sum, e.Before.Size)
			h.addCopy(e.After.Sum, e.After.Size)
		}
		for _, e := range st.Git {
			h.addCopy(e.Pack, e.PackSize)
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
	needed := func(sum blob.Sum) bool {
		u.stored[sum] = u.refCounts[sum] > 0
		return u.stored[sum]
	}
	return u.data.blobs.Collect(needed, records)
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
	for sum := range c.copies {
		freed += c.release(sum)
	}
	return freed, nil
}

// release lets go of a copy, and returns the room that the next collect will gain by that.
func (c *copySet) release(sum blob.Sum) int64 {
	cost, held := c.copies[sum]
	if !held {
		return 0
	}
	delete(c.copies, sum)
	c.usage.refCounts[sum]--
	if c.usage.refCounts[sum] > 0 || !c.usage.stored[sum] {
		return 0
	}
	return cost
}
