package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// maxMessage bounds what a page can make Ambit hold, as by logging a huge string.
	maxMessage = 32 << 20
	maxUnsent  = 1024
)

var (
	errEnded   = errors.New("the browser has crashed or was killed")
	errHung    = errors.New("the page has stopped answering, perhaps in an endless loop")
	errFlooded = errors.New("the page produced more output than can be read")
)

// params are a command's parameters.
type params = map[string]any

// message is an answer or an event of the DevTools protocol.
type message struct {
	ID      int
	Session string `json:"sessionId"`
	Method  string
	Params  json.RawMessage
	Result  json.RawMessage
	Error   *protocolError
}

// protocolError is the browser's refusal of one command. The connection goes on.
type protocolError struct{ Message string }

func (e *protocolError) Error() string { return e.Message }

// connection speaks the DevTools protocol over a pair of pipes, on which a zero byte ends each message.
type connection struct {
	unsent chan []byte
	// ended is done, with the cause, once the connection is of no more use.
	ended context.Context
	end   context.CancelCauseFunc

	mutex   sync.Mutex
	lastID  int
	waiting map[int]chan message
}

func newConnection() *connection {
	c := &connection{unsent: make(chan []byte, maxUnsent), waiting: map[int]chan message{}}
	c.ended, c.end = context.WithCancelCause(context.Background())
	return c
}

func (c *connection) failure() error { return context.Cause(c.ended) }

// write sends the commands until the connection ends.
func (c *connection) write(to io.WriteCloser) {
	defer to.Close()
	for {
		select {
		case command := <-c.unsent:
			if _, err := to.Write(command); err != nil {
				return // read finds out why
			}
		case <-c.ended.Done():
			return
		}
	}
}

// read passes on the answers, and gives each event to handle, which must not wait for an answer.
func (c *connection) read(from io.ReadCloser, handle func(message)) {
	defer from.Close()
	scanner := bufio.NewScanner(from)
	scanner.Buffer(make([]byte, 64<<10), maxMessage)
	searched := 0
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		at := bytes.IndexByte(data[searched:], 0)
		if at < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := searched + at
		searched = 0
		return end + 1, data[:end], nil
	})
	for scanner.Scan() {
		var m message
		if json.Unmarshal(scanner.Bytes(), &m) != nil {
			continue
		}
		if m.Method != "" {
			handle(m)
		} else if answer := c.forget(m.ID); answer != nil {
			answer <- m
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		c.end(errFlooded)
	}
	c.end(errEnded)
}

func (c *connection) forget(id int) chan message {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}

// send is call without the wait for an answer.
func (c *connection) send(session, method string, parameters params) {
	c.queue(session, method, parameters, nil)
}

func (c *connection) queue(session, method string, parameters params, answer chan message) (id int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.lastID++
	if answer != nil {
		c.waiting[c.lastID] = answer
	}
	encoded, _ := json.Marshal(struct { // parameters hold only plain values
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{c.lastID, session, method, parameters})
	select {
	case c.unsent <- append(encoded, 0):
	default:
		c.end(errFlooded)
	}
	return c.lastID
}

// call sends a command to a tab's session, or with none to the browser, and decodes its result unless that is nil.
// It fails with errHung if the limit passes.
func (c *connection) call(ctx context.Context, limit time.Duration, session, method string, parameters params, result any) error {
	answer := make(chan message, 1)
	defer c.forget(c.queue(session, method, parameters, answer))
	select {
	case m := <-answer:
		if m.Error != nil {
			return m.Error
		} else if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	case <-time.After(limit):
		return errHung
	case <-c.ended.Done():
		return c.failure()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
