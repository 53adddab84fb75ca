package fuzzy

import (
	"context"
	"sync"
	"time"
)

const (
	// A folder that can be listed within quick is listed anew for each query, which waits for it.
	quickListing = 40 * time.Millisecond
	// A larger one is listed again beside the queries, taking at most one part in rest of the time.
	idleRatio = 4
	// listTimeout bounds a listing, which outlives the query that began it.
	listTimeout = time.Minute
)

// Cache keeps the indexes of the folders that are being searched. The zero value is ready, and safe for concurrent use.
type Cache struct {
	mutex   sync.Mutex
	folders map[string]*folder
}

type folder struct {
	index *Index
	err   error
	// listed is when the latest listing ended, and took how long it was.
	listed, used time.Time
	took         time.Duration
	// listing is closed when the one under way ends; nil if there is none.
	listing chan struct{}
}

// Index returns the index of the folder called key, whose paths list gives.
func (c *Cache) Index(ctx context.Context, key string, list func(context.Context) ([]string, error)) (*Index, error) {
	f, listing := c.refresh(ctx, key, list)
	if listing != nil {
		select {
		case <-listing:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return f.index, f.err
}

// refresh starts a listing if one is due, and returns the one to wait for, if any.
func (c *Cache) refresh(ctx context.Context, key string, list func(context.Context) ([]string, error)) (*folder, <-chan struct{}) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.folders == nil {
		c.folders = map[string]*folder{}
	}
	if c.folders[key] == nil {
		c.folders[key] = &folder{}
	}
	f := c.folders[key]
	f.used = time.Now()
	wait := f.index == nil || f.took < quickListing
	if f.listing == nil && (wait || time.Since(f.listed) > idleRatio*f.took) {
		f.listing = make(chan struct{})
		go c.relist(context.WithoutCancel(ctx), f, list)
	}
	if wait {
		return f, f.listing
	}
	return f, nil
}

func (c *Cache) relist(ctx context.Context, f *folder, list func(context.Context) ([]string, error)) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	began := time.Now()
	var index *Index
	paths, err := list(ctx)
	if err == nil {
		index = NewIndex(paths)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	close(f.listing)
	f.index, f.err, f.listed, f.took, f.listing = index, err, time.Now(), time.Since(began), nil
}

// Drop forgets the folders that have not been searched for a while, and reports whether any are left.
func (c *Cache) Drop(unusedFor time.Duration) (left bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for key, f := range c.folders {
		if time.Since(f.used) >= unusedFor {
			delete(c.folders, key)
		}
	}
	return len(c.folders) > 0
}
