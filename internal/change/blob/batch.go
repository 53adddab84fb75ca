package blob

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"ambit/internal/change/durable"
)

// Batch adds copies to a Store with one wait for the disk. It is safe for
// concurrent use, and ends with Commit or Discard.
type Batch struct {
	store *Store
	syncs *durable.SyncGroup

	mu    sync.Mutex
	temps map[Sum]string
	cost  int64
}

// Batch begins a Batch whose files are synced in the given Round.
func (s *Store) Batch(syncs *durable.SyncGroup) *Batch {
	return &Batch{store: s, syncs: syncs, temps: map[Sum]string{}}
}

// Put saves content unless the Store has a whole copy of it already.
func (b *Batch) Put(content io.ReadSeeker) (Sum, int64, error) {
	sum, size, err := Hash(content)
	if err != nil || b.Has(sum) {
		return sum, size, err
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return sum, size, err
	}
	return b.Stream(content)
}

// Has says whether a whole copy will be in the Store after Commit.
func (b *Batch) Has(sum Sum) bool {
	b.mu.Lock()
	_, added := b.temps[sum]
	b.mu.Unlock()
	return added || b.store.Check(sum) == nil
}

// Stream is Put for content that can be read only once.
func (b *Batch) Stream(content io.Reader) (Sum, int64, error) {
	f, err := os.CreateTemp(b.store.incoming(), "")
	if err != nil {
		return Sum{}, 0, err
	}
	sum, size, err := Hash(io.TeeReader(content, f))
	if err != nil || b.Has(sum) || !b.claim(sum, size, f.Name()) {
		return sum, size, errors.Join(err, f.Close(), os.Remove(f.Name()))
	}
	b.syncs.File(f)
	return sum, size, nil
}

// KeepHashed is Keep for a file that is named by its hash. A link is not synced.
func (b *Batch) KeepHashed(source *os.File, leaving bool) (Sum, error) {
	info, err := source.Stat()
	if err != nil {
		return Sum{}, err
	}
	temp := filepath.Join(b.store.incoming(), rand.Text())
	if !leaving || !linkTo(source.Name(), temp, info) {
		sum, _, err := b.Put(source)
		return sum, err
	}
	sum, size, err := Hash(source)
	if err != nil || b.Has(sum) || !b.claim(sum, size, temp) {
		return sum, errors.Join(err, os.Remove(temp))
	}
	return sum, nil
}

// Sync has a file that is about to be linked on the disk before Commit names it.
func (b *Batch) Sync(name string) { b.syncs.Folder(os.Open, name) }

func (b *Batch) claim(sum Sum, size int64, temp string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, taken := b.temps[sum]; taken {
		return false
	}
	b.temps[sum] = temp
	b.cost += Cost(size)
	return true
}

// Commit waits for the Round and names the copies. The names are on the disk
// after the Round's next Wait.
func (b *Batch) Commit() error {
	if err := b.syncs.Wait(); err != nil || len(b.temps) == 0 {
		return err
	}
	if err := b.store.Charge(b.cost); err != nil {
		return err
	}
	for sum, temp := range b.temps {
		if err := os.Rename(temp, b.store.Path(sum)); err != nil {
			return err
		}
		delete(b.temps, sum)
	}
	b.syncs.Folder(os.Open, b.store.copies())
	return nil
}

// Discard drops the copies that Commit has not named. What it cannot remove,
// the next Prepare does.
func (b *Batch) Discard() {
	_ = b.syncs.Wait()
	for _, temp := range b.temps {
		_ = os.Remove(temp)
	}
}
