// Package server is the workbench: the HTTP API and the web app that uses it.
//
// Its parts each keep one promise. Package guard decides which requests get in,
// api is the contract, bundle holds the app, and instance keeps one server to a
// data folder. Here, routes.go lists the routes, and each resource has a file.
// A handler only translates: runs belong to the session.Hub, and what a command
// can do too is done in the packages below both. docs/api.md is the user's manual.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"ambit/internal/automation"
	"ambit/internal/change"
	"ambit/internal/connect"
	"ambit/internal/connect/mcp"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/browser"
	"ambit/internal/policy"
	"ambit/internal/proc/sandbox"
	"ambit/internal/server/api"
	"ambit/internal/server/bundle"
	"ambit/internal/server/guard"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/fuzzy"
	"ambit/internal/workspace/git"
)

// shutdownGrace is how long requests under way get to finish.
const shutdownGrace = 3 * time.Second

// Machine is what depends on how the parts are put together. The commands use the same.
type Machine interface {
	extensionMachine
	// Findings says what works for the folder dir.
	Findings(ctx context.Context, dir string) []sandbox.Finding
	// SandboxLevel returns the best level that works in dir and, unless that is full, why.
	SandboxLevel(ctx context.Context, dir string) (tool.Sandbox, string, error)
	ParseRule(workspace, text string) (policy.Rule, error)
	// SetSearch chooses a search service, or "none". Key is called if it needs one.
	SetSearch(ctx context.Context, service, baseURL string, key func() (string, error)) error
	// SetRelay tests a relay, and saves it if it answers.
	SetRelay(ctx context.Context, address, token string) error
	// RemoveModel removes a model from the library and from the providers that use it.
	RemoveModel(ctx context.Context, name string) (string, error)
	Journal(context.Context, *workspace.Workspace, *git.Client) (*change.Journal, error)
}

// Config is what a Server works with.
type Config struct {
	Version string
	// Home is the real path of Ambit's data folder.
	Home    string
	Environ []string
	Store   *store.Store
	// The vault of Providers must try Passphrase first, and never ask a person.
	Providers   endpoint.Registry
	Library     *ondevice.Library
	Tabs        *browser.Bridge
	Hub         *session.Hub
	MCP         *mcp.Manager
	Connections *connect.Manager
	Goals       *goal.Service
	Automations *automation.Service
	Machine     Machine
	Site        guard.Site
	Passes      *guard.Passes
}

// Server answers the API's routes.
type Server struct {
	Config
	vault vaultState
	files fuzzy.Cache
	// adjusting keeps two changes to a conversation's settings from undoing each other.
	adjusting sync.Mutex
	// signIns holds each provider's latest *endpoint.SignIn, by its name.
	signIns sync.Map
	// stirred tells the housekeeper of a request.
	stirred chan struct{}
}

// Serve answers requests until ctx ends. Then it stops all runs, which record
// that they were interrupted, and lets the requests under way finish.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	s := &Server{Config: config, stirred: make(chan struct{}, 1)}
	// Describing the routes takes time and memory that a server left to its automations need not spend.
	routes := sync.OnceValue(s.handler)
	web := guard.Server(s.Site, s.Passes, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		defer s.stir()
		routes().ServeHTTP(w, request)
	}))
	web.ErrorLog = slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn)
	ctx, stop := context.WithCancel(ctx)
	var (
		work   sync.WaitGroup
		failed error
	)
	work.Go(func() { s.keepHouse(ctx) })
	var unattended sync.WaitGroup
	unattended.Go(func() { s.Goals.Serve(ctx) })
	unattended.Go(func() { s.Automations.Serve(ctx) })
	work.Go(func() {
		defer stop()
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed = err
		}
	})
	<-ctx.Done()
	unattended.Wait()
	err := s.Hub.Close()
	s.Tabs.Dismiss()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		web.Close()
	}
	work.Wait()
	return errors.Join(failed, err)
}

func (s *Server) handler() http.Handler {
	r := newRouter(s)
	r.mux.HandleFunc("GET "+api.Base+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(r.document()) // a client that has left needs no answer
	})
	r.mux.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		guard.Refuse(w, api.Fail(api.NotFound, "there is no such route; %s/openapi.json lists them", api.Base))
	})
	r.mux.Handle("/", bundle.Handler())
	return r.mux
}

// announce tells every tab to read something again.
func (s *Server) announce(topic api.Topic) {
	s.Hub.Announce("", &event.Changed{Topic: string(topic)})
}

// each converts a list.
func each[A, B any](all []A, convert func(A) B) []B {
	converted := make([]B, len(all))
	for i, item := range all {
		converted[i] = convert(item)
	}
	return converted
}

// paged converts the page asked for of a list that was read whole, unless reading it failed.
func paged[A, B any](all []A, err error, paging api.Paging, convert func(A) B) (api.Page[B], error) {
	if err != nil {
		return api.Page[B]{}, err
	}
	page, err := api.Cut(all, paging)
	return api.Page[B]{Items: each(page.Items, convert), NextCursor: page.NextCursor}, err
}
