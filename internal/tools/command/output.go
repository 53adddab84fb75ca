package command

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/kept"
	"ambit/internal/redact"
)

// output is the way from a command's pipe to its transcript: decoded, stripped
// of escape sequences (which could split a secret), masked, and only then cut.
type output struct {
	decoder, masker io.WriteCloser
	transcript
}

// newOutput returns an output that also passes its first maxLive bytes to live, if that is set.
func newOutput(masker *redact.Masker, live func(string)) *output {
	o := &output{transcript: transcript{live: live, grew: make(chan struct{}, 1)}}
	o.masker = masker.Writer(visibleWriter{&o.transcript})
	o.decoder = transform.NewWriter(&plainWriter{out: o.masker}, unicode.UTF8.NewDecoder())
	return o
}

func (o *output) Write(p []byte) (int, error) { return o.decoder.Write(p) }

// Close passes on an unfinished last line.
func (o *output) Close() error { return errors.Join(o.decoder.Close(), o.masker.Close()) }

// transcript holds what has not been read yet: its head and tail in memory and, once
// it is longer than those, all of it in a kept text.
type transcript struct {
	kept  *kept.Store
	live  func(string)
	shown int
	whole io.Writer
	// grew holds a token while there is something to read.
	grew chan struct{}

	mu         sync.Mutex
	head, tail []byte
	total      int64
	// file is nil while it is not needed, or if it could not be written, which failure says.
	file    *kept.File
	failure error
	// recent ends with the latest output, whether it has been read or not.
	recent []byte
}

const half = maxOutput / 2

func (t *transcript) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if t.whole != nil {
		_, _ = t.whole.Write(p) // the command does not depend on it
	}
	if t.live != nil && t.shown < maxLive {
		t.live(string(p))
		if t.shown += len(p); t.shown >= maxLive {
			t.live(fmt.Sprintf("\n[over %d MB of output: the rest is not shown]\n", maxLive>>20))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.store(p)
	t.total += int64(len(p))
	room := min(half-len(t.head), len(p))
	t.head, t.tail = append(t.head, p[:room]...), append(t.tail, p[room:]...)
	if len(t.tail) > 2*half {
		t.tail = append(t.tail[:0], t.tail[len(t.tail)-half:]...)
	}
	if t.recent = append(t.recent, p...); len(t.recent) > 2*maxOutput {
		t.recent = append(t.recent[:0], t.recent[len(t.recent)-maxOutput:]...)
	}
	t.signal()
	return len(p), nil
}

// signal says that there is something to read.
func (t *transcript) signal() {
	select {
	case t.grew <- struct{}{}:
	default:
	}
}

// store adds p to the kept text, which it begins when the memory would overflow.
func (t *transcript) store(p []byte) {
	if t.kept == nil || t.failure != nil || t.total+int64(len(p)) <= maxOutput {
		return
	}
	if t.file == nil {
		if t.file, t.failure = t.kept.Create(); t.failure != nil {
			return
		}
		p = slices.Concat(t.head, t.tail, p)
	}
	if _, t.failure = t.file.Write(p); t.failure != nil {
		t.file.Close()
		t.file = nil
	}
}

// latest returns the end of all the output, and leaves take's share alone.
func (t *transcript) latest() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ToValidUTF8(string(t.recent[max(len(t.recent)-maxOutput, 0):]), "")
}

// take returns what came since it was last called.
func (t *transcript) take() unread {
	t.mu.Lock()
	defer t.mu.Unlock()
	head, tail, total := t.head, t.tail, t.total
	taken := unread{file: t.file, failure: t.failure, whole: total <= maxOutput}
	t.head, t.tail, t.total, t.file, t.failure = nil, nil, 0, nil, nil
	select {
	case <-t.grew:
	default:
	}
	if taken.whole {
		taken.ends = string(head) + string(tail)
		return taken
	}
	// Cut at the end of a line if one is near, and never inside a character.
	const near = 1 << 10
	tail = tail[len(tail)-half:]
	if i := bytes.LastIndexByte(head, '\n'); i >= half-near {
		head = head[:i+1]
	}
	if i := bytes.IndexByte(tail[:near], '\n'); i >= 0 {
		tail = tail[i+1:]
	}
	first, last := strings.ToValidUTF8(string(head), ""), strings.ToValidUTF8(string(tail), "")
	taken.tail = last
	taken.ends = fmt.Sprintf("%s\n[%d bytes omitted]\n%s", strings.TrimSuffix(first, "\n"), total-int64(len(first)+len(last)), last)
	return taken
}
