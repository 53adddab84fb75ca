package egress

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"ambit/internal/msg"
)

// The bounds of a guarded request, unless its Guard sets others.
const (
	DefaultMaxBytes = 5 << 20
	DefaultTimeout  = 30 * time.Second
)

// ErrTooLarge is what reading a guarded response gives past its size limit.
var ErrTooLarge = msg.New("egress.response_too_large", "the response is over the size limit")

// Guard adjusts guarded requests. The zero value is the strictest on addresses.
type Guard struct {
	// TypedURL is a URL that the user typed. Its origin, and no other, may be on a private address.
	TypedURL string
	// NamedBy is the URL of a service that the user set up, and that named the URLs to be requested.
	// If it is on a private address, they may be on any.
	NamedBy string
	// MaxBytes bounds the body after decompression.
	MaxBytes int64
	// Timeout bounds everything from the lookup to the body's last byte.
	Timeout time.Duration
}

// Guarded returns a Doer for URLs that a model chose. Each hop fails with
// ErrPrivate unless it goes to a public address.
//
// Redirects are followed within the host only, and never from https to http.
// The caller gets any other redirect itself, to have its target judged anew.
//
// A proxy resolves names itself. Through one, a request is refused if its host
// is private by its form or by this machine's resolver; the rest is up to the proxy.
func (c *Client) Guarded(purpose string, guard Guard) Doer {
	hops := &guardedTransport{client: c}
	if typed, err := url.Parse(guard.TypedURL); err == nil {
		hops.typed = *typed
	}
	if service, err := url.Parse(guard.NamedBy); err == nil {
		hops.namedBy = service.Hostname()
	}
	bounded := boundedTransport{relayed{c, hops, RouteFetch, hops.mayBePrivate}, cmp.Or(guard.MaxBytes, DefaultMaxBytes)}
	client := &http.Client{Transport: &auditor{bounded, purpose, c.config.Audit}, CheckRedirect: followWithinHost}
	return timed{client, cmp.Or(guard.Timeout, DefaultTimeout)}
}

// timed bounds a request through its context. With http.Client's own time
// limit, the audit could not tell running out of time from a broken connection.
type timed struct {
	next  Doer
	limit time.Duration
}

func (t timed) Do(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), t.limit)
	response, err := t.next.Do(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = timedBody{response.Body, cancel}
	return response, nil
}

type timedBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b timedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

func followWithinHost(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return ErrRedirects
	}
	last := via[len(via)-1].URL
	keepsScheme := next.URL.Scheme == last.Scheme || next.URL.Scheme == "https"
	if !sameHost(next.URL, last) || !keepsScheme || next.URL.User != nil {
		return http.ErrUseLastResponse
	}
	if !sameOrigin(next.URL, via[0].URL) {
		dropCredentials(next.Header)
	}
	return nil
}

// guardedTransport gives each hop a connection of its own.
type guardedTransport struct {
	client  *Client
	typed   url.URL
	namedBy string
}

func (g *guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := g.client.transport()
	transport.DisableKeepAlives = true
	if !g.mayBePrivate(request) {
		if err := g.blockPrivate(transport, request); err != nil {
			if request.Body != nil {
				request.Body.Close()
			}
			return nil, err
		}
	}
	return transport.RoundTrip(request)
}

func (g *guardedTransport) mayBePrivate(request *http.Request) bool {
	return sameOrigin(request.URL, &g.typed) || g.namedByPrivateService(request.Context())
}

func (g *guardedTransport) namedByPrivateService(ctx context.Context) bool {
	name, err := normalName(g.namedBy)
	if err == nil {
		_, err = g.client.publicAddresses(ctx, name)
	}
	return errors.Is(err, ErrPrivate)
}

// blockPrivate keeps transport, which will carry request alone, from private addresses.
func (g *guardedTransport) blockPrivate(transport *http.Transport, request *http.Request) error {
	name, err := normalName(request.URL.Hostname())
	if err != nil {
		return ErrPrivate
	}
	proxy, err := g.client.proxy(request)
	if err != nil {
		return err
	}
	transport.Proxy = http.ProxyURL(proxy)
	if proxy != nil {
		return g.client.refuseKnownPrivate(request.Context(), name)
	}
	transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		_, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		return g.client.dialPublic(ctx, name, port)
	}
	return nil
}

// boundedTransport bounds the body of each response.
type boundedTransport struct {
	next     http.RoundTripper
	maxBytes int64
}

func (b boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = boundedBody{http.MaxBytesReader(nil, response.Body, b.maxBytes)}
	return response, nil
}

// boundedBody describes the error of a size limit for a response rather than a request.
type boundedBody struct {
	io.ReadCloser
}

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = ErrTooLarge
	}
	return n, err
}
