package change

import (
	"cmp"
	"context"
	"errors"
	"io"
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

// baselineQuota bounds the copies of files that nothing has changed yet, so that runs have room.
func (j *Journal) baselineQuota() int64 { return j.quota / 4 * 3 }

func savedCost(s *scan.Snapshot) (cost int64) {
	s.WalkNotable(func(_ string, n *scan.Node) bool {
		if n.Source == scan.Saved {
			cost += blob.Cost(n.Size)
		}
		return true
	})
	return cost
}

func pendingFiles(s *scan.Snapshot, wanted func(*scan.Node) bool) (files []pendingFile) {
	s.WalkNotable(func(folder string, n *scan.Node) bool {
		if n.Is(scan.Pending) && wanted(n) {
			files = append(files, pendingFile{folder, n})
		}
		return true
	})
	return files
}

func guessed(n *scan.Node) bool { return n.Source.HasContent() }
func unknown(n *scan.Node) bool { return !n.Source.HasContent() }

// fit splits files into those that the room holds and the rest. The smallest
// come first: they are the likeliest to be someone's work.
func fit(files []pendingFile, room int64) (within, beyond []pendingFile, cost int64) {
	slices.SortStableFunc(files, func(a, b pendingFile) int { return cmp.Compare(a.node.Size, b.node.Size) })
	for i, f := range files {
		if cost+blob.Cost(f.node.Size) > room {
			return files[:i], files[i:], cost
		}
		cost += blob.Cost(f.node.Size)
	}
	return files, nil, cost
}

// capture settles every Pending file of a new Snapshot: it is found to be held
// already, or copied, or marked with the reason why not. The copies are on the
// disk after the Round's next Wait.
func (w *writeLock) capture(ctx context.Context, round *durable.SyncGroup, s *scan.Snapshot) error {
	if err := w.eachFile(ctx, pendingFiles(s, guessed), checkGuess); err != nil {
		return err
	}
	files := pendingFiles(s, unknown)
	if len(files) == 0 {
		return nil
	}
	within, _, cost := fit(files, w.baselineQuota()-savedCost(s))
	if len(within) > 0 {
		overhead := recordCost(len(files))
		free, err := w.makeRoom(cost + overhead)
		if err != nil {
			return err
		}
		within, _, cost = fit(within, free-overhead)
	}
	for _, f := range files[len(within):] {
		f.settle(scan.OverQuota, blob.Sum{})
	}
	return w.copyFiles(ctx, round, within, cost)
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
		source := &watchedReader{ReadSeeker: content, limit: f.node.Size}
		sum, size, err := batch.Put(source)
		if source.failed {
			f.settle(scan.Unreadable, blob.Sum{})
			return nil
		}
		f.settle(scan.Saved, sum)
		f.node.Size = size
		copied.Add(1)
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
