package solanatest

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/mr-tron/base58"
)

// SOL is the number of lamports in one.
const SOL = 1_000_000_000

// Chain is one network and its RPC server. A transaction is confirmed at once, and blocks
// pass only by Advance. The methods that set it up panic if the VM refuses.
type Chain struct {
	fake    *Fake
	id      int64
	network string
}

// NewChain returns a further, empty chain with the genesis hash of devnet, mainnet or testnet.
func (f *Fake) NewChain(network string) *Chain { return &Chain{f, f.chains.Add(1), network} }

// NewKey returns a new wallet's address, and its private key in base58.
func NewKey() (address, key string) {
	public, private, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
	return base58.Encode(public), base58.Encode(private)
}

func try[T any](c *Chain, op string, args ...any) (result T, err error) {
	err = c.fake.exchange(map[string]any{"chain": c.id, "network": c.network, "op": op, "args": args}, &result)
	return result, err
}

func do[T any](c *Chain, op string, args ...any) T {
	result, err := try[T](c, op, args...)
	if err != nil {
		panic(fmt.Errorf("solanatest: %s: %w", op, err))
	}
	return result
}

func (c *Chain) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodPost {
		http.Error(w, "only POST is served", http.StatusMethodNotAllowed)
		return
	} else if request.Header.Get("Content-Type") != "application/json" {
		http.Error(w, "only application/json is served", http.StatusUnsupportedMediaType)
		return
	}
	body, _ := io.ReadAll(request.Body) // a part of it is a parse error
	reply, err := try[json.RawMessage](c, "rpc", string(body))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(reply)
}

// Close frees the chain's memory.
func (c *Chain) Close() { do[any](c, "close") }

// Fund pays an address in a version 0 transaction, with a memo if there is one, and returns the signature.
func (c *Chain) Fund(address string, lamports uint64, memo string) string {
	return do[string](c, "fund", address, lamports, memo)
}

// Drain takes all of an address's SOL.
func (c *Chain) Drain(address string) { do[any](c, "drain", address) }

// Lamports returns an address's balance.
func (c *Chain) Lamports(address string) uint64 { return do[uint64](c, "lamports", address) }

// Mint describes a token.
type Mint struct {
	Decimals  uint8 `json:"decimals"`
	Token2022 bool  `json:"token2022"`
	// Extensions are of fee, frozen, nonTransferable, interest, delegate, hook, idleHook, scaled (by 2) and pausable.
	Extensions     []string `json:"extensions"`
	FeeBasisPoints uint16   `json:"feeBasisPoints"`
	MaxFee         uint64   `json:"maxFee"`
}

// NewMint makes a token, and returns its address.
func (c *Chain) NewMint(mint Mint) string { return do[string](c, "newMint", mint) }

// MintTo gives an owner tokens, in an associated account that it opens if need be.
func (c *Chain) MintTo(mint, owner string, units uint64) { do[any](c, "mintTo", mint, owner, units) }

// TokenAccount returns the address of an owner's associated account, which need not exist.
func (c *Chain) TokenAccount(mint, owner string) string {
	return do[string](c, "tokenAccount", mint, owner)
}

// Tokens returns the balance of that account.
func (c *Chain) Tokens(mint, owner string) uint64 { return do[uint64](c, "tokens", mint, owner) }

// Change does one of freeze, handOver, close and requireMemo to that account, or pause or raiseFee to the mint.
func (c *Chain) Change(what, mint, owner string) { do[any](c, "change", what, mint, owner) }

// Advance lets blocks pass, and makes a new blockhash. One lasts for 150, and the last 32 are not final.
func (c *Chain) Advance(blocks int) { do[any](c, "advance", blocks) }

// PassEpochs moves the epoch, by which a token's new fee comes into force.
func (c *Chain) PassEpochs(epochs int) { do[any](c, "passEpochs", epochs) }

// Drop has the server acknowledge the next transactions, and lose them.
func (c *Chain) Drop(count int) { do[any](c, "drop", count) }
