package change

import (
	"context"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/scan"
)

// Up to alwaysChecked copies are checked before every command. More are checked before
// a Journal's first command and then once in each checkInterval, so that commands stay cheap.
const (
	alwaysChecked = 1000
	checkInterval = time.Minute
)

// repairCopies saves again the files of a fresh baseline whose copies are missing or cut short.
func (w *writeLock) repairCopies(ctx context.Context, round *durable.SyncGroup, baseline *scan.Snapshot) error {
	w.mu.Lock()
	due := time.Since(w.copiesChecked) >= checkInterval
	w.mu.Unlock()
	var saved []pendingFile
	baseline.WalkNotable(func(folder string, n *scan.Node) bool {
		wanted := due || len(saved) <= alwaysChecked
		if wanted && n.Source == scan.Saved {
			saved = append(saved, pendingFile{folder, n})
		}
		return wanted
	})
	if !due && len(saved) > alwaysChecked {
		return nil
	}
	var damaged []pendingFile
	var cost int64
	for _, f := range saved {
		if !w.data.blobs.HasSize(f.node.Sum, f.node.Size) {
			// The baseline is shared and must not change, so copyFiles settles a stand-in.
			damaged, cost = append(damaged, pendingFile{f.folder, new(*f.node)}), cost+blob.Cost(f.node.Size)
		}
	}
	if len(damaged) > 0 {
		if err := w.copyFiles(ctx, round, damaged, cost); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.copiesChecked = time.Now()
	return nil
}
