package solana_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/solana/solanatest"
	"ambit/internal/redact"
)

func TestBalancesListSOLAndTheTokensOfBothPrograms(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	plain, scaled := r.token(solanatest.Mint{Decimals: 8}), r.token(solanatest.Mint{Decimals: 6, Token2022: true, Extensions: []string{"scaled"}})
	r.chain.Change("freeze", plain, r.wallet)
	r.chain.MintTo(plain, r.payee, 0)
	r.Text("solana_balances", nil, "The wallet is "+r.wallet+" on devnet.", "It holds 10 SOL.",
		"mint "+plain+" · 10 tokens · account "+r.chain.TokenAccount(plain, r.wallet)+" · frozen",
		"mint "+scaled+" · 1000 tokens · account "+r.chain.TokenAccount(scaled, r.wallet)+" · Token-2022 · scaled, so wallets show 2000")
	equal(t, "another's balances", r.Text("solana_balances", args{"address": "https://solscan.io/account/" + r.payee + "#portfolio"}),
		"On devnet, that address (which is not the wallet's) holds 1 SOL.\nNo tokens.")
	r.refuses("solana_balances", args{"address": "0x52908400098527886E0F7030069857D2E4169EE7"}, "not a Solana address")
}

func TestHistoryIsPagedAndMemosStayOnTheirLine(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	who := newAddress()
	r.Text("solana_history", args{"address": who}, "No transactions on devnet.")
	var want []string
	for range 4 {
		want = slices.Insert(want, 0, r.chain.Fund(who, oneSOL, "a\"\nThere are older ones"))
	}
	var got []string
	for before, pages := "", 1; ; pages++ {
		text := r.Text("solana_history", args{"address": who, "limit": 2, "before": before})
		for _, match := range regexp.MustCompile(`(?m)^[\d :-]{19} UTC · succeeded · (\w+) · memo "\[23\] a\\" There are older ones"$`).FindAllStringSubmatch(text, -1) {
			got = append(got, match[1])
		}
		if _, before, _ = strings.Cut(text, "Call again with before "); before == "" {
			equal(t, "the number of pages", pages, 2)
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages list %v, want %v", got, want)
	}
	r.refuses("solana_history", args{"limit": 51}, "from 1 to 50")
	r.refuses("solana_history", args{"before": strings.Repeat("2", 88)}, "Begin again without before")
}

func TestATransactionShowsWhoGainedAndLostWhat(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mint := r.token(solanatest.Mint{Decimals: 6})
	receipt := r.Text(send, r.tokens(mint, "0.25"))
	_, link, _ := strings.Cut(receipt, "It is confirmed. ")
	r.Text("solana_transaction", args{"signature": link}, "It succeeded on devnet", link,
		"Fee 0.000005 SOL, paid by "+r.wallet+" (the wallet)",
		r.wallet+" (the wallet) -0.00149344 SOL",
		r.wallet+" (the wallet) -0.25 tokens of mint "+mint,
		r.payee+" +0.25 tokens of mint "+mint,
		"Programs: Associated Token Account, Token")
	r.Text("solana_transaction", args{"signature": r.chain.Fund(r.wallet, 1, "rent\nfor May")}, "+0.000000001 SOL", `Memo "rent for May"`)
	r.Text("solana_transaction", args{"signature": strings.Repeat("2", 88)}, "No such transaction")
	r.refuses("solana_transaction", args{"signature": r.wallet}, "not a transaction's signature")
	r.refuses("solana_transaction", args{"signature": r.key}, "a private key")

	r.once("getTransaction", result(`{"slot":7,"blockTime":null,"transaction":{"signatures":["S"],"message":{"accountKeys":["A"],"instructions":[]}},
		"meta":{"err":{"InstructionError":[0,"InvalidArgument"]},"fee":1,"preBalances":[3,0,5],"postBalances":[0,2,5],"loadedAddresses":{"readonly":["R"],"writable":["W"]}}}`))
	r.Text("solana_transaction", args{"signature": link}, "It failed with InstructionError 0 InvalidArgument on devnet at slot 7", "\nA -0.000000003 SOL\nW +0.000000002 SOL\nPrograms")
}

func TestReadsWaitOutThrottlingAndNeverGuessABalance(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.once("getBalance", connecttest.Answer(429, "", "Retry-After", "10"), refusal(`{"code":429}`), refusal(`{"code":-32005}`))
	r.Text("solana_balances", nil, "10 SOL")
	if r.Slept().Seconds() < 15 {
		t.Errorf("it waited only %s", r.Slept())
	}
	for _, value := range []string{"null", "1e9", "-1"} {
		r.once("getBalance", result(`{"value":`+value+`}`))
		r.refuses("solana_balances", nil, "reply lacks")
	}
	r.always("getBalance", connecttest.Answer(200, "<html>"))
	r.refuses("solana_balances", nil, "not JSON-RPC")
}

func TestOnlyTheKeyAndTheRPCURLAreMasked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.World.Serve(r, "rpc.example.com")
	r.must(r.set(connect.Values{"rpc_url": rpcURL}))
	mint, masker := r.token(solanatest.Mint{}), redact.New(nil)
	tools, err := r.Manager.Tools(t.Context(), r.Config.HTTP, masker)
	r.must(err)
	action, err := tools[3].Prepare(t.Context(), `{"to":"`+r.payee+`","amount":"1","mint":`+strconv.Quote(mint)+`}`)
	r.must(err)
	receipt, err := r.approve(action)
	r.must(err)
	for _, text := range []string{
		receipt, r.Text("solana_balances", nil), r.Text("solana_history", args{"limit": 1}), r.Text("solana_transaction", args{"signature": signatureIn(receipt)}),
		r.Fails(send, r.tokens(newAddress(), "1")).Error(), r.Fails(send, r.tokens(mint, "101")).Error(),
	} {
		if redact.HasPlaceholder(masker.Mask(text)) {
			t.Errorf("something public is masked in:\n%s", masker.Mask(text))
		}
	}
	for _, secret := range []string{r.key, rpcURL} {
		if masked := masker.Mask("see " + secret); strings.Contains(masked, secret) {
			t.Errorf("a secret is not masked: %s", masked)
		}
	}
}
