package change

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// Copying this much or more is announced.
const (
	noticeableFiles = 500
	noticeableBytes = 32 << 20
)

// pendingFile is a file of a new Snapshot whose content has to be secured.
type pendingFile struct {
	folder string
	node   *scan.Node
}

func (f pendingFile) path() string { return scan.Join(f.folder, f.node.Name) }

func (f pendingFile) settle(source scan.Source, sum blob.Sum) {
	f.node.Source, f.node.Sum, f.node.Flags = source, sum, f.node.Flags&^scan.Pending
}

func nodeStamp(n *scan.Node) blob.Sum { return blob.Stamp(n.Inode, n.Size, n.Mtime) }

func pendingFiles(s *scan.Snapshot, wanted func(*scan.Node) bool) (files []pendingFile) {
	s.WalkNotable(func(folder string, n *scan.Node) bool {
		if n.Is(scan.Pending) && wanted(n) {
			files = append(files, pendingFile{folder, n})
		}
		return true
	})
	return files
}

func guessed(n *scan.Node) bool { return n.Source.HasSum() }
func unknown(n *scan.Node) bool { return !n.Source.HasSum() }

// capture settles every Pending file of a new Snapshot: it is found to be held already, or cloned,
// or copied, or marked with the reason why not. The copies are on the disk after the Round's next Wait.
func (w *writeLock) capture(ctx context.Context, round *durable.SyncGroup, s *scan.Snapshot, use cloneUse) error {
	if err := w.eachFile(ctx, pendingFiles(s, guessed), checkGuess); err != nil {
		return err
	}
	plan := w.planCapture(s, use)
	if all, err := w.cloneFiles(ctx, round, plan.clones); err != nil {
		return err
	} else if !all {
		plan = w.planCapture(s, noClones)
	}
	within, overQuota, cost, err := w.fitQuota(plan.copies)
	if err != nil {
		return err
	}
	settleAll(plan.beyond, scan.TooMuch)
	settleAll(overQuota, scan.OverQuota)
	overQuota = slices.DeleteFunc(overQuota[:min(len(overQuota), maxClones)], func(f pendingFile) bool { return !f.cloneable() })
	if w.canClone(overQuota) {
		if _, err := w.cloneFiles(ctx, round, overQuota); err != nil {
			return err
		}
	}
	return w.copyFiles(ctx, round, within, cost)
}

func settleAll(files []pendingFile, why scan.Source) {
	for _, f := range files {
		f.settle(why, blob.Sum{})
	}
}

// fitQuota makes room for copies of some files, and splits them into the first ones, which it holds, and the rest.
func (w *writeLock) fitQuota(files []pendingFile) (within, beyond []pendingFile, cost int64, _ error) {
	if len(files) == 0 {
		return nil, nil, 0, nil
	}
	costs := make([]int64, len(files))
	for i, f := range files {
		if f.node.Size <= blob.MaxSize || !w.data.blobs.HasSize(nodeStamp(f.node), f.node.Size) { // else it was only moved
			costs[i] = blob.Cost(f.node.Size)
			cost += costs[i]
		}
	}
	overhead := recordCost(len(files))
	free, err := w.makeRoom(cost + overhead)
	n := len(files)
	for n > 0 && cost > free-overhead {
		n--
		cost -= costs[n]
	}
	return files[:n], files[n:], cost, err
}

func checkGuess(f pendingFile, content io.ReadSeeker) error {
	if right, err := matchesGuess(f.node, content); err == nil && right {
		f.settle(f.node.Source, f.node.Sum)
	} else {
		f.node.Source = scan.None
	}
	return nil
}

func (w *writeLock) copyFiles(ctx context.Context, round *durable.SyncGroup, files []pendingFile, cost int64) error {
	if len(files) == 0 {
		return nil
	}
	var copied atomic.Int64
	if len(files) >= noticeableFiles || cost >= noticeableBytes {
		w.progress(msg.New("undo.saving", "Saving {count} files ({size}) so that commands can be undone.", len(files), sizeText(cost)))
		defer w.reportEverySecond(func() *msg.Message {
			return msg.New("undo.saved", "Saved {count} of {all} files.", copied.Load(), len(files))
		})()
	}
	batch := w.data.blobs.Batch(round)
	defer batch.Discard()
	err := w.eachFile(ctx, files, func(f pendingFile, content io.ReadSeeker) error {
		defer copied.Add(1)
		err := copyFile(batch, f, content)
		if err != nil && priorityOf(f.node) != workingFile {
			// The disk is too full for it, or it is being written to. Neither need keep every command from running.
			f.settle(scan.CopyFailed, blob.Sum{})
			return nil
		}
		return err
	})
	if err == nil {
		err = w.fault("name copies")
	}
	if err != nil {
		return err
	}
	return batch.Commit()
}

// copyFile stamps a large file, and hashes any other.
func copyFile(batch *blob.Batch, f pendingFile, content io.ReadSeeker) error {
	if f.node.Size > blob.MaxSize {
		file := content.(*os.File)
		stamp, err := stampAsScanned(file, f.node)
		if err != nil {
			return err
		}
		f.settle(scan.Saved, stamp)
		return batch.Keep(file, stamp, false)
	}
	source := &watchedReader{ReadSeeker: content, limit: f.node.Size}
	sum, size, err := batch.Put(source)
	if source.failed {
		f.settle(scan.Unreadable, blob.Sum{})
		return nil
	}
	if err == nil {
		f.settle(scan.Saved, sum)
		f.node.Size = size
	}
	return err
}

// stampAsScanned is nodeStamp with the ID that Windows gives only for an open file.
func stampAsScanned(file *os.File, n *scan.Node) (blob.Sum, error) {
	info, err := file.Stat()
	if err != nil {
		return blob.Sum{}, err
	}
	if !nodeStamp(n).Fits(info) {
		return blob.Sum{}, blob.ErrNotAsStamped
	}
	return blob.Stamp(swap.FileID(file, info), n.Size, n.Mtime), nil
}

// watchedReader tells a file that cannot be read from a store that cannot be
// written. It ends at the size that was budgeted, since a file may be growing;
// the next scan then sees a change.
type watchedReader struct {
	io.ReadSeeker
	limit, read int64
	failed      bool
}

func (w *watchedReader) Read(p []byte) (int, error) {
	if w.read >= w.limit {
		return 0, io.EOF
	}
	n, err := w.ReadSeeker.Read(p[:min(int64(len(p)), w.limit-w.read)])
	w.read += int64(n)
	w.failed = w.failed || err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func (w *watchedReader) Seek(offset int64, whence int) (at int64, err error) {
	w.read, err = w.ReadSeeker.Seek(offset, whence)
	return w.read, err
}

func (w *writeLock) reportEverySecond(report func() *msg.Message) (stop func()) {
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-done:
				return
			case <-ticks:
				w.progress(report())
			}
		}
	}()
	return func() { close(done); <-stopped }
}

// eachFile opens files in parallel. One that cannot be opened is settled as Unreadable.
func (w *writeLock) eachFile(ctx context.Context, files []pendingFile, do func(pendingFile, io.ReadSeeker) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(len(files), 2*runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				f := files[i]
				content, err := swap.Open(w.root, f.path(), swap.Describe(f.node.Mode, 0).Kind)
				if err != nil {
					f.settle(scan.Unreadable, blob.Sum{})
					continue
				}
				if err := errors.Join(do(f, content), content.Close(), ctx.Err()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
