//go:build live

package solana_test

import (
	"os"
	"regexp"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/solana"
)

// It watches an address, so it holds no key and cannot pay.
func TestLiveSolanaReads(t *testing.T) {
	r := connecttest.LiveRig(t, solana.Service(), "AMBIT_LIVE_SOLANA_ADDRESS")
	r.SignIn("watch", connect.Values{
		"address": os.Getenv("AMBIT_LIVE_SOLANA_ADDRESS"), "network": os.Getenv("AMBIT_LIVE_SOLANA_NETWORK"), "rpc_url": os.Getenv("AMBIT_LIVE_SOLANA_RPC_URL"),
	})
	r.Text("solana_balances", nil, "The wallet is ", " SOL.")
	newest := regexp.MustCompile(`\w{80,88}`).FindString(r.Text("solana_history", args{"limit": 2}))
	if newest == "" {
		t.Skip("the address has no transaction to read")
	}
	r.Text("solana_transaction", args{"signature": newest}, "Fee ", "Programs: ")
}
