package solana_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/solana/solanatest"
	"ambit/internal/tool"
)

func TestSOLArrivesExactlyAsShown(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	action := r.plan(r.sol("1.000000001"))
	shows(t, action, map[string]string{"To": r.payee, "Amount": "1.000000001 SOL", "Fee": "0.000005 SOL", "Network": "devnet", "Daily cap left": "1.999999999 SOL"})
	post := action.Effects.Post
	if post.Kind != tool.PostPayment || post.Identity != "devnet:"+r.wallet || !slices.Equal(post.Recipients, []string{r.payee}) || warnings(action) != "" {
		t.Errorf("the effects are %+v, %q", post, warnings(action))
	}
	equal(t, "the consent", r.Tools()[3].Consent, tool.AskInEveryMode)
	equal(t, "what planning sent", len(r.submitted()), 0)

	r.chain.Advance(10_000) // the user takes an hour
	sloppy := args{"to": " https://explorer.solana.com/address/" + r.payee + "?cluster=devnet\n", "amount": "01.0000000010 sol", "mint": "SOL"}
	equal(t, "the hash of the same call later", r.plan(sloppy).Effects.Hash(), action.Effects.Hash())
	text, err := r.approve(action)
	r.must(err)
	holds(t, text, "Sent 1.000000001 SOL to "+r.payee+" on devnet. It is confirmed.")
	r.paid(oneSOL + 1)
	equal(t, "the wallet", r.chain.Lamports(r.wallet), 9*oneSOL-1-fee)
	equal(t, "the number of sends", len(r.submitted()), 1)
}

func TestTokensOfBothProgramsArriveExactlyAsShown(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		spec solanatest.Mint
		// prefunded is what the new token account's address holds already.
		prefunded, rent uint64
	}{
		{solanatest.Mint{Decimals: 6}, 0, 1_488_440},
		{solanatest.Mint{Decimals: 6}, 1_000_000, 488_440},
		{solanatest.Mint{Decimals: 6, Token2022: true}, 0, 1_513_840},
		{solanatest.Mint{Decimals: 6, Token2022: true, Extensions: []string{"idleHook", "pausable", "fee"}}, 0, 1_620_520},
	} {
		r := newRig(t)
		mint := r.token(test.spec)
		if test.prefunded > 0 {
			r.chain.Fund(r.chain.TokenAccount(mint, r.payee), test.prefunded, "")
		}
		first, second := r.plan(r.tokens(mint, "12.000001")), r.plan(r.tokens(mint, "12.000001"))
		want := map[string]string{
			"To": r.payee, "Amount": "12.000001 tokens", "Mint": mint, "Fee": "0.000005 SOL", "Network": "devnet", "Daily cap left": "137.999999 tokens",
			"Account rent": strings.TrimRight(fmt.Sprintf("0.%09d", test.rent), "0") + " SOL",
		}
		shows(t, first, want)
		// The second was shown with rent that the first then pays.
		for _, action := range []*tool.Action{first, second} {
			text, err := r.approve(action)
			r.must(err)
			holds(t, text, "Sent 12.000001 tokens of mint "+mint+" to "+r.payee)
		}
		equal(t, "the payee's tokens", r.chain.Tokens(mint, r.payee), 24_000_002)
		equal(t, "the wallet's tokens", r.chain.Tokens(mint, r.wallet), 1e9-24_000_002)
		equal(t, "the wallet", r.chain.Lamports(r.wallet), 10*oneSOL-2*fee-test.rent)
		delete(want, "Account rent")
		want["Daily cap left"] = "113.999997 tokens"
		shows(t, r.plan(r.tokens(mint, "12.000001")), want)
	}
}

func TestAmountsBeyondAFloatStayExact(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mint := r.chain.NewMint(solanatest.Mint{Decimals: 9})
	r.chain.MintTo(mint, r.wallet, math.MaxUint64)
	r.must(r.set(connect.Values{"token_caps": mint + "=99999999999999/18446744073.709551614"}))
	r.Text(send, r.tokens(mint, "18446744073.709551613"))
	r.refuses(send, r.tokens(mint, "0.000000002"), "per day", "18446744073.709551613 tokens paid")
	equal(t, "the payee's tokens", r.chain.Tokens(mint, r.payee), math.MaxUint64-2)
	r.chain.Fund(r.payee, 1<<53+1-oneSOL, "")
	r.Text("solana_balances", args{"address": r.payee}, "9007199.254740993 SOL", "18446744073.709551613 tokens")
}

func TestTwoEqualPaymentsUnderOneBlockhashAreTwo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if first, second := r.Text(send, r.sol("1")), r.Text(send, r.sol("1")); signatureIn(first) == signatureIn(second) {
		t.Errorf("both have the signature %s", signatureIn(first))
	}
	r.paid(2 * oneSOL)
}

func TestBadPaymentsAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mint, mint2022 := r.token(solanatest.Mint{Decimals: 8}), r.chain.NewMint(solanatest.Mint{Token2022: true, Extensions: []string{"delegate"}})
	r.chain.MintTo(mint2022, r.payee, 1)
	r.must(r.set(connect.Values{"token_caps": mint + "=100/150 " + r.payee + "=1/1"}))
	to := func(address string) args { return args{"to": address, "amount": "1"} }
	for _, test := range []struct {
		call args
		want string
	}{
		{r.sol("0.0000000001"), "at most 9"},
		{r.tokens(mint, "0.000000001"), "at most 8"},
		{r.sol("0.0"), "more than 0"},
		{r.sol("18446744074"), "more than can exist"},
		{r.sol("-1"), "plain decimal"},
		{r.sol("1,5"), "plain decimal"},
		{r.sol("1e-3"), "plain decimal"},
		{r.sol("1.2.3"), "plain decimal"},
		{r.sol("1 USDC"), "plain decimal"},
		{r.tokens(mint, "1 SOL"), "plain decimal"},
		{r.tokens(mint, "10.00000001"), "has only 10 tokens"},
		{r.tokens("USDC", "1"), "solana_balances lists"},
		{r.tokens(r.payee, "1"), "not the address of a token's mint"},
		{to("shop.sol"), "not a Solana address"},
		{to("solana:" + r.payee + "?amount=5"), "not a Solana address"},
		{to(strings.Repeat("z", 1<<18)), "not a Solana address"},
		{to(r.key), "private key"},
		{to(r.wallet), "the wallet itself"},
		{to(mint), "a token's mint"},
		{to(mint2022), "a token's mint"},
		{to(r.chain.TokenAccount(mint, r.wallet)), "a token account"},
		{to(r.chain.TokenAccount(mint2022, r.payee)), "a token account"},
		{to("11111111111111111111111111111111"), "a program,"},
		{to("SysvarRent111111111111111111111111111111111"), "keeps its data"},
		{args{"to": newAddress(), "amount": "0.0001"}, "less than 0.00065024 SOL"},
	} {
		if err := r.Fails(send, test.call, test.want); strings.Contains(err.Error(), r.key) {
			t.Errorf("the error repeats the key: %v", err)
		}
	}
	equal(t, "the number of sends", len(r.submitted()), 0)
}

func TestAWalletShortOfSOLIsToldWhatItNeeds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mint := r.token(solanatest.Mint{})
	r.chain.Drain(r.wallet)
	r.refuses(send, r.sol("1"), "holds 0 SOL")
	r.chain.Fund(r.wallet, 1_000_000, "")
	r.refuses(send, r.sol("1"), "holds 0.001 SOL", "the amount and the fee")
	r.refuses(send, r.sol("0.0009"), "either nothing or at least 0.00065024 SOL")
	r.refuses(send, r.tokens(mint, "1"), "the rent of the recipient's new token account")
	r.Text(send, r.sol("0.000995"))
	equal(t, "the emptied wallet", r.chain.Lamports(r.wallet), 0)
}

func TestDoubtfulRecipientsAreWarnedOf(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	unopened := r.chain.TokenAccount(r.chain.NewMint(solanatest.Mint{}), r.payee)
	holds(t, warnings(r.plan(args{"to": unopened, "amount": "1"})), "No private key exists")
	holds(t, warnings(r.plan(args{"to": newAddress(), "amount": "1"})), "may never have been used")
}

func TestTokensThatWouldNotArriveAsShownAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, test := range []struct{ extension, change, whose, want string }{
		{"hook", "", "", "transfer hook"},
		{"scaled", "", "", "scaled or with interest"},
		{"interest", "", "", "scaled or with interest"},
		{"nonTransferable", "", "", "non-transferable"},
		{"frozen", "", "", "start frozen"},
		{"pausable", "pause", r.wallet, "paused"},
		{"idleHook", "requireMemo", r.payee, "with a memo"},
		{"", "freeze", r.wallet, "frozen the wallet's account"},
		{"", "freeze", r.payee, "frozen the recipient's account"},
		{"", "handOver", r.payee, "belongs to someone else"},
	} {
		mint := r.token(solanatest.Mint{Token2022: test.extension != "", Extensions: strings.Fields(test.extension)})
		if test.change != "" {
			r.chain.MintTo(mint, test.whose, 1)
			r.chain.Change(test.change, mint, test.whose)
		}
		r.refuses(send, r.tokens(mint, "1"), test.want)
	}
	mint := r.token(solanatest.Mint{Token2022: true, Extensions: []string{"delegate"}})
	holds(t, warnings(r.plan(r.tokens(mint, "1"))), "can take it out of any account")
}

func TestAnIssuersFeeIsShownAndCannotGrowUnseen(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mint := r.token(solanatest.Mint{Decimals: 2, Token2022: true, Extensions: []string{"fee"}, FeeBasisPoints: 150, MaxFee: 50})
	r.chain.Change("raiseFee", mint, r.wallet) // not in force yet
	for amount, want := range map[string][2]string{"10.01": {"0.16 tokens", "9.85 tokens"}, "100": {"0.5 tokens", "99.5 tokens"}} {
		action := r.plan(r.tokens(mint, amount))
		equal(t, "the fee and the rest", [2]string{details(action)["Issuer's fee"], details(action)["Recipient gets"]}, want)
		holds(t, warnings(action), "less arrives")
		_, err := r.approve(action)
		r.must(err)
	}
	// The fee rises once the one is signed, and before the other is approved.
	late, early := r.plan(r.tokens(mint, "10")), r.plan(r.tokens(mint, "10"))
	r.once("sendTransaction", after(func() { r.chain.PassEpochs(2) }))
	_, err := r.approve(late)
	fails(t, err, "nothing was sent: Solana: the transaction would fail")
	_, err = r.approve(early)
	fails(t, err, "changed since it was shown")
	equal(t, "the payee's tokens", r.chain.Tokens(mint, r.payee), 985+9950)
}

func TestRentThatWasNotShownIsNotPaid(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mint := r.token(solanatest.Mint{})
	r.chain.MintTo(mint, r.payee, 0)
	action := r.plan(r.tokens(mint, "1"))
	r.chain.Change("close", mint, r.payee)
	_, err := r.approve(action)
	fails(t, err, "changed since it was shown")
	equal(t, "the wallet", r.chain.Lamports(r.wallet), 10*oneSOL)
}
