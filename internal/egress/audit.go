package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"

	"ambit/internal/msg"
)

// Record is the audit trail's entry for one request. It holds no path, query,
// header or content.
type Record struct {
	// Host is in the form that NormalURL gives.
	Host    string `json:"host"`
	Purpose string `json:"purpose"`
	// Sent counts the path, query and body that left.
	Sent int64 `json:"sent"`
	// Received counts the body that was read, after decompression.
	Received int64 `json:"received"`
	// Status is 0 if no response came.
	Status int `json:"status,omitempty"`
	// Error is the FailureReason of a failure.
	Error string `json:"error,omitempty"`
}

// FailureReason says in a few fixed words why a request failed. Unlike the error's own
// text, they hold nothing from the URL and nothing that the server chose.
// A failure of the user's relay is told in its own words.
func FailureReason(err error) *msg.Message {
	for _, own := range []*msg.Message{ErrPrivate, ErrTooLarge, ErrRedirects, ErrNotRelayed, errProxyRefused} {
		if errors.Is(err, own) {
			return own
		}
	}
	if errors.Is(err, context.Canceled) {
		return msg.New("egress.cancelled", "cancelled")
	}
	if failure, ok := errors.AsType[*RelayError](err); ok {
		return failure.Reason()
	}
	operation, _ := errors.AsType[*net.OpError](err)
	if operation != nil && operation.Op == "proxyconnect" {
		return msg.New("egress.no_proxy", "the proxy could not be reached")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return msg.New("egress.unknown_host", "the host name could not be resolved")
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return msg.New("egress.timeout", "timed out")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return msg.New("egress.certificate", "the server's certificate is not trusted")
	}
	if operation != nil && operation.Op == "dial" {
		return msg.New("egress.no_connection", "could not connect")
	}
	return msg.New("egress.broken", "the connection broke, or the reply was not valid")
}

// auditor reports each request that passes through it.
type auditor struct {
	next    http.RoundTripper
	purpose string
	audit   func(context.Context, Record)
}

func (a *auditor) RoundTrip(request *http.Request) (*http.Response, error) {
	host, _ := normalHost(request.URL) // a host that is not valid is left out
	e := &exchange{}
	e.report = func(record Record) {
		record.Host, record.Purpose = host, a.purpose
		a.audit(context.WithoutCancel(request.Context()), record)
	}
	response, err := a.next.RoundTrip(e.metered(request))
	if err != nil {
		e.finish(err)
		return nil, err
	}
	e.status, e.body = response.StatusCode, counter{response.Body, &e.received}
	response.Body = e
	return response, nil
}

// exchange measures one request, and stands in for its response's body.
type exchange struct {
	sent, received atomic.Int64
	status         int
	body           io.ReadCloser
	closed         atomic.Bool
	report         func(Record)
	once           sync.Once
}

// metered returns a copy of request whose outgoing bytes are counted.
func (e *exchange) metered(request *http.Request) *http.Request {
	target := int64(len(request.URL.RequestURI()))
	trace := &httptrace.ClientTrace{WroteHeaders: func() { e.sent.Add(target) }}
	copied := request.Clone(httptrace.WithClientTrace(request.Context(), trace))
	if copied.Header.Get("User-Agent") == "" {
		copied.Header.Set("User-Agent", userAgent)
	}
	if request.Body == nil || request.Body == http.NoBody {
		return copied
	}
	copied.Body = counter{request.Body, &e.sent}
	if request.GetBody != nil {
		copied.GetBody = func() (io.ReadCloser, error) {
			body, err := request.GetBody()
			return counter{body, &e.sent}, err
		}
	}
	return copied
}

func (e *exchange) Read(p []byte) (int, error) {
	n, err := e.body.Read(p)
	// A read that Close interrupted is not a failure.
	if err != nil && !errors.Is(err, io.EOF) && !e.closed.Load() {
		e.finish(err)
	}
	return n, err
}

func (e *exchange) Close() error {
	e.closed.Store(true)
	defer e.finish(nil)
	return e.body.Close()
}

func (e *exchange) finish(err error) {
	e.once.Do(func() {
		record := Record{Sent: e.sent.Load(), Received: e.received.Load(), Status: e.status}
		if err != nil {
			record.Error = FailureReason(err).Text
		}
		e.report(record)
	})
}

// counter adds what is read through it to a total.
type counter struct {
	io.ReadCloser
	total *atomic.Int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.total.Add(int64(n))
	return n, err
}
