package code

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// maxQueued is how far a server may fall behind in reading before it counts as crashed.
const maxQueued = 256 << 20

// pipes joins a server's output and input.
type pipes struct {
	from *io.PipeReader
	to   *queue
}

func (p *pipes) Read(data []byte) (int, error) { return p.from.Read(data) }

func (p *pipes) Write(data []byte) (int, error) {
	n, err := p.to.Write(data)
	if err != nil {
		p.Close()
	}
	return n, err
}

func (p *pipes) Close() error { return errors.Join(p.from.Close(), p.to.Close()) }

// queue is a pipe whose writer never waits. So a server that has stopped
// reading can hold up only the wait for its answer, which the user can stop.
type queue struct {
	changed *sync.Cond
	unread  bytes.Buffer
	closed  bool
}

func newQueue() *queue { return &queue{changed: sync.NewCond(new(sync.Mutex))} }

func (q *queue) Write(data []byte) (int, error) {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	if q.closed || q.unread.Len() > maxQueued {
		return 0, io.ErrClosedPipe
	}
	q.changed.Broadcast()
	return q.unread.Write(data)
}

func (q *queue) Read(data []byte) (int, error) {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	for !q.closed && q.unread.Len() == 0 {
		q.unread = bytes.Buffer{} // frees what a burst has left
		q.changed.Wait()
	}
	return q.unread.Read(data)
}

// Close drops what has not been read.
func (q *queue) Close() error {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	q.closed, q.unread = true, bytes.Buffer{}
	q.changed.Broadcast()
	return nil
}
