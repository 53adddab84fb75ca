package change

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// droppedFile holds notices about dropped runs, one to a line, until the workspace is next used.
const droppedFile = "dropped"

// evict frees short bytes, and a little more so that the next change does not start over. What can be
// rebuilt goes first: baselines, and then large copies that commands produced. Whole runs go last.
func (w *writeLock) evict(usages []*usage, short int64) error {
	var baselines, runs []*copySet
	for _, u := range usages {
		for _, set := range u.sets {
			if !set.pinned && set.isBaseline {
				baselines = append(baselines, set)
			} else if !set.pinned {
				runs = append(runs, set)
			}
		}
	}
	extra := w.quota / 20
	freed, err := dropOldest(baselines, short+extra, func(baseline *copySet) {
		_ = os.RemoveAll(baseline.usage.data.path(repositoriesFolder)) // it is not counted, and is made again too
	})
	if err == nil {
		var more int64
		more, err = w.dropProducts(usages, short+extra-freed)
		freed += more
	}
	// Runs are not given up for a little room that would not be enough anyway.
	if err == nil && freed < short && roomOf(runs) >= min(short-freed, w.quota/50) {
		err = w.dropRuns(runs, short+extra-freed)
	}
	for _, u := range usages {
		err = errors.Join(err, u.collect())
	}
	return err
}

func dropOldest(sets []*copySet, enough int64, before func(*copySet)) (freed int64, _ error) {
	slices.SortFunc(sets, func(a, b *copySet) int { return cmp.Compare(a.used, b.used) })
	for _, set := range sets {
		if freed >= enough {
			break
		}
		before(set)
		room, err := set.drop()
		if err != nil {
			return freed, err
		}
		freed += room
	}
	return freed, nil
}

// roomOf is the most that dropping the sets could free.
func roomOf(sets []*copySet) (room int64) {
	for _, set := range sets {
		room += set.cost
		for sum, cost := range set.copies {
			if set.usage.stored[sum] {
				room += cost
			}
		}
	}
	return room
}

// dropProducts gives up the oldest large copies that commands produced. The records that name them stay.
func (w *writeLock) dropProducts(usages []*usage, enough int64) (freed int64, err error) {
	type product struct {
		usage *usage
		sum   blob.Sum
	}
	var products []product
	for _, u := range usages {
		for sum := range u.provenance.since {
			needs := func(set *copySet) bool { return set.needs(sum) }
			if u.provenance.isProduct(sum) && !slices.ContainsFunc(u.sets, needs) {
				products = append(products, product{u, sum})
			}
		}
	}
	age := func(p product) int64 { return p.usage.provenance.since[p.sum] }
	slices.SortFunc(products, func(a, b product) int { return cmp.Compare(age(a), age(b)) })
	unsure := map[dataDir][]string{}
	for _, p := range products {
		if freed >= enough {
			break
		}
		before := freed
		for _, set := range p.usage.sets {
			freed += set.release(p.sum)
		}
		if path := p.usage.provenance.unsure[p.sum]; path != "" && freed > before {
			unsure[p.usage.data] = append(unsure[p.usage.data], path)
		}
	}
	for data, paths := range unsure {
		slices.Sort(paths)
		err = errors.Join(err, w.tell(data, msg.New("undo.dropped_output", "To make room, undo dropped its copies of large files that commands had made: {paths}.", enumerate(slices.Compact(paths)))))
	}
	return freed, err
}

// needs says that the set must keep a copy even if a command produced it.
func (c *copySet) needs(sum blob.Sum) bool {
	_, held := c.copies[sum]
	return held && (c.needsAll || c.pinned && c.starts[sum])
}

// dropRuns drops the oldest runs, and tells of the files whose earlier content goes with them.
func (w *writeLock) dropRuns(runs []*copySet, enough int64) error {
	ids, paths := map[dataDir][]string{}, map[dataDir][]string{}
	_, err := dropOldest(runs, enough, func(run *copySet) {
		data := run.usage.data
		if id, lost := run.originals(); len(lost) > 0 {
			ids[data], paths[data] = append(ids[data], id), append(paths[data], lost...)
		}
	})
	for data := range ids {
		slices.Sort(paths[data])
		notice := msg.New("undo.dropped", "To stay under its quota of {quota}, undo dropped old runs ({runs}). They may have held the only copy of what they deleted or replaced: {paths}.",
			sizeText(w.quota), enumerate(ids[data]), enumerate(slices.Compact(paths[data])))
		err = errors.Join(err, w.tell(data, notice))
	}
	return err
}

// tell gives a notice about a workspace's undo data now, if someone listens, and leaves it there unless that is the one.
func (w *writeLock) tell(data dataDir, notice *msg.Message) error {
	if data.dir != w.data.dir {
		w.progress(msg.New("undo.dropped_elsewhere", "In another workspace: {notice}", notice))
	} else if !w.silent {
		w.progress(notice)
		return nil
	}
	return data.leaveNotice(notice)
}

// originals returns a run's ID, and the files that it deleted or replaced and that no command could make again.
func (c *copySet) originals() (run string, paths []string) {
	h, err := c.usage.data.history(c.steps)
	if err != nil {
		return "", nil // it could not be undone anyway
	}
	inWorkspace := map[blob.Sum]bool{}
	for _, l := range h.paths {
		inWorkspace[l.After.Sum] = true
	}
	for path, l := range h.paths {
		rebuildable := c.usage.provenance.isProduct(l.Before.Sum) || InPackageFolder(path)
		if l.Before.Kind == swap.File && !l.undone && !inWorkspace[l.Before.Sum] && !rebuildable {
			paths = append(paths, path)
		}
	}
	return h.first.Origin.Run, paths
}

func (d dataDir) leaveNotice(notice *msg.Message) error {
	f, err := os.OpenFile(d.path(droppedFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(notice), f.Close())
}

// takeNotices returns what leaveNotice has left, once.
func (d dataDir) takeNotices() (notices []*msg.Message) {
	text, err := os.ReadFile(d.path(droppedFile))
	if err != nil || os.Remove(d.path(droppedFile)) != nil {
		return nil
	}
	for line := range bytes.Lines(text) {
		if notice := new(msg.Message); json.Unmarshal(line, notice) == nil {
			notices = append(notices, notice)
		}
	}
	return notices
}
