package endpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/store"
)

// beginOpenRouter begins OpenRouter's PKCE sign-in, which needs no client and yields an ordinary key.
func beginOpenRouter(_ context.Context, p store.Provider) (flow, error) {
	redirect, err := oauth.ListenStateless()
	if err != nil {
		return flow{}, err
	}
	verifier := oauth2.GenerateVerifier()
	query := url.Values{"callback_url": {redirect.URL}, "code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"}}
	redeem := func(ctx context.Context, client egress.Doer, answer oauth.Callback) (Credentials, error) {
		key, err := openRouterKey(ctx, client, p.BaseURL, answer.Code, verifier)
		return Credentials{Key: key}, err
	}
	return flow{redirect, origin(p.BaseURL) + "/auth?" + query.Encode(), redeem}, nil
}

func openRouterKey(ctx context.Context, client egress.Doer, baseURL, code, verifier string) (string, error) {
	body, _ := json.Marshal(map[string]string{"code": code, "code_verifier": verifier, "code_challenge_method": "S256"}) // strings always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, baseURL+"/auth/keys", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return "", msg.New("endpoint.openrouter_unreachable", "cannot reach OpenRouter: {cause}", egress.FailureReason(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", msg.New("endpoint.openrouter_refused", "OpenRouter refused the sign-in with status {status}: begin again", response.StatusCode)
	}
	var reply struct{ Key string }
	if json.NewDecoder(io.LimitReader(response.Body, maxKeyOutput)).Decode(&reply) != nil || reply.Key == "" {
		return "", msg.New("endpoint.openrouter_no_key", "OpenRouter's answer holds no key")
	}
	return CleanKey(reply.Key)
}
