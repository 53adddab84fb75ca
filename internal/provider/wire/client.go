package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Options are the settings of a model. Zero values mean the defaults.
type Options struct {
	HTTP  egress.Doer
	Model string
	// ContextWindow is the model's size in tokens, or 0 if unknown.
	ContextWindow int
	// Facts gives the model's output limit, reasoning levels and image support, as far as they are known.
	Facts llm.ModelInfo
	// FirstByte bounds the wait for a reply to start, and Idle each silence
	// after that. Only time spent waiting for the server counts.
	FirstByte, Idle time.Duration
	// KeepAlive bounds the time in which a stream sends events but adds nothing to the reply.
	KeepAlive time.Duration
	// Now is the clock against which a date in Retry-After is read.
	Now func() time.Time
}

// Config is an endpoint and the settings for it.
type Config struct {
	Options
	Protocol string
	// BaseURL is in normal form, with no slash at its end.
	BaseURL string
	Access
	// Rewrite, if set, fits each request to a platform that speaks the protocol with differences.
	Rewrite func(*Head)
	// NoOutputBound says that the endpoint takes no bound on a reply's length.
	NoOutputBound bool
}

// Client makes the requests of one endpoint.
type Client struct {
	Config
	// Host is the base URL's, without a port.
	Host   string
	header http.Header
	// keyHeader carries the key. If it is empty, the key is a bearer token.
	keyHeader string
}

// NewClient returns a client that sends header with each request, and its key in keyHeader.
func NewClient(config Config, keyHeader string, header map[string]string) *Client {
	c := &Client{Config: config, keyHeader: keyHeader, header: http.Header{"User-Agent": {"ambit"}}}
	if base, err := url.Parse(config.BaseURL); err == nil {
		c.Host = base.Hostname()
	}
	for name, value := range header {
		c.header.Set(name, value)
	}
	firstByte, idle, keepAlive := 10*time.Minute, 5*time.Minute, 30*time.Minute
	if Loopback(c.Host) {
		// A model on a laptop's CPU reads slowly, and Ollama is silent while it writes a call.
		firstByte, idle, keepAlive = 30*time.Minute, 15*time.Minute, 2*time.Hour
	}
	c.FirstByte, c.Idle, c.KeepAlive = cmp.Or(c.FirstByte, firstByte), cmp.Or(c.Idle, idle), cmp.Or(c.KeepAlive, keepAlive)
	if c.Now == nil {
		c.Now = time.Now
	}
	return c
}

// NewBearerClient returns a client that sends its key, if it has one, as a bearer token.
func NewBearerClient(config Config) *Client { return NewClient(config, "", nil) }

// Loopback reports whether a host, without its port, is this machine.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.Unmap().IsLoopback()
}

// Get decodes the JSON at a URL of the endpoint. It makes one attempt.
func (c *Client) Get(ctx context.Context, url string, into any) error {
	return c.fetch(ctx, http.MethodGet, url, nil, into)
}

// PostJSON is Get for a question that has to be posted.
func (c *Client) PostJSON(ctx context.Context, url string, question, into any) error {
	content, err := marshal(question)
	if err != nil {
		return err
	}
	return c.fetch(ctx, http.MethodPost, url, [][]byte{content}, into)
}

func (c *Client) fetch(ctx context.Context, method, url string, content [][]byte, into any) error {
	const limit = 30 * time.Second
	quick := *c
	quick.FirstByte, quick.Idle = min(c.FirstByte, limit), min(c.Idle, limit)
	return c.explain(ctx, quick.exchange(ctx, method, url, content, func(body *watchedBody) error {
		data, err := io.ReadAll(io.LimitReader(body, maxEvent))
		if err != nil {
			return err
		}
		if !json.Valid(data) {
			return msg.New("provider.not_json", "the provider did not answer with JSON. Check its base URL and protocol")
		}
		return Unmarshal(data, into)
	}))
}

// exchange makes one request, and passes a successful response's body to read.
func (c *Client) exchange(ctx context.Context, method, url string, content [][]byte, read func(*watchedBody) error) error {
	var readErr error // kept from withKey, which must not repeat a request whose reply has begun
	err := c.withKey(ctx, func(key string) error {
		return c.send(ctx, method, url, key, content, func(body *watchedBody) { readErr = read(body) })
	})
	return cmp.Or(err, readErr)
}

func (c *Client) send(ctx context.Context, method, url, key string, content [][]byte, read func(*watchedBody)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	maps.Copy(request.Header, c.header)
	c.authorize(request.Header, key)
	if content != nil {
		setBody(request, content)
	}
	body := watch(c.Options, cancel)
	defer body.timer.Stop()
	response, err := c.HTTP.Do(request)
	if err != nil {
		return body.explain(err, c.unreachable)
	}
	defer response.Body.Close()
	body.source = response.Body
	if response.StatusCode/100 != 2 {
		return c.httpFailure(response, body)
	}
	read(body)
	return nil
}

func setBody(request *http.Request, content [][]byte) {
	request.Header.Set("Content-Type", "application/json")
	for _, piece := range content {
		request.ContentLength += int64(len(piece))
	}
	open := func() io.ReadCloser {
		pieces := net.Buffers(slices.Clone(content)) // Reading consumes the list.
		return io.NopCloser(&pieces)
	}
	request.Body = open()
	request.GetBody = func() (io.ReadCloser, error) { return open(), nil }
}

// unreachable describes a request that got no response. Waiting may see a local
// server started or a network come back, but it does not fix a certificate.
func (c *Client) unreachable(err error) error {
	if relay, ok := errors.AsType[*egress.RelayError](err); ok {
		if relay.Transient {
			return &Failure{Message: relay.Message, Transient: true, wait: relay.Wait}
		}
		return msg.New("provider.unreachable", "cannot reach {url}: {cause}", c.BaseURL, relay)
	}
	var operation *net.OpError
	var lookup *net.DNSError
	network := errors.As(err, &operation)
	advice := msg.New("advice.network", "Check the base URL, the network and any proxy")
	reason := msg.New("provider.unreachable", "cannot reach {url}: {cause}", c.BaseURL, egress.FailureReason(err))
	switch {
	case network && operation.Op == "dial" && Loopback(c.Host):
		return &llm.RetryableError{Fault: llm.FaultUnreachable, Reason: reason, Advice: msg.New("advice.start_server", "Start the model server, or check the port in the base URL")}
	case errors.As(err, &lookup) && lookup.IsNotFound:
		return &llm.RetryableError{Fault: llm.FaultUnreachable, Reason: reason, Advice: advice}
	case !network && !interrupted(err):
		return msg.New("error.advised", "{cause}. {advice}", reason, advice)
	default:
		return &llm.RetryableError{Fault: llm.FaultUnavailable, Reason: reason, Advice: advice}
	}
}

func interrupted(err error) bool {
	var timeout net.Error
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, &timeout) && timeout.Timeout() {
		return true
	}
	// net/http does not export these errors.
	return slices.ContainsFunc([]string{"http2:", "stream error", "closed idle connection"}, func(sign string) bool {
		return strings.Contains(err.Error(), sign)
	})
}
