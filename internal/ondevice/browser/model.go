package browser

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/ondevice"
	"ambit/internal/provider"
	"ambit/internal/provider/fit"
)

const (
	// grace is how long an open tab may take to answer the call for a host.
	grace = 3 * time.Second
)

var noTab = msg.New("loading.no_tab", "Waiting for a tab of the workbench, in which this model runs. `ambit` opens one.")

// errLeft counts as a stall, which gets few attempts, since a model that is too large can crash each tab.
var errLeft = &llm.RetryableError{
	Fault:  llm.FaultStalled,
	Reason: msg.New("browser.tab_left", "the tab that ran the model was closed, reloaded or stopped answering"),
	Advice: msg.New("advice.keep_tab", "Keep a tab of the workbench open, and try again"),
}

// ErrNoWorkbench is the answer in a process that has no tabs.
var ErrNoWorkbench = msg.New("browser.needs_workbench", "the provider browser runs its model in a tab of the workbench, so it cannot serve a terminal or an editor. Run `ambit` and ask there, or use the same model with --provider local")

// Open returns a model for one conversation, with a context of window tokens. Its first request loads it.
func (b *Bridge) Open(file ondevice.Model, window int) (llm.Model, error) {
	name := filepath.Base(file.Name)
	if err := file.CheckWindow(window); err != nil {
		return nil, err
	}
	if needed := file.Weights + file.TokenBytes*int64(window) + fit.Overhead; needed > ondevice.BrowserMemory {
		return nil, msg.New("browser.memory", "{name} needs about {size} with a context of {tokens} tokens, and a browser gives a model 4 GB. Choose a smaller model or context, or the provider local", name, ondevice.Size(needed), window)
	}
	info, err := os.Stat(file.Path)
	if err != nil {
		return nil, err
	}
	m := &model{bridge: b, path: file.Path, load: Load{Name: name, Size: info.Size(), Window: window, Version: info.ModTime().UTC().Format(time.RFC3339Nano)}}
	m.chat, err = provider.Open(provider.Endpoint{Protocol: provider.Chat, BaseURL: "http://localhost/v1"}, provider.Options{HTTP: m, Model: name, ContextWindow: window})
	return m, err
}

type model struct {
	bridge *Bridge
	path   string
	load   Load
	chat   llm.Model

	// These are for Do, during the model's turn. Fail ends the request with an error that the driver cannot know.
	host   *tab
	notify func(*msg.Message)
	fail   func(error)
}

// Stream implements llm.Model.
func (m *model) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	notify := func(notice *msg.Message) {
		if emit != nil {
			emit(llm.Notice(notice))
		}
	}
	if err := m.bridge.line(ctx, notify); err != nil {
		return llm.Reply{}, err
	}
	defer func() { <-m.bridge.queue }()
	host, err := m.bridge.await(ctx, notify)
	if err != nil {
		return llm.Reply{}, err
	}
	attempt, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	m.host, m.notify, m.fail = host, notify, fail
	reply, err := m.chat.Stream(attempt, request, emit)
	if err != nil && ctx.Err() == nil && attempt.Err() != nil {
		err = context.Cause(attempt)
	}
	return reply, err
}

// line waits for the turn.
func (b *Bridge) line(ctx context.Context, notify func(*msg.Message)) error {
	for late := time.After(grace); ; {
		select {
		case b.queue <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-late:
			if b.present() == nil {
				notify(noTab)
			} else {
				notify(msg.New("loading.busy", "The model on this device is busy; waiting for it."))
			}
		}
	}
}
