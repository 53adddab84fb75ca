package solana_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/solana"
	"ambit/internal/connect/solana/solanatest"
	"ambit/internal/store"
	"ambit/internal/tool"
)

func TestCapsHoldToTheLamportForAnyTwentyFourHours(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.refuses(send, r.sol("2.000000001"), "cap of 2 SOL per payment", "sol_per_payment")
	r.Text(send, r.sol("2"))
	r.Advance(23 * time.Hour)
	r.refuses(send, r.sol("1.000000001"), "cap of 3 SOL per day", "sol_per_day")
	r.Text(send, r.sol("1"))
	r.refuses(send, r.sol("0.000000001"), "per day")
	r.Advance(time.Hour)
	r.left("1.9 SOL")
	r.paid(3 * oneSOL)
}

func TestEachTokenNeedsCapsOfItsOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	uncapped, mint := r.token(solanatest.Mint{}), r.token(solanatest.Mint{})
	r.refuses(send, r.tokens(uncapped, "1"), "ambit connect set solana 'token_caps="+mint+"=100/150 "+uncapped+"=PER_PAYMENT/PER_DAY'")
	r.refuses(send, r.tokens(mint, "101"), "cap of 100 tokens per payment", "token_caps")
	r.Text(send, r.tokens(mint, "100"))
	r.refuses(send, r.tokens(mint, "51"), "cap of 150 tokens per day")
	r.left("2.9 SOL")
	r.must(r.set(connect.Values{"token_caps": uncapped + " = 1.9 / 5,\n" + mint + "=0/0"}))
	r.refuses(send, r.tokens(mint, "1"), "cap of 0 tokens")
	r.refuses(send, r.tokens(uncapped, "2"), "cap of 1 tokens")
	r.Text(send, r.tokens(uncapped, "1"))
}

func TestTheDayOutlivesTheConnectionAndIsEachNetworksOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Text(send, r.sol("2"))
	_, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{})
	r.must(err)
	r.SignIn("import", connect.Values{"key": r.key, "sol_per_day": "3"})
	r.left("0.9 SOL")

	mainnet := fake.NewChain("mainnet")
	defer mainnet.Close()
	mainnet.Fund(r.wallet, oneSOL, "")
	r.World.Serve(mainnet, solana.MainnetHost)
	onDevnet := r.plan(r.sol("0.1"))
	r.must(r.set(connect.Values{"network": "mainnet"}))
	_, err = r.approve(onDevnet)
	fails(t, err, "nothing was sent")
	r.left("2.9 SOL")
	r.Text(send, r.sol("0.1"), "on mainnet")
	equal(t, "the payee on mainnet", mainnet.Lamports(r.payee), oneSOL/10)
}

// restart replaces the Manager with one that shares nothing with it but the data folder, as another process's would.
func (r *rig) restart() {
	config := r.Config
	var err error
	config.Store, err = store.Open(r.t.Context(), config.Home)
	r.must(err)
	r.t.Cleanup(func() { config.Store.Close() })
	r.Manager = connect.New(config)
}

func TestPaymentsApprovedTogetherShareOneCap(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var actions []*tool.Action
	for range 5 {
		r.restart()
		actions = append(actions, r.plan(r.sol("1")))
	}
	var (
		all  sync.WaitGroup
		sent atomic.Int32
	)
	for _, action := range actions {
		all.Go(func() {
			if _, err := r.approve(action); err == nil {
				sent.Add(1)
			} else {
				holds(t, err.Error(), "nothing was sent: the amount is over the cap of 3 SOL per day")
			}
		})
	}
	all.Wait()
	equal(t, "the number of payments", sent.Load(), 3)
	r.paid(3 * oneSOL)
}

func TestAPaymentCutOffByACrashCountsAndIsWarnedOf(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	action := r.plan(r.sol("2"))
	// The store goes away once the transaction has left, so nothing more is written.
	r.once("sendTransaction", after(func() { r.Config.Store.Close() }))
	_, _ = r.approve(action)
	r.restart()
	r.refuses(send, r.sol("2"), "per day")
	holds(t, warnings(r.plan(r.sol("1"))), "did go through")
	r.paid(2 * oneSOL)
}
