package solana

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"filippo.io/edwards25519"
	"github.com/mr-tron/base58"

	"ambit/internal/msg"
)

const (
	systemProgram     = "11111111111111111111111111111111"
	tokenProgram      = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"
	token2022Program  = "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb"
	associatedProgram = "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL"
	memoProgram       = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr"

	// maxBase58 is the length of 64 bytes in base58, whose decoding takes quadratic time.
	maxBase58 = 88
)

// address names an account. A blockhash has the same form.
type address [32]byte

func (a address) String() string { return base58.Encode(a[:]) }

// decode returns the bytes of an address, key or signature, or nil.
func decode(text string) []byte {
	if len(text) > maxBase58 {
		return nil
	}
	decoded, _ := base58.Decode(text)
	return decoded
}

// program returns the address of one of the constants above.
func program(id string) address { return address(decode(id)) }

// bare takes an address or signature out of an explorer's link, or a solana: link that asks for nothing more.
func bare(text string) string {
	text = strings.TrimPrefix(strings.TrimSpace(text), "solana:")
	if link, err := url.Parse(text); err == nil && link.Scheme == "https" {
		return path.Base(link.Path)
	}
	return text
}

// parseAddress reads the value of a field. Its errors do not repeat the value, which may be a key given by mistake.
func parseAddress(field, text string) (address, error) {
	switch decoded := decode(bare(text)); len(decoded) {
	case len(address{}):
		return address(decoded), nil
	case ed25519.SignatureSize:
		return address{}, msg.New("solana.address_too_long", "{field} is not an address: it has the length of a signature or a private key", field)
	}
	return address{}, msg.New("solana.not_address", "{field} is not a Solana address, which is 32 to 44 base58 characters in their exact case. Names such as .sol are not looked up", field)
}

func parseSignature(field, text string) (string, error) {
	decoded := decode(bare(text))
	if len(decoded) != ed25519.SignatureSize {
		return "", fmt.Errorf("%s is not a transaction's signature, which is about 88 base58 characters", field)
	} else if isKey(decoded) {
		return "", errors.New("that is a private key, not a signature. It was not sent to Solana")
	}
	return base58.Encode(decoded), nil
}

// onCurve says whether the address can have a private key.
func (a address) onCurve() bool {
	_, err := new(edwards25519.Point).SetBytes(a[:])
	return err == nil
}

// associated returns the usual token account of an owner: the first hash of its seeds that can have no key.
func associated(owner address, m mint) address {
	deriver := program(associatedProgram)
	for bump := byte(255); ; bump-- {
		derived := address(sha256.Sum256(slices.Concat(owner[:], m.program[:], m.address[:], []byte{bump}, deriver[:], []byte("ProgramDerivedAddress"))))
		if !derived.onCurve() {
			return derived
		}
	}
}
