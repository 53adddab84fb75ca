package terminal

import (
	"context"
	"io"
	"os"
	"sync"
)

// keyboard reads a terminal only while someone wants a key. A read cannot be
// cancelled, so one that is given up on serves whoever asks next.
type keyboard struct {
	file *os.File

	mutex   sync.Mutex
	typed   []byte
	reading chan chunk
}

type chunk struct {
	data []byte
	err  error
}

func (k *keyboard) next(ctx context.Context) (byte, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for len(k.typed) == 0 {
		if k.reading == nil {
			k.reading = make(chan chunk, 1)
			go func(done chan<- chunk) {
				buffer := make([]byte, 4096)
				n, err := k.file.Read(buffer)
				done <- chunk{buffer[:n], err}
			}(k.reading)
		}
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case got := <-k.reading:
			k.reading, k.typed = nil, got.data
			if len(got.data) == 0 && got.err != nil {
				return 0, got.err
			}
		}
	}
	key := k.typed[0]
	k.typed = k.typed[1:]
	return key, nil
}

// discard drops the keys typed so far, so that none answers a question not yet shown.
func (k *keyboard) discard() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	discardTyped(k.file)
	k.typed = nil
	select {
	case <-k.reading:
		k.reading = nil
	default:
	}
}

// reader gives one byte a read, so that a buffering reader on top takes no more than it uses.
func (k *keyboard) reader(ctx context.Context) io.Reader {
	return byteReader(func() (byte, error) { return k.next(ctx) })
}

type byteReader func() (byte, error)

func (next byteReader) Read(p []byte) (int, error) {
	key, err := next()
	if err != nil {
		return 0, err
	}
	p[0] = key
	return 1, nil
}
