package relay

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"time"

	"ambit/internal/connect/relayapi"
)

// signInState is what the legs of one sign-in hand on: as a ticket in the first URL, and then in the state cookie.
type signInState struct {
	relayapi.SignInRequest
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
