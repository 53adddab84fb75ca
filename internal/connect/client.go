package connect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/redact"
	"ambit/internal/store"
)

const (
	maxReplyBytes  = 16 << 20
	requestTimeout = time.Minute
	// maxWait is the longest that one request waits for rate limits, in total.
	maxWait     = 65 * time.Second
	maxAttempts = 4
)

// Client is the current state of a connection, for the length of one call.
type Client struct {
	store.Connection
	service Service
	manager *Manager
	egress  *egress.Client
	http    egress.Doer
	masker  *redact.Masker
	notice  func(*msg.Message)
	// token returns an access token other than the refused one, and secrets the secret fields.
	token   func(ctx context.Context, refused string) (string, error)
	secrets func(context.Context) (Values, error)
}

// Request is one call to a service. Unless it is a GET, or says that it Reads, it is taken for a write.
type Request struct {
	// Method is GET if empty.
	Method string
	URL    string
	Query  url.Values
	Header http.Header
	// JSON or Form, if set, is the body.
	JSON any
	Form url.Values
	// Reads says that sending it twice does no harm.
	Reads bool
	// Limit names the rate limit that it counts against, where the service has several.
	Limit string
	// Anonymous sends no token, and so may go to any host.
	Anonymous bool
}

// Reply is a service's answer.
type Reply struct {
	Request Request
	Status  int
	Header  http.Header
	Body    []byte
	// Received is when it came.
	Received time.Time
}

// JSON returns the body, of which any part may be absent.
func (r *Reply) JSON() gjson.Result { return gjson.ParseBytes(r.Body) }

// JSON is Do for a reply of which only the body matters.
func (c *Client) JSON(ctx context.Context, request Request) (gjson.Result, error) {
	reply, err := c.Do(ctx, request)
	if err != nil {
		return gjson.Result{}, err
	}
	if len(reply.Body) > 0 && !gjson.ValidBytes(reply.Body) {
		return gjson.Result{}, c.finalError(request, &Failure{Reason: msg.New("connect.not_json", "its reply is not JSON; a proxy or a captive portal may be in the way"), Transient: true})
	}
	return reply.JSON(), nil
}

// Do sends a request, and returns a reply that the service's CheckReply found good. It waits out short
// rate limits, renews a refused token once, and tries a read again after a passing failure.
// If the service said no, or did not answer, the error is or wraps a *Failure.
func (c *Client) Do(ctx context.Context, request Request) (*Reply, error) {
	var (
		token, refused string
		waited         time.Duration
		err            error
	)
	for attempt := 1; ; attempt++ {
		if err := c.waitForRateLimit(ctx, request.Limit, &waited); err != nil {
			return nil, err
		}
		if !request.Anonymous {
			if token, err = c.token(ctx, refused); err != nil {
				return nil, c.signedOut(ctx, err)
			}
		}
		reply, failure := c.exchange(ctx, request, token)
		switch {
		case failure == nil:
			c.setNeedsSignIn(ctx, false)
			return reply, nil
		case failure.Refused && !request.Anonymous && refused != "":
			return nil, c.signedOut(ctx, oauth.ErrSignIn)
		case failure.Refused && !request.Anonymous:
			refused = token
			continue
		case failure.Wait > 0:
			c.manager.limits.block(c.Revision, request.Limit, c.Now().Add(failure.Wait))
		case !failure.Transient, request.writes() && !failure.unsent:
			return nil, c.finalError(request, failure)
		}
		if attempt >= maxAttempts || ctx.Err() != nil {
			return nil, c.finalError(request, failure)
		}
		if failure.Wait == 0 {
			if err := c.Sleep(ctx, time.Duration(attempt)*time.Second); err != nil {
				return nil, err
			}
		}
	}
}

func (r Request) writes() bool { return !r.Reads && r.Method != "" && r.Method != http.MethodGet }

// finalError describes a failure that will not be retried.
func (c *Client) finalError(request Request, failure *Failure) error {
	failure.Reason = failure.Reason.Map(c.masker.Mask)
	if request.writes() && failure.Transient && failure.Wait == 0 && !failure.unsent {
		return msg.New("connect.failed_unsure", "{service}: {cause}. {advice}", c.service.Title, failure, ErrOutcomeUnknown)
	}
	return msg.New("error.about", "{name}: {cause}", c.service.Title, failure)
}

func (c *Client) exchange(ctx context.Context, request Request, token string) (*Reply, *Failure) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	built, err := c.build(ctx, request, token)
	if err != nil {
		return nil, &Failure{Reason: msg.Of(err)}
	}
	response, err := c.http.Do(built)
	if err != nil {
		return nil, unanswered(err, connected.Load())
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, &Failure{Reason: msg.New("connect.reply_too_large", "its reply is over the limit of {limit} MB", maxReplyBytes>>20), Transient: request.writes()}
	} else if err != nil {
		return nil, &Failure{Reason: msg.New("connect.broke_off", "its reply broke off ({cause})", egress.FailureReason(err)), Transient: true}
	}
	reply := &Reply{Request: request, Status: response.StatusCode, Header: response.Header, Body: body, Received: c.Now()}
	return reply, c.service.CheckReply(reply)
}

func (c *Client) build(ctx context.Context, request Request, token string) (*http.Request, error) {
	var (
		body []byte
		kind string
		err  error
	)
	if request.Form != nil {
		body, kind = []byte(request.Form.Encode()), "application/x-www-form-urlencoded"
	} else if request.JSON != nil {
		if body, err = json.Marshal(request.JSON); err != nil {
			return nil, err
		}
		kind = "application/json"
	}
	built, err := http.NewRequestWithContext(ctx, cmp.Or(request.Method, http.MethodGet), request.URL, bytes.NewReader(body))
	if err != nil {
		return nil, msg.New("connect.bad_address", "the request's address is not valid") // the address may be a secret
	}
	if len(request.Query) > 0 {
		query := built.URL.Query()
		maps.Copy(query, request.Query)
		built.URL.RawQuery = query.Encode()
	}
	if maps.Copy(built.Header, request.Header); kind != "" {
		built.Header.Set("Content-Type", kind)
	}
	if request.Anonymous {
		return built, nil
	}
	if built.URL.Scheme != "https" || !slices.Contains(c.service.Hosts(c.Settings), strings.ToLower(built.URL.Host)) {
		return nil, msg.New("connect.foreign_host", "the request was not sent, since its host is not one of the connection's")
	}
	// An id from a model must not lead to another route.
	if slices.ContainsFunc(strings.Split(built.URL.Path, "/"), func(part string) bool { return part == "." || part == ".." }) {
		return nil, msg.New("connect.bad_id", "the request was not sent, since an id in it is not valid")
	}
	built.Header.Set("Authorization", "Bearer "+token)
	return built, nil
}

// signedOut explains why there is no token.
func (c *Client) signedOut(ctx context.Context, err error) error {
	if !errors.Is(err, oauth.ErrSignIn) {
		return msg.New("error.about", "{name}: {cause}", c.service.Title, err)
	}
	c.setNeedsSignIn(ctx, true)
	return msg.New("connect.signed_out", "{service} does not accept the token, which is wrong, has expired or was revoked, so {cause}: on the Connections page, or with `ambit connect {name}`", c.service.Title, err, c.Name)
}

// setNeedsSignIn keeps the state that the user is shown true. A failure to is no reason to fail a call.
func (c *Client) setNeedsSignIn(ctx context.Context, lapsed bool) {
	if saved := c.manager.config.Store; saved != nil && lapsed != c.NeedsSignIn && saved.SetNeedsSignIn(context.WithoutCancel(ctx), c.Connection, lapsed) == nil {
		c.manager.config.Changed()
	}
}

// Secret returns the value of a secret field, or nothing if it has none. It is masked from then on.
func (c *Client) Secret(ctx context.Context, field string) (string, error) {
	if !slices.Contains(c.Secrets, field) {
		return "", nil
	}
	secrets, err := c.secrets(ctx)
	c.masker.Add(secrets[field])
	return secrets[field], err
}

// Mask hides secrets in a text that is about to be cut. What a tool returns is masked in any case.
func (c *Client) Mask(text string) string { return c.masker.Mask(text) }

// UpdateState reads one of the service's notes into value, calls change, and writes value back. No other process can meanwhile.
func (c *Client) UpdateState(ctx context.Context, kind string, value any, change func() error) error {
	return c.manager.config.Store.UpdateConnectionState(ctx, c.Name, kind, value, change)
}

// Cache returns a place for what is worth keeping between calls, such as names for ids. It lasts as long as the revision.
func (c *Client) Cache() *sync.Map {
	cache, _ := c.manager.caches.LoadOrStore(c.Revision, new(sync.Map))
	return cache.(*sync.Map)
}

// Now returns the time.
func (c *Client) Now() time.Time { return c.manager.config.Now() }

// Sleep waits, unless ctx ends first.
func (c *Client) Sleep(ctx context.Context, d time.Duration) error {
	return c.manager.config.Sleep(ctx, d)
}
