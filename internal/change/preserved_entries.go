package change

import (
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
)

// readPreserved returns a command's log, up to any record that a crash cut short.
func (d dataDir) readPreserved(marker stepName) (records []preserved) {
	file, err := os.Open(filepath.Join(d.preservedPath(marker), preservedLog))
	if err != nil {
		return nil
	}
	defer file.Close()
	for log := gob.NewDecoder(file); ; {
		var record preserved
		if log.Decode(&record) != nil {
			return records
		}
		records = append(records, record)
	}
}

// unexplained drops the gaps that a log fills.
func unexplained(gaps []scan.Gap, records []preserved) []scan.Gap {
	// saved holds each logged path and the folders above it, and says whether all that is logged there was saved.
	saved := map[string]bool{}
	for _, record := range records {
		for rel := record.Path; rel != "."; rel = path.Dir(rel) {
			all, known := saved[rel]
			saved[rel] = !record.Unsaved && (all || !known)
		}
	}
	return slices.DeleteFunc(gaps, func(gap scan.Gap) bool {
		return saved[gap.Path] && gap.Why != scan.Repository && gap.Why != scan.Special && !gap.Why.InGit()
	})
}

// preservedCost is a guess at the room that addPreserved takes.
func preservedCost(records []preserved) int64 {
	cost := recordCost(len(records))
	for _, record := range records {
		cost += blob.Cost(record.Before.Size)
	}
	return cost
}

// addPreserved adds to an ended command's step the logged paths that have changed, and returns those that it cannot add.
func (w *writeLock) addPreserved(round *durable.SyncGroup, st *step, dir string, records []preserved) (gaps []scan.Gap, _ error) {
	scanned := map[string]bool{}
	for _, e := range st.Entries {
		scanned[e.Path] = true
	}
	batch, view := w.data.blobs.Batch(round), swap.NewView(w.root)
	defer batch.Discard()
	for _, record := range records {
		if record.Lost {
			gaps = append(gaps, scan.Gap{Path: record.Path, Why: scan.OverQuota, Destroyed: true})
		}
		if record.Unsaved || record.Before.Kind == swap.Special || scanned[record.Path] || w.unchanged(record) {
			continue
		}
		e := entry{Path: record.Path, Before: record.Before}
		now, err := view.Lookup(e.Path, record.Before)
		if e.After = now.State; err != nil {
			e.After = swap.State{Kind: swap.File}
		}
		if record.Copy != "" {
			sum, size, err := batch.Link(filepath.Join(dir, record.Copy))
			if errors.Is(err, fs.ErrNotExist) || err == nil && size != e.Before.Size { // after a power loss
				gaps = append(gaps, scan.Gap{Path: e.Path, Why: scan.Unreadable, Destroyed: true})
				continue
			} else if err != nil {
				return nil, err
			}
			e.Before.Sum = sum
		}
		if e.After.HasContent() && e.After.Unknown() {
			gaps = append(gaps, scan.Gap{Path: e.Path, Why: scan.OverQuota})
		}
		if e.Before.Same(e.After) || e.Before.Kind == swap.Absent && e.After.Unknown() {
			continue
		}
		// The new content is needed now only for a diff. An undo saves it before replacing it.
		if e.After.HasContent() && e.After.Size <= maxDiffed {
			_ = w.savePreimage(batch, swap.Move{Path: e.Path, From: now})
		}
		st.Entries = append(st.Entries, e)
	}
	slices.SortFunc(st.Entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	return gaps, batch.Commit()
}

func (w *writeLock) unchanged(record preserved) bool {
	if record.Stat == (scan.Stat{}) {
		return false
	}
	stat, err := w.stat(record.Path)
	return err == nil && stat == record.Stat
}
