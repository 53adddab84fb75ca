package egress

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/netutil"

	"ambit/internal/msg"
)

// maxProxied bounds a proxy's connections, so that a command cannot use up Ambit's descriptors.
const maxProxied = 256

// ProxyConfig sets up a Proxy.
type ProxyConfig struct {
	// Purpose names the user of the proxy in the audit.
	Purpose string
	// User and Password, if set, must come with each request.
	User, Password string
	// Admit is called for each request before anything leaves, even a lookup, with a host in the form of ProxyHost.
	// It may wait. The client is told of its error, with the status 403.
	Admit func(host string) (Admission, error)
}

// Admission lets a proxy reach a host.
type Admission struct {
	// MayBePrivate is for a host that the user set up. Any other must have public addresses only.
	MayBePrivate bool
}

// HostUse is what came of the requests for one admitted host.
type HostUse struct {
	Host string
	// Answered says that something came from it.
	Answered bool
	// Failure is the FailureReason of the latest request that failed, or nil.
	Failure *msg.Message
}

// Proxy is an HTTP proxy for one command. It tunnels CONNECT requests and forwards plain HTTP, through the
// user's own proxy if they have one, but never through a relay. The audit gets one Record for each host.
type Proxy struct {
	client *Client
	config ProxyConfig
	server *http.Server
	// listener is closed by Close, also if the server has yet to take it over.
	listener net.Listener
	cancel   context.CancelFunc
	requests sync.WaitGroup

	mutex  sync.Mutex
	closed bool
	routes []*route
}

// ProxyHost returns a URL's host in normal form, with its port unless that is 80 or 443.
func ProxyHost(address *url.URL) (string, error) {
	scheme := "https"
	if port, _ := strconv.Atoi(address.Port()); port == 80 {
		scheme = "http"
	}
	return normalHost(&url.URL{Scheme: scheme, Host: address.Host})
}

// Proxy serves a listener until Close.
func (c *Client) Proxy(listener net.Listener, config ProxyConfig) *Proxy {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{client: c, config: config, listener: listener, cancel: cancel}
	p.server = &http.Server{
		Handler: http.HandlerFunc(p.serve), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: connectTimeout, MaxHeaderBytes: maxHeaderBytes, ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() { _ = p.server.Serve(netutil.LimitListener(listener, maxProxied)) }() // it ends with Close
	return p
}

// Close ends every connection, and waits for the calls of Admit. It audits the hosts that were admitted, and returns them.
func (p *Proxy) Close() (hosts []HostUse) {
	p.mutex.Lock()
	p.closed = true
	p.mutex.Unlock()
	p.cancel()
	_ = p.server.Close() // it can only fail to close the listener
	_ = p.listener.Close()
	p.requests.Wait()
	for _, r := range p.routes {
		r.direct.CloseIdleConnections()
		r.proxied.CloseIdleConnections()
		p.client.config.Audit(context.Background(), r.record(p.config.Purpose))
		hosts = append(hosts, HostUse{Host: r.host, Answered: r.received.Load() > 0, Failure: r.failure.Load()})
	}
	return hosts
}

func (p *Proxy) begin() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.closed {
		p.requests.Add(1)
	}
	return !p.closed
}

func (p *Proxy) serve(w http.ResponseWriter, request *http.Request) {
	if !p.begin() {
		panic(http.ErrAbortHandler)
	}
	defer p.requests.Done()
	if !p.authorized(request) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="Ambit"`)
		http.Error(w, "Ambit's proxy needs the user name and password that are in HTTPS_PROXY.", http.StatusProxyAuthRequired)
		return
	}
	tunnel := request.Method == http.MethodConnect
	host, err := ProxyHost(request.URL)
	if err != nil || tunnel && request.URL.Port() == "" || !tunnel && request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		http.Error(w, "This is Ambit's proxy. It takes CONNECT HOST:PORT, or a request for a whole HTTP URL.", http.StatusBadRequest)
		return
	}
	admission, err := p.config.Admit(host)
	if err != nil {
		http.Error(w, "Ambit: "+err.Error(), http.StatusForbidden)
		return
	}
	if r := p.route(host, admission); tunnel {
		r.tunnel(w, request)
	} else {
		r.forward(w, request)
	}
}

func (p *Proxy) authorized(request *http.Request) bool {
	if p.config.Password == "" {
		return true
	}
	_, given, _ := strings.Cut(request.Header.Get("Proxy-Authorization"), " ")
	return subtle.ConstantTimeCompare([]byte(given), []byte(basicCredentials(p.config.User, p.config.Password))) == 1
}

func basicCredentials(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

func (p *Proxy) route(host string, admission Admission) *route {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, r := range p.routes {
		if r.host == host {
			return r
		}
	}
	r := newRoute(p.client, host, admission)
	p.routes = append(p.routes, r)
	return r
}

func (r *route) forward(w http.ResponseWriter, request *http.Request) {
	forwarder := httputil.ReverseProxy{
		Rewrite:   func(out *httputil.ProxyRequest) { out.Out.URL.RawQuery = request.URL.RawQuery }, // it would be cleaned
		Transport: r,
		ErrorLog:  log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			r.status.Store(int64(response.StatusCode))
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { r.fail(w, err) },
	}
	forwarder.ServeHTTP(w, request)
}

func (r *route) tunnel(w http.ResponseWriter, request *http.Request) {
	far, err := r.open(request.Context(), request.URL.Port())
	if err != nil {
		r.fail(w, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	r.status.Store(http.StatusOK)
	if _, err := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	hangUp := func() {
		near.Close()
		far.Close()
	}
	defer context.AfterFunc(request.Context(), hangUp)()
	early, _ := buffered.Peek(buffered.Reader.Buffered()) // these bytes are there
	var sending sync.WaitGroup
	sending.Go(func() {
		if _, err := io.Copy(far, io.MultiReader(bytes.NewReader(early), near)); err != nil || far.closeWrite() != nil {
			hangUp()
		}
	})
	_, _ = io.Copy(near, far) // the client sees a break for itself
	hangUp()
	sending.Wait()
}

func (r *route) fail(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, ErrPrivate) {
		status = http.StatusForbidden
	}
	reason := FailureReason(err)
	if !errors.Is(err, context.Canceled) {
		r.failure.Store(reason)
	}
	http.Error(w, "Ambit: "+r.host+": "+reason.Text, status)
}
