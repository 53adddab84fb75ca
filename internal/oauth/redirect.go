package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"ambit/internal/msg"
)

const callbackPath = "/callback"

// ErrUnrelatedURL says that a URL is not the answer to the sign-in under way, which goes on waiting.
var ErrUnrelatedURL = msg.New("oauth.wrong_address", "that is not the address at which this sign-in ended. Copy the whole address from the browser, even if its page failed to load")

// Callback is what the service sent back through the browser.
type Callback struct {
	Code, State, Issuer string
	// ClientID is set by a service that registers its clients as they first sign in.
	ClientID string
}

// Redirect is where the browser is sent at the end of one sign-in.
type Redirect struct {
	// URL is the redirect URL to give the service.
	URL     string
	server  *http.Server
	state   atomic.Pointer[string]
	answers chan url.Values
	// stateInPath says that the last segment of URL stands in for the state.
	stateInPath bool
}

// Listen opens a loopback port: any that is free if port is zero. A fixed port
// goes by the name localhost, which is how services have it registered.
func Listen(port int) (*Redirect, error) { return listen(port, callbackPath, false) }

// ListenAt is Listen on any port, for a service that prescribes the path.
func ListenAt(route string) (*Redirect, error) { return listen(0, route, false) }

// ListenStateless is Listen on any port, for a service that sends no state back. A path that nobody can guess takes its place.
func ListenStateless() (*Redirect, error) { return listen(0, callbackPath+"/"+rand.Text(), true) }

func listen(port int, route string, stateInPath bool) (*Redirect, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, msg.New("oauth.cannot_listen", "cannot wait for the browser: {cause}", err)
	}
	host := listener.Addr().String()
	if port != 0 {
		host = "localhost:" + strconv.Itoa(port)
	}
	r := &Redirect{URL: "http://" + host + route, answers: make(chan url.Values, 1), stateInPath: stateInPath}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+route, r.receive)
	r.server = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go r.server.Serve(listener) //nolint:errcheck // it ends with Close, and a pasted URL works without it
	return r, nil
}

func (r *Redirect) receive(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	if r.Paste(request.URL.String()) != nil {
		http.Error(w, "This is not the sign-in that Ambit is waiting for.", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "Ambit has the answer. You can close this tab.")
}

// Await calls show, which sends the user to link, and waits for the answer that has link's state.
func (r *Redirect) Await(ctx context.Context, link string, show func()) (Callback, error) {
	parsed, err := url.Parse(link)
	// The link goes to whatever opens URLs, which would start a program for another scheme.
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return Callback{}, msg.New("oauth.bad_page", "the service's sign-in page is not a web address")
	}
	state := parsed.Query().Get("state")
	if r.stateInPath {
		state = path.Base(r.URL)
	}
	r.state.Store(&state)
	show()
	select {
	case <-ctx.Done():
		return Callback{}, context.Cause(ctx)
	case query := <-r.answers:
		if query.Has("error") {
			return Callback{}, msg.New("oauth.refused", "the service refused: {said:.200q}", cmp.Or(query.Get("error_description"), query.Get("error")))
		}
		return Callback{Code: query.Get("code"), State: query.Get("state"), Issuer: query.Get("iss"), ClientID: query.Get("client_id")}, nil
	}
}

// Paste takes the address at which the browser ended. It fails only with ErrUnrelatedURL.
func (r *Redirect) Paste(address string) error {
	parsed, err := url.Parse(strings.Trim(address, " \t\r\n\"'<>"))
	state := r.state.Load()
	if err != nil || state == nil || *state == "" {
		return ErrUnrelatedURL
	}
	query := parsed.Query()
	if r.stateInPath {
		query.Set("state", path.Base(parsed.Path))
	}
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(*state)) != 1 || !query.Has("code") && !query.Has("error") {
		return ErrUnrelatedURL
	}
	select {
	case r.answers <- query:
	default: // the first answer counts
	}
	return nil
}

// Close frees the port, once the browser has its page.
func (r *Redirect) Close() {
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if r.server.Shutdown(grace) != nil {
		r.server.Close()
	}
}
