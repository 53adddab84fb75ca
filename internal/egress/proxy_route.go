package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"

	socks "golang.org/x/net/proxy"

	"ambit/internal/msg"
)

// errProxyRefused says that the user's own proxy did not open a tunnel.
var errProxyRefused = msg.New("egress.proxy_refused", "your own proxy refused the connection")

// route is a Proxy's way to one admitted host, and the measure of what went there.
type route struct {
	client *Client
	// host is in the form of ProxyHost, and name is that without a port.
	host, name string
	admission  Admission
	// direct and proxied carry plain HTTP, without and with the user's own proxy.
	direct, proxied *http.Transport

	sent, received atomic.Int64
	// status and failure are the latest of each.
	status  atomic.Int64
	failure atomic.Pointer[msg.Message]
}

func newRoute(c *Client, host string, admission Admission) *route {
	r := &route{client: c, host: host, name: (&url.URL{Host: host}).Hostname(), admission: admission}
	r.proxied = c.transport()
	r.proxied.DisableCompression = true
	r.proxied.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		return r.metered(c.config.Dial(ctx, network, address))
	}
	r.direct = c.transport()
	r.direct.DisableCompression, r.direct.Proxy = true, nil
	r.direct.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return r.metered(r.dial(ctx, (&url.URL{Host: address}).Port()))
	}
	return r
}

// RoundTrip sends a plain HTTP request.
func (r *route) RoundTrip(request *http.Request) (*http.Response, error) {
	via, err := r.upstream(request.Context(), request.URL)
	switch {
	case err != nil:
		return nil, err
	case via != nil:
		return r.proxied.RoundTrip(request)
	}
	return r.direct.RoundTrip(request)
}

func (r *route) record(purpose string) Record {
	record := Record{Host: r.host, Purpose: purpose, Sent: r.sent.Load(), Received: r.received.Load(), Status: int(r.status.Load())}
	if failure := r.failure.Load(); failure != nil {
		record.Error = failure.Text
	}
	return record
}

// upstream returns the user's own proxy for a URL of this host, or nil. That resolves
// the name itself, so the host is refused here if this machine knows it to be private.
func (r *route) upstream(ctx context.Context, address *url.URL) (*url.URL, error) {
	if isLoopback(r.name) {
		return nil, nil
	}
	via, err := r.client.config.Proxy(address)
	if err == nil && via != nil && !r.admission.MayBePrivate {
		err = r.client.refuseKnownPrivate(ctx, r.name)
	}
	return via, err
}

// dial connects to the host directly.
func (r *route) dial(ctx context.Context, port string) (net.Conn, error) {
	if r.admission.MayBePrivate {
		return r.client.config.Dial(ctx, "tcp", net.JoinHostPort(r.name, port))
	}
	return r.client.dialPublic(ctx, r.name, port)
}

// open returns a connection to a port of the host, for a tunnel.
func (r *route) open(ctx context.Context, port string) (*meteredConn, error) {
	address := net.JoinHostPort(r.name, port)
	via, err := r.upstream(ctx, &url.URL{Scheme: "https", Host: address})
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	if via == nil {
		conn, err = r.dial(ctx, port)
	} else {
		conn, err = r.client.dialThrough(ctx, via, address)
	}
	if err != nil {
		return nil, err
	}
	return &meteredConn{conn, r}, nil
}

func (r *route) metered(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return &meteredConn{conn, r}, nil
}

// dialThrough opens a tunnel through the user's own proxy.
func (c *Client) dialThrough(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if via.Scheme != "http" && via.Scheme != "https" {
		dialer, err := socks.FromURL(via, contextDialer{ctx, c})
		if err != nil {
			return nil, &net.OpError{Op: "proxyconnect", Err: err}
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", address)
	}
	port := "80"
	if via.Scheme == "https" {
		port = "443"
	}
	raw, err := c.config.Dial(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), port)))
	if err != nil {
		return nil, &net.OpError{Op: "proxyconnect", Err: err}
	}
	conn := raw
	if via.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: via.Hostname(), RootCAs: c.config.Roots})
	}
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	if err := requestTunnel(conn, via.User, address); err != nil {
		raw.Close()
		return nil, errors.Join(ctx.Err(), err)
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{"User-Agent": {userAgent}}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+basicCredentials(user.Username(), password))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(byteByByte{conn}, maxHeaderBytes)), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		return errProxyRefused
	}
	return err
}

// byteByByte keeps a buffer from taking what follows a header.
type byteByByte struct{ io.Reader }

func (b byteByByte) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(len(p), 1)]) }

type contextDialer struct {
	ctx    context.Context
	client *Client
}

func (d contextDialer) Dial(network, address string) (net.Conn, error) {
	return d.client.config.Dial(d.ctx, network, address)
}

// meteredConn adds what passes through it to its route's totals.
type meteredConn struct {
	net.Conn
	route *route
}

func (m *meteredConn) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	m.route.received.Add(int64(n))
	return n, err
}

func (m *meteredConn) Write(p []byte) (int, error) {
	n, err := m.Conn.Write(p)
	m.route.sent.Add(int64(n))
	return n, err
}

func (m *meteredConn) closeWrite() error {
	if half, ok := m.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}
