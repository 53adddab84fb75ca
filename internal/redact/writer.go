package redact

import (
	"bytes"
	"io"

	"ambit/internal/truncate"
)

const (
	// maxPending is how much of one line a Writer holds before it passes some on.
	maxPending = 64 << 10
	// holdBack is what it then keeps, in case a secret has begun there.
	holdBack = 16 << 10
)

// Writer returns a writer that masks what it passes on to w. It holds back an
// unfinished line, up to a fixed size, until the line ends or Close is called.
// Close does not close w. The writer is not safe for concurrent use.
func (m *Masker) Writer(w io.Writer) io.WriteCloser {
	return &writer{out: w, stream: m.Stream()}
}

type writer struct {
	out     io.Writer
	stream  *Stream
	pending []byte
	// sent counts the bytes at the start of pending that were passed on, and are
	// kept because they may name a secret that follows.
	sent int
	// inSecret says that a secret too long to hold is still going on.
	inSecret bool
}

func (w *writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		piece := rest[:min(len(rest), maxPending)]
		rest = rest[len(piece):]
		if err := w.take(piece); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (w *writer) take(piece []byte) error {
	if w.inSecret {
		piece = piece[forward(string(piece), 0, isOpaque):]
		w.inSecret = len(piece) == 0
	}
	w.pending = append(w.pending, piece...)
	if i := bytes.LastIndexAny(piece, "\r\n"); i >= 0 {
		return w.sendLines(len(w.pending) - len(piece) + i + 1)
	}
	if len(w.pending) > maxPending {
		return w.sendPartOfLine()
	}
	return nil
}

func (w *writer) Close() error { return w.sendLines(len(w.pending)) }

func (w *writer) sendLines(end int) error {
	text := string(w.pending[:end])
	_, err := w.send(text, end)
	w.pending, w.sent = append(w.pending[:0], w.pending[end:]...), 0
	return err
}

func (w *writer) sendPartOfLine() error {
	text := string(w.pending)
	end := truncate.Boundary(text, len(text)-holdBack)
	before := *w.stream
	end, err := w.send(text, end)
	keep := end - 2*maxName
	if w.inSecret = end == len(text); w.inSecret {
		keep = end
	}
	// What is kept will be scanned again, so the stream's state goes back to that point.
	*w.stream = before
	w.stream.Skip(text[:keep])
	w.pending, w.sent = append(w.pending[:0], text[keep:]...), end-keep
	return err
}

// send passes on text[w.sent:end], and more if end is inside a secret. It returns where it stopped.
func (w *writer) send(text string, end int) (int, error) {
	var spans []Span
	for _, span := range w.stream.Find(text) {
		if span.End > w.sent && span.Start < end {
			end = max(end, span.End)
			spans = append(spans, Span{max(span.Start-w.sent, 0), span.End - w.sent, span.Placeholder})
		}
	}
	if end == w.sent {
		return end, nil
	}
	_, err := io.WriteString(w.out, Replace(text[w.sent:end], spans))
	return end, err
}
