package relay

import (
	"maps"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"ambit/internal/msg"
)

const (
	// maxLargeBytes bounds a request to a model, a connection or an MCP server, and maxSmallBytes any other.
	maxLargeBytes = 64 << 20
	maxSmallBytes = 1 << 20
	// maxStreamBytes bounds an MCP server's reply, and maxPageBytes a page's or Solana's.
	maxStreamBytes = 256 << 20
	maxPageBytes   = 16 << 20

	// anonymousRate is for requests without the token, a browser's among them, which so cannot use up the callers' share.
	anonymousRate = 60
	// maxAddresses bounds a limiter's memory. Further addresses share one allowance.
	maxAddresses = 10_000
)

// limiter gives each address so many requests a minute, which it may also make at once.
type limiter struct {
	perMinute int

	mu      sync.Mutex
	buckets map[netip.Prefix]*rate.Limiter
	swept   time.Time
}

func newLimiter(perMinute int) *limiter {
	return &limiter{perMinute: perMinute, buckets: map[netip.Prefix]*rate.Limiter{}}
}

// take counts a request, or returns how long it would have to wait, in whole seconds.
func (l *limiter) take(address netip.Prefix, now time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.swept) > time.Minute {
		maps.DeleteFunc(l.buckets, func(_ netip.Prefix, bucket *rate.Limiter) bool { return bucket.TokensAt(now) >= float64(l.perMinute) })
		l.swept = now
	}
	if l.buckets[address] == nil && len(l.buckets) >= maxAddresses {
		address = netip.Prefix{}
	}
	if l.buckets[address] == nil {
		l.buckets[address] = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
	}
	turn := l.buckets[address].ReserveN(now, 1)
	wait := turn.DelayFrom(now)
	if wait > 0 {
		turn.CancelAt(now)
	}
	return (wait + time.Second - 1).Truncate(time.Second)
}

// address returns where a request comes from. Of X-Forwarded-For, only the last entry is the proxy's own.
func (s *server) address(r *http.Request) netip.Prefix {
	from := r.RemoteAddr
	if hops := strings.Join(r.Header.Values("X-Forwarded-For"), ","); s.Proxied && hops != "" {
		from = strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:])
	}
	if host, _, err := net.SplitHostPort(from); err == nil {
		from = host
	}
	address, _ := netip.ParseAddr(from) // those that are not valid count as one
	address = address.Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64)) // one machine has a whole /64
	return network
}

func tooFrequent(wait time.Duration) *failure {
	failed := refuse(http.StatusTooManyRequests, "rate_limited", msg.New("relay.rate_limited", "the relay's rate limit is reached. Try again in {wait}", wait))
	failed.Wait, failed.Transient = wait, true
	return failed
}
