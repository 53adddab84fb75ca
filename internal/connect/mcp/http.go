package mcp

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"sync"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
)

var errSessionLost = msg.New("mcp.session_lost", "it no longer knows the session")

// exchange is what became of the HTTP requests of one piece of work, which the SDK's errors do not tell.
type exchange struct {
	mu sync.Mutex
	// delivered says that the server may have acted on one, and doubted that it turned one down that named the session.
	delivered, sessionRejected bool
	// refused says that one needed a sign-in, which is the cause of whatever the SDK tried next and failed at.
	refused bool
	// failure is that of the latest.
	failure error
}

type exchangeKey struct{}

func watched(ctx context.Context) (context.Context, *exchange) {
	e := &exchange{}
	return context.WithValue(ctx, exchangeKey{}, e), e
}

func (e *exchange) record(request *http.Request, response *http.Response, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	inSession := request.Header.Get("Mcp-Session-Id") != ""
	switch e.failure = err; {
	case errors.Is(err, oauth.ErrSignIn):
		e.refused = true
		return
	case err != nil:
	case response.StatusCode == http.StatusNotFound && inSession:
		e.failure, e.sessionRejected = errSessionLost, true
		return
	case response.StatusCode >= http.StatusMultipleChoices:
		e.failure = statusError(response.StatusCode)
		// Many servers answer so, rather than with 404, to a session that they have lost.
		e.sessionRejected = e.sessionRejected || inSession && response.StatusCode == http.StatusBadRequest
	}
	e.delivered = true
}

func (e *exchange) outcome() (delivered, doubted bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.delivered, e.sessionRejected
}

// explain prefers what the server said, then what became of the request, to the SDK's wording.
func (e *exchange) explain(err error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil && e.refused {
		return oauth.ErrSignIn
	}
	if err == nil || e.failure == nil || answered(err) {
		return err
	}
	return e.failure
}

func statusError(status int) error {
	var hint *msg.Message
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		hint = msg.New("mcp.check_key", "; check its key")
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status < http.StatusBadRequest:
		hint = msg.New("mcp.check_url", "; check that the url is its streamable HTTP address, which often ends in /mcp")
	}
	return msg.New("mcp.status", "it answered {status} {name}{advice}", status, http.StatusText(status), hint)
}

func (m *Manager) grantStoreOf(s Server, address string) oauth.GrantStore {
	return oauth.GrantStore{
		Vault: m.config.Vault, Name: s.secret("grant"), Origin: address, Locks: filepath.Join(m.config.Home, "mcp"),
		HTTP: m.config.HTTP.Guarded("MCP sign-in", egress.Guard{TypedURL: address, NamedBy: address}),
	}
}

func (in *instance) grantStore() oauth.GrantStore {
	return in.grantStoreOf(in.server, in.definition.URL)
}

// Do sends one of the SDK's requests, with the server's headers or its token.
func (in *instance) Do(request *http.Request) (*http.Response, error) {
	response, err := in.authorized(request)
	if e, ok := request.Context().Value(exchangeKey{}).(*exchange); ok && request.Method == http.MethodPost && request.Header.Get("Mcp-Method") != "subscriptions/listen" {
		e.record(request, response, err)
	}
	if err == nil && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	return response, err
}

// authorized renews a refused token once. It never begins a sign-in, which is the user's to do.
func (in *instance) authorized(request *http.Request) (*http.Response, error) {
	ctx, token := request.Context(), ""
	request = request.Clone(ctx)
	for name, value := range in.definition.Headers {
		request.Header.Set(name, value)
	}
	if request.Header.Get("Authorization") != "" {
		return in.send(request)
	}
	for renewed := false; ; renewed = true {
		grant, err := in.grantStore().Fresh(ctx, token)
		if err != nil && (renewed || !errors.Is(err, oauth.ErrSignIn)) {
			return nil, err
		}
		if token = grant.Token.AccessToken; token != "" {
			in.addSecrets(grant.Secrets()...)
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := in.send(request)
		if err != nil {
			return nil, err
		}
		challenge := response.Header.Values("WWW-Authenticate")
		narrow := response.StatusCode == http.StatusForbidden && strings.Contains(strings.Join(challenge, ","), "insufficient_scope")
		if !narrow && (response.StatusCode != http.StatusUnauthorized || len(challenge)+len(token) == 0 && len(in.definition.Headers) > 0) {
			return response, nil
		}
		response.Body.Close()
		in.writeCache(in.server, cachedChallenge, challenge)
		if narrow || renewed || token == "" {
			return nil, oauth.ErrSignIn
		}
		if request = request.Clone(ctx); request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// send keeps the URL out of its errors, since that may hold a key.
func (in *instance) send(request *http.Request) (*http.Response, error) {
	response, err := in.config.HTTP.ForMCP("MCP server " + in.server.Name).Do(request)
	if err != nil {
		return nil, egress.FailureReason(err)
	}
	return response, nil
}
