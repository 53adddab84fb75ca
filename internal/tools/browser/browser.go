// Package browser gives a model the user's Chrome or Chromium, without a window and with an empty profile.
//
// The browser runs in a bare sandbox, which has none of the user's files and no network. One process serves
// one site: either the conversation's loopback, or a single outside host, from which that loopback cannot be
// reached. Opening another site replaces the process. So an outside page knows only the URL and the input
// that passed the gate, and its own requests to its host can tell nothing more.
//
// Other hosts are reached through a proxy that is served only during a call, and admits only what the gate has
// allowed. A request for any other host is refused without a question.
package browser

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ambit/internal/egress"
	"ambit/internal/kept"
	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

// timeouts bounds each kind of wait.
type timeouts struct {
	// start is for the process, answer for one command to a page, and load for a navigation.
	start, answer, load time.Duration
	// requests is for those that a page makes once it has loaded.
	requests time.Duration
	// idle is how long the browser outlasts its latest call.
	idle time.Duration
}

// Config holds what a conversation's browser works with.
type Config struct {
	Sandbox *sandbox.Sandbox
	// Environ is the user's environment, in which the program is looked for.
	Environ []string
	Masker  *redact.Masker
	HTTP    *egress.Client
	// Kept takes long snapshots, and the user's copies of screenshots.
	Kept *kept.Store
	// CheckWeb fails if outside hosts are switched off.
	CheckWeb func(context.Context) error
}

// Browser is one conversation's browser. It starts nothing until a page is opened.
type Browser struct {
	config   Config
	timeouts timeouts
	// lastRef counts on across pages and processes, so that an old reference never names a new element.
	lastRef atomic.Int64

	// mutex is held for the whole of a call.
	mutex  sync.Mutex
	chrome *chrome
	idle   *time.Timer
	closed bool
}

// New returns a Browser. It does not take over the Sandbox: close that after the Browser.
func New(config Config) *Browser {
	return &Browser{config: config, timeouts: timeouts{
		start: 30 * time.Second, answer: 15 * time.Second, load: 20 * time.Second, requests: 3 * time.Second, idle: 10 * time.Minute,
	}}
}

// Tool returns the tool browser.
func (b *Browser) Tool() *tool.Tool {
	t := tool.New(tool.Spec{
		Name: "browser", Connection: tool.ConnectionWorkspace, Keywords: "chrome chromium screenshot",
		Description: "See and use a page in a headless browser, such as your change to a web app. Start its server with run_command and background, " +
			"then open http://localhost:PORT. Actions return the page or what changed in it, with new console errors and failed requests. " +
			"layout is a snapshot with positions and colours. On other sites each input asks the user, so follow links with open.",
	}, b.prepare)
	t.Applies = b.applies
	return t
}

// applies has the tool listed once the user asks for it, or the model works on a web page or has a server running.
func (b *Browser) applies(cue tool.Cue) bool {
	request := strings.ToLower(cue.Request)
	mentioned := func(word string) bool { return strings.Contains(request, word) }
	if slices.ContainsFunc(strings.Fields("browser screenshot 브라우저 스크린샷"), mentioned) {
		return true
	}
	webFile := func(name string) bool {
		return slices.Contains(strings.Fields(".html .css .scss .jsx .tsx .vue .svelte .astro"), path.Ext(name))
	}
	if !mentioned("localhost:") && !slices.ContainsFunc(cue.Paths, webFile) && !b.config.Sandbox.HasServer() {
		return false
	}
	_, err := Program(context.Background(), b.config.Sandbox, b.config.Environ)
	return err == nil
}

// Close ends the browser for good. It cannot fail.
func (b *Browser) Close() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.closed = true
	b.stop()
	return nil
}

// stop ends the process, if there is one. The caller holds the mutex.
func (b *Browser) stop() {
	if b.idle != nil {
		b.idle.Stop()
	}
	if b.chrome != nil {
		b.chrome.close()
	}
	b.chrome, b.idle = nil, nil
}

// restartIdleTimer is called with the mutex held.
func (b *Browser) restartIdleTimer() {
	if b.idle != nil {
		b.idle.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(b.timeouts.idle, func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		if b.idle == timer {
			b.stop()
		}
	})
	b.idle = timer
}

var (
	errNoPage    = errors.New("no page is open: none was, or the browser has been closed since. Call browser with action open and a url")
	errNoSandbox = msg.New("browser.no_sandbox", "the browser needs the full sandbox on Linux, which is not in use here. `ambit doctor` says which sandbox works")
)

// process returns the browser for a call, and starts one if the call opens another site. The caller holds the mutex.
func (b *Browser) process(ctx context.Context, c *call) (*chrome, error) {
	profile, err := b.config.Sandbox.Profile()
	if err != nil {
		b.stop()
		return nil, err
	}
	// The loopback's bridges to the host's ports are brought up to date when a process starts.
	ports := profile.Values(sandbox.GrantPort)
	if running := b.chrome; running != nil && (running.site != c.site || !slices.Equal(running.ports, ports) || c.opens() && running.conn.failure() != nil) {
		b.stop()
	}
	switch {
	case b.closed, b.chrome == nil && !c.opens():
		return nil, errNoPage
	case b.chrome == nil:
		b.chrome, err = b.start(ctx, c.site, profile)
	}
	return b.chrome, err
}
