package solana

import (
	"context"
	"math/big"
	"slices"
	"time"
)

const (
	day = 24 * time.Hour
	// unconfirmedLifetime is how long a payment of unknown outcome is warned of.
	unconfirmedLifetime = 7 * day
)

// entry is a payment that counts against the day's cap. It is written before the payment leaves.
type entry struct {
	Signature string `json:"signature"`
	// Account has the network and the wallet.
	Account string    `json:"account"`
	Asset   string    `json:"asset"`
	To      string    `json:"to"`
	Units   uint64    `json:"units,string"`
	Time    time.Time `json:"time"`
	// Open says that nobody has been told how it ended.
	Open bool `json:"open,omitempty"`
}

// ledger lists the recent payments of all wallets and networks. It outlives the connection,
// so neither connecting again nor changing a setting begins a new day.
type ledger []entry

// withLedger lets use read and change the ledger, while no other process can.
func (n *node) withLedger(ctx context.Context, use func(*ledger) error) error {
	var l ledger
	return n.UpdateState(ctx, "payments", &l, func() error {
		l = slices.DeleteFunc(l, func(e entry) bool { return n.Now().Sub(e.Time) > unconfirmedLifetime })
		return use(&l)
	})
}

// spent sums the wallet's payments of an asset in the last 24 hours.
func (n *node) spent(l ledger, asset string) *big.Int {
	sum := new(big.Int)
	for _, e := range l {
		if e.Account == n.Account.ID && e.Asset == asset && n.Now().Sub(e.Time) < day {
			sum.Add(sum, bigOf(e.Units))
		}
	}
	return sum
}

// reserve counts a payment, unless that would pass a cap.
func (n *node) reserve(ctx context.Context, d *draft, limits caps, signature string) error {
	return n.withLedger(ctx, func(l *ledger) error {
		_, err := limits.allow(d, n.spent(*l, d.asset()))
		*l = append(*l, entry{signature, n.Account.ID, d.asset(), d.to.String(), d.units, n.Now(), true})
		return err // which undoes the change
	})
}

// release stops counting a payment that surely did not happen. If it cannot, the cap errs on the safe side.
func (n *node) release(ctx context.Context, signature string) {
	_ = n.withLedger(context.WithoutCancel(ctx), func(l *ledger) error {
		*l = slices.DeleteFunc(*l, func(e entry) bool { return e.Signature == signature })
		return nil
	})
}

// settle stops warning of payments, which still count. If it cannot, there is a warning too many.
func (n *node) settle(ctx context.Context, signatures ...string) {
	_ = n.withLedger(context.WithoutCancel(ctx), func(l *ledger) error {
		for i, e := range *l {
			(*l)[i].Open = e.Open && !slices.Contains(signatures, e.Signature)
		}
		return nil
	})
}
