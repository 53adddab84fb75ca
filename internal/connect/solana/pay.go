package solana

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"ambit/internal/connect"
	"ambit/internal/msg"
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
		Kind: tool.PostPayment, ActionMsg: msg.New("post.send_sol", "Send SOL"), Recipients: []string{d.to.String()},
		Details: []tool.Detail{{LabelMsg: msg.New("detail.to_address", "To"), Value: d.to.String()}, {LabelMsg: msg.New("detail.amount", "Amount"), Value: d.show(bigOf(d.units))}},
	}
	add := func(detail tool.Detail) { post.Details = append(post.Details, detail) }
	if d.mint != nil {
		post.ActionMsg = msg.New("post.send_tokens", "Send tokens")
		add(tool.Detail{LabelMsg: msg.New("detail.mint", "Mint"), Value: d.asset()})
	}
	if d.withheld > 0 {
		add(tool.Detail{LabelMsg: msg.New("detail.issuer_fee", "Issuer's fee"), Value: d.show(bigOf(d.withheld))})
		add(tool.Detail{LabelMsg: msg.New("detail.recipient_gets", "Recipient gets"), Value: d.show(bigOf(d.units - d.withheld))})
	}
	add(tool.Detail{LabelMsg: msg.New("detail.fee", "Fee"), Value: sol(d.fee)})
	if d.rent > 0 {
		add(tool.Detail{LabelMsg: msg.New("detail.account_rent", "Account rent"), Value: sol(d.rent)})
	}
	add(tool.Detail{LabelMsg: msg.New("detail.network", "Network"), Value: n.network})
	add(tool.Detail{LabelMsg: msg.New("detail.daily_cap_left", "Daily cap left"), Value: d.show(left)})
	return post
}

// earlier warns of payments to the same recipient whose outcome nobody was told. The Manager's own
// warning needs an equal Post, which a payment that counts against the cap has made impossible.
func (n *node) earlier(ctx context.Context, signatures []string) (warnings []*msg.Message) {
	for _, signature := range signatures[max(0, len(signatures)-3):] {
		link := n.link("tx", signature)
		status, err := n.status(ctx, signature, true)
		switch {
		case err != nil || !status.decided():
			warnings = append(warnings, msg.New("post.maybe_paid", "An earlier payment to this address, whose outcome was not known, may have gone through. Allowing this may pay twice. {link}", link))
		case !failed(status.cause):
			warnings = append(warnings, msg.New("post.already_paid", "An earlier payment to this address, whose outcome was not known, did go through. Allowing this may pay twice. {link}", link))
		}
	}
	return warnings
}
