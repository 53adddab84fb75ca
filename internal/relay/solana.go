package relay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect/solana"
	"ambit/internal/egress"
	"ambit/internal/msg"
)

const (
	maxBatch      = 100
	solanaTimeout = 50 * time.Second
	// minSecretBytes keeps short parts of the URL, such as v2, from being struck out of replies.
	minSecretBytes = 8
)

// solanaNetwork remembers which network SOLANA_RPC_URL serves. Each copy finds that out for itself.
type solanaNetwork struct{ name atomic.Pointer[string] }

// rpcCall is all of a call that is forwarded. It is encoded anew, so the service cannot read another method in it than the relay did.
type rpcCall struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params,omitempty"`
}

func (s *server) callSolana(w http.ResponseWriter, r *http.Request, _ string) *failure {
	calls, failed := s.allowedCalls(r)
	if failed != nil {
		return failed
	}
	target, failed := s.solanaFor(r.Context(), r.URL.Query().Get("network"))
	if failed != nil {
		return failed
	}
	reply, failed := s.askSolana(r.Context(), target, calls)
	if failed != nil {
		return failed
	}
	if reply.wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(reply.wait))
	}
	return answer(w, reply.status, reply.body)
}

// allowedCalls returns a request's call, or its batch of them.
func (s *server) allowedCalls(r *http.Request) (any, *failure) {
	var body json.RawMessage
	if failed := readJSON(r, &body); failed != nil {
		return nil, failed
	}
	batch := bytes.HasPrefix(body, []byte("["))
	if !batch {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	var calls []rpcCall
	switch err := json.Unmarshal(body, &calls); {
	case err != nil || len(calls) == 0 || len(calls) > maxBatch:
		return nil, malformed("it is neither a JSON-RPC call nor a batch of 1 to " + strconv.Itoa(maxBatch))
	case slices.ContainsFunc(calls, func(call rpcCall) bool { return !slices.Contains(s.SolanaMethods, call.Method) }):
		return nil, refuse(http.StatusForbidden, "method_not_allowed", msg.New("relay.solana_method", "the relay lets through only the Solana methods that Ambit uses"))
	case batch:
		return calls, nil
	}
	return calls[0], nil
}

// solanaFor returns the relay's own service if that is on the network asked for, and else the network's public one.
// A transfer that was approved for devnet must never reach mainnet.
func (s *server) solanaFor(ctx context.Context, network string) (*url.URL, *failure) {
	public := &url.URL{Scheme: "https", Host: egress.SolanaHosts()[network]}
	switch {
	case network == "" && s.SolanaURL != nil:
		return s.SolanaURL, nil
	case public.Host == "":
		return nil, malformed("it needs ?network=devnet or ?network=mainnet")
	case s.SolanaURL == nil:
		return public, nil
	}
	own, failed := s.ownNetwork(ctx)
	if own == network {
		return s.SolanaURL, nil
	}
	return public, failed
}

func (s *server) ownNetwork(ctx context.Context) (string, *failure) {
	if known := s.solana.name.Load(); known != nil {
		return *known, nil
	}
	reply, failed := s.askSolana(ctx, s.SolanaURL, rpcCall{Version: "2.0", ID: json.RawMessage("1"), Method: "getGenesisHash"})
	if failed != nil {
		failed.Unsent = true // the caller's own request was not
		return "", failed
	}
	genesis := gjson.GetBytes(reply.body, "result").Str
	name := solana.NetworkOf(genesis)
	if name == "" {
		failed = refuse(http.StatusBadGateway, "solana_failed", msg.New("relay.solana_network", "the relay's Solana service does not say that it is on devnet or mainnet. Its operator should check {variable}", solanaVariable))
		failed.Transient = genesis == ""
		return "", failed
	}
	s.solana.name.Store(&name)
	return name, nil
}

type rpcReply struct {
	status, wait int
	body         json.RawMessage
}

// askSolana returns a reply that holds nothing of the URL: no header, no page, and no echo of its parts.
func (s *server) askSolana(ctx context.Context, target *url.URL, calls any) (none rpcReply, _ *failure) {
	ctx, cancel := context.WithTimeout(ctx, solanaTimeout)
	defer cancel()
	ctx, connected := watchConnection(ctx)
	body, _ := json.Marshal(calls) // it came from JSON
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return none, unreached(err, false)
	}
	request.Header.Set("Content-Type", "application/json")
	once := http.Client{Transport: s.HTTP.SingleAttempt(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := once.Do(request)
	if err != nil {
		return none, unreached(err, connected.Load())
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxPageBytes)); err != nil {
		return none, unreached(err, true)
	}
	reply := rpcReply{status: response.StatusCode, body: withoutURL(body, target)}
	reply.wait, _ = strconv.Atoi(response.Header.Get("Retry-After")) // there may be none
	switch status := reply.status; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status/100 == 3:
		return none, refuse(http.StatusBadGateway, "solana_failed", msg.New("relay.solana_refused", "the relay's Solana service turned it away (HTTP {status}). Its operator should check {variable}", status, solanaVariable))
	case status/100 != 2:
		reply.body, _ = json.Marshal(map[string]any{"jsonrpc": "2.0", "id": nil, "error": map[string]any{"code": status, "message": http.StatusText(status)}})
	case !json.Valid(reply.body):
		return none, unreached(io.ErrUnexpectedEOF, true)
	}
	return reply, nil
}

// withoutURL strikes out each part of a URL that may be its key.
func withoutURL(body []byte, address *url.URL) []byte {
	password, _ := address.User.Password()
	parts := slices.Concat(
		[]string{address.String(), address.Host, address.Hostname(), address.RawQuery, address.User.Username(), password},
		strings.Split(address.Hostname(), ".")[:1], strings.Split(address.Path, "/"), strings.Split(address.EscapedPath(), "/"),
	)
	for _, values := range address.Query() {
		for _, value := range values {
			parts = append(parts, value, url.QueryEscape(value))
		}
	}
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, part := range parts {
		if len(part) >= minSecretBytes {
			body = bytes.ReplaceAll(body, []byte(part), []byte("[hidden]"))
		}
	}
	return body
}
