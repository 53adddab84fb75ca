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

func (j *Journal) shelves() ([]shelf, error) {
	entries, err := os.ReadDir(j.dir)
	var shelves []shelf
	for _, entry := range entries {
		if entry.IsDir() {
			shelves = append(shelves, openShelf(filepath.Join(j.dir, entry.Name())))
		}
	}
	return shelves, err
}

func (j *Journal) free(shelves []shelf) int64 {
	free := j.quota
	for _, s := range shelves {
		free -= s.blobs.Used()
	}
	return free
}

// makeRoom evicts, oldest first and from any workspace that is not being
// written to, until need bytes are free. It returns how many are, which is
// fewer if the run at work and this workspace's baseline leave no more.
func (t *turn) makeRoom(need int64) (free int64, err error) {
	shelves, err := t.shelves()
	if free = t.free(shelves); err != nil || free >= need {
		return free, err
	}
	var stocks []*stock
	for _, s := range shelves {
		if s.dir != t.shelf.dir {
			lock, _ := s.tryLock()
			if lock == nil {
				continue
			}
			defer lock.Close()
		}
		st, err := t.takeStock(s)
		if err == nil {
			err = st.collect()
		}
		if err == nil {
			stocks = append(stocks, st)
		} else if s.dir == t.shelf.dir {
			return 0, err
		}
	}
	if short := need - t.free(shelves); short > 0 {
		// A little more than is needed, so that the next change does not start over.
		err = evict(stocks, short+t.quota/20)
	}
	return t.free(shelves), err
}

// stock is what a locked shelf holds, and for whom.
type stock struct {
	shelf    shelf
	holdings []*holding
	holders  map[blob.Sum]int
}

// holding is a run or a baseline.
type holding struct {
	stock *stock
	// used is when it was last written, in nanoseconds.
	used int64
	// files are its records, oldest first, and cost is the room that they take.
	files  []string
	cost   int64
	copies map[blob.Sum]int64
	pinned bool
}

func (s *stock) add(pinned bool) *holding {
	h := &holding{stock: s, copies: map[blob.Sum]int64{}, pinned: pinned}
	s.holdings = append(s.holdings, h)
	return h
}

func (h *holding) addFile(path string, used int64) {
	h.files, h.cost, h.used = append(h.files, path), h.cost+fileCost(path), max(h.used, used)
}

func (h *holding) hold(sum blob.Sum, size int64) {
	if _, held := h.copies[sum]; !held && sum != (blob.Sum{}) {
		h.copies[sum] = blob.Cost(size)
		h.stock.holders[sum]++
	}
}

func (h *holding) holdSnapshot(s *scan.Snapshot) {
	if s != nil {
		s.Walk(func(_ string, n *scan.Node) bool {
			if n.Source == scan.Saved {
				h.hold(n.Sum, n.Size)
			}
			return true
		})
	}
}

func (t *turn) takeStock(s shelf) (*stock, error) {
	own := s.dir == t.shelf.dir
	st := &stock{shelf: s, holders: map[blob.Sum]int{}}
	running, err := s.list(runningSteps)
	if err = errors.Join(err, s.prepare()); err != nil {
		return nil, err
	}
	baseline, _, err := s.readBaseline()
	if err != nil {
		return nil, err
	}
	h := st.add(own || len(running) > 0)
	h.holdSnapshot(baseline)
	if info, err := os.Stat(s.path(baselineFile)); err == nil {
		h.addFile(s.path(baselineFile), info.ModTime().UnixNano())
	}
	if own {
		h.holdSnapshot(t.unsaved)
	}
	runs := map[string]*holding{}
	for _, folder := range []string{doneSteps, openSteps} {
		if err := st.addSteps(folder, runs); err != nil {
			return nil, err
		}
	}
	if h := runs[runKey(t.run)]; own && h != nil {
		h.pinned = true
	}
	return st, nil
}

func (s *stock) addSteps(folder string, runs map[string]*holding) error {
	names, err := s.shelf.list(folder)
	for _, name := range names {
		h := runs[name.run]
		if h == nil {
			h = s.add(false)
			runs[name.run] = h
		}
		h.pinned = h.pinned || folder == openSteps
		h.addFile(s.shelf.stepPath(folder, name), name.seq)
		st, err := s.shelf.read(folder, name)
		if err != nil && !isDamage(err) {
			return err
		}
		for _, e := range st.Entries {
			h.hold(e.Before.Sum, e.Before.Size)
			h.hold(e.After.Sum, e.After.Size)
		}
	}
	return err
}

// collect removes the copies that nothing holds.
func (s *stock) collect() error {
	var records int64
	for _, h := range s.holdings {
		records += h.cost
	}
	return s.shelf.blobs.Collect(func(sum blob.Sum) bool { return s.holders[sum] > 0 }, records)
}

// evict drops the oldest holdings until that frees enough.
func evict(stocks []*stock, enough int64) (err error) {
	var holdings []*holding
	for _, s := range stocks {
		holdings = append(holdings, s.holdings...)
	}
	slices.SortFunc(holdings, func(a, b *holding) int { return cmp.Compare(a.used, b.used) })
	for _, h := range holdings {
		if enough > 0 && !h.pinned {
			freed, err := h.drop()
			if err != nil {
				return err
			}
			enough -= freed
		}
	}
	for _, s := range stocks {
		err = errors.Join(err, s.collect())
	}
	return err
}

// drop removes the newest records first. If it is cut short, what remains of a
// run still starts from the true old bytes, and undoing it can at worst conflict.
func (h *holding) drop() (freed int64, err error) {
	for _, path := range slices.Backward(h.files) {
		if err := os.Remove(path); err != nil {
			return 0, err
		}
	}
	freed, h.cost = h.cost, 0
	for sum, cost := range h.copies {
		if h.stock.holders[sum]--; h.stock.holders[sum] == 0 {
			freed += cost
		}
	}
	return freed, nil
}
