// Package guard decides which requests reach the workbench.
//
// Before any routing, a request must name one of the site's own hosts, which
// defeats DNS rebinding, and must not come from a page of another origin. All
// under /api then needs a bearer token, but for the exchange of a one-time code
// and for webhooks, each of which checks a secret of its own.
// There is no cookie, since other ports of localhost would be sent it, and no
// response grants anything to another origin.
package guard

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; font-src 'self'; " +
		"connect-src 'self'; worker-src 'self'; frame-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second
	// exchangeTimeout bounds reading a request and writing its response. A stream moves its own deadline on.
	exchangeTimeout = 3 * time.Minute
	idleTimeout     = 2 * time.Minute
)

type tokenKey struct{}

// Token returns the bearer token of the request that ctx belongs to.
func Token(ctx context.Context) string {
	token, _ := ctx.Value(tokenKey{}).(string)
	return token
}

// Server returns an HTTP server that lets only the requests which pass reach next.
func Server(site Site, tokens *Tokens, next http.Handler) *http.Server {
	return &http.Server{
		MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: headerTimeout,
		ReadTimeout: exchangeTimeout, WriteTimeout: exchangeTimeout, IdleTimeout: idleTimeout,
		DisableGeneralOptionsHandler: true,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			setHeaders(w.Header())
			token := bearer(r)
			err := site.check(r)
			if err == nil && needsToken(r) {
				err = tokens.Check(r.Context(), token)
			}
			if err != nil {
				Refuse(w, err)
				return
			}
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), tokenKey{}, token)))
		}),
	}
}

func setHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin-allow-popups") // a relay's sign-in answers its opener
	// This gives WebAssembly its threads, as the stricter opener policy would, and leaves popups their opener.
	header.Set("Document-Isolation-Policy", "isolate-and-require-corp")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin") // with no-referrer, some browsers send our own pages' Origin as null
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func needsToken(r *http.Request) bool {
	id, hook := strings.CutPrefix(r.URL.Path, api.WebhookPath)
	public := r.Method == http.MethodPost && (r.URL.Path == api.Base+"/session" || hook && store.IsAutomationID(id))
	return strings.HasPrefix(r.URL.Path, "/api") && !public
}

func (s Site) check(r *http.Request) error {
	own, ok := s.Origin(r.Host)
	if !ok {
		return api.Fail(api.ForbiddenHost, msg.New("api.forbidden_host", "Ambit does not answer to this host name and port. A tunnel must keep the port; for any other address, start Ambit with --proxy URL"))
	}
	if slices.ContainsFunc(r.Header.Values("Origin"), func(origin string) bool { return origin != s.URL && origin != own }) {
		return api.Fail(api.ForbiddenOrigin, msg.New("api.forbidden_origin", "pages of other origins cannot use Ambit"))
	}
	return nil
}

// Refuse answers with an error in the API's form.
func Refuse(w http.ResponseWriter, err error) {
	failure, ok := errors.AsType[*api.Error](err)
	if !ok {
		failure = api.Fail(api.Internal, err)
	}
	if failure.Code == api.Unauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(failure.GetStatus())
	_ = json.NewEncoder(w).Encode(failure) // a client that has left needs no answer
}
