package solana

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mr-tron/base58"
	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

const (
	pollInterval = 2 * time.Second
	// confirmTimeout is about twice what a blockhash takes to expire for good.
	confirmTimeout = 3 * time.Minute
	// recentBlocks is how far past a transaction's last block every server still has the history to deny it.
	recentBlocks = 1000
)

// signed is a transaction. No other bytes are ever made for its payment.
type signed struct {
	signature, wire string
	// lastBlock is the height of the last block that can hold it.
	lastBlock uint64
}

// send pays what the user approved. warned are the open payments that the user was told of.
func (n *node) send(ctx context.Context, approved *draft, limits caps, warned []string) (string, error) {
	d, tx, err := n.sign(ctx, approved)
	if err == nil {
		err = n.reserve(ctx, d, limits, tx.signature)
	}
	if err != nil {
		return "", msg.New("connect.not_sent", "nothing was sent: {cause}", err)
	}
	if err := n.deliver(ctx, tx); errors.Is(err, connect.ErrOutcomeUnknown) {
		return "", err
	} else if err != nil {
		n.release(ctx, tx.signature)
		return "", err
	}
	n.settle(ctx, append(warned, tx.signature)...)
	text := "Sent " + d.show(bigOf(d.units))
	if d.mint != nil {
		text += " of mint " + d.asset()
	}
	if d.withheld > 0 {
		text += ", less the issuer's fee of " + d.show(bigOf(d.withheld)) + ","
	}
	return fmt.Sprintf("%s to %s on %s. It is confirmed. %s", text, d.to, n.network, n.link("tx", tx.signature)), nil
}

// sign works the payment out again, since an approval can take hours, and signs it if it is no worse than what was shown.
func (n *node) sign(ctx context.Context, approved *draft) (_ *draft, tx signed, _ error) {
	key, err := savedKey(ctx, n.Client)
	if err != nil {
		return nil, tx, err
	}
	if err := n.checkNetwork(ctx); err != nil {
		return nil, tx, err
	}
	d, err := n.draft(ctx, approved.order)
	if err != nil {
		return nil, tx, err
	}
	unheard := slices.ContainsFunc(msg.Texts(d.warnings), func(warning string) bool { return !slices.Contains(msg.Texts(approved.warnings), warning) })
	if unheard || d.units != approved.units || d.fee > approved.fee || d.rent > approved.rent || d.withheld > approved.withheld {
		return nil, tx, msg.New("solana.terms_changed", "the payment's costs or risks have changed since it was shown. Call the tool again")
	}
	latest, err := n.call(ctx, "getLatestBlockhash", options{"commitment": confirmed})
	if tx.lastBlock, err = whole(latest.Get("value.lastValidBlockHeight"), err); err != nil {
		return nil, tx, err
	}
	blockhash, err := parseAddress("", latest.Get("value.blockhash").Str)
	if err != nil {
		return nil, tx, malformed()
	}
	message := compile(n.wallet, blockhash, d.instructions)
	signature := ed25519.Sign(key, message)
	tx.signature, tx.wire = base58.Encode(signature), wire(signature, message)
	return d, tx, nil
}

func (n *node) submit(ctx context.Context, tx signed) error {
	_, err := n.call(ctx, "sendTransaction", tx.wire, options{"encoding": "base64", "preflightCommitment": confirmed})
	return err
}

// deliver returns nil once a transaction is confirmed. An error that
// does not wrap connect.ErrUnsure means that it never will be.
func (n *node) deliver(ctx context.Context, tx signed) error {
	if err := n.submit(ctx, tx); err != nil && !errors.Is(err, connect.ErrOutcomeUnknown) {
		return msg.New("connect.not_sent", "nothing was sent: {cause}", err)
	}
	for round, deadline := 1, n.Now().Add(confirmTimeout); ; round++ {
		status, err := n.status(ctx, tx.signature, false)
		expired := false
		if err == nil && !status.seen && round%2 == 0 {
			if status, expired = n.expired(ctx, tx); !status.seen && !expired {
				// The network runs a signature once at most. A refusal now says nothing of the earlier copies.
				_ = n.submit(ctx, tx)
			}
		}
		switch {
		case status.decided() && failed(status.cause):
			return msg.New("solana.transfer_failed", "the transfer failed with {cause}. Nothing was paid but the fee. {link}", describe(status.cause), n.link("tx", tx.signature))
		case status.decided():
			return nil
		case expired:
			return msg.New("solana.expired", "the transaction expired before the network took it, so nothing was paid and nothing will be. It is safe to call the tool again")
		case n.Now().After(deadline) || n.Sleep(ctx, pollInterval) != nil:
			return msg.New("solana.outcome_unknown", "the payment's outcome is not known, and it counts against the day's cap. Its signature, for solana_transaction, is {signature}. {cause}", tx.signature, connect.ErrOutcomeUnknown)
		}
	}
}

// status is what a server knows of a transaction, as of a slot.
type status struct {
	slot  uint64
	seen  bool
	level string
	cause gjson.Result
}

// decided is false for a transaction that is only processed, since its block may yet be dropped.
func (s status) decided() bool { return s.level == confirmed || s.level == "finalized" }

func (n *node) status(ctx context.Context, signature string, history bool) (status, error) {
	found, err := n.call(ctx, "getSignatureStatuses", []string{signature}, options{"searchTransactionHistory": history})
	value := found.Get("value.0")
	if err != nil {
		return status{}, err
	} else if value.Raw != "null" && !value.Get("err").Exists() {
		return status{}, malformed()
	}
	return status{found.Get("context.slot").Uint(), value.IsObject(), value.Get("confirmationStatus").Str, value.Get("err")}, nil
}

// expired says whether all blocks that could hold a transaction are final, and a server that
// has them all does not know it. Behind one URL may be several servers, of which some lag.
func (n *node) expired(ctx context.Context, tx signed) (status, bool) {
	final, err := n.call(ctx, "getEpochInfo", options{"commitment": "finalized"})
	height, err := whole(final.Get("blockHeight"), err)
	slot, err := whole(final.Get("absoluteSlot"), err)
	if err != nil || height <= tx.lastBlock {
		return status{}, false
	}
	last, err := n.status(ctx, tx.signature, true)
	return last, err == nil && !last.seen && last.slot >= slot && height-tx.lastBlock <= recentBlocks
}
