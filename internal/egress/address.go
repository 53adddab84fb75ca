package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"

	"ambit/internal/msg"
)

// attemptTimeout leaves time for a host's other addresses when one does not answer.
const attemptTimeout = 8 * time.Second

// ErrPrivate says that a guarded request was refused for its address.
var ErrPrivate = msg.New("egress.private_address", "refused: not a public address")

// isPublic says whether an address is outside all of IANA's special-purpose
// ranges. An IPv4 address that is wrapped in IPv6 is judged as itself.
func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	if ssrf.IPv6NAT64Prefix.Contains(address) {
		wrapped := address.As16()
		address = netip.AddrFrom4([4]byte(wrapped[12:]))
	}
	return address.IsValid() && ssrf.New().SafeAddr(address) == nil
}

// isLoopback says whether a normal name always means this machine.
func isLoopback(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// IsLoopback says whether a host name or an address, without a port, always means this machine.
func IsLoopback(name string) bool {
	normal, err := normalName(name)
	return err == nil && isLoopback(normal)
}

// isLocalName says whether a normal name, by its form, belongs to a private network.
func isLocalName(name string) bool {
	suffixes := []string{".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa"}
	return !strings.Contains(name, ".") ||
		slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// IsPrivateLiteral says whether the host of a normal URL is private by its form, whatever a lookup would say.
func IsPrivateLiteral(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	if literal, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return !isPublic(literal)
	}
	return isLocalName(parsed.Hostname())
}

// publicAddresses resolves a normal name. It fails with ErrPrivate unless every address is public.
func (c *Client) publicAddresses(ctx context.Context, name string) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(name)
	addresses := []netip.Addr{literal}
	if err != nil {
		if isLocalName(name) {
			return nil, ErrPrivate
		}
		if addresses, err = c.config.Resolve(ctx, name); err != nil {
			return nil, err
		}
	}
	var v4, v6 []netip.Addr
	for _, address := range addresses {
		switch address = address.Unmap(); {
		case !isPublic(address):
			return nil, ErrPrivate
		case address.Is4():
			v4 = append(v4, address)
		default:
			v6 = append(v6, address)
		}
	}
	// A missing IPv4 route fails at once, whereas broken IPv6 tends to hang.
	return append(v4, v6...), nil
}

// refuseKnownPrivate is the check for a name that a proxy will resolve. Behind one, outside names often do not resolve here at all.
func (c *Client) refuseKnownPrivate(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	if _, err := c.publicAddresses(ctx, name); errors.Is(err, ErrPrivate) {
		return err
	}
	return nil
}

// dialPublic dials the very addresses that it checked, so that a name cannot
// resolve one way for the check and another for the connection.
func (c *Client) dialPublic(ctx context.Context, name, port string) (net.Conn, error) {
	addresses, err := c.publicAddresses(ctx, name)
	if err != nil {
		return nil, err
	}
	err = &net.DNSError{Err: "no address", Name: name, IsNotFound: true}
	for _, address := range addresses {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		var conn net.Conn
		conn, err = c.config.Dial(attempt, "tcp", net.JoinHostPort(address.String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}
