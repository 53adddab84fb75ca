// Package relay is a team's outbound proxy, which also holds its OAuth apps and its RPC key.
//
// A relay keeps nothing. What one leg of a sign-in must tell the next travels
// through the browser, sealed with a key made from the relay's token, so copies
// with the same environment behave as one. It logs a request's route, status and
// duration, and nothing that the request or its reply held.
//
// Each reply says whether it is the host's or the relay's own failure: see
// egress.HeaderOutcome. Package egress routes the app's requests here, and
// relayapi.Client is the app's side of the rest. docs/relay.md is the manual.
package relay

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/relayapi"
	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/server/guard"
)

const (
	// longestExchange leaves time for a model that thinks at length.
	longestExchange = time.Hour
	// shutdownGrace is how long requests under way get to finish.
	shutdownGrace = 25 * time.Second
)

// Config is what a relay works with.
type Config struct {
	Settings
	Services []connect.Service
	// SolanaMethods are those that it lets through.
	SolanaMethods []string
	Site          guard.Site
	// Proxied says that callers come through a proxy, which names them in X-Forwarded-For.
	Proxied bool
	HTTP    *egress.Client
	Log     *slog.Logger
	Now     func() time.Time
}

type server struct {
	Config
	callers, anonymous *limiter
	solana             solanaNetwork
}

// handler answers a request unless it returns an error, which is then the answer. origin is the one that was called.
type handler func(w http.ResponseWriter, r *http.Request, origin string) *failure

// Handler returns the relay's routes.
func Handler(config Config) http.Handler {
	s := &server{Config: config, callers: newLimiter(config.Rate), anonymous: newLimiter(anonymousRate)}
	mux := http.NewServeMux()
	for pattern, serve := range map[string]handler{
		egress.RouteLLM + "{vendor}/":   s.forwardToModel,
		egress.RouteProxy:               s.forwardToListed,
		egress.RouteMCP:                 s.forwardToMCP,
		egress.RouteFetch:               s.forwardToWeb,
		"POST " + egress.RouteSolana:    s.callSolana,
		"POST " + relayapi.RouteStart:   s.issueTicket,
		"POST " + relayapi.RouteRefresh: s.refresh,
		"POST " + relayapi.RouteRevoke:  s.revoke,
		egress.RouteCheck:               s.check,
		"/":                             noRoute,
	} {
		mux.Handle(pattern, s.admitted(serve, false))
	}
	mux.Handle("GET "+relayapi.RouteStart, s.admitted(s.sendToVendor, true))
	mux.Handle("GET "+relayapi.RouteCallback+"{provider}", s.admitted(s.takeCode, true))
	// A load balancer knows neither the token nor the relay's name.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	return mux
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	web := &http.Server{
		Handler: Handler(config), ErrorLog: silent(), DisableGeneralOptionsHandler: true, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 3 * time.Minute, WriteTimeout: longestExchange, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := web.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return web.Close()
}

// silent is for net/http, whose messages may quote what was sent.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }

// admitted puts the checks and the log around a route. A browser has no token: its routes check a ticket or a cookie.
func (s *server) admitted(serve handler, browser bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, noted, outcome := s.Now(), &statusRecorder{ResponseWriter: w}, "broken_off"
		defer func() {
			s.Log.Info("request", "route", r.Pattern, "status", noted.status, "outcome", outcome, "ms", s.Now().Sub(began).Milliseconds())
		}()
		origin, failed := s.admit(r, browser)
		if failed == nil {
			failed = serve(noted, r, origin)
		}
		switch {
		case failed == nil:
			outcome = egress.Answered
		case browser:
			outcome = failed.Code
			showPage(noted, failed.status, page{Problem: failed.Message})
		default:
			outcome = failed.Code
			failed.write(noted)
		}
	})
}

func (s *server) admit(r *http.Request, browser bool) (origin string, _ *failure) {
	given, wanted := sha256.Sum256([]byte(r.Header.Get(egress.HeaderToken))), sha256.Sum256([]byte(s.Token))
	known, limit := subtle.ConstantTimeCompare(given[:], wanted[:]) == 1, s.anonymous
	if known {
		limit = s.callers
	}
	if wait := limit.take(s.address(r), s.Now()); wait > 0 {
		return "", tooFrequent(wait)
	}
	if !known && !browser {
		return "", refuse(http.StatusUnauthorized, "wrong_token", msg.New("relay.wrong_token", "the relay does not accept the token. Ask its operator for the current one, and save that with `ambit relay use URL`"))
	}
	host := strings.ToLower(r.Host)
	if i := slices.IndexFunc(s.ProdOrigins, func(origin string) bool { return strings.HasSuffix(origin, "//"+host) }); i >= 0 {
		return s.ProdOrigins[i], nil
	}
	origin, ok := s.Site.Origin(host)
	if !ok {
		return "", refuse(http.StatusMisdirectedRequest, "wrong_origin", msg.New("relay.wrong_origin", "the relay does not answer to this host name and port. Its operator names its address with --proxy URL"))
	}
	return origin, nil
}

func noRoute(http.ResponseWriter, *http.Request, string) *failure {
	return refuse(http.StatusNotFound, "no_route", msg.New("relay.no_route", "the relay has no such route, or not for this method. Use the same version of Ambit on both sides"))
}

func (s *server) check(w http.ResponseWriter, _ *http.Request, origin string) *failure {
	offer := relayapi.Offer{Apps: []string{}, Hosts: slices.Sorted(maps.Keys(s.Hosts)), Solana: s.SolanaURL != nil}
	for _, service := range s.Services {
		if _, failed := s.appFor(service.Name, origin); failed == nil {
			offer.Apps = append(offer.Apps, service.Name)
		}
	}
	return answer(w, http.StatusOK, offer)
}

// statusRecorder remembers a reply's status.
type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (s *statusRecorder) WriteHeader(status int) {
	s.status = status
	s.ResponseWriter.WriteHeader(status)
}

func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }
