package solana

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mr-tron/base58"
	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// maxMemo is more than the largest transaction holds, in base58.
const maxMemo = 6000

type transactionInput struct {
	Signature string `json:"signature"`
	connect.Paging
}

func (in transactionInput) Title() string { return "Read the Solana transaction " + in.Signature }

func transaction(ctx context.Context, c *connect.Client, in transactionInput) (string, error) {
	signature, err := parseSignature("signature", in.Signature)
	if err != nil {
		return "", err
	}
	n, err := dial(ctx, c)
	if err != nil {
		return "", err
	}
	tx, err := n.call(ctx, "getTransaction", signature, options{"encoding": "json", "commitment": confirmed, "maxSupportedTransactionVersion": 1})
	if err != nil {
		return "", err
	} else if !tx.IsObject() {
		return "No such transaction is confirmed on " + n.network + ". It may be on its way, on another network, or older than the RPC server's history.", nil
	}
	meta := tx.Get("meta")
	fee, err := whole(meta.Get("fee"), nil)
	// Balances are listed in this order.
	keys := slices.Concat(tx.Get("transaction.message.accountKeys").Array(), meta.Get("loadedAddresses.writable").Array(), meta.Get("loadedAddresses.readonly").Array())
	if err != nil || len(keys) == 0 {
		return "", malformed()
	}
	lines := []string{
		fmt.Sprintf("It %s on %s at %s. %s", outcome(meta.Get("err")), n.network, when(tx), n.link("tx", field(tx, "transaction.signatures.0"))),
		fmt.Sprintf("Fee %s, paid by %s", sol(fee), n.name(keys[0].Str)),
		"Changes, with the fee and any rent:",
	}
	changes, err := n.changes(meta, keys)
	return strings.Join(slices.Concat(lines, changes, calls(tx, keys)), "\n"), err
}

// name points out the wallet among addresses.
func (n *node) name(who string) string {
	if who == n.wallet.String() {
		return who + " (the wallet)"
	}
	return connect.Line(who, 100)
}

// changes lists who gained or lost what. Tokens go by their owner, not their account.
func (n *node) changes(meta gjson.Result, keys []gjson.Result) (lines []string, _ error) {
	type balance struct {
		who, unit string
		decimals  uint8
	}
	var order []balance
	sums := map[balance]*big.Int{}
	add := func(b balance, value gjson.Result, sign int64) error {
		if sums[b] == nil {
			sums[b], order = new(big.Int), append(order, b)
		}
		units, err := whole(value, nil)
		sums[b].Add(sums[b], new(big.Int).Mul(bigOf(units), big.NewInt(sign)))
		return err
	}
	for i, side := range []string{"pre", "post"} {
		sign, lamports := int64(2*i-1), meta.Get(side+"Balances").Array()
		if len(lamports) != len(keys) {
			return nil, malformed()
		}
		for at, key := range keys {
			if err := add(balance{key.Str, "SOL", solDecimals}, lamports[at], sign); err != nil {
				return nil, err
			}
		}
		for _, held := range meta.Get(side + "TokenBalances").Array() {
			who, mint := held.Get("owner").Str, field(held, "mint")
			if at := held.Get("accountIndex").Uint(); who == "" && at < uint64(len(keys)) {
				who = keys[at].Str // old transactions name no owner
			}
			b := balance{who, symbol(n.network, mint) + " of mint " + mint, uint8(held.Get("uiTokenAmount.decimals").Uint())}
			if err := add(b, held.Get("uiTokenAmount.amount"), sign); err != nil {
				return nil, err
			}
		}
	}
	for _, b := range order {
		amount := formatBig(sums[b], b.decimals)
		if sums[b].Sign() > 0 {
			amount = "+" + amount
		}
		if sums[b].Sign() != 0 {
			lines = append(lines, n.name(b.who)+" "+amount+" "+b.unit)
		}
	}
	return lines, nil
}

// calls lists the programs that a transaction calls itself, and its memos.
func calls(tx gjson.Result, keys []gjson.Result) []string {
	names := map[string]string{
		systemProgram: "System", tokenProgram: "Token", token2022Program: "Token-2022", associatedProgram: "Associated Token Account",
		memoProgram: "Memo", "ComputeBudget111111111111111111111111111111": "Compute Budget",
	}
	var programs, memos []string
	for _, instruction := range tx.Get("transaction.message.instructions").Array() {
		at := instruction.Get("programIdIndex").Uint()
		if at >= uint64(len(keys)) {
			continue
		}
		if name := cmp.Or(names[keys[at].Str], connect.Line(keys[at].Str, 100)); !slices.Contains(programs, name) {
			programs = append(programs, name)
		}
		if data := instruction.Get("data").Str; keys[at].Str == memoProgram && len(data) <= maxMemo {
			memo, _ := base58.Decode(data)
			memos = append(memos, "Memo "+strconv.Quote(connect.Line(string(memo), 1000)))
		}
	}
	return append([]string{"Programs: " + cmp.Or(strings.Join(programs, ", "), "none")}, memos...)
}
