package egress

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"ambit/internal/msg"
)

var errRepeated = msg.New("egress.broke_after_sending", "the connection broke after the request was sent")

// SingleAttempt returns a transport with which to forward the requests of others, to hosts that the caller has checked.
// It follows no redirect, repeats nothing, has no time limit, and takes no relay.
func (c *Client) SingleAttempt() http.RoundTripper { return once{c.pooled} }

// SingleAttemptGuarded is SingleAttempt for any URL: it reaches what Guarded does, and bounds a response to maxBytes.
func (c *Client) SingleAttemptGuarded(maxBytes int64) http.RoundTripper {
	return boundedTransport{once{&guardedTransport{client: c}}, maxBytes}
}

// once keeps net/http from sending a request again when a kept connection breaks.
// The only say that it gives before another attempt is the choice of a proxy.
type once struct{ next http.RoundTripper }

type writtenKey struct{}

func (o once) RoundTrip(request *http.Request) (*http.Response, error) {
	written := new(atomic.Bool)
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{WroteHeaders: func() { written.Store(true) }})
	return o.next.RoundTrip(request.WithContext(context.WithValue(ctx, writtenKey{}, written)))
}

func isRepeat(request *http.Request) bool {
	written, ok := request.Context().Value(writtenKey{}).(*atomic.Bool)
	return ok && written.Load()
}
