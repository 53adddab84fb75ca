package egress

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"ambit/internal/msg"
)

// The relay's routes.
const (
	RouteLLM    = "/api/llm/"
	RouteProxy  = "/api/proxy"
	RouteMCP    = "/api/mcp"
	RouteFetch  = "/api/web-fetch"
	RouteSolana = "/api/solana/rpc"
	RouteOAuth  = "/api/oauth/"
	RouteCheck  = "/api/check"
)

// The headers between Ambit and a relay. None goes any further.
const (
	HeaderPrefix = "Ambit-Relay-"
	HeaderToken  = HeaderPrefix + "Token"
	// HeaderTarget holds the URL to forward to, which so stays out of a load balancer's log.
	HeaderTarget = HeaderPrefix + "Target"
	// HeaderForward names the headers that are the caller's, and not added on the way.
	HeaderForward = HeaderPrefix + "Forward"
	// HeaderOutcome is on each of a relay's replies: Answered, or else Failed with a RelayError as the body.
	HeaderOutcome = HeaderPrefix + "Outcome"
	Answered      = "answered"
	Failed        = "failed"
)

// privateLookupTimeout is short, since outside names may not resolve at all where a relay is the only way out.
const privateLookupTimeout = 2 * time.Second

// ModelHosts maps the vendors under RouteLLM to their hosts.
func ModelHosts() map[string]string {
	return map[string]string{"anthropic": "api.anthropic.com", "openai": "api.openai.com", "google": "generativelanguage.googleapis.com"}
}

// SolanaHosts maps Solana's networks to their public RPC hosts.
func SolanaHosts() map[string]string {
	return map[string]string{"devnet": "api.devnet.solana.com", "mainnet": "api.mainnet-beta.solana.com"}
}

// Relay carries every request that is not for this machine or a private network.
type Relay struct {
	// Origin is in the form that NormalURL gives, without the slash.
	Origin string
	Token  func(context.Context) (string, error)
	// Public lists hosts that are known not to be private, and so are not looked up.
	Public []string
}

// RelayError is a failure of the relay, or on the way to it, as opposed to a reply of the host behind it.
type RelayError struct {
	Code string `json:"code"`
	// Message names the cause and what to do. It holds nothing of the request, or of the host's reply.
	Message string       `json:"message"`
	Msg     *msg.Message `json:"message_msg,omitempty"`
	// Unsent says that the host did not get the request, and Transient that another attempt may fare better.
	Unsent    bool `json:"unsent"`
	Transient bool `json:"passing"`
	// Wait is set if the relay's rate limit turned the request away.
	Wait  time.Duration `json:"-"`
	cause error
}

// CodePrivate is that of a RelayError which is ErrPrivate too.
const CodePrivate = "private_address"

func (e *RelayError) Error() string { return e.Message }

func (e *RelayError) Unwrap() error { return e.Reason().Wrapping(e.cause) }

// Reason is the Message, with its code if the relay sent one.
func (e *RelayError) Reason() *msg.Message { return cmp.Or(e.Msg, &msg.Message{Text: e.Message}) }

// relayed sends a request through the relay, if there is one, and else hands it to direct.
type relayed struct {
	client *Client
	direct http.RoundTripper
	// route serves the hosts that have none of their own.
	route string
	// mayBePrivate says whether a request would be let through to a private address.
	mayBePrivate func(*http.Request) bool
}

func (c *Client) routed(route string) http.RoundTripper {
	return relayed{c, c.pooled, route, func(*http.Request) bool { return true }}
}

func (r relayed) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, path := request.Context(), request.URL.Path
	name, err := normalName(request.URL.Hostname())
	// Only what Ambit itself asks of the relay gets the token, never a URL that a model chose.
	own := r.route == RouteProxy && (path == RouteCheck || strings.HasPrefix(path, RouteOAuth))
	if r.client.config.Relay == nil || err == nil && !own && isPrivateByForm(name) {
		return r.direct.RoundTrip(request)
	}
	relay, err := r.client.config.Relay(ctx)
	if err != nil {
		return nil, notSent(request, msg.New("relay.unknown", "whether to use a relay is not known"), err)
	} else if relay == nil {
		return r.direct.RoundTrip(request)
	}
	host, _ := normalHost(request.URL) // the relay refuses one that is not valid
	route, target := r.routeFor(request.URL, host)
	switch {
	case own && request.URL.Scheme+"://"+host == relay.Origin:
		route, target = request.URL.RequestURI(), ""
	case target != "" && !slices.Contains(relay.Public, host) && r.mayBePrivate(request) && r.client.isPrivate(ctx, name):
		return r.direct.RoundTrip(request)
	}
	return r.client.sendViaRelay(relay, route, target, request)
}

// routeFor returns the relay's route for a URL, and the target if the route does not imply it.
func (r relayed) routeFor(address *url.URL, host string) (route, target string) {
	if r.route == RouteProxy && address.Scheme == "https" {
		for vendor, its := range ModelHosts() {
			if host == its {
				return RouteLLM + vendor + address.RequestURI(), ""
			}
		}
		for network, its := range SolanaHosts() {
			if host == its {
				return RouteSolana + "?network=" + network, ""
			}
		}
	}
	return r.route, address.Scheme + "://" + host + address.RequestURI()
}

func isPrivateByForm(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return !isPublic(address)
	}
	return isLocalName(name)
}

// isPrivate says whether a normal name leads only to this machine, a private network or a VPN. That is less than
// all that is not public, or a resolver that hands out stand-in addresses would take traffic past the relay.
func (c *Client) isPrivate(ctx context.Context, name string) bool {
	if _, err := netip.ParseAddr(name); err == nil || isLocalName(name) {
		return name != "" && isPrivateByForm(name)
	}
	ctx, cancel := context.WithTimeout(ctx, privateLookupTimeout)
	defer cancel()
	addresses, _ := c.config.Resolve(ctx, name) // a name that is unknown here is left to the relay
	return len(addresses) > 0 && !slices.ContainsFunc(addresses, func(address netip.Addr) bool {
		address = address.Unmap()
		return !address.IsPrivate() && !address.IsLoopback() && !netip.MustParsePrefix("100.64.0.0/10").Contains(address)
	})
}

func notSent(request *http.Request, why *msg.Message, cause error) error {
	if request.Body != nil {
		request.Body.Close()
	}
	text := msg.New("error.because", "{what}: {cause}", why, cause)
	return &RelayError{Message: text.Text, Msg: text, Unsent: true, cause: cause}
}

// sendViaRelay sends a request to one of the relay's routes. Its response seems to be the host's own.
func (c *Client) sendViaRelay(relay *Relay, route, target string, request *http.Request) (*http.Response, error) {
	token, err := relay.Token(request.Context())
	if err != nil {
		return nil, notSent(request, msg.New("relay.no_token", "the relay's token is not at hand"), err)
	}
	var connected atomic.Bool
	out := request.Clone(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	if out.URL, err = url.Parse(relay.Origin + route); err != nil {
		return nil, notSent(request, msg.New("relay.not_asked", "the relay cannot be asked"), msg.New("egress.malformed", "the URL is malformed"))
	}
	out.Host = ""
	out.Header.Set(HeaderForward, strings.Join(slices.Sorted(maps.Keys(request.Header)), ","))
	out.Header.Set(HeaderTarget, target)
	out.Header.Set(HeaderToken, token)
	response, err := c.pooled.RoundTrip(out)
	if err != nil {
		text := msg.New("relay.silent", "the relay at {origin} did not answer ({cause}), and nothing goes round it. Check that it is running, or stop using it with `ambit relay off`", relay.Origin, FailureReason(err))
		return nil, &RelayError{Message: text.Text, Msg: text, Unsent: !connected.Load(), Transient: true, cause: err}
	}
	if response.Header.Get(HeaderOutcome) != Answered {
		defer response.Body.Close()
		return nil, relayFailure(relay, response)
	}
	response.Request = request
	return response, nil
}

func relayFailure(relay *Relay, response *http.Response) *RelayError {
	failure := &RelayError{}
	if response.Header.Get(HeaderOutcome) != Failed || json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(failure) != nil {
		text := msg.New("relay.impostor", "what answers at {origin} is not an Ambit relay (HTTP {status}). Check the address, and any load balancer in front of it", relay.Origin, response.StatusCode)
		refused := response.StatusCode/100 == 4
		return &RelayError{Message: text.Text, Msg: text, Transient: !refused, Unsent: refused}
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		failure.Wait = time.Duration(seconds) * time.Second
	}
	if failure.Code == CodePrivate {
		failure.cause = ErrPrivate
	}
	return failure
}
