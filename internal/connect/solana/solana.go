// Package solana connects a Solana wallet: it reads balances and transactions, and pays.
//
// Amounts are integers throughout. A payment is simulated before it is shown,
// counted against the user's caps before it leaves, and signed once. It stops
// counting only when it surely did not happen. docs/connections/solana.md is the manual.
package solana

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/store"
)

// The public endpoints, which serve a connection that has no RPC URL of its own.
const (
	DevnetHost  = "api.devnet.solana.com"
	MainnetHost = "api.mainnet-beta.solana.com"
)

const (
	devnet  = "devnet"
	mainnet = "mainnet"

	methodWatch  = "watch"
	methodCreate = "create"
	methodImport = "import"

	fieldAddress    = "address"
	fieldKey        = "key"
	fieldPassphrase = "passphrase"
	fieldNetwork    = "network"
	fieldRPC        = "rpc_url"
	fieldPerPayment = "sol_per_payment"
	fieldPerDay     = "sol_per_day"
	fieldTokenCaps  = "token_caps"
)

// Service declares the connection.
func Service() connect.Service {
	return connect.Service{
		Name: "solana", Title: "Solana",
		About: connect.Localized{En: "See a wallet's balances and history, and pay within your caps.", Ko: "지갑의 잔액과 거래 내역을 보고, 정해 둔 한도 안에서 송금합니다."},
		// There is no token, so no host may be sent one.
		Hosts:   func(connect.Values) []string { return nil },
		Methods: methods(), Fields: fields(),
		Check: check, Account: identify, CheckReply: checkReply, Backup: backup,
		OneAccount: true, // each wallet would have a payment cap of its own
		Tools: func() []connect.Tool {
			return []connect.Tool{
				connect.Read("solana_balances", "SOL and token balances, with the wallet's address and network.", balances),
				connect.Read("solana_history", "An address's transactions, newest first. Tokens received are listed under their token account.", history),
				connect.Read("solana_transaction", "One transaction: its outcome, and whose balances changed by how much.", transaction),
				connect.Pay("solana_send", "Pay SOL or a token from the wallet. It cannot be undone, and each call is a new payment.", pay),
			}
		},
	}
}

func check(method string, values connect.Values, fresh bool) error {
	if err := checkEndpoint(values[fieldRPC]); err != nil {
		return err
	}
	if err := tidyCaps(values); err != nil || !fresh {
		return err
	}
	if method == methodWatch {
		watched, err := parseAddress(fieldAddress, values[fieldAddress])
		values[fieldAddress] = watched.String()
		return err
	}
	return prepareKey(method, values)
}

func checkEndpoint(text string) error {
	if text == "" {
		return nil
	}
	endpoint, err := url.Parse(text)
	if err != nil || endpoint.Hostname() == "" || strings.ContainsAny(text, " \t") {
		return msg.New("solana.rpc_not_url", "rpc_url is not a URL. Copy the whole HTTPS endpoint from your RPC provider")
	}
	local := slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, endpoint.Hostname())
	if endpoint.Scheme != "https" && (endpoint.Scheme != "http" || !local) {
		return msg.New("solana.rpc_scheme", "rpc_url must begin with https://, or with http:// for localhost")
	}
	return nil
}

func identify(ctx context.Context, c *connect.Client) (store.Account, error) {
	n, err := dial(ctx, c)
	if err != nil {
		return store.Account{}, err
	}
	return store.Account{ID: n.network + ":" + n.wallet.String(), Name: fmt.Sprintf("%s (%s)", n.wallet, n.network)}, nil
}
