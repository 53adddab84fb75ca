package solana

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"strings"

	"github.com/mr-tron/base58"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

// prepareKey makes or reads the key, and leaves it in values in base58, with its address and without a passphrase.
func prepareKey(method string, values connect.Values) (err error) {
	var key ed25519.PrivateKey
	if method == methodCreate {
		_, key, err = ed25519.GenerateKey(nil)
	} else {
		key, err = importKey(values[fieldKey], values[fieldPassphrase])
	}
	if delete(values, fieldPassphrase); err != nil {
		return err
	}
	values[fieldKey], values[fieldAddress] = base58.Encode(key), addressOf(key).String()
	return nil
}

func importKey(text, passphrase string) (ed25519.PrivateKey, error) {
	if connect.IsBackup(text) {
		opened, err := connect.OpenBackup(text, passphrase)
		if err != nil {
			return nil, err
		}
		text = string(opened)
	}
	key := decode(text)
	if strings.HasPrefix(text, "[") {
		if json.Unmarshal([]byte(text), &key) != nil {
			return nil, msg.New("solana.key_file", "the key is not a whole solana-keygen file, which is a JSON array of 64 numbers from 0 to 255")
		}
	} else if len(strings.Fields(text)) >= 12 {
		return nil, msg.New("solana.recovery_phrase", "that is a recovery phrase, which opens all of a wallet's accounts. Export the private key of one account, and give that")
	}
	switch {
	case len(key) == len(address{}):
		return nil, msg.New("solana.key_is_address", "that has the length of an address, half that of a private key. To follow an address without its key, use the method watch")
	case len(key) != ed25519.PrivateKeySize:
		return nil, msg.New("solana.key_form", "the key is neither about 88 base58 characters, nor a JSON array of 64 numbers, nor a backup. Copy it again, whole")
	case !isKey(key):
		return nil, msg.New("solana.key_damaged", "the key is damaged: its two halves do not belong together. Copy it again")
	}
	return key, nil
}

// isKey says whether the bytes are a seed followed by its public key.
func isKey(key []byte) bool {
	return len(key) == ed25519.PrivateKeySize && bytes.Equal(key, ed25519.NewKeyFromSeed(key[:ed25519.SeedSize]))
}

func addressOf(key ed25519.PrivateKey) address { return address(key[ed25519.SeedSize:]) }

// savedKey returns the key of the connection's address.
func savedKey(ctx context.Context, c *connect.Client) (ed25519.PrivateKey, error) {
	text, err := c.Secret(ctx, fieldKey)
	if err != nil {
		return nil, err
	}
	if key := decode(text); isKey(key) && addressOf(key).String() == c.Settings[fieldAddress] {
		return key, nil
	}
	return nil, msg.New("solana.key_missing", "the vault does not hold the key of this Solana address. Import it with `ambit connect solana --method import`")
}

// backup gives the key as solana-keygen writes it.
func backup(ctx context.Context, c *connect.Client) ([]byte, error) {
	key, err := savedKey(ctx, c)
	if err != nil {
		return nil, err
	}
	return json.Marshal([ed25519.PrivateKeySize]byte(key)) // an array is written as numbers, unlike a slice
}
