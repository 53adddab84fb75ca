package solana

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"math/big"
	"slices"

	"github.com/tidwall/gjson"

	"ambit/internal/msg"
)

// order is what a call asks to pay.
type order struct {
	to     address
	amount decimal
	// mint is nil for SOL.
	mint *address
}

// asset returns the mint's address, or SOL.
func (o order) asset() string {
	if o.mint == nil {
		return "SOL"
	}
	return o.mint.String()
}

// draft is an order worked out against the chain as it is now, and simulated.
type draft struct {
	order
	units    uint64
	decimals uint8
	// unit is what follows an amount.
	unit         string
	instructions []instruction
	// opens is the token account that it makes, if any.
	opens *account
	// fee and rent are lamports on top of the amount. withheld is the part of it that does not arrive.
	fee, rent, withheld uint64
	warnings            []*msg.Message
}

func (d *draft) show(units *big.Int) string { return formatBig(units, d.decimals) + " " + d.unit }

func (n *node) draft(ctx context.Context, o order) (*draft, error) {
	d := &draft{order: o, decimals: solDecimals, unit: "SOL"}
	err := n.vetRecipient(ctx, d)
	if err != nil {
		return nil, err
	}
	if o.mint != nil {
		err = n.draftToken(ctx, d)
	} else {
		d.units, err = o.amount.units(solDecimals)
		d.instructions = []instruction{transferSOL(n.wallet, o.to, d.units)}
	}
	if err != nil {
		return nil, err
	}
	return d, n.simulate(ctx, d)
}

// vetRecipient refuses what is known not to be a wallet, and warns of what may not be one.
func (n *node) vetRecipient(ctx context.Context, d *draft) error {
	if d.to == n.wallet {
		return msg.New("solana.to_self", "the recipient is the wallet itself")
	}
	cure := msg.New("solana.not_a_wallet", ", not a wallet, so what is sent there may be lost. Ask for the recipient's wallet address")
	switch to, err := n.account(ctx, d.to); {
	case err != nil:
		return err
	case to.executable:
		return msg.New("solana.to_program", "the recipient is a program{advice}", cure)
	case to.tokenKind() == kindMint:
		return msg.New("solana.to_mint", "the recipient is a token's mint{advice}", cure)
	case to.tokenKind() == kindHolding:
		return msg.New("solana.to_token_account", "the recipient is a token account{advice}", cure)
	case to.owner != systemProgram || len(to.data) > 0:
		return msg.New("solana.to_data_account", "the recipient is an account in which a program keeps its data{advice}", cure)
	case !d.to.onCurve():
		d.warnings = append(d.warnings, msg.New("post.keyless_address", "No private key exists for this address. Unless it is a program's vault, such as a multisig's, the payment is lost."))
	case to.lamports == 0:
		d.warnings = append(d.warnings, msg.New("post.unused_address", "This address holds no SOL and may never have been used. Check every character: a mistyped address can still be valid."))
	}
	return nil
}

func (n *node) draftToken(ctx context.Context, d *draft) error {
	m, err := n.mint(ctx, *d.mint)
	if err != nil {
		return err
	}
	d.decimals, d.unit = m.decimals, symbol(n.network, d.asset())
	if d.units, err = d.amount.units(m.decimals); err != nil {
		return err
	}
	source, err := n.source(ctx, d, m)
	if err != nil {
		return err
	}
	destination, err := n.account(ctx, associated(d.to, m))
	if err != nil {
		return err
	}
	switch held, exists := destination.holding(); {
	case !exists && bytes.Equal(m.extensions[defaultState], []byte{stateFrozen}):
		return msg.New("solana.starts_frozen", "new accounts of this token start frozen, and the recipient has none. Its issuer must admit the recipient first")
	case !exists:
		d.opens, d.instructions = &destination, []instruction{openAccount(n.wallet, d.to, m)}
	case held.owner != d.to:
		return msg.New("solana.account_reassigned", "the recipient's account for this token now belongs to someone else, who would get the payment. Ask for another address")
	case held.frozen:
		return msg.New("solana.recipient_frozen", "the token's issuer has frozen the recipient's account")
	case held.extensions.set(memoRequired, 0):
		return msg.New("solana.memo_required", "the recipient's account takes only transfers with a memo, which Ambit does not send. Send it from a wallet app")
	}
	if d.withheld, err = n.withheld(ctx, m, d.units); err != nil {
		return err
	} else if d.withheld > 0 {
		d.warnings = append(d.warnings, msg.New("post.transfer_fee", "This token's issuer keeps a part of every transfer, so less arrives than is sent."))
	}
	if m.extensions.set(permanentDelegate, 0) {
		d.warnings = append(d.warnings, msg.New("post.issuer_can_take", "This token's issuer can take it out of any account at any time."))
	}
	d.instructions = append(d.instructions, transferToken(n.wallet, source, destination.address, m, d.units, d.withheld))
	return nil
}

// source returns the fullest of the wallet's accounts for a mint, if that can pay.
func (n *node) source(ctx context.Context, d *draft, m mint) (address, error) {
	found, err := n.call(ctx, "getTokenAccountsByOwner", n.wallet.String(), options{"mint": m.address.String()}, options{"encoding": "base64", "commitment": confirmed})
	if err != nil {
		return address{}, err
	}
	usable, frozen := []holding{{}}, false
	for _, entry := range found.Get("value").Array() {
		at, badAddress := parseAddress("", entry.Get("pubkey").Str)
		a, err := readAccount(at, entry.Get("account"))
		if held, ok := a.holding(); badAddress != nil || err != nil || !ok {
			return address{}, malformed()
		} else if held.frozen {
			frozen = true
		} else {
			usable = append(usable, held)
		}
	}
	switch fullest := slices.MaxFunc(usable, func(a, b holding) int { return cmp.Compare(a.units, b.units) }); {
	case fullest.units >= d.units:
		return fullest.address, nil
	case frozen:
		return address{}, msg.New("solana.wallet_frozen", "the token's issuer has frozen the wallet's account")
	default:
		return address{}, msg.New("solana.too_few_tokens", "the wallet has only {balance} in one account, which is less than the amount", d.show(bigOf(fullest.units)))
	}
}

// simulate runs the draft unsigned, and notes what it costs.
func (n *node) simulate(ctx context.Context, d *draft) error {
	how := options{"encoding": "base64", "commitment": confirmed, "replaceRecentBlockhash": true}
	if d.opens != nil {
		how["accounts"] = options{"encoding": "base64", "addresses": []string{d.opens.address.String()}}
	}
	trial, err := n.call(ctx, "simulateTransaction", wire(make([]byte, ed25519.SignatureSize), compile(n.wallet, address{}, d.instructions)), how)
	if err != nil {
		return err
	} else if cause := trial.Get("value.err"); failed(cause) {
		return n.explain(ctx, d, cause)
	}
	blockhash, err := parseAddress("", trial.Get("value.replacementBlockhash.blockhash").Str)
	if err != nil {
		return malformed()
	}
	message := base64.StdEncoding.EncodeToString(compile(n.wallet, blockhash, d.instructions))
	fee, err := n.call(ctx, "getFeeForMessage", message, options{"commitment": confirmed, "minContextSlot": trial.Get("context.slot").Uint()})
	if d.fee, err = whole(fee.Get("value"), err); err != nil || d.opens == nil {
		return err
	}
	// The account's size depends on the mint's extensions, and its address may hold lamports already.
	opened, err := readAccount(d.opens.address, trial.Get("value.accounts.0"))
	if err != nil || opened.tokenKind() != kindHolding {
		return malformed()
	}
	rent, err := n.rent(ctx, len(opened.data))
	d.rent = rent - min(rent, d.opens.lamports)
	return err
}

// explain words why a simulation failed.
func (n *node) explain(ctx context.Context, d *draft, cause gjson.Result) error {
	short := cause.Get("InsufficientFundsForRent.account_index")
	// Tokens were counted before, so a program's error 1 is the System program's want of lamports.
	if !short.Exists() && cause.Str != "AccountNotFound" && cause.Str != "InsufficientFundsForFee" && cause.Get("InstructionError.1.Custom").Int() != 1 {
		return msg.New("solana.simulation_failed", "in simulation the transfer fails with {cause}", describe(cause))
	}
	least, err := n.rent(ctx, 0)
	if err != nil {
		return err
	} else if short.Int() > 0 && d.mint == nil {
		return msg.New("solana.below_minimum", "the recipient would hold less than {least}, the least that an account may hold. Send at least that", sol(least))
	}
	balance, err := n.lamports(ctx, n.wallet)
	if err != nil {
		return err
	}
	needs := msg.New("solana.amount_and_fee", "the amount and the fee")
	if d.opens != nil {
		needs = msg.New("solana.fee_and_rent", "the fee and the rent of the recipient's new token account")
	} else if d.mint != nil {
		needs = msg.New("solana.fee", "the fee")
	}
	return msg.New("solana.too_little_sol", "the wallet holds {balance} on {network}. It must pay {needs}, and be left with either nothing or at least {least}", sol(balance), n.network, needs, sol(least))
}
