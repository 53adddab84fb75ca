package wire

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"ambit/internal/llm"
)

// Access is what a request carries to be let in.
type Access struct {
	// Key is empty for a service that needs none. With Tokens, it is only the first of them.
	Key string
	// Bearer sends the key in Authorization, also on a protocol that has a header of its own for keys.
	Bearer bool
	// Header holds the user's own headers. One of them replaces a key's header of the same name.
	Header http.Header
	// Tokens, if set, gives the key for each request.
	Tokens TokenSource
}

// TokenSource gives short-lived keys.
type TokenSource interface {
	// Token returns a key that has not expired. Refused is one that the service has just
	// rejected, or empty. An error that asking again cannot fix wraps llm.ErrUnauthorized.
	Token(ctx context.Context, refused string) (string, error)
	// Secrets includes the keys that Token has lately returned.
	Secrets() []string
}

// Secrets lists what must be masked.
func (a Access) Secrets() []string {
	secrets := HeaderSecrets(a.Header)
	if a.Key != "" {
		secrets = append(secrets, a.Key)
	}
	if a.Tokens != nil {
		secrets = append(secrets, a.Tokens.Secrets()...)
	}
	return secrets
}

// HeaderSecrets lists the values of headers, each also without a scheme such as Bearer.
// It leaves out what is very short or a plain word, such as "production", since hiding that would wreck ordinary text.
func HeaderSecrets(header http.Header) (secrets []string) {
	for _, values := range header {
		for _, value := range values {
			secrets = append(secrets, value)
			scheme, credential, _ := strings.Cut(value, " ")
			if slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
				secrets = append(secrets, strings.TrimSpace(credential))
			}
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool {
		return len(secret) < 6 || len(secret) < 12 && strings.Trim(secret, "abcdefghijklmnopqrstuvwxyz") == ""
	})
}

// hide replaces the secrets in a server's text, also where JSON has escaped them.
func (a Access) hide(text string) string {
	secrets := a.Secrets()
	slices.SortFunc(secrets, func(x, y string) int { return len(y) - len(x) }) // one may be the start of another
	var pairs []string
	for _, secret := range secrets {
		escaped, _ := json.Marshal(secret)
		pairs = append(pairs, secret, "[key]", string(escaped[1:len(escaped)-1]), "[key]", strings.ReplaceAll(secret, "/", `\/`), "[key]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// withKey calls send with the key. If a short-lived key is refused, it does so once more with a new one.
func (a Access) withKey(ctx context.Context, send func(key string) error) error {
	if a.Tokens == nil {
		return send(a.Key)
	}
	key, err := a.token(ctx, "")
	if err != nil {
		return err
	}
	refusal := send(key)
	if failure, ok := errors.AsType[*Failure](refusal); !ok || !failure.refusesToken() {
		return refusal
	}
	renewed, err := a.token(ctx, key)
	switch {
	case err != nil:
		return err
	case renewed == key:
		return refusal
	default:
		return send(renewed)
	}
}

func (a Access) token(ctx context.Context, refused string) (string, error) {
	key, err := a.Tokens.Token(ctx, refused)
	if err != nil && !errors.Is(err, llm.ErrUnauthorized) {
		return "", &Failure{Message: err.Error(), Transient: true}
	}
	return key, err
}

// refusesToken reports whether a new token might pass. AWS answers 403 to one that has expired.
func (f *Failure) refusesToken() bool {
	return f.unauthorized() || f.Status == http.StatusForbidden && f.mentions("expired")
}

// lacksWorkspace reports Anthropic's refusal of a key that belongs to no one workspace. It has no code of its own.
func (f *Failure) lacksWorkspace() bool { return f.mentions("anthropic-workspace-id") }

// exceedsPlan reports that a ChatGPT plan's allowance is used up.
func (f *Failure) exceedsPlan() bool {
	return f.mentions("subscription_sharing_") && f.mentions("usage_limit_exceeded")
}

// authorize puts the key and the user's headers on a request.
func (c *Client) authorize(header http.Header, key string) {
	switch {
	case key == "":
	case c.Bearer || c.keyHeader == "":
		header.Set("Authorization", "Bearer "+key)
	default:
		header.Set(c.keyHeader, key)
	}
	for name, values := range c.Header {
		if name == "Anthropic-Beta" { // a list, to which the driver may have added
			values = []string{strings.Join(slices.Concat(header[name], values), ",")}
		}
		header[name] = values
	}
}
