package command

import (
	"context"
	"sync"

	"ambit/internal/change"
)

// firstListing lists the workspace's names while the first command waits for the sandbox's self-test
// and for approval. The command's own listing then has only to catch up, and it reports any failure.
type firstListing struct {
	once    sync.Once
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// start does nothing after its first call, or after stop.
func (l *firstListing) start(ctx context.Context, journal *change.Journal) {
	l.once.Do(func() {
		ctx, l.cancel = context.WithCancel(context.WithoutCancel(ctx))
		l.running.Go(func() { _, _ = journal.Folders().Tree(ctx) })
	})
}

func (l *firstListing) stop() {
	l.once.Do(func() { l.cancel = func() {} })
	l.cancel()
	l.running.Wait()
}
