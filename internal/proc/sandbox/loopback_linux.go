package sandbox

import (
	"context"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"

	"ambit/internal/msg"
)

// loopback is the network that a conversation's commands share, with the
// bridges between it and the host's loopback.
type loopback struct {
	mu     sync.Mutex
	owner  *netnsOwner
	closed bool
	// direct makes the owner start as it does under Ambit's AppArmor profile, for tests.
	direct bool
	// granted bridges from a port inside to the same one outside, and forwarded the other way.
	granted, forwarded map[int]*bridge
}

// join returns the namespace's owner to start a command from, with exactly these host ports
// in reach. It is nil if no loopback is shared yet and none is needed.
func (l *loopback) join(bwrap string, needed bool, ports []int) (*netnsOwner, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errClosed
	}
	if l.owner != nil && !l.owner.alive() {
		l.reset()
	}
	if l.owner == nil {
		if !needed {
			return nil, nil
		}
		holder, err := startNetnsOwner(bwrap, l.direct || underOwnProfile())
		if err != nil {
			return nil, err
		}
		l.owner, l.granted, l.forwarded = holder, map[int]*bridge{}, map[int]*bridge{}
	}
	for port, bridge := range l.granted {
		if !slices.Contains(ports, port) {
			bridge.close()
			delete(l.granted, port)
		}
	}
	for _, port := range ports {
		if err := l.grant(port); err != nil {
			return nil, msg.New("sandbox.port_busy", "the granted port {port} cannot be opened to commands (stop the background command that uses it, if one does): {cause}", port, err)
		}
	}
	return l.owner, nil
}

func loopbackAddresses(port int) []string {
	return []string{net.JoinHostPort("127.0.0.1", strconv.Itoa(port)), net.JoinHostPort("::1", strconv.Itoa(port))}
}

func (l *loopback) grant(port int) error {
	if l.granted[port] != nil {
		return nil
	}
	var listeners []net.Listener
	for _, address := range loopbackAddresses(port) {
		listener, err := l.owner.listen(address)
		if err == nil {
			listeners = append(listeners, listener)
		} else if listeners == nil { // IPv6 may be switched off
			return err
		}
	}
	l.granted[port] = newBridge(listeners, port, func(address string) (net.Conn, error) { return net.Dial("tcp", address) })
	return nil
}

// forward opens a port of the host's loopback, the same one if it is free, that leads to a port inside.
func (l *loopback) forward(port int) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.owner == nil:
		return 0, msg.New("sandbox.nothing_to_forward", "no background command has been started in the sandbox, so there is no port to forward")
	case l.granted[port] != nil:
		return port, nil
	case l.forwarded[port] == nil:
		listener, err := net.Listen("tcp", loopbackAddresses(port)[0])
		if err != nil {
			if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
				return 0, msg.New("sandbox.forward_failed", "open a port for the browser: {cause}", err)
			}
		}
		l.forwarded[port] = newBridge([]net.Listener{listener}, port, l.owner.dial)
	}
	return l.forwarded[port].listeners[0].Addr().(*net.TCPAddr).Port, nil
}

func (l *loopback) hasServer() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owner == nil {
		return false
	}
	_, err := l.owner.ask(request{Serving: true, Granted: slices.Collect(maps.Keys(l.granted))}, nil)
	return err == nil
}

func (l *loopback) closeForwards() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, bridge := range l.forwarded {
		bridge.close()
	}
	clear(l.forwarded)
}

func (l *loopback) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.owner != nil {
		l.reset()
	}
}

func (l *loopback) reset() {
	for _, bridges := range []map[int]*bridge{l.granted, l.forwarded} {
		for _, bridge := range bridges {
			bridge.close()
		}
	}
	l.owner.close()
	l.owner = nil
}

func (o *netnsOwner) listen(address string) (net.Listener, error) {
	socket, err := o.ask(request{Address: address, Listen: true}, nil)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileListener(socket)
}

func (o *netnsOwner) dial(address string) (net.Conn, error) {
	socket, err := o.ask(request{Address: address}, nil)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileConn(socket)
}

// maxBridged bounds a bridge's connections, so that a command cannot use up Ambit's descriptors.
const maxBridged = 256

// bridge carries the connections that its listeners accept to a port on the other side.
type bridge struct {
	listeners []net.Listener
	cancel    context.CancelFunc
}

func newBridge(listeners []net.Listener, port int, dial func(address string) (net.Conn, error)) *bridge {
	ctx, cancel := context.WithCancel(context.Background())
	slots := make(chan struct{}, maxBridged)
	for _, listener := range listeners {
		go func() {
			for {
				near, err := listener.Accept()
				if err != nil {
					return
				}
				slots <- struct{}{}
				go func() {
					defer func() { <-slots }()
					defer near.Close()
					for _, address := range loopbackAddresses(port) {
						if far, err := dial(address); err == nil {
							copyBothWays(ctx, near, far)
							return
						}
					}
				}()
			}
		}()
	}
	return &bridge{listeners: listeners, cancel: cancel}
}

// copyBothWays copies both ways until both have ended, or ctx has.
func copyBothWays(ctx context.Context, near, far net.Conn) {
	hangUp := func() {
		near.Close()
		far.Close()
	}
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	var both sync.WaitGroup
	for _, way := range [][2]net.Conn{{near, far}, {far, near}} {
		both.Go(func() {
			if _, err := io.Copy(way[0], way[1]); err != nil || way[0].(*net.TCPConn).CloseWrite() != nil {
				hangUp()
			}
		})
	}
	both.Wait()
}

func (b *bridge) close() {
	b.cancel()
	for _, listener := range b.listeners {
		listener.Close()
	}
}
