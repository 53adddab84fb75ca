package solana

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"ambit/internal/connect"
	"ambit/internal/tool"
)

type payInput struct {
	To     string `json:"to" jsonschema:"the recipient's wallet address, not a token account"`
	Amount string `json:"amount" jsonschema:"a decimal number of SOL or whole tokens, such as 0.25"`
	Mint   string `json:"mint,omitempty" jsonschema:"the token's mint address; absent for SOL"`
}

func (in payInput) order() (o order, err error) {
	if o.to, err = parseAddress("to", in.To); err != nil {
		return o, err
	}
	if withoutSOL(in.Mint) == "" {
		o.amount, err = parseDecimal("amount", withoutSOL(in.Amount))
		return o, err
	}
	mint, err := parseAddress("mint", in.Mint)
	if err != nil {
		return o, fmt.Errorf("%w. solana_balances lists the mints that the wallet holds", err)
	}
	o.mint = &mint
	o.amount, err = parseDecimal("amount", in.Amount)
	return o, err
}

func pay(ctx context.Context, c *connect.Client, in payInput) (plan connect.Plan, _ error) {
	o, err := in.order()
	if err != nil {
		return plan, err
	}
	limits, err := capsOf(c.Settings, o)
	if err != nil {
		return plan, err
	}
	n, err := dial(ctx, c)
	if err != nil {
		return plan, err
	}
	d, err := n.draft(ctx, o)
	if err != nil {
		return plan, err
	}
	var (
		left *big.Int
		open []string
	)
	if err := n.withLedger(ctx, func(l *ledger) (err error) {
		for _, e := range *l {
			if e.Open && e.Account == n.Account.ID && e.Asset == o.asset() && e.To == o.to.String() {
				open = append(open, e.Signature)
			}
		}
		left, err = limits.allow(d, n.spent(*l, o.asset()))
		return err
	}); err != nil {
		return plan, err
	}
	return connect.Plan{
		Post: n.post(d, left), Warnings: slices.Concat(d.warnings, n.earlier(ctx, open)),
		Send: func(ctx context.Context) (string, error) { return n.send(ctx, d, limits, open) },
	}, nil
}

func (n *node) post(d *draft, left *big.Int) tool.Post {
	post := tool.Post{
		Kind: tool.PostPayment, Action: "Send SOL", Recipients: []string{d.to.String()},
		Details: []tool.Detail{{Label: "To", Value: d.to.String()}, {Label: "Amount", Value: d.show(bigOf(d.units))}},
	}
	add := func(detail tool.Detail) { post.Details = append(post.Details, detail) }
	if d.mint != nil {
		post.Action = "Send tokens"
		add(tool.Detail{Label: "Mint", Value: d.asset()})
	}
	if d.withheld > 0 {
		add(tool.Detail{Label: "Issuer's fee", Value: d.show(bigOf(d.withheld))})
		add(tool.Detail{Label: "Recipient gets", Value: d.show(bigOf(d.units - d.withheld))})
	}
	add(tool.Detail{Label: "Fee", Value: sol(d.fee)})
	if d.rent > 0 {
		add(tool.Detail{Label: "Account rent", Value: sol(d.rent)})
	}
	add(tool.Detail{Label: "Network", Value: n.network})
	add(tool.Detail{Label: "Daily cap left", Value: d.show(left)})
	return post
}

// earlier warns of payments to the same recipient whose outcome nobody was told. The Manager's own
// warning needs an equal Post, which a payment that counts against the cap has made impossible.
func (n *node) earlier(ctx context.Context, signatures []string) (warnings []string) {
	for _, signature := range signatures[max(0, len(signatures)-3):] {
		fate := "may have gone through"
		if status, err := n.status(ctx, signature, true); err == nil && status.decided() && failed(status.cause) {
			continue
		} else if err == nil && status.decided() {
			fate = "did go through"
		}
		warnings = append(warnings, fmt.Sprintf("An earlier payment to this address, whose outcome was not known, %s. Allowing this may pay twice. %s", fate, n.link("tx", signature)))
	}
	return warnings
}
