package server

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"ambit/internal/event"
	"ambit/internal/server/api"
)

const (
	jsonLines = "application/x-ndjson"

	maxBody    = 1 << 20
	maxMessage = 32 << 20
	maxImport  = 2 << 30

	// bodyTimeout is how long a request's body may take to arrive, and workTimeout its answer to be made.
	bodyTimeout = time.Minute
	workTimeout = 2 * time.Minute
)

// router gathers the routes and their OpenAPI document.
type router struct {
	server *Server
	mux    *http.ServeMux
	api    huma.API
	// tag groups the routes that are added next.
	tag string
}

// configureHuma sets what huma keeps in package variables.
var configureHuma = sync.OnceFunc(func() {
	huma.DefaultArrayNullable = false
	nameViolations()
	huma.NewError = refusal
})

func newRouter(s *Server) *router {
	configureHuma()
	r := &router{server: s, mux: http.NewServeMux()}
	registry := api.NewRegistry()
	r.api = humago.New(r.mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI:    "3.1.0",
			Info:       &huma.Info{Title: "Ambit", Version: "1"},
			Components: &huma.Components{Schemas: registry, SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}},
			Security:   []map[string][]string{{"token": {}}},
		},
		Formats:       huma.DefaultFormats,
		DefaultFormat: "application/json",
	})
	r.api.UseMiddleware(r.checkBody)
	s.addRoutes(r)
	api.AddEnums(registry)
	return r
}

func (r *router) document() []byte {
	text, _ := json.MarshalIndent(r.api.OpenAPI(), "", "  ") // it holds only what huma made to be written
	return append(text, '\n')
}

// operation is a route being described.
type operation struct {
	huma.Operation
	// topics are announced once it has succeeded.
	topics []event.Topic
	// noTimeout lifts workTimeout.
	noTimeout bool
}

// public documents that a route needs no token. The guard decides that.
func public(o *operation) { o.Security = []map[string][]string{} }

// large makes room for attachments.
func large(o *operation) { o.MaxBodyBytes = maxMessage }

func changes(topics ...event.Topic) func(*operation) {
	return func(o *operation) { o.topics = topics }
}

// streams describes the response of a route that returns a download.
func streams(mediaTypes ...string) func(*operation) {
	return func(o *operation) {
		content := map[string]*huma.MediaType{}
		for _, mediaType := range mediaTypes {
			content[mediaType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
		}
		o.Responses = map[string]*huma.Response{strconv.Itoa(http.StatusOK): {Description: "OK", Content: content}}
	}
}

// uploads describes the request of a route that takes an upload.
func uploads(o *operation) {
	o.noTimeout = true
	o.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{jsonLines: {}}}
}

// upload is a request whose body is read as it arrives.
type upload struct {
	api.ImportOptions
	body io.Reader
}

// Resolve implements huma.Resolver.
func (u *upload) Resolve(ctx huma.Context) []error {
	_, w := humago.Unwrap(ctx)
	u.body = http.MaxBytesReader(w, io.NopCloser(stallReader{ctx.BodyReader(), http.NewResponseController(w)}), maxImport)
	return nil
}

// download is a response that is written as it is made.
type download struct {
	mediaType string
	// filename, if set, is what to save it as.
	filename string
	write    func(context.Context, io.Writer) error
}

func (d download) send(ctx huma.Context) {
	_, w := humago.Unwrap(ctx)
	w.Header().Set("Content-Type", d.mediaType+"; charset=utf-8")
	if d.filename != "" {
		w.Header().Set("Content-Disposition", "attachment; filename="+d.filename)
	}
	if err := d.write(ctx.Context(), stallWriter{w}); err != nil {
		slog.Debug("a download broke off", "error", err)
		panic(http.ErrAbortHandler) // so that half of it cannot pass for the whole
	}
}

// route adds a route, given as "METHOD /path", whose handler returns the response's body.
// Each kind of response has its own function, since one for all would be compiled for every kind at every route.
func route[I, O any](r *router, pattern, id string, handle func(context.Context, *I) (O, error), summary string, options ...func(*operation)) {
	register(r, r.describe(pattern, id, summary, options), handle, func(out O) *api.Body[O] { return &api.Body[O]{Body: out} })
}

// routeAction adds a route whose response has no body.
func routeAction[I any](r *router, pattern, id string, handle func(context.Context, *I) (api.None, error), summary string, options ...func(*operation)) {
	register(r, r.describe(pattern, id, summary, options), handle, func(api.None) *api.None { return nil })
}

// routeDownload adds a route whose response is written as it is made.
func routeDownload[I any](r *router, pattern, id string, handle func(context.Context, *I) (download, error), summary string, options ...func(*operation)) {
	register(r, r.describe(pattern, id, summary, options), handle, func(d download) *huma.StreamResponse { return &huma.StreamResponse{Body: d.send} })
}

func (r *router) describe(pattern, id, summary string, options []func(*operation)) *operation {
	method, path, _ := strings.Cut(pattern, " ")
	o := operation{Operation: huma.Operation{
		Method: method, Path: api.Base + path, OperationID: id, Summary: summary, Tags: []string{r.tag},
		MaxBodyBytes: maxBody, BodyReadTimeout: bodyTimeout,
	}}
	for _, option := range options {
		option(&o)
	}
	return &o
}

func register[I, O, R any](r *router, o *operation, handle func(context.Context, *I) (O, error), wrap func(O) *R) {
	huma.Register(r.api, o.Operation, func(ctx context.Context, in *I) (*R, error) {
		cleanPaths(reflect.ValueOf(in), r.server.App.UserHome())
		var out O
		err := r.run(ctx, o, func(ctx context.Context) (err error) {
			out, err = handle(ctx, in)
			return err
		})
		return wrap(out), err
	})
}

// run bounds a handler's time, gives its failure a code and announces its success.
func (r *router) run(ctx context.Context, o *operation, handle func(context.Context) error) error {
	if !o.noTimeout {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, workTimeout)
		defer cancel()
	}
	if err := handle(ctx); err != nil {
		return r.server.explain(ctx, err)
	}
	for _, topic := range o.topics {
		r.server.App.Announce(topic)
	}
	return nil
}
