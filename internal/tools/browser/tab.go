package browser

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	maxTabs = 5
	// quietTime is how long a page must go without a request to count as settled.
	quietTime = 50 * time.Millisecond
	pollTime  = 10 * time.Millisecond
)

var (
	errTabClosed = errors.New("the tab has closed")
	errCrashed   = errors.New("the page has crashed, perhaps for lack of memory")
)

// tab is one page with its frames.
type tab struct {
	chrome *chrome
	// id is also that of its top frame.
	id, session string
	// gone is done once the tab has closed.
	gone     context.Context
	markGone context.CancelFunc

	// The chrome's state guards these.
	url string
	// loading lasts until a page has loaded, and navigating until its server has answered.
	loading, navigating bool
	requests            map[string]request
	lastActivity        time.Time

	// Only calls use these: the elements of the latest snapshot, and what the model was last told of the page.
	references map[string]*reference
	told       string
}

// request is one that a page has made, and that has not ended.
type request struct {
	method, url, loader string
	// awaited says that the page is not settled while it lasts, and leaves that it is for a new page in the tab.
	awaited, leaves bool
}

func (t *tab) call(ctx context.Context, method string, parameters params, result any) error {
	return t.callWithin(ctx, t.chrome.timeouts.answer, method, parameters, result)
}

func (t *tab) callWithin(ctx context.Context, limit time.Duration, method string, parameters params, result any) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(t.gone, func() { cancel(errTabClosed) })()
	return t.chrome.conn.call(ctx, limit, t.session, method, parameters, result)
}

func (t *tab) send(method string, parameters params) {
	t.chrome.conn.send(t.session, method, parameters)
}

func (t *tab) address() string {
	t.chrome.state.Lock()
	defer t.chrome.state.Unlock()
	return t.url
}

// current returns the tab in use, or nil.
func (c *chrome) current() *tab {
	c.state.Lock()
	defer c.state.Unlock()
	if len(c.tabs) == 0 {
		return nil
	}
	return c.tabs[len(c.tabs)-1]
}

func (c *chrome) tabCount() int {
	c.state.Lock()
	defer c.state.Unlock()
	return len(c.tabs)
}

func (c *chrome) open(ctx context.Context, call *call) error {
	if c.current() == nil {
		if err := c.command(ctx, "Target.createTarget", params{"url": "about:blank", "browserContextId": c.profile}); err != nil {
			return err
		}
		if err := c.await(ctx, c.timeouts.start, func() bool { return len(c.tabs) > 0 }); err != nil {
			return err
		}
	}
	t := c.current()
	if t == nil {
		return errTabClosed
	}
	if t.references == nil {
		// A navigation would overtake a new tab's set-up, and its events would be lost.
		if err := t.callWithin(ctx, c.timeouts.start, "Page.getFrameTree", nil, nil); err != nil {
			return err
		}
	}
	if call.Width != 0 {
		c.state.Lock()
		c.width = call.Width
		t.resize()
		c.state.Unlock()
	}
	c.log.reset()
	var navigated struct {
		ErrorText  string
		IsDownload bool
	}
	err := t.callWithin(ctx, c.timeouts.load, "Page.navigate", params{"url": call.URL}, &navigated)
	switch {
	case errors.Is(err, errHung):
		// If it is the old page that hangs, this does too, and the browser is closed.
		if err := errors.Join(t.call(ctx, "Page.stopLoading", nil, nil), t.call(ctx, "Runtime.evaluate", params{"expression": "0"}, nil)); err != nil {
			return err
		}
		return fmt.Errorf("the server did not answer within %s", c.timeouts.load)
	case err != nil:
		return err
	case navigated.IsDownload:
		return errors.New("that is a file to download, and the browser saves none. Use web_fetch, or curl in run_command")
	case navigated.ErrorText == "net::ERR_CONNECTION_REFUSED" && c.site == "":
		return errors.New("nothing listens on that port of the sandbox's localhost. Start the server with run_command and background, without network, " +
			"and wait until it is ready. A server that runs outside the sandbox needs the user's grant: ambit trust grant port:PORT")
	case navigated.ErrorText != "" && navigated.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
		return errors.New("the page did not load: " + navigated.ErrorText)
	}
	return nil
}

func (t *tab) resize() {
	t.send("Emulation.setDeviceMetricsOverride", params{"width": t.chrome.width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (t *tab) back(ctx context.Context) error {
	var history struct {
		CurrentIndex int
		Entries      []struct {
			ID  int
			URL string
		}
	}
	if err := t.call(ctx, "Page.getNavigationHistory", nil, &history); err != nil {
		return err
	}
	earlier := history.CurrentIndex - 1
	if earlier < 0 || earlier >= len(history.Entries) || history.Entries[earlier].URL == "about:blank" {
		return errors.New("this tab has no earlier page. Use close or open")
	}
	return t.call(ctx, "Page.navigateToHistoryEntry", params{"entryId": history.Entries[earlier].ID}, nil)
}

func (t *tab) close(ctx context.Context) error {
	if err := t.chrome.command(ctx, "Target.closeTarget", params{"targetId": t.id}); err != nil {
		return err
	}
	return t.chrome.await(ctx, t.chrome.timeouts.answer, func() bool { return t.gone.Err() != nil })
}

// await returns once done, which is called under the state's lock, is true. It fails with errHung if the limit passes.
func (c *chrome) await(ctx context.Context, limit time.Duration, done func() bool) error {
	for deadline := time.Now().Add(limit); ; {
		c.state.Lock()
		finished := done()
		c.state.Unlock()
		if finished {
			return nil
		} else if time.Now().After(deadline) {
			return errHung
		}
		select {
		case <-time.After(pollTime):
		case <-c.conn.ended.Done():
			return c.conn.failure()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// settle waits, for a bounded time, until the tab in use has loaded, been drawn and stopped making requests. It returns that tab.
func (c *chrome) settle(ctx context.Context) (*tab, error) {
	const rounds = 5 // a page can go on navigating, or opening tabs, for ever
	var t *tab
	for range rounds {
		if t = c.current(); t == nil {
			return nil, errors.New("the page has closed its tab. Open a page to go on")
		}
		if err := t.awaitLoad(ctx); err != nil {
			return nil, err
		}
		// This comes back only after the events that the action caused. It fails if the page is left meanwhile.
		err := t.top().run(ctx, nil, "drawn")
		if errors.Is(err, errHung) && !t.is(func() bool { return t.navigating }) {
			return nil, err
		}
		quiet, failure := t.awaitRequests(ctx)
		if failure != nil {
			return nil, failure
		}
		if err == nil && quiet && c.current() == t {
			break
		}
	}
	return t, nil
}

func (t *tab) is(condition func() bool) bool {
	t.chrome.state.Lock()
	defer t.chrome.state.Unlock()
	return condition()
}

func (t *tab) awaitLoad(ctx context.Context) error {
	c := t.chrome
	err := c.await(ctx, c.timeouts.load, func() bool { return !t.loading || t.gone.Err() != nil })
	if !errors.Is(err, errHung) {
		return err
	}
	c.state.Lock()
	defer c.state.Unlock()
	if t.navigating { // the tab answers nothing meanwhile
		t.send("Page.stopLoading", nil)
	}
	t.loading, t.navigating = false, false
	t.stopAwaiting()
	c.log.note(fmt.Sprintf("The page had not finished loading after %s", c.timeouts.load))
	return nil
}

// awaitRequests reports whether the page is as it was when it was last drawn: it has not begun to load another.
func (t *tab) awaitRequests(ctx context.Context) (settled bool, _ error) {
	c := t.chrome
	err := c.await(ctx, c.timeouts.requests, func() bool {
		for _, r := range t.requests {
			if r.awaited && !t.loading {
				return false
			}
		}
		return t.loading || time.Since(t.lastActivity) >= quietTime
	})
	c.state.Lock()
	defer c.state.Unlock()
	if errors.Is(err, errHung) {
		t.stopAwaiting()
		err = nil
	}
	return !t.loading, err
}

// stopAwaiting keeps the requests under way, such as a long poll, from delaying later calls too.
func (t *tab) stopAwaiting() {
	for id, r := range t.requests {
		if r.awaited {
			t.chrome.log.note("No answer yet: " + r.method + " " + r.url)
		}
		r.awaited = false
		t.requests[id] = r
	}
}
