package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"ambit/internal/msg"
)

const (
	// maxReply is about a million tokens, several times the largest output limit of any model.
	maxReply = 4 << 20
	// maxEvent leaves room for an event that repeats the whole reply, with JSON's escapes.
	maxEvent = 3 * maxReply
)

var errLongEvent = msg.New("provider.event_too_large", "the provider sent a stream event over the limit of {limit} MB", maxEvent>>20)

// How long a stream may stay open after the model has stopped: for its usage,
// and after its terminal event, so that the connection can be used again.
const (
	usageGrace = 5 * time.Second
	closeGrace = 100 * time.Millisecond
)

// done is the terminal event of Chat Completions, which gateways add to other protocols too.
const done = "[DONE]"

// Unmarshal decodes an event, skipping fields of an unexpected type.
func Unmarshal(event []byte, into any) error {
	var mismatch *json.UnmarshalTypeError
	if err := json.Unmarshal(event, into); err != nil && !errors.As(err, &mismatch) {
		return Malformed()
	}
	return nil
}

// Malformed is the failure for an event that is not JSON. Skipping the event
// could leave a hole in a call's arguments.
func Malformed() error {
	return &Failure{Message: "the stream broke off or holds an event that is not JSON", Transient: true}
}

// readEvents decodes a stream into reply. It fails unless the model is known to have stopped.
func readEvents(body *watchedBody, reply *Reply, decode func([]byte) error) error {
	lines := &lineReader{source: body}
	// The blank line completes a last event that lacks one.
	source := io.MultiReader(lines, strings.NewReader("\n\n"))
	var data []byte
	for event, err := range sse.Read(source, &sse.ReadConfig{MaxEventSize: maxEvent}) {
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return errLongEvent
		case err != nil && reply.stop != "":
			return nil
		case err != nil:
			return err
		}
		data = append(data[:0], strings.TrimSpace(event.Data)...)
		if err := apply(data, event.Type, reply, decode); err != nil {
			return err
		}
		if reply.closed {
			body.drain(closeGrace)
			return nil
		}
		if reply.stop != "" {
			body.limit, body.keepAlive = min(body.limit, usageGrace), min(body.keepAlive, usageGrace)
		}
	}
	if reply.stop != "" {
		return nil
	}
	return earlyEnd(bytes.TrimSpace(lines.start))
}

// readLines is readEvents for a stream of one JSON object a line.
func readLines(body *watchedBody, reply *Reply, decode func([]byte) error) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		if err := apply(bytes.TrimSpace(lines.Bytes()), "", reply, decode); err != nil {
			return err
		}
		if reply.closed {
			body.drain(closeGrace)
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errLongEvent
	}
	return cmp.Or(lines.Err(), earlyEnd(nil))
}

func apply(data []byte, name string, reply *Reply, decode func([]byte) error) error {
	switch {
	case name == "error":
		return ParseFailure(data)
	case string(data) == done && (reply.stop != "" || reply.EndsWithDone):
		reply.Close()
	case bytes.HasPrefix(data, []byte("{")):
		if err := decode(data); err != nil {
			return err
		}
	}
	return reply.checkSize(len(data))
}

// earlyEnd explains a body that ended without a terminal event, by how it started.
func earlyEnd(start []byte) error {
	if !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("<")) {
		return &Failure{Message: "the stream ended before the reply was finished", Transient: true}
	}
	if bytes.Contains(start, []byte(`"error"`)) && json.Valid(start) {
		return ParseFailure(start)
	}
	return msg.New("provider.not_stream", "the provider did not answer with an event stream. Check its base URL and protocol")
}

// lineReader holds a read back until it has a line end or is full. The event
// parser scans an event from its start after every read, which would take
// quadratic time on a long line that arrives in small pieces.
type lineReader struct {
	source io.Reader
	// start is the beginning of the body.
	start []byte
}

func (r *lineReader) Read(p []byte) (n int, err error) {
	const kept = 4096
	for ended := false; !ended && err == nil && n < len(p); {
		var more int
		more, err = r.source.Read(p[n:])
		ended = bytes.IndexByte(p[n:n+more], '\n') >= 0 || bytes.IndexByte(p[n:n+more], '\r') >= 0
		n += more
	}
	r.start = append(r.start, p[:min(n, kept-len(r.start))]...)
	return n, err
}
