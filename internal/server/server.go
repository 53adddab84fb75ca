// Package server is the workbench: the HTTP API and the web app that uses it.
//
// Its parts each keep one promise. Package guard decides which requests get in,
// api is the contract, bundle holds the app, and instance keeps one server to a
// data folder. Here, routes.go lists the routes, and each resource has a file.
// A handler only translates: the work is done in package app, as it is for every
// other interface. docs/api.md is the user's manual.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"ambit/internal/app"
	"ambit/internal/automation"
	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/server/bundle"
	"ambit/internal/server/guard"
	"ambit/internal/workspace/fuzzy"
)

// shutdownGrace is how long requests under way get to finish.
const shutdownGrace = 3 * time.Second

// Config is what a Server works with.
type Config struct {
	App    *app.App
	Site   guard.Site
	Tokens *guard.Tokens
}

// Server answers the API's routes.
type Server struct {
	Config
	goals       *goal.Service
	automations *automation.Service
	vault       vaultState
	files       fuzzy.Cache
	// creating keeps a repeated request from making a second conversation.
	creating sync.Mutex
	// signIns holds each provider's latest *endpoint.SignIn, by its name.
	signIns sync.Map
	// activity tells the housekeeper of a request.
	activity chan struct{}
}

// Serve answers requests until ctx ends. Then it stops all runs, which record
// that they were interrupted, and lets the requests under way finish.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	if err := config.App.ServeWorkbench(ctx); err != nil {
		return err
	}
	s := &Server{Config: config, goals: goal.New(config.App), activity: make(chan struct{}, 1)}
	s.automations = automation.New(s.App, s.goals)
	// Describing the routes takes time and memory that a server left to its automations need not spend.
	routes := sync.OnceValue(s.handler)
	web := guard.Server(s.Site, s.Tokens, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		defer s.noteActivity()
		routes().ServeHTTP(w, request)
	}))
	web.ErrorLog = slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn)
	ctx, stop := context.WithCancel(ctx)
	var (
		work   sync.WaitGroup
		failed error
	)
	work.Go(func() { s.maintainWhenIdle(ctx) })
	var unattended sync.WaitGroup
	unattended.Go(func() { s.goals.Serve(ctx) })
	unattended.Go(func() { s.automations.Serve(ctx) })
	work.Go(func() {
		defer stop()
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed = err
		}
	})
	<-ctx.Done()
	unattended.Wait()
	err := s.App.StopRuns()
	s.App.Tabs.Dismiss()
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
		guard.Refuse(w, api.Fail(api.NotFound, msg.New("api.no_route", "there is no such route; {base}/openapi.json lists them", api.Base)))
	})
	r.mux.Handle("/", bundle.Handler())
	return r.mux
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
