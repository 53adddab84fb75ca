package browser

import (
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"sync"

	"ambit/internal/egress"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
)

// network is a browser's only way to other hosts. Between calls it hangs up on every connection.
type network struct {
	// port is nil if a background command has taken it.
	port *sandbox.ProxyPort
	// heard says that something has come from an outside host. Only calls use it.
	heard bool

	mutex sync.Mutex
	// allowed lists the hosts that the pages may reach during a call.
	allowed []string
	// listener is that of the call under way, if any.
	listener *callListener
}

func newNetwork(port *sandbox.ProxyPort) *network {
	n := &network{port: port}
	if port != nil {
		go n.accept()
	}
	return n
}

func (n *network) address() string {
	if n.port == nil {
		return "127.0.0.1:9"
	}
	return n.port.Addr().String()
}

func (n *network) close() {
	if n.port != nil {
		n.port.Close()
	}
}

func (n *network) accept() {
	for {
		conn, err := n.port.Accept()
		if err != nil {
			return
		}
		n.mutex.Lock()
		listener := n.listener
		n.mutex.Unlock()
		if listener == nil || !listener.offer(conn) {
			conn.Close()
		}
	}
}

// allow adds the hosts that the gate allows now.
func (n *network) allow(ctx context.Context, in tool.Invocation, hosts []string) {
	for _, host := range hosts {
		if !n.allows(host) && in.Ask(ctx, "Connect to "+host, tool.Effects{HostAccess: &tool.HostAccess{Host: host, Command: "browser"}}) {
			n.add(host)
		}
	}
}

func (n *network) add(host string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !slices.Contains(n.allowed, host) {
		n.allowed = append(n.allowed, host)
	}
}

// forget takes back all that was allowed.
func (n *network) forget() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.allowed = nil
}

func (n *network) allows(host string) bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return slices.Contains(n.allowed, host)
}

// blockedHost returns the outside host of a page's request, if that is not allowed.
func (n *network) blockedHost(address string) (host string, blocked bool) {
	parsed, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"http", "https", "ws", "wss"}, parsed.Scheme) || egress.IsLoopback(parsed.Hostname()) {
		return "", false
	}
	host, err = egress.ProxyHost(parsed)
	return host, err == nil && !n.allows(host)
}

// serve runs the proxy until end is called, which cuts every connection and returns what went wrong with them.
func (n *network) serve(client *egress.Client) (end func() (failures []string)) {
	listener := &callListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	proxy := client.Proxy(listener, egress.ProxyConfig{Purpose: "the browser", Admit: func(host string) (egress.Admission, error) {
		if !n.allows(host) {
			return egress.Admission{}, errors.New("the browser may not connect to " + host)
		}
		return egress.Admission{}, nil
	}})
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.listener = listener
	return func() (failures []string) {
		for _, use := range proxy.Close() {
			n.heard = n.heard || use.Answered
			if use.Failure != nil {
				failures = append(failures, use.Host+": "+use.Failure.Text)
			}
		}
		return failures
	}
}

// callListener yields the connections that the port accepts during one call.
type callListener struct {
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (l *callListener) offer(conn net.Conn) (taken bool) {
	select {
	case l.conns <- conn:
		return true
	case <-l.closed:
		return false
	}
}

func (l *callListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *callListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *callListener) Addr() net.Addr { return &net.TCPAddr{} }
