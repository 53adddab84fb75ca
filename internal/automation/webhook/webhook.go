// Package webhook judges deliveries to an automation's webhook: who sent one,
// whether it repeats another, and what of it the model gets.
package webhook

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/workspace/attachment"
)

const (
	// MaxBody is the size of the largest delivery.
	MaxBody = attachment.MaxText
	// retryWindow is for how long the same body without an id counts as a retry.
	retryWindow = time.Minute
)

// The ways in which a sender proves that it has the secret.
const (
	// Bearer sends the secret itself. Only its hash needs to be kept.
	Bearer = "bearer"
	// Signed sends the body's HMAC, as GitHub does. The secret itself is needed to check that.
	Signed = "hmac"
)

// ErrPayload is wrapped by the refusal of a body that no model can be given.
var ErrPayload = msg.New("webhook.payload", "cannot use the payload")

// NewSecret returns a secret with 256 bits of chance.
func NewSecret() string { return "ambit_wh_" + strings.ToLower(rand.Text()+rand.Text()) }

// Hash is what may be stored of a secret.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Delivery is one request.
type Delivery struct {
	Header http.Header
	// Token is its bearer token, if any.
	Token string
	Body  []byte
}

// HasToken reports whether the delivery's token is the secret with that hash.
func (d Delivery) HasToken(hash string) bool {
	return subtle.ConstantTimeCompare([]byte(Hash(d.Token)), []byte(hash)) == 1
}

// Signature returns the HMAC that the delivery claims, or nil.
func (d Delivery) Signature() []byte {
	text, ok := strings.CutPrefix(strings.TrimSpace(d.Header.Get("X-Hub-Signature-256")), "sha256=")
	signature, err := hex.DecodeString(text)
	if !ok || err != nil || len(signature) != sha256.Size {
		return nil
	}
	return signature
}

// SignedWith reports whether the body was signed with the secret.
func (d Delivery) SignedWith(secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(d.Body)
	return hmac.Equal(mac.Sum(nil), d.Signature())
}

// IsPing reports whether this is GitHub's test of a new webhook, which calls for no run.
func (d Delivery) IsPing() bool { return d.Header.Get("X-GitHub-Event") == "ping" }

// Identity returns a key that repeats of the delivery share, and for how long they do; zero is for good.
// A signature covers no header, so a signed delivery is known by its body alone.
func (d Delivery) Identity(auth string) (key string, window time.Duration) {
	id := cmp.Or(d.Header.Get("Idempotency-Key"), d.Header.Get("X-GitHub-Delivery"), d.Header.Get("Webhook-Id"))
	switch {
	case auth == Signed:
		return "signed " + Hash(string(d.Body)), 0
	case id != "":
		return "id " + Hash(id), 0
	}
	return "body " + Hash(string(d.Body)), retryWindow
}

// Payload returns what the model is given.
func (d Delivery) Payload() ([]event.Attachment, error) {
	body, err := attachment.New("webhook payload", d.Body)
	if err != nil {
		return nil, msg.New("error.because", "{what}: {cause}", ErrPayload, err)
	}
	if body.Image == nil {
		body.Text = cmp.Or(body.Text, "(empty)")
	}
	if kind := d.Header.Get("X-GitHub-Event"); kind != "" {
		return []event.Attachment{{Name: "webhook event", Text: fmt.Sprintf("%.100s", kind)}, body}, nil
	}
	return []event.Attachment{body}, nil
}
