package mcptest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// Site is a server over HTTP.
type Site struct {
	*sdk.Server
	// URL is its MCP address.
	URL  string
	base string
	old  bool

	mu       sync.Mutex
	handler  http.Handler
	requests []Request
	// protected asks for the token access, which only the latest refresh token renews.
	protected                   bool
	access, refresh, challenged string
}

// Request is one that reached the MCP address.
type Request struct {
	Method string
	Header http.Header
}

// NewSite serves a kind of server: by the newest revision, or if old is set by those with sessions.
func NewSite(t testing.TB, kind string, old bool) *Site {
	s := &Site{Server: New(kind), old: old}
	s.Restart()
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", s.serve)
	s.addSignIn(mux)
	web := httptest.NewUnstartedServer(mux)
	s.base = "http://" + web.Listener.Addr().String()
	s.URL = s.base + "/mcp"
	web.Start()
	t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	return s
}

// Restart forgets all sessions.
func (s *Site) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.Server }, &sdk.StreamableHTTPOptions{Stateless: !s.old})
}

// Requests returns those with a JSON-RPC method, or all if that is empty.
func (s *Site) Requests(method string) (found []Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.requests {
		if method == "" || request.Method == method {
			found = append(found, request)
		}
	}
	return found
}

// Revoke makes the site need a sign-in, and voids its access token. With all set, it voids the refresh token too.
func (s *Site) Revoke(all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.protected, s.access = true, ""; all {
		s.refresh = ""
	}
}

// Token is the access token in force.
func (s *Site) Token() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.access
}

// serve drops the connection, as a crash would, on a message that holds "hang up".
func (s *Site) serve(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	var message struct{ Method string }
	_ = json.Unmarshal(body, &message) // some requests have no body
	s.mu.Lock()
	s.requests = append(s.requests, Request{message.Method, request.Header})
	handler, refused := s.handler, s.protected && (s.access == "" || request.Header.Get("Authorization") != "Bearer "+s.access)
	s.mu.Unlock()
	switch {
	case refused:
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.base+`/resource", scope="read"`)
		w.WriteHeader(http.StatusUnauthorized)
	case bytes.Contains(body, []byte("hang up")):
		panic(http.ErrAbortHandler)
	default:
		request.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, request)
	}
}

func (s *Site) addSignIn(mux *http.ServeMux) {
	type object = map[string]any
	answer := func(pattern string, give func(*http.Request) (int, object)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			status, body := give(request)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body) // the client may have left
		})
	}
	answer("GET /resource", func(*http.Request) (int, object) {
		return http.StatusOK, object{"resource": s.URL, "authorization_servers": []string{s.base}}
	})
	answer("GET /.well-known/oauth-authorization-server", func(*http.Request) (int, object) {
		return http.StatusOK, object{
			"issuer": s.base, "authorization_endpoint": s.base + "/authorize", "token_endpoint": s.base + "/token", "registration_endpoint": s.base + "/register",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		}
	})
	answer("POST /register", func(*http.Request) (int, object) {
		return http.StatusCreated, object{"client_id": "registered", "token_endpoint_auth_method": "none"}
	})
	mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, request *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.challenged = request.FormValue("code_challenge")
		http.Redirect(w, request, request.FormValue("redirect_uri")+"?"+url.Values{"code": {"granted"}, "state": {request.FormValue("state")}}.Encode(), http.StatusFound)
	})
	answer("POST /token", func(request *http.Request) (int, object) {
		exchanges := request.FormValue("code") == "granted" && oauth2.S256ChallengeFromVerifier(request.FormValue("code_verifier")) == s.challenged
		renews := s.refresh != "" && request.FormValue("refresh_token") == s.refresh
		if !exchanges && !renews || request.FormValue("resource") != s.URL {
			return http.StatusBadRequest, object{"error": "invalid_grant"}
		}
		s.access, s.refresh, s.challenged = rand.Text(), rand.Text(), ""
		return http.StatusOK, object{"access_token": s.access, "refresh_token": s.refresh, "token_type": "Bearer", "expires_in": 3600}
	})
}

// Approve opens a sign-in page as a browser on another machine would, and returns the address that it is sent on to.
func Approve(t testing.TB, link string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Location")
}
