package browser

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/msg"
)

// silenceLimit is how long a host may report nothing. One that is at work answers each heartbeat of its stream.
const silenceLimit = time.Minute

// exchange is a turn under way. To the driver it is the body of a response.
type exchange struct {
	Turn
	model   *model
	ctx     context.Context
	began   time.Time
	reports chan Report
	closed  chan struct{}

	// The rest belongs to the reader.
	unread                bytes.Buffer
	loading, ready, ended bool
}

// Do implements egress.Doer for chat. No request leaves the process.
func (m *model) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	// The driver writes content as a list only to hold an image, and leaves images out once they are refused.
	if gjson.GetBytes(body, "messages.#(content.0.type)").Exists() {
		return &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader("a model in the browser takes no image"))}, nil
	}
	e := &exchange{
		Turn:  Turn{ID: rand.Text(), Model: m.load, Request: string(body)},
		model: m, ctx: request.Context(), began: time.Now(), reports: make(chan Report), closed: make(chan struct{}),
	}
	m.bridge.assign(m.host, e)
	return &http.Response{StatusCode: http.StatusOK, Body: e}, nil
}

// Close stops the tab's work, if it has any left.
func (e *exchange) Close() error {
	close(e.closed)
	e.model.bridge.assign(e.model.host, nil)
	return nil
}

func (e *exchange) Read(into []byte) (int, error) {
	for m := e.model; e.unread.Len() == 0 && !e.ended; {
		select {
		case report := <-e.reports:
			e.take(report)
		case <-time.After(silenceLimit):
			m.host.leave()
		case <-m.host.life.Done():
			m.fail(errLeft)
			return 0, errLeft
		case <-e.ctx.Done():
			return 0, e.ctx.Err()
		}
	}
	return e.unread.Read(into)
}

// take turns a report into notices and server-sent events.
func (e *exchange) take(report Report) {
	m := e.model
	if report.Loading > 0 {
		e.loading = true
		m.notify(msg.New("loading.in_browser", "Loading {name} in the browser: {percent}%.", m.load.Name, report.Loading))
	}
	if report.Threads > 0 && e.loading && !e.ready {
		m.notify(msg.New("loading.done_on", "Loaded in {time}, on {engine}.", time.Since(e.began).Round(100*time.Millisecond), engine(report)))
	}
	e.ready = e.ready || report.Threads > 0
	for _, chunk := range report.Chunks {
		if progress := gjson.Get(chunk, "prompt_progress"); progress.Exists() {
			if read, all := progress.Get("processed").Int(), progress.Get("total").Int(); read < all {
				m.notify(msg.New("loading.reading", "Reading the conversation: {percent}%.", read*100/max(all, 1)))
			}
		}
		fmt.Fprintf(&e.unread, "data: %s\n\n", strings.NewReplacer("\n", " ", "\r", " ").Replace(chunk))
	}
	e.ended = report.Done || report.Error != ""
	switch {
	case report.Error != "" && !e.ready:
		m.fail(msg.New("browser.not_loaded", "the browser could not load {name} ({cause}). Try a smaller model, another browser or the provider local", m.load.Name, strings.TrimRight(report.Error, ". \n")))
	case report.Error != "":
		// The driver knows which of llama.cpp's errors it can get round, and which mean that the context is full.
		failure, _ := json.Marshal(map[string]string{"error": report.Error})
		fmt.Fprintf(&e.unread, "data: %s\n\n", failure)
	case report.Done:
		e.unread.WriteString("data: [DONE]\n\n")
	}
}

func engine(report Report) *msg.Message {
	switch {
	case report.GPU:
		return msg.Plain("WebGPU")
	case report.Threads == 1:
		return msg.New("browser.one_thread", "WebAssembly with 1 thread")
	default:
		return msg.New("browser.threads", "WebAssembly with {count} threads", report.Threads)
	}
}
