// Package browser runs a model in an open tab of the workbench.
//
// A tab is only the chat driver's transport: it is given a request and reports
// the reply, while tools, consent and storage stay in this process. Requests
// take turns. When one finds no host, every tab is told, and the first to
// answer is the host until it goes, falls silent or has been idle for a while.
// Only the host learns a turn's id, so no other tab can answer it.
package browser

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"ambit/internal/msg"
)

// idleLimit is how long a model stays in a tab without a request.
const idleLimit = 10 * time.Minute

// ErrTurnEnded says that a turn was stopped, has ended or has gone to another tab.
var ErrTurnEnded = msg.New("browser.turn_over", "that turn is over")

// Turn is a request for the host to answer.
type Turn struct {
	ID    string
	Model Load
	// Request is a body of Chat Completions.
	Request string
}

// Load is what a tab loads. While it stays equal, the loaded model will do.
type Load struct {
	Name   string
	Size   int64
	Window int
	// Version tells a file from another of the same name.
	Version string
}

// Report is the progress of a turn. An empty one says that the tab is still there.
type Report struct {
	// Loading is how much of the model is loaded, in per cent.
	Loading int
	// Threads is set once the model is ready, and GPU with it if the model is on WebGPU.
	Threads int
	GPU     bool
	// Chunks are the next events of the reply, each in JSON.
	Chunks []string
	// Done or Error ends the turn.
	Done  bool
	Error string
}

// Bridge joins the models of one process to the workbench's tabs. It is safe for concurrent use.
type Bridge struct {
	call func()
	// queue has room for the one request whose turn it is.
	queue chan struct{}

	mutex sync.Mutex
	host  *tab
	// vacancy, while a request waits for a host, has room for one.
	vacancy chan *tab
}

// tab is a host.
type tab struct {
	life  context.Context
	leave func()
	// turn is guarded by the bridge's mutex, and changed holds word that it has changed.
	turn    *exchange
	changed chan struct{}
}

// New returns a Bridge. Call tells every tab that a host is wanted.
func New(call func()) *Bridge { return &Bridge{call: call, queue: make(chan struct{}, 1)} }

// Host makes a tab the host, if one is wanted, and otherwise returns at once. Send is given the turn
// that the tab should be working on, or nil for none, whenever that changes. When Host returns, the
// tab should unload its model.
func (b *Bridge) Host(ctx context.Context, send func(*Turn) error) error {
	t := &tab{changed: make(chan struct{}, 1)}
	t.life, t.leave = context.WithCancel(ctx)
	defer t.leave()
	if !b.admit(t) {
		return nil
	}
	var sent *Turn
	for idle := time.After(idleLimit); ; {
		select {
		case <-t.life.Done():
			return nil
		case <-idle:
			return nil
		case <-t.changed:
		}
		var turn *Turn
		if e := b.turnOf(t); e != nil {
			turn, idle = &e.Turn, nil
		} else {
			idle = time.After(idleLimit)
		}
		if turn == sent { // the change was seen early, along with the one before it
			continue
		}
		sent = turn
		if err := send(turn); err != nil {
			return err
		}
	}
}

// Dismiss ends the host's stream, if there is one.
func (b *Bridge) Dismiss() {
	if t := b.present(); t != nil {
		t.leave()
	}
}

func (b *Bridge) admit(t *tab) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.vacancy == nil {
		return false
	}
	b.vacancy <- t
	b.host, b.vacancy = t, nil
	return true
}

// present returns the host, or nil.
func (b *Bridge) present() *tab {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.host == nil || b.host.life.Err() != nil {
		return nil
	}
	return b.host
}

// await returns the host, once there is one. Only the request whose turn it is may call it.
func (b *Bridge) await(ctx context.Context, notify func(*msg.Message)) (*tab, error) {
	if t := b.present(); t != nil {
		return t, nil
	}
	vacancy := make(chan *tab, 1)
	b.setVacancy(vacancy)
	defer b.setVacancy(nil)
	b.call()
	for late := time.After(grace); ; {
		select {
		case t := <-vacancy:
			return t, nil
		case <-late:
			notify(noTab)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (b *Bridge) setVacancy(vacancy chan *tab) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.vacancy = vacancy
}

func (b *Bridge) turnOf(t *tab) *exchange {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return t.turn
}

// assign gives a tab a turn, or with nil takes it away.
func (b *Bridge) assign(t *tab, e *exchange) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	t.turn = e
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

func (b *Bridge) find(id string) (*exchange, error) {
	if t := b.present(); t != nil {
		if e := b.turnOf(t); e != nil && e.ID == id {
			return e, nil
		}
	}
	return nil, ErrTurnEnded
}

// File opens the model of a turn under way. A tab can have no other file this way.
func (b *Bridge) File(id string) (*os.File, error) {
	e, err := b.find(id)
	if err != nil {
		return nil, err
	}
	return os.Open(e.model.path)
}

// Report hands a tab's progress to the request whose turn it is.
func (b *Bridge) Report(ctx context.Context, id string, report Report) error {
	e, err := b.find(id)
	if err != nil {
		return err
	}
	select {
	case e.reports <- report:
		return nil
	case <-e.closed:
	case <-ctx.Done():
	}
	return cmp.Or[error](ctx.Err(), ErrTurnEnded)
}
