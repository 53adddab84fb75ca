package relay

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"ambit/internal/egress"
	"ambit/internal/msg"
)

// fetchTimeout is longer than the app's own, whose wording of it is the better.
const fetchTimeout = 2 * egress.DefaultTimeout

func (s *server) forwardToModel(w http.ResponseWriter, r *http.Request, _ string) *failure {
	vendor := r.PathValue("vendor")
	host := egress.ModelHosts()[vendor]
	rest, plain := strings.CutPrefix(r.URL.RequestURI(), egress.RouteLLM+vendor+"/")
	target, err := url.Parse("https://" + host + "/" + rest)
	if host == "" || !plain || err != nil {
		return refuse(http.StatusNotFound, "no_route", msg.New("relay.vendors", "the relay's model vendors are anthropic, openai and google"))
	}
	return forward(w, r, target, s.HTTP.SingleAttempt(), maxLargeBytes, longestExchange)
}

func (s *server) forwardToListed(w http.ResponseWriter, r *http.Request, _ string) *failure {
	target, failed := targetOf(r)
	if failed != nil {
		return failed
	} else if target.Scheme != "https" || !s.Hosts[target.Host] {
		return refuse(http.StatusForbidden, "host_not_allowed", msg.New("relay.host_not_allowed", "the relay does not forward to this host, which `ambit audit` names, and nothing goes round it. Its operator can add an HTTPS host to {variable}", hostsVariable))
	}
	return forward(w, r, target, s.HTTP.SingleAttempt(), maxLargeBytes, longestExchange)
}

func (s *server) forwardToMCP(w http.ResponseWriter, r *http.Request, _ string) *failure {
	target, failed := targetOf(r, http.MethodGet, http.MethodPost, http.MethodDelete)
	if failed != nil {
		return failed
	}
	return forward(w, r, target, s.HTTP.SingleAttemptGuarded(maxStreamBytes), maxLargeBytes, longestExchange)
}

// forwardToWeb takes POST for search services, and for the sign-ins of MCP servers.
func (s *server) forwardToWeb(w http.ResponseWriter, r *http.Request, _ string) *failure {
	target, failed := targetOf(r, http.MethodGet, http.MethodHead, http.MethodPost)
	if failed != nil {
		return failed
	}
	return forward(w, r, target, s.HTTP.SingleAttemptGuarded(maxPageBytes), maxSmallBytes, fetchTimeout)
}

// targetOf returns the URL that a request is for, in normal form. If methods are given, it must have one of them.
func targetOf(r *http.Request, methods ...string) (*url.URL, *failure) {
	if len(methods) > 0 && !slices.Contains(methods, r.Method) {
		return nil, refuse(http.StatusMethodNotAllowed, "bad_method", msg.New("relay.method", "this route of the relay takes only {methods}", methods))
	}
	normal, _, err := egress.NormalURL(r.Header.Get(egress.HeaderTarget))
	if err != nil {
		return nil, malformed("in " + egress.HeaderTarget + ", " + err.Error())
	}
	target, _ := url.Parse(normal) // it was made from a parsed one
	return target, nil
}

// forward sends a request on once, and streams the reply back. If that breaks off, so does the caller's connection.
func forward(w http.ResponseWriter, r *http.Request, target *url.URL, transport http.RoundTripper, maxBytes int64, limit time.Duration) (failed *failure) {
	body, failed := readBody(r, maxBytes)
	if failed != nil {
		return failed
	}
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	ctx, connected := watchConnection(ctx)
	r = r.Clone(ctx)
	r.Body, r.ContentLength, r.TransferEncoding, r.Trailer = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil, nil
	r.Header.Del("Upgrade")
	proxy := httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: silent(),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = target, ""
			keepCallersHeaders(p.Out.Header)
		},
		ModifyResponse: func(response *http.Response) error {
			// These would speak for the relay's origin, or to a proxy in front of it.
			drop(response.Header, egress.HeaderPrefix, "Set-Cookie", "Alt-Svc", "Strict-Transport-Security", "Access-Control-", "X-Accel-")
			setCommonHeaders(response.Header, egress.Answered)
			response.Header.Set("X-Accel-Buffering", "no")
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failed = unreached(err, connected.Load()) },
	}
	proxy.ServeHTTP(w, r)
	return failed
}

// watchConnection tells whether a request got as far as a connection, and so may have been sent.
func watchConnection(ctx context.Context) (context.Context, *atomic.Bool) {
	connected := new(atomic.Bool)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), connected
}

// keepCallersHeaders drops what is meant for the relay, and what a load balancer added about the caller.
// Without Accept-Encoding the transport decompresses, so size limits hold for what is read in the end.
func keepCallersHeaders(header http.Header) {
	if list := header.Get(egress.HeaderForward); list != "" {
		listed := strings.Split(strings.ToLower(strings.ReplaceAll(list, " ", "")), ",")
		maps.DeleteFunc(header, func(name string, _ []string) bool { return !slices.Contains(listed, strings.ToLower(name)) })
	}
	drop(header, egress.HeaderPrefix, "Cookie", "Accept-Encoding", "Expect", "Via", "X-Forwarded-", "X-Real-Ip")
}

func drop(header http.Header, prefixes ...string) {
	maps.DeleteFunc(header, func(name string, _ []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}
