package solana

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

// Methods returns the JSON-RPC methods that the connection calls. A relay allows only these.
func Methods() []string {
	return []string{
		"getBalance", "getEpochInfo", "getFeeForMessage", "getGenesisHash", "getLatestBlockhash",
		"getMinimumBalanceForRentExemption", "getMultipleAccounts", "getSignatureStatuses", "getSignaturesForAddress",
		"getTokenAccountsByOwner", "getTransaction", "sendTransaction", "simulateTransaction",
	}
}

const confirmed = "confirmed"

// options is the last parameter of a call.
type options map[string]any

// node is an RPC server that has shown that it serves the connection's network.
type node struct {
	*connect.Client
	// endpoint is a secret.
	endpoint string
	network  string
	wallet   address
}

func dial(ctx context.Context, c *connect.Client) (*node, error) {
	n := &node{Client: c, network: c.Settings[fieldNetwork]}
	var err error
	if n.wallet, err = parseAddress(fieldAddress, c.Settings[fieldAddress]); err != nil {
		return nil, err
	}
	if n.endpoint, err = c.Secret(ctx, fieldRPC); err != nil {
		return nil, err
	} else if n.endpoint == "" && n.network == mainnet {
		n.endpoint = "https://" + MainnetHost
	} else if n.endpoint == "" {
		n.endpoint = "https://" + DevnetHost
	}
	return n, n.checkNetwork(ctx)
}

// NetworkOf returns devnet or mainnet for its genesis hash, and nothing for any other.
func NetworkOf(genesis string) string {
	return map[string]string{"EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG": devnet, "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d": mainnet}[genesis]
}

// checkNetwork is never cached: a provider or a relay can change what an endpoint serves.
func (n *node) checkNetwork(ctx context.Context) error {
	genesis, err := n.call(ctx, "getGenesisHash")
	if err != nil {
		return err
	}
	if served := cmp.Or(NetworkOf(genesis.Str), "another network"); served != n.network {
		return msg.New("solana.other_network", "the RPC server serves {served}, but the connection is set to {network}. Change network, or rpc_url (or the relay's RPC URL), so that they agree", served, n.network)
	}
	return nil
}

// call returns a method's result.
func (n *node) call(ctx context.Context, method string, params ...any) (gjson.Result, error) {
	reply, err := n.JSON(ctx, connect.Request{
		Method: http.MethodPost, URL: n.endpoint, Anonymous: true, Reads: method != "sendTransaction",
		JSON: map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": append([]any{}, params...)},
	})
	return reply.Get("result"), err
}

// whole reads an integer that must be there, never through a float.
func whole(value gjson.Result, err error) (uint64, error) {
	if err != nil {
		return 0, err
	}
	number, parseErr := strconv.ParseUint(strings.Trim(value.Raw, `"`), 10, 64)
	if parseErr != nil {
		return 0, malformed()
	}
	return number, nil
}

func malformed() error {
	return msg.New("solana.reply_incomplete", "the RPC server's reply lacks something that it must have. Try again, or set another rpc_url")
}

func (n *node) lamports(ctx context.Context, of address) (uint64, error) {
	balance, err := n.call(ctx, "getBalance", of.String(), options{"commitment": confirmed})
	return whole(balance.Get("value"), err)
}

// rent returns the least that an account of that size must hold.
func (n *node) rent(ctx context.Context, size int) (uint64, error) {
	return whole(n.call(ctx, "getMinimumBalanceForRentExemption", size, options{"commitment": confirmed}))
}

// link returns the explorer's page of a "tx" or an "address".
func (n *node) link(kind, id string) string {
	link := "https://explorer.solana.com/" + kind + "/" + id
	if n.network == devnet {
		return link + "?cluster=devnet"
	}
	return link
}

// checkReply never quotes the server, whose messages may hold a part of the RPC URL.
// Only a failure that is not Passing shows that a transaction was not passed on.
func checkReply(reply *connect.Reply) *connect.Failure {
	if failure := reply.Failure(""); failure != nil {
		if reply.Status/100 < 5 && !failure.Transient && failure.Wait == 0 {
			failure.Advise(msg.New("solana.rpc_refused", "The RPC server turned the request away: check rpc_url, and its key and plan at your provider"))
		}
		return failure
	}
	body := reply.JSON()
	problem := body.Get("error")
	if !problem.IsObject() {
		if body.Get("result").Exists() {
			return nil
		}
		return &connect.Failure{Reason: msg.New("solana.not_rpc", "its reply is not JSON-RPC. Check rpc_url; a proxy or a captive portal may be in the way"), Transient: true}
	}
	failure := &connect.Failure{Status: reply.Status, Code: strconv.FormatInt(problem.Get("code").Int(), 10)}
	switch failure.Code {
	case "429":
		failure.Reason, failure.Wait = msg.New("solana.rate_limited", "its rate limit is reached"), reply.RetryAfter(5*time.Second)
	case "-32002":
		cause := problem.Get("data.err")
		failure.Reason = msg.New("solana.would_fail", "the transaction would fail with {cause}", describe(cause))
		// The first means that it has arrived before, and the second may be a server that lags.
		failure.Transient = cause.Str == "AlreadyProcessed" || cause.Str == "BlockhashNotFound" || cause.Type == gjson.Null
	case "-32003":
		failure.Reason = msg.New("solana.signature_refused", "the transaction's signature was refused")
	case "-32600", "-32602":
		failure.Reason = msg.New("solana.rpc_invalid", "the RPC server found the request invalid")
	case "-32601", "-32010":
		failure.Reason = msg.New("solana.rpc_unsupported", "the RPC server does not offer this query. Set an rpc_url that does")
	case "-32011":
		failure.Reason = msg.New("solana.rpc_no_history", "the RPC server keeps no history. Set an rpc_url that does")
	case "-32015":
		failure.Reason = msg.New("solana.newer_transaction", "the transaction is of a version that Ambit cannot read yet")
	case "-32020":
		failure.Reason = msg.New("solana.rpc_lost_place", "the RPC server does not know the transaction at which to go on. Begin again without before")
	case "-32005", "-32016":
		failure.Reason, failure.Transient = msg.New("solana.rpc_lags", "the RPC server lags behind the network. Try again shortly"), true
	default:
		failure.Reason, failure.Transient = msg.New("solana.rpc_failed", "the RPC server failed with the code {code}. Try again, or set another rpc_url", failure.Code), true
	}
	return failure
}

// describe names a transaction's error, such as "InstructionError 0 Custom 1", in its own identifiers alone.
func describe(cause gjson.Result) string {
	words := strings.FieldsFunc(cause.Raw, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return connect.Line(strings.Join(words[:min(len(words), 4)], " "), 80)
}

// failed says whether a transaction's err is one.
func failed(cause gjson.Result) bool { return cause.Type != gjson.Null }
