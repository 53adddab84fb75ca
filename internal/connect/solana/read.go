package solana

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

const (
	usualEntries = 20
	maxEntries   = 50
)

// subject returns the address that a call names, or else the wallet's.
func (n *node) subject(given string) (address, error) {
	if strings.TrimSpace(given) == "" {
		return n.wallet, nil
	}
	return parseAddress("address", given)
}

type balancesInput struct {
	Address string `json:"address,omitempty" jsonschema:"the wallet's if absent"`
	connect.Paging
}

func (in balancesInput) Title() string {
	return "Read the Solana balances of " + cmp.Or(in.Address, "the wallet")
}

func balances(ctx context.Context, c *connect.Client, in balancesInput) (string, error) {
	n, err := dial(ctx, c)
	if err != nil {
		return "", err
	}
	owner, err := n.subject(in.Address)
	if err != nil {
		return "", err
	}
	lamports, err := n.lamports(ctx, owner)
	if err != nil {
		return "", err
	}
	var tokens []string
	for _, id := range []string{tokenProgram, token2022Program} {
		accounts, err := n.call(ctx, "getTokenAccountsByOwner", owner.String(), options{"programId": id}, options{"encoding": "jsonParsed", "commitment": confirmed})
		if err != nil {
			return "", err
		}
		for _, account := range accounts.Get("value").Array() {
			if line, err := n.holdingLine(account, id); err != nil {
				return "", err
			} else if line != "" {
				tokens = append(tokens, line)
			}
		}
	}
	// Servers list in any order, and pages must fit together.
	if slices.Sort(tokens); len(tokens) == 0 {
		tokens = []string{"No tokens."}
	}
	heading := fmt.Sprintf("The wallet is %s on %s. %s\nIt holds ", n.wallet, n.network, n.link("address", n.wallet.String()))
	if owner != n.wallet {
		heading = fmt.Sprintf("On %s, that address (which is not the wallet's) holds ", n.network)
	}
	return heading + sol(lamports) + ".\n" + strings.Join(tokens, "\n"), nil
}

// holdingLine returns nothing for an empty account.
func (n *node) holdingLine(account gjson.Result, programID string) (string, error) {
	info := account.Get("account.data.parsed.info")
	units, err := whole(info.Get("tokenAmount.amount"), nil)
	if err != nil || units == 0 {
		return "", err
	}
	amount, mint := formatBig(bigOf(units), uint8(info.Get("tokenAmount.decimals").Uint())), field(info, "mint")
	line := fmt.Sprintf("mint %s · %s %s · account %s", mint, amount, symbol(n.network, mint), field(account, "pubkey"))
	if programID == token2022Program {
		line += " · Token-2022"
	}
	if shown := field(info, "tokenAmount.uiAmountString"); shown != "" && shown != amount {
		line += " · scaled, so wallets show " + shown
	}
	if info.Get("state").Str == "frozen" {
		line += " · frozen"
	}
	return line, nil
}

// field returns a short value of a reply, fit for a line.
func field(value gjson.Result, path string) string {
	return connect.Line(value.Get(path).String(), 100)
}

type historyInput struct {
	Address string `json:"address,omitempty" jsonschema:"the wallet's if absent"`
	Before  string `json:"before,omitempty" jsonschema:"a signature, for the next page"`
	Limit   int    `json:"limit,omitempty" jsonschema:"20 if absent, at most 50"`
}

func (in historyInput) Title() string {
	return "Read the Solana history of " + cmp.Or(in.Address, "the wallet")
}

func history(ctx context.Context, c *connect.Client, in historyInput) (string, error) {
	limit := cmp.Or(in.Limit, usualEntries)
	if limit < 1 || limit > maxEntries {
		return "", fmt.Errorf("limit must be from 1 to %d", maxEntries)
	}
	query := options{"commitment": confirmed, "limit": limit + 1} // one more shows whether there is another page
	if strings.TrimSpace(in.Before) != "" {
		before, err := parseSignature("before", in.Before)
		if err != nil {
			return "", err
		}
		query["before"] = before
	}
	n, err := dial(ctx, c)
	if err != nil {
		return "", err
	}
	subject, err := n.subject(in.Address)
	if err != nil {
		return "", err
	}
	found, err := n.call(ctx, "getSignaturesForAddress", subject.String(), query)
	if err != nil {
		return "", err
	}
	entries := found.Array()
	if len(entries) == 0 {
		return "No transactions on " + n.network + ".", nil
	}
	lines := []string{"Transactions on " + n.network + ", newest first:"}
	for _, entry := range entries[:min(limit, len(entries))] {
		line := when(entry) + " · " + outcome(entry.Get("err")) + " · " + field(entry, "signature")
		if memo := entry.Get("memo").Str; memo != "" {
			line += " · memo " + strconv.Quote(connect.Line(memo, 60))
		}
		lines = append(lines, line)
	}
	if len(entries) > limit {
		lines = append(lines, "There are older ones. Call again with before "+field(entries[limit-1], "signature"))
	}
	return strings.Join(lines, "\n"), nil
}

func when(entry gjson.Result) string {
	if seconds := entry.Get("blockTime"); seconds.Type == gjson.Number {
		return time.Unix(seconds.Int(), 0).UTC().Format("2006-01-02 15:04:05 UTC")
	}
	return "slot " + field(entry, "slot")
}

func outcome(cause gjson.Result) string {
	if failed(cause) {
		return "failed with " + describe(cause)
	}
	return "succeeded"
}
