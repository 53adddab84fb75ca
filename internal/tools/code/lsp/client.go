// Package lsp is a client for the part of the Language Server Protocol that Ambit needs.
//
// It starts no process and reads no file: the caller supplies the server's streams and each
// document's text. It carries out nothing that a server asks for, such as applying an edit.
// Paths are absolute. One goroutine at a time may use a Client.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// Options say what differs between servers.
type Options struct {
	// Settings are sent at the start, and are the answer whenever the server asks for the section of that name.
	Settings map[string]any
	Section  string
	// Progress is set for a server that announces each round of checking, before it
	// answers the next request, under a title that begins with this.
	Progress string
	// Status is set for a server that says when it has loaded the project, as rust-analyzer does.
	Status bool
}

// Client is a connection to a server.
type Client struct {
	conn    *jsonrpc2.Conn
	options Options
	root    string
	open    map[string]openDocument
	version int
	// viaTSServer says that the server passes requests on to tsserver.
	viaTSServer bool

	// mu guards what the server's own messages change. Each of those is signalled on heard.
	mu        sync.Mutex
	heard     chan struct{}
	pulls     bool
	loading   bool
	working   map[string]bool
	published map[string][]Diagnostic
	// awaited has the documents that have had no diagnostics since they were sent.
	awaited map[string]bool
}

type openDocument struct {
	text    string
	version int
}

// Connect introduces itself to the server behind stream. Close closes that.
func Connect(ctx context.Context, stream io.ReadWriteCloser, root string, options Options) (*Client, error) {
	c := &Client{
		options: options, root: root, open: map[string]openDocument{}, heard: make(chan struct{}, 1), loading: options.Status,
		working: map[string]bool{}, published: map[string][]Diagnostic{}, awaited: map[string]bool{},
	}
	framed := jsonrpc2.NewBufferedStream(stream, jsonrpc2.VSCodeObjectCodec{})
	c.conn = jsonrpc2.NewConn(context.WithoutCancel(ctx), framed, handler{c}, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	if err := c.initialize(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) folders() []object {
	return []object{{"uri": uriOf(c.root), "name": filepath.Base(c.root)}}
}

func (c *Client) initialize(ctx context.Context) error {
	var answer struct {
		Capabilities struct {
			Diagnostic any `json:"diagnosticProvider"`
			Execute    struct {
				Commands []string `json:"commands"`
			} `json:"executeCommandProvider"`
		} `json:"capabilities"`
	}
	err := c.call(ctx, "initialize", object{
		// A server ends if it cannot see the process that is named here, and in the sandbox it cannot.
		"processId": nil,
		"rootUri":   uriOf(c.root), "workspaceFolders": c.folders(), "initializationOptions": c.options.Settings,
		"capabilities": object{
			"window":       object{"workDoneProgress": true},
			"experimental": object{"serverStatusNotification": c.options.Status},
			"workspace":    object{"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": object{"dynamicRegistration": true}},
			"textDocument": object{
				"publishDiagnostics": object{"versionSupport": true},
				"diagnostic":         object{"dynamicRegistration": true},
				"documentSymbol":     object{"hierarchicalDocumentSymbolSupport": true},
				"hover":              object{"contentFormat": []string{"plaintext"}},
				"rename":             object{},
			},
		},
	}, &answer)
	if err != nil {
		return err
	}
	c.viaTSServer = slices.Contains(answer.Capabilities.Execute.Commands, tsserverCommand)
	c.update(func() {
		c.pulls = c.pulls || answer.Capabilities.Diagnostic != nil && answer.Capabilities.Diagnostic != false
	})
	return c.conn.Notify(ctx, "initialized", object{})
}

// Close closes the stream. Unlike the other methods, it may be called at any time.
func (c *Client) Close() { _ = c.conn.Close() } // it fails only if the stream is closed already

// Ended reports whether the stream is closed.
func (c *Client) Ended() bool {
	select {
	case <-c.conn.DisconnectNotify():
		return true
	default:
		return false
	}
}

// The codes with which a server says that the same request may work in a moment.
const (
	codeContentModified = -32801
	codeServerCancelled = -32802
)

func (c *Client) call(ctx context.Context, method string, params, result any) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := c.conn.Call(ctx, method, params, result)
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		if !refused {
			return err
		}
		if refusal.Code != codeContentModified && refusal.Code != codeServerCancelled {
			return Refusal(refusal.Message)
		}
		if _, err := c.listen(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

// Refusal is a server's reason for not answering a request.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// listen waits for a message from the server, and reports whether one came within the limit.
func (c *Client) listen(ctx context.Context, limit time.Duration) (bool, error) {
	select {
	case <-c.heard:
		return true, nil
	case <-time.After(limit):
		return false, nil
	case <-c.conn.DisconnectNotify():
		return false, jsonrpc2.ErrClosed
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (c *Client) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	select {
	case c.heard <- struct{}{}:
	default:
	}
}

// Show makes text the content of a file for the server, whatever is on disk, until Hide.
func (c *Client) Show(ctx context.Context, path, language, text string) error {
	shown, isOpen := c.open[path]
	c.version++
	c.open[path] = openDocument{text, c.version}
	if isOpen && shown.text == text {
		return nil
	}
	c.update(func() { c.awaited[path] = true })
	if !isOpen {
		return c.conn.Notify(ctx, "textDocument/didOpen", object{"textDocument": object{"uri": uriOf(path), "languageId": language, "version": c.version, "text": text}})
	}
	return c.conn.Notify(ctx, "textDocument/didChange", object{
		"textDocument": object{"uri": uriOf(path), "version": c.version}, "contentChanges": []object{{"text": text}},
	})
}

// Hide has the server go by the disk again.
func (c *Client) Hide(ctx context.Context, path string) error {
	if _, isOpen := c.open[path]; !isOpen {
		return nil
	}
	delete(c.open, path)
	c.update(func() { delete(c.awaited, path) })
	return c.conn.Notify(ctx, "textDocument/didClose", object{"textDocument": document{uriOf(path)}})
}

// Shown lists the files that Show has been called for, the least recent first.
func (c *Client) Shown() []string {
	return slices.SortedFunc(maps.Keys(c.open), func(a, b string) int { return c.open[a].version - c.open[b].version })
}

// FilesChanged tells the server of changes on disk.
func (c *Client) FilesChanged(ctx context.Context, events map[string]FileEvent) error {
	var changes []object
	for _, path := range slices.Sorted(maps.Keys(events)) {
		changes = append(changes, object{"uri": uriOf(path), "type": events[path]})
	}
	if changes == nil {
		return nil
	}
	return c.conn.Notify(ctx, "workspace/didChangeWatchedFiles", object{"changes": changes})
}

// handler takes a server's own requests and notifications, in order.
type handler struct{ *Client }

// incoming has the parameters of all of those that matter.
type incoming struct {
	URI           string                     `json:"uri"`
	Diagnostics   []Diagnostic               `json:"diagnostics"`
	Items         []struct{ Section string } `json:"items"`
	Registrations []struct{ Method string }  `json:"registrations"`
	Quiescent     bool                       `json:"quiescent"`
	Token         json.RawMessage            `json:"token"`
	Value         struct{ Kind, Title string }
}

func (h handler) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var in incoming
	if request.Params != nil {
		_ = json.Unmarshal(*request.Params, &in) // other messages use these names for other things
	}
	var answer any
	switch request.Method {
	case "textDocument/publishDiagnostics":
		h.update(func() {
			h.published[pathOf(in.URI)] = in.Diagnostics
			delete(h.awaited, pathOf(in.URI))
		})
	case "$/progress":
		h.update(func() {
			if in.Value.Kind == "end" {
				delete(h.working, string(in.Token))
			} else if in.Value.Kind == "begin" && strings.HasPrefix(in.Value.Title, h.options.Progress) {
				h.working[string(in.Token)] = true
			}
		})
	case "experimental/serverStatus":
		h.update(func() { h.loading = !in.Quiescent })
	case "client/registerCapability":
		for _, each := range in.Registrations {
			h.update(func() { h.pulls = h.pulls || each.Method == "textDocument/diagnostic" })
		}
	case "workspace/configuration":
		sections := make([]any, len(in.Items))
		for i, item := range in.Items {
			if item.Section == h.options.Section {
				sections[i] = h.options.Settings
			}
		}
		answer = sections
	case "workspace/workspaceFolders":
		answer = h.folders()
	case "workspace/applyEdit":
		answer = object{"applied": false}
	}
	if !request.Notif {
		// Reading must go on meanwhile, since the server may be waiting to write.
		go conn.Reply(ctx, request.ID, answer) //nolint:errcheck // a closed stream fails the next call
	}
}
