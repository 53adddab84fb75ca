// Package egress is Ambit's one outbound HTTP client.
//
// Client.For serves endpoints that the user set up, which may be anywhere.
// Client.Guarded serves URLs that a model chose: it reaches public addresses
// only, stays on one host, and bounds size and time. Both honour HTTPS_PROXY,
// HTTP_PROXY and NO_PROXY, never send loopback traffic to a proxy, keep no
// cookies, and report every request, each redirect being one, to Config.Audit.
//
// With a Relay, both send it all that is not for this machine or a private
// network, and fail rather than bypass it. The audit names the real host.
//
// Client.Proxy serves sandboxed commands, by the same rules for addresses.
//
// Client.Stream serves mail servers, which do not speak HTTP.
//
// NormalURL gives the one form in which URLs and hosts are compared.
package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"ambit/internal/msg"
)

const (
	maxRedirects   = 10
	maxHeaderBytes = 256 << 10
	connectTimeout = 30 * time.Second
	userAgent      = "Ambit"
)

// ErrRedirects says that a request was redirected too often.
var ErrRedirects = msg.New("egress.redirects", "more than 10 redirects")

// Doer sends requests. The caller closes each response's body.
type Doer interface {
	Do(*http.Request) (*http.Response, error)
}

// HTTPClient wraps a Doer for a library that takes an http.Client. Redirects are left to the Doer.
func HTTPClient(doer Doer) *http.Client {
	return &http.Client{Transport: doerTransport{doer}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

type doerTransport struct{ Doer }

func (d doerTransport) RoundTrip(request *http.Request) (*http.Response, error) { return d.Do(request) }

// Config sets up a Client. Every field is optional.
type Config struct {
	// Audit is called once for each request, when its response's body is closed
	// or it fails. The context has the values of the request's but is never
	// cancelled. Calls may be concurrent.
	Audit func(context.Context, Record)
	// Resolve looks up the hosts of guarded requests.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial opens every connection.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy picks the proxy for a URL, or nil for none, in place of the proxy variables.
	Proxy func(*url.URL) (*url.URL, error)
	// Roots replaces the system's certificate authorities.
	Roots *x509.CertPool
	// Relay returns the relay in use, or nil. It is asked at each request that is not plainly private.
	Relay func(context.Context) (*Relay, error)
}

// Client makes outbound requests. It is safe for concurrent use.
type Client struct {
	config Config
	// pooled is never used for guarded requests, which could otherwise inherit
	// a connection whose address nobody checked.
	pooled *http.Transport
}

// New returns a Client. It reads no file and opens no connection.
func New(config Config) *Client {
	if config.Audit == nil {
		config.Audit = func(context.Context, Record) {}
	}
	if config.Resolve == nil {
		config.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
	}
	if config.Proxy == nil {
		fromVariables := sync.OnceValue(func() func(*url.URL) (*url.URL, error) {
			return httpproxy.FromEnvironment().ProxyFunc()
		})
		config.Proxy = func(target *url.URL) (*url.URL, error) { return fromVariables()(target) }
	}
	c := &Client{config: config}
	c.pooled = c.transport()
	return c
}

// For returns a Doer for an endpoint that the user set up. It keeps connections
// and has no overall time limit, so that it can stream.
//
// Redirects within the origin are followed. One to another origin is followed,
// without the request's own headers, only if the request had no body; otherwise
// the caller gets the redirect itself.
func (c *Client) For(purpose string) Doer { return c.doer(purpose, RouteProxy) }

// ForMCP is For for an MCP server, which a relay reaches at any public address.
func (c *Client) ForMCP(purpose string) Doer { return c.doer(purpose, RouteMCP) }

func (c *Client) doer(purpose, route string) Doer {
	return &http.Client{Transport: &auditor{c.routed(route), purpose, c.config.Audit}, CheckRedirect: followWithoutCredentials}
}

// Close drops the connections that are being kept.
func (c *Client) Close() {
	c.pooled.CloseIdleConnections()
}

func (c *Client) transport() *http.Transport {
	return &http.Transport{
		Proxy:                  c.proxy,
		DialContext:            c.config.Dial,
		TLSClientConfig:        &tls.Config{RootCAs: c.config.Roots},
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    8,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// A shared connection that died while the machine slept must not swallow every retry.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
}

func (c *Client) proxy(request *http.Request) (*url.URL, error) {
	if isRepeat(request) {
		return nil, errRepeated
	}
	if IsLoopback(request.URL.Hostname()) {
		return nil, nil
	}
	return c.config.Proxy(request.URL)
}

func followWithoutCredentials(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return ErrRedirects
	}
	first := via[0]
	elsewhere := func(hop *http.Request) bool { return !sameOrigin(hop.URL, first.URL) }
	if !elsewhere(next) && !slices.ContainsFunc(via, elsewhere) {
		return nil
	}
	if first.Body != nil && first.Body != http.NoBody {
		return http.ErrUseLastResponse
	}
	dropCredentials(next.Header)
	return nil
}

// dropCredentials keeps only harmless headers, since services put keys under any name.
func dropCredentials(header http.Header) {
	maps.DeleteFunc(header, func(name string, _ []string) bool {
		return name != "Accept" && name != "Accept-Language" && name != "Range" && name != "User-Agent"
	})
}
