package relay

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"time"

	"filippo.io/age"
)

// signInState is what the legs of one sign-in hand on: as a ticket in the first URL, and then in the state cookie.
type signInState struct {
	start
	Expires time.Time `json:"expires"`
	// State and Verifier are set in the cookie only.
	State    string `json:"state,omitempty"`
	Verifier string `json:"verifier,omitempty"`
}

// The uses of a sealed signInState.
const (
	asTicket = "ticket"
	asCookie = "cookie"
)

// cipherFor has a key of its own for each use and origin, so that a sealed state is good for no other.
func (s *server) cipherFor(use, origin string) cipher.AEAD {
	// With these sizes, none of the three can fail.
	key, _ := hkdf.Key(sha256.New, []byte(s.Token), nil, "ambit relay "+use+" "+origin, 32)
	block, _ := aes.NewCipher(key)
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

func (s *server) seal(j signInState, use, origin string) string {
	plain, _ := json.Marshal(j) // it always encodes
	return base64.RawURLEncoding.EncodeToString(s.cipherFor(use, origin).Seal(nil, nil, plain, nil))
}

// unseal reports false for a state that is not this relay's, or has expired.
func (s *server) unseal(text, use, origin string) (j signInState, ok bool) {
	sealed, _ := base64.RawURLEncoding.DecodeString(text) // what is damaged does not open
	plain, err := s.cipherFor(use, origin).Open(nil, nil, sealed, nil)
	ok = err == nil && json.Unmarshal(plain, &j) == nil && s.Now().Before(j.Expires)
	return j, ok
}

// result is how a sign-in ended: with a token, or denied.
type result struct {
	Token  tokenReply `json:"token,omitzero"`
	Denied string     `json:"denied,omitempty"`
}

// sealFor makes one line of text that only the holder of the key can read.
func (r result) sealFor(key string) (string, error) {
	recipient, err := age.ParseX25519Recipient(key)
	if err != nil {
		return "", err
	}
	plain, _ := json.Marshal(r) // it always encodes
	reader, err := age.EncryptReader(bytes.NewReader(plain), recipient)
	if err != nil {
		return "", err
	}
	sealed, err := io.ReadAll(reader)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

// openResult overlooks the quotes and line breaks that come with copying.
func openResult(text string, identity age.Identity) (r result, _ error) {
	text = strings.Trim(strings.Join(strings.Fields(text), ""), "\"'`")
	plain, err := age.Decrypt(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(text)), identity)
	if err == nil {
		err = json.NewDecoder(plain).Decode(&r)
	}
	return r, err
}
