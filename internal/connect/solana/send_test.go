package solana_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/tool"
)

func (r *rig) signedOnce() {
	r.t.Helper()
	equal(r.t, "the number of different transactions", len(slices.Compact(r.submitted())), 1)
}

func TestAPaymentSurvivesTroubleAndIsMadeOnce(t *testing.T) {
	t.Parallel()
	already := func(w http.ResponseWriter, request *http.Request, chain http.Handler) {
		chain.ServeHTTP(httptest.NewRecorder(), request)
		refusal(`{"code":-32002,"data":{"err":"AlreadyProcessed"}}`)(w, request, chain)
	}
	for name, test := range map[string]struct {
		fault connecttest.Fault
		drops int
		sends int
	}{
		"the reply is cut":             {fault: connecttest.Cut, sends: 1},
		"a gateway sent it twice":      {fault: already, sends: 1},
		"the network loses it":         {drops: 2, sends: 3},
		"the server is throttled":      {fault: connecttest.Answer(429, "", "Retry-After", "2"), sends: 2},
		"the server is down":           {fault: connecttest.Answer(502, ""), sends: 2},
		"the server says nothing":      {fault: connecttest.Answer(200, ""), sends: 2},
		"the server lacks a blockhash": {fault: refusal(`{"code":-32002,"data":{"err":"BlockhashNotFound"}}`), sends: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.always("getSignatureStatuses", after(func() { r.chain.Advance(1) })) // a new blockhash would give new bytes
			if r.chain.Drop(test.drops); test.fault != nil {
				r.once("sendTransaction", test.fault)
			}
			r.Text(send, r.sol("1"), "It is confirmed")
			r.paid(oneSOL)
			r.signedOnce()
			equal(t, "the number of sends", len(r.submitted()), test.sends)
			r.left("1.9 SOL")
		})
	}
}

func TestAPaymentThatSurelyFailedFreesItsShareOfTheCap(t *testing.T) {
	t.Parallel()
	for want, arrange := range map[string]func(*rig){
		"expired before the network took it": func(r *rig) {
			r.chain.Drop(1000)
			r.always("getEpochInfo", after(func() { r.chain.Advance(61) }))
		},
		"nothing was sent: Solana: HTTP 403": func(r *rig) { r.once("sendTransaction", connecttest.Answer(403, "")) },
		"would fail with AccountNotFound":    func(r *rig) { r.once("sendTransaction", after(func() { r.chain.Drain(r.wallet) })) },
		"failed with InstructionError 0 Custom 1. Nothing was paid but the fee": func(r *rig) {
			// The wallet is emptied between the server's preflight and the block.
			r.once("sendTransaction", func(w http.ResponseWriter, request *http.Request, chain http.Handler) {
				r.chain.Drain(r.wallet)
				r.chain.Fund(r.wallet, oneSOL/2, "")
				body, _ := io.ReadAll(request.Body)
				request.Body = io.NopCloser(strings.NewReader(strings.Replace(string(body), `"encoding"`, `"skipPreflight":true,"encoding"`, 1)))
				chain.ServeHTTP(w, request)
			})
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			arrange(r)
			if err := r.Fails(send, r.sol("1"), want); errors.Is(err, connect.ErrOutcomeUnknown) {
				t.Errorf("the outcome is known, but: %v", err)
			}
			r.paid(0)
			r.signedOnce()
			r.chain.Fund(r.wallet, 2*oneSOL, "")
			r.left("2.9 SOL")
			equal(t, "the next payment's warnings", warnings(r.plan(r.sol("1"))), "")
		})
	}
}

func TestAnUnknownOutcomeKeepsCountingAndGivesTheSignature(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		status connecttest.Fault
		blocks int
	}{
		"the server is down":        {connecttest.Answer(503, ""), 200},
		"it keeps no history":       {refusal(`{"code":-32011}`), 200},
		"its reply is empty":        {result(`{"context":{"slot":99999},"value":[]}`), 200},
		"it lags behind":            {result(`{"context":{"slot":21000},"value":[null]}`), 200},
		"expiry is not final":       {result(`{"context":{"slot":99999},"value":[null]}`), 150 + 32},
		"it may have forgotten":     {result(`{"context":{"slot":99999},"value":[null]}`), 50_000},
		"the block may yet be lost": {result(`{"context":{"slot":99999},"value":[{"confirmationStatus":"processed","err":"AccountInUse"}]}`), 200},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.once("getSignatureStatuses", func(w http.ResponseWriter, request *http.Request, chain http.Handler) {
				r.chain.Advance(test.blocks)
				r.always("getSignatureStatuses", func(w http.ResponseWriter, request *http.Request, chain http.Handler) {
					r.Advance(time.Minute)
					test.status(w, request, chain)
				})
				test.status(w, request, chain)
			})
			err := r.Fails(send, r.sol("1"), "not known")
			if !errors.Is(err, connect.ErrOutcomeUnknown) {
				t.Errorf("%v does not wrap ErrUnsure", err)
			}
			r.paid(oneSOL)
			r.signedOnce()
			r.left("1.9 SOL")
			again := warnings(r.plan(r.sol("1")))
			holds(t, again, "may have gone through")
			holds(t, err.Error(), " is "+signatureIn(again)+". ")
		})
	}
}

func TestAPaymentInTheLastBlockIsNotTakenForExpired(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.once("getSignatureStatuses", after(func() { r.chain.Advance(400) })) // past the cache of recent statuses
	r.Text(send, r.sol("1"), "It is confirmed")
	r.paid(oneSOL)
}

func TestStoppingAfterItLeftIsUnsureUntilTheUserPaysAgainKnowingly(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	ctx, stop := context.WithCancel(t.Context())
	r.once("getSignatureStatuses", func(_ http.ResponseWriter, request *http.Request, _ http.Handler) {
		stop()
		<-request.Context().Done()
	})
	if _, err := r.plan(r.sol("1")).Run(ctx, tool.Invocation{}); !errors.Is(err, connect.ErrOutcomeUnknown) {
		t.Fatalf("got %v, want ErrUnsure", err)
	}
	again := r.plan(r.sol("0.5"))
	holds(t, warnings(again), "did go through")
	r.Text("solana_transaction", args{"signature": signatureIn(warnings(again))}, r.payee+" +1 SOL")
	_, err := r.approve(again)
	r.must(err)
	equal(t, "the next payment's warnings", warnings(r.plan(r.sol("0.5"))), "")
	r.left("1.4 SOL")
}

func TestNothingIsSignedForAnotherNetwork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	action := r.plan(r.sol("1"))
	r.always("getGenesisHash", result(`"5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"`))
	_, err := r.approve(action)
	fails(t, err, "nothing was sent: the RPC server serves mainnet, but the connection is set to devnet")
	r.refuses("solana_balances", nil, "serves mainnet")
	equal(t, "the number of sends", len(r.submitted()), 0)
}
