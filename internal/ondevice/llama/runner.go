// Package llama runs a model with llama.cpp's llama-server, as Ambit's own child.
//
// A Runner has one server at most, since a model's context is sized to the whole
// memory. Requests take turns at it. The one whose turn it is starts the server
// if there is none, if it has died, or if it holds another model. The server
// ends when it has been idle for a while, and with Ambit, however that ends.
package llama

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"time"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/ondevice"
	"ambit/internal/provider"
)

// usualIdle is how long a model stays in memory without a request.
const usualIdle = 10 * time.Minute

var errClosed = msg.New("app.shutting_down", "Ambit is shutting down")

// Config sets up a Runner.
type Config struct {
	Environ []string
	// Dir is a private folder for sockets. It is made when it is first needed.
	Dir string
	// Memory returns the machine's, in bytes.
	Memory func() int64
	// Idle, if not zero, replaces the usual time after which a model is unloaded.
	Idle time.Duration
}

// Runner runs the models of one process. It is safe for concurrent use.
type Runner struct {
	config Config
	// life ends with Close.
	life context.Context
	end  func()

	// mutex guards the rest. It is a channel so that waiting for it can be cancelled.
	mutex  chan struct{}
	server *server
	// cancelIdle ends the wait for the server to have been idle long enough.
	cancelIdle func()
}

// New returns a Runner. It starts nothing.
func New(config Config) *Runner {
	r := &Runner{config: config, mutex: make(chan struct{}, 1), cancelIdle: func() {}}
	r.life, r.end = context.WithCancel(context.Background())
	return r
}

// Close ends the server and waits for that. Requests under way fail.
func (r *Runner) Close() {
	r.end()
	r.mutex <- struct{}{}
	r.unload()
	<-r.mutex
}

// Release unloads the model at a path, unless a request is under way.
func (r *Runner) Release(path string) {
	select {
	case r.mutex <- struct{}{}:
		if r.server != nil && r.server.load.path == path {
			r.unload()
		}
		<-r.mutex
	default:
	}
}

func (r *Runner) unload() {
	if r.server != nil {
		r.server.stop()
		r.server = nil
	}
}

// Open returns a model for one conversation, with a context of window tokens. Its first request loads it.
func (r *Runner) Open(file ondevice.Model, window int) (llm.Model, error) {
	if _, err := Find(r.config.Environ); err != nil {
		return nil, err
	}
	if err := file.CheckWindow(window); err != nil {
		return nil, err
	}
	m := &model{runner: r, load: load{name: filepath.Base(file.Name), path: file.Path, sum: file.Source.SHA256, size: file.Weights, window: window}}
	var err error
	m.chat, err = provider.Open(provider.Endpoint{Protocol: provider.Chat, BaseURL: origin + "/v1"}, provider.Options{HTTP: m, Model: m.load.name, ContextWindow: window})
	return m, err
}

// load is what a server is started with. The sum and the size tell a file from an earlier one at its path.
type load struct {
	name, path, sum string
	size            int64
	window          int
}

// serves reports whether a server that has l will do for wanted.
func (l load) serves(wanted load) bool {
	return l.path == wanted.path && l.sum == wanted.sum && l.size == wanted.size && l.window >= wanted.window
}

type model struct {
	runner *Runner
	load   load
	chat   llm.Model
}

// Do implements egress.Doer for chat, which makes requests only during the model's turn.
func (m *model) Do(request *http.Request) (*http.Response, error) { return m.runner.server.Do(request) }

// Stream implements llm.Model.
func (m *model) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	r := m.runner
	notify := func(notice *msg.Message) {
		if emit != nil {
			emit(llm.Notice(notice))
		}
	}
	if err := r.take(ctx, notify); err != nil {
		return llm.Reply{}, err
	}
	defer r.release()
	if err := r.ready(ctx, m.load, notify); err != nil {
		return llm.Reply{}, err
	}
	// The request ends with the server.
	alive, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.server.life, cancel)()
	reply, err := m.chat.Stream(alive, request, emit)
	switch {
	case err == nil || ctx.Err() != nil:
	case r.life.Err() != nil:
		err = errClosed
	case errors.Is(r.server.health(ctx), errGone):
		cure := r.server.exitError(msg.New("device.restarts", "starts again with the next request"))
		err = &llm.RetryableError{Fault: llm.FaultStalled, Reason: msg.New("device.stopped", "{program} stopped in the middle of a request", program), Advice: cure}
		r.unload()
	}
	return reply, err
}

// take waits for the turn.
func (r *Runner) take(ctx context.Context, notify func(*msg.Message)) error {
	select {
	case r.mutex <- struct{}{}:
	default:
		notify(msg.New("loading.busy", "The model on this device is busy; waiting for it."))
		select {
		case r.mutex <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	r.cancelIdle()
	return nil
}

// release gives up the turn, and unloads the model unless another request comes in time.
func (r *Runner) release() {
	defer func() { <-r.mutex }()
	idle, spare := context.WithCancel(r.life)
	timer := time.AfterFunc(cmp.Or(r.config.Idle, usualIdle), func() {
		select {
		case r.mutex <- struct{}{}:
			if idle.Err() == nil {
				r.unload()
			}
			<-r.mutex
		case <-idle.Done():
		}
	})
	r.cancelIdle = func() {
		timer.Stop()
		spare()
	}
}

// ready ensures that the server has a model loaded.
func (r *Runner) ready(ctx context.Context, wanted load, notify func(*msg.Message)) error {
	if r.life.Err() != nil {
		return errClosed
	}
	if r.server != nil && r.server.load.serves(wanted) {
		if !errors.Is(r.server.health(ctx), errGone) {
			return ctx.Err()
		}
		notify(msg.New("device.restarting", "{program} had stopped; starting it again.", program))
	}
	r.unload()
	notify(msg.New("loading.started", "Loading {name} ({size}) with a context of {tokens} tokens.", wanted.name, ondevice.Size(wanted.size), wanted.window))
	if memory := r.config.Memory(); memory > 0 && wanted.size > memory/5*4 {
		notify(msg.New("device.little_memory", "This machine has {size} of memory, so that model may be very slow or fail to load.", ondevice.Size(memory)))
	}
	var err error
	if r.server, err = r.start(ctx, wanted); err != nil {
		return err
	}
	if err = r.server.await(ctx, notify); err != nil {
		r.unload()
	}
	return err
}
