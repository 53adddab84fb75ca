package solana

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/tidwall/gjson"

	"ambit/internal/msg"
)

// account is what an address holds. One that does not exist is empty, and the System program's.
type account struct {
	address    address
	owner      string
	lamports   uint64
	executable bool
	data       []byte
}

func readAccount(at address, value gjson.Result) (a account, err error) {
	if a = (account{address: at, owner: systemProgram}); value.Raw == "null" {
		return a, nil
	}
	a.owner, a.executable = value.Get("owner").Str, value.Get("executable").Bool()
	if a.data, err = base64.StdEncoding.DecodeString(value.Get("data.0").Str); err != nil || value.Get("data.1").Str != "base64" {
		return a, malformed()
	}
	a.lamports, err = whole(value.Get("lamports"), nil)
	return a, err
}

func (n *node) account(ctx context.Context, at address) (account, error) {
	found, err := n.call(ctx, "getMultipleAccounts", []string{at.String()}, options{"encoding": "base64", "commitment": confirmed})
	if err != nil {
		return account{}, err
	}
	return readAccount(at, found.Get("value.0"))
}

// The layouts of both token programs. In Token-2022 a mint or a token account may go on
// past holdingSize, with a byte that says which it is and then its extensions.
const (
	mintSize     = 82
	holdingSize  = 165
	multisigSize = 355

	kindMint    = 1
	kindHolding = 2

	stateFrozen = 2
)

// The extensions that affect a transfer.
const (
	transferFee       = 1
	defaultState      = 6
	memoRequired      = 8
	nonTransferable   = 9
	interestBearing   = 10
	permanentDelegate = 12
	transferHook      = 14
	scaledAmount      = 25
	pausable          = 26
	lastExtension     = 28
)

// tokenKind returns kindMint, kindHolding or 0.
func (a account) tokenKind() byte {
	switch size := len(a.data); {
	case a.owner != tokenProgram && a.owner != token2022Program:
	case size == mintSize:
		return kindMint
	case size == holdingSize:
		return kindHolding
	case size > holdingSize && size != multisigSize:
		return a.data[holdingSize]
	}
	return 0
}

// extensions holds the value of each extension that is there, which is not nil even if it is empty.
type extensions map[uint16][]byte

func (a account) extensions() extensions {
	all := extensions{}
	for rest := a.data[min(len(a.data), holdingSize+1):]; len(rest) >= 4; {
		kind, end := binary.LittleEndian.Uint16(rest), min(len(rest), 4+int(binary.LittleEndian.Uint16(rest[2:])))
		if kind == 0 {
			break
		}
		all[kind], rest = rest[4:end], rest[end:]
	}
	return all
}

// set says whether an extension is there, and has anything but zeros from an offset on.
func (e extensions) set(kind uint16, offset int) bool {
	value := e[kind]
	return slices.ContainsFunc(value[min(offset, len(value)):], func(b byte) bool { return b != 0 })
}

// holding is a token account.
type holding struct {
	address, owner address
	units          uint64
	frozen         bool
	extensions     extensions
}

func (a account) holding() (holding, bool) {
	if a.tokenKind() != kindHolding {
		return holding{}, false
	}
	return holding{a.address, address(a.data[32:64]), binary.LittleEndian.Uint64(a.data[64:]), a.data[108] == stateFrozen, a.extensions()}, true
}

// mint is a kind of token.
type mint struct {
	address, program address
	decimals         uint8
	extensions       extensions
}

// mint returns a mint whose transfers do what a payment shows.
func (n *node) mint(ctx context.Context, at address) (mint, error) {
	a, err := n.account(ctx, at)
	if err != nil {
		return mint{}, err
	} else if a.tokenKind() != kindMint {
		return mint{}, msg.New("solana.not_mint", "mint is not the address of a token's mint on {network}. solana_balances lists the mints that the wallet holds", n.network)
	}
	m := mint{at, program(a.owner), a.data[44], a.extensions()}
	const authority = len(address{}) // which most extensions begin with
	switch e := m.extensions; {
	case e[nonTransferable] != nil:
		return m, msg.New("solana.non_transferable", "this token is non-transferable")
	case e.set(pausable, authority):
		return m, msg.New("solana.paused", "this token's issuer has paused all transfers")
	case e.set(transferHook, authority):
		return m, msg.New("solana.transfer_hook", "this token runs a program of its issuer's on every transfer (a transfer hook), whose effects Ambit cannot show. Send it from a wallet app")
	case e[scaledAmount] != nil || e[interestBearing] != nil:
		return m, msg.New("solana.scaled", "wallets show this token's amounts scaled or with interest, so an amount could mean two things. Send it from a wallet app")
	}
	for kind := range m.extensions {
		if kind > lastExtension {
			return m, msg.New("solana.unknown_extension", "this token has an extension that Ambit does not know, and that may change what a transfer does. Send it from a wallet app")
		}
	}
	return m, nil
}

// withheld returns the part of a transfer that the token's issuer keeps.
func (n *node) withheld(ctx context.Context, m mint, units uint64) (uint64, error) {
	// The value ends with the older and the newer fee: each its first epoch, its maximum and its basis points.
	const older, newer, size = 72, 90, 108
	config := m.extensions[transferFee]
	if config == nil {
		return 0, nil
	} else if len(config) != size {
		return 0, malformed()
	}
	info, err := n.call(ctx, "getEpochInfo", options{"commitment": confirmed})
	epoch, err := whole(info.Get("epoch"), err)
	if err != nil {
		return 0, err
	}
	rule := config[newer:]
	if epoch < binary.LittleEndian.Uint64(rule) {
		rule = config[older:]
	}
	most, fee := bigOf(binary.LittleEndian.Uint64(rule[8:])), big.NewInt(int64(binary.LittleEndian.Uint16(rule[16:])))
	fee.Mul(fee, bigOf(units)).Add(fee, big.NewInt(9_999)).Quo(fee, big.NewInt(10_000)) // rounded up
	if fee.Cmp(most) > 0 {
		fee = most
	}
	return fee.Uint64(), nil
}
