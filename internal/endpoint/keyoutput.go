package endpoint

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"ambit/internal/msg"
)

// shortLived is a token, with its expiry if that is known.
type shortLived struct {
	value  string
	expiry time.Time
}

func (t shortLived) lasts(span time.Duration) bool {
	return t.expiry.IsZero() || time.Until(t.expiry) > span
}

// parseToken reads what a key command printed: the token alone, or JSON as an OAuth server or the Azure CLI writes it.
func parseToken(output string) (shortLived, error) {
	output = strings.TrimSpace(strings.TrimPrefix(output, "\uFEFF"))
	var printed struct {
		Token      string
		OAuthToken string      `json:"access_token"`
		AzureToken string      `json:"accessToken"`
		ExpiresIn  json.Number `json:"expires_in"`
		ExpiresOn  json.Number `json:"expires_on"`
	}
	if !strings.HasPrefix(output, "{") {
		printed.Token = output
	} else if json.Unmarshal([]byte(output), &printed) != nil {
		return shortLived{}, msg.New("endpoint.key_output_json", "it printed JSON that cannot be read")
	}
	value, err := CleanKey(cmp.Or(printed.OAuthToken, printed.AzureToken, printed.Token))
	if err != nil || value == "" {
		return shortLived{}, msg.New("endpoint.key_output_form", `it must print only the token, or JSON that has it as "access_token"`)
	}
	token := shortLived{value, claimedExpiry(value)}
	if seconds, err := printed.ExpiresIn.Float64(); err == nil {
		token.expiry = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	if seconds, err := printed.ExpiresOn.Float64(); err == nil {
		token.expiry = time.Unix(int64(seconds), 0)
	}
	token.expiry = token.expiry.Round(0) // the monotonic clock stands still while a laptop sleeps
	return token, nil
}

// claimedExpiry returns a JWT's expiry. It only times a renewal, so the signature does not matter.
func claimedExpiry(token string) time.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	var claims struct{ Exp int64 }
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Exp == 0 {
		return time.Time{}
	}
	return time.Unix(claims.Exp, 0)
}
