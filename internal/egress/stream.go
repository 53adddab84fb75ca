package egress

import (
	"context"
	"crypto/tls"
	"net"
	"net/url"
	"sync"

	"ambit/internal/msg"
)

// ErrNotRelayed refuses a Stream that would go round the user's relay.
var ErrNotRelayed = msg.New("egress.not_relayed", "a relay carries only HTTP, and nothing goes round it. Stop using it with `ambit relay off`")

// Stream is a TCP connection to a server that the user set up. It is audited as one request when it is closed.
type Stream struct {
	net.Conn
	// TLS verifies the server. The caller starts it, at once or as its protocol says.
	TLS *tls.Config

	finish func()
}

// Stream connects to a host and port, through the user's own proxy if there is one. Ending ctx closes the connection.
func (c *Client) Stream(ctx context.Context, purpose, address string) (*Stream, error) {
	target := &url.URL{Host: address}
	host, err := normalHost(target)
	if err != nil {
		return nil, err
	}
	way := &route{client: c, host: host, name: (&url.URL{Host: host}).Hostname(), admission: Admission{MayBePrivate: true}}
	if c.config.Relay != nil && !isPrivateByForm(way.name) {
		if relay, err := c.config.Relay(ctx); err != nil {
			return nil, err
		} else if relay != nil && !c.isPrivate(ctx, way.name) {
			return nil, ErrNotRelayed
		}
	}
	audit := func() { c.config.Audit(context.WithoutCancel(ctx), way.record(purpose)) }
	conn, err := way.open(ctx, target.Port())
	if err != nil {
		way.failure.Store(FailureReason(err))
		audit()
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	finish := sync.OnceFunc(func() {
		stop()
		audit()
	})
	return &Stream{Conn: conn, TLS: &tls.Config{ServerName: way.name, RootCAs: c.config.Roots}, finish: finish}, nil
}

// Close may be called more than once.
func (s *Stream) Close() error {
	defer s.finish()
	return s.Conn.Close()
}
