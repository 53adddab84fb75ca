package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ambit/internal/truncate"
)

// maxRequests bounds the requests that are followed at one time.
const maxRequests = 2000

// eventParams holds the parameters of all the events that are handled.
type eventParams struct {
	SessionID  string
	TargetInfo struct{ TargetID, BrowserContextID, OpenerID string }
	// Type is that of a dialog, a request or a console message.
	Type, Message, DefaultPrompt string
	FrameID, URL                 string
	Frame                        struct{ ID, LoaderID, URL, URLFragment, UnreachableURL string }

	RequestID, LoaderID     string
	Request                 struct{ Method, URL string }
	Response                struct{ Status int }
	ErrorText, ErrorMessage string
	Canceled                bool

	Args             []remoteObject
	ExceptionDetails exception
	Entry            struct{ Source, Level, Text string }
}

// dialogAnswer is what a confirm or prompt dialog gets.
type dialogAnswer struct {
	accept bool
	text   string
}

func (c *chrome) answerDialogs(answer dialogAnswer) {
	c.state.Lock()
	defer c.state.Unlock()
	c.dialogs = answer
}

func (c *chrome) handle(m message) {
	var p eventParams
	_ = json.Unmarshal(m.Params, &p) // another event may give one of the names another type
	c.state.Lock()
	defer c.state.Unlock()
	switch m.Method {
	case "Target.attachedToTarget":
		c.attached(p)
	case "Target.detachedFromTarget":
		if t := c.tabOf(p.SessionID); t != nil {
			t.markGone()
			c.tabs = slices.DeleteFunc(c.tabs, func(other *tab) bool { return other == t })
			c.log.note("A tab has closed")
		}
	case "Browser.downloadWillBegin":
		c.log.note("The page began a download, which was refused: " + p.URL)
	}
	if t := c.tabOf(m.Session); t != nil {
		t.pageEvent(m.Method, p)
		t.networkEvent(m.Method, p)
		c.log.consoleEvent(m.Method, p)
	}
}

func (c *chrome) tabOf(session string) *tab {
	if i := slices.IndexFunc(c.tabs, func(t *tab) bool { return t.session == session }); i >= 0 {
		return c.tabs[i]
	}
	return nil
}

// attached sets up a new tab, which waits for that, and makes it the one in use.
func (c *chrome) attached(p eventParams) {
	t := &tab{chrome: c, id: p.TargetInfo.TargetID, session: p.SessionID, requests: map[string]request{}, lastActivity: time.Now()}
	if len(c.tabs) == maxTabs {
		c.log.note(fmt.Sprintf("A new tab was closed, since %d are open", maxTabs))
		go func() {
			// Closed while it waits, it would leave its opener waiting too.
			_ = c.conn.call(c.conn.ended, time.Minute, t.session, "Runtime.runIfWaitingForDebugger", nil, nil)
			c.conn.send("", "Target.closeTarget", params{"targetId": t.id})
		}()
		return
	}
	defer t.send("Runtime.runIfWaitingForDebugger", nil)
	if p.TargetInfo.BrowserContextID != c.profile {
		return
	}
	if len(c.tabs) > 0 {
		c.log.note("A new tab has opened, and is now in use. close returns to the one before")
	}
	t.gone, t.markGone = context.WithCancel(context.Background())
	c.tabs = append(c.tabs, t)
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		t.send(domain+".enable", nil)
	}
	t.send("Network.enable", params{"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1})
	t.send("Page.setInterceptFileChooserDialog", params{"enabled": true})
	t.send("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	t.resize()
}

func (t *tab) pageEvent(method string, p eventParams) {
	c := t.chrome
	switch method {
	case "Page.frameRequestedNavigation", "Page.windowOpen":
		t.lastActivity = time.Now()
	case "Page.frameStartedLoading":
		if p.FrameID == t.id {
			t.loading, t.navigating = true, true
		}
	case "Page.frameStoppedLoading":
		if p.FrameID == t.id {
			t.loading, t.navigating = false, false
			maps.DeleteFunc(t.requests, func(_ string, r request) bool { return r.leaves })
		}
	case "Page.frameNavigated":
		if p.Frame.ID == t.id {
			t.url, t.navigating = cmp.Or(p.Frame.UnreachableURL, p.Frame.URL+p.Frame.URLFragment), false
			maps.DeleteFunc(t.requests, func(_ string, r request) bool { return r.loader != p.Frame.LoaderID })
		}
	case "Page.navigatedWithinDocument":
		if p.FrameID == t.id {
			t.url = p.URL
		}
	case "Page.javascriptDialogOpening":
		asks := p.Type == "confirm" || p.Type == "prompt"
		t.send("Page.handleJavaScriptDialog", params{"accept": !asks || c.dialogs.accept, "promptText": cmp.Or(c.dialogs.text, p.DefaultPrompt)})
		switch {
		case p.Type == "alert":
			c.log.note("An alert said: " + p.Message)
		case asks && c.dialogs.accept:
			c.log.note("A " + p.Type + " dialog was accepted: " + p.Message)
		case asks:
			c.log.note("A " + p.Type + " dialog was cancelled (repeat the action with accept to say OK): " + p.Message)
		}
	case "Page.fileChooserOpened":
		c.log.note("The page asked for a file, and got none: the browser has no files")
	case "Inspector.targetCrashed":
		c.conn.end(errCrashed)
	}
}

func (t *tab) networkEvent(method string, p eventParams) {
	c := t.chrome
	r, known := t.requests[p.RequestID]
	switch method {
	case "Network.requestWillBeSent", "Network.webSocketCreated":
		r = request{method: cmp.Or(p.Request.Method, "WebSocket"), url: truncate.Head(cmp.Or(p.Request.URL, p.URL), maxMasked), loader: p.LoaderID}
		r.leaves = p.Type == "Document" && p.FrameID == t.id
		// A worker's script has no loader, and its end is not reported here.
		r.awaited = p.LoaderID != "" && !slices.Contains([]string{"EventSource", "Media", "Ping", "Other"}, p.Type)
		delete(t.requests, p.RequestID) // a redirect keeps its ID
		if host, blocked := c.network.blockedHost(r.url); blocked {
			c.log.blocked(host, r)
		} else if len(t.requests) < maxRequests && !strings.HasPrefix(r.url, "data:") && !strings.HasSuffix(r.url, "/favicon.ico") {
			t.requests[p.RequestID] = r
		}
	case "Network.responseReceived":
		if known && p.Response.Status >= 400 {
			c.log.add(true, fmt.Sprintf("failed: %s %s: status %d", r.method, r.url, p.Response.Status))
			delete(t.requests, p.RequestID) // a body that nobody reads never ends
		}
	case "Network.loadingFailed", "Network.webSocketFrameError":
		if known && !p.Canceled {
			c.log.add(true, fmt.Sprintf("failed: %s %s: %s", r.method, r.url, cmp.Or(p.ErrorText, p.ErrorMessage)))
		}
		delete(t.requests, p.RequestID)
	case "Network.loadingFinished", "Network.webSocketClosed":
		delete(t.requests, p.RequestID)
	default:
		return
	}
	if r.awaited && !t.loading {
		t.lastActivity = time.Now()
	}
}
