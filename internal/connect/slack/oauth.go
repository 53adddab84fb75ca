package slack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/egress"
	"ambit/internal/oauth"
)

// port is that of the redirect URL, which Slack wants registered exactly. It is below those that systems hand out.
const port = 18737

func oauthConfig(connect.Values) connect.OAuth {
	return connect.OAuth{
		Endpoint: oauth2.Endpoint{AuthURL: "https://" + host + "/oauth/v2/authorize", TokenURL: api + "oauth.v2.access", AuthStyle: oauth2.AuthStyleInParams},
		// The standard's scope would ask for a bot.
		AuthParams: func(readOnly bool) ([]string, url.Values) {
			return nil, url.Values{"user_scope": {strings.Join(scopes(readOnly), ",")}}
		},
		Port:  port,
		Adapt: func(doer egress.Doer) egress.Doer { return standardised{doer} },
	}
}

// standardised makes the replies of oauth.v2.access those of RFC 6749.
type standardised struct{ egress.Doer }

func (s standardised) Do(request *http.Request) (*http.Response, error) {
	response, err := s.Doer.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil {
		return nil, err
	}
	status, fields := standardise(&connect.Reply{Status: response.StatusCode, Header: response.Header, Body: body})
	body, _ = json.Marshal(fields) // strings and numbers
	return &http.Response{
		Status: http.StatusText(status), StatusCode: status, Request: request,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body)),
	}, nil
}

func standardise(reply *connect.Reply) (status int, fields map[string]any) {
	if failure := checkReply(reply); failure != nil {
		if status = http.StatusBadRequest; failure.Transient || failure.Wait > 0 {
			status = http.StatusServiceUnavailable // which does not count as being signed out
		}
		standard := map[string]string{"invalid_client_id": "invalid_client", "bad_client_secret": "invalid_client", "bad_redirect_uri": "redirect_uri_mismatch"}
		return status, map[string]any{"error": cmp.Or(standard[failure.Code], "invalid_grant"), "error_description": cmp.Or(failure.Code, failure.Error())}
	}
	// A sign-in has the user's token under authed_user, and a bot's at the top. A refresh has the user's at the top.
	grant := reply.JSON()
	if grant.Get("authed_user.access_token").Str != "" {
		grant = grant.Get("authed_user")
	}
	if grant.Get("token_type").Str == "bot" || grant.Get("access_token").Str == "" {
		return http.StatusBadRequest, map[string]any{"error": "invalid_scope", "error_description": "there is no user token; the app needs user token scopes"}
	}
	return http.StatusOK, map[string]any{
		"token_type": "Bearer", "access_token": grant.Get("access_token").Str, "refresh_token": grant.Get("refresh_token").Str,
		"expires_in": grant.Get("expires_in").Int(), "scope": strings.ReplaceAll(grant.Get("scope").Str, ",", " "),
	}
}

// revoke names each token itself: with rotation, ending one leaves the other valid, and a refresh meanwhile would make two more.
func revoke(ctx context.Context, c *connect.Client, grant oauth.Grant) (err error) {
	for _, token := range []string{grant.Token.RefreshToken, grant.Token.AccessToken} {
		if token == "" {
			continue
		}
		ending := request("auth.revoke", url.Values{"token": {token}})
		ending.Anonymous = true
		_, failed := c.Do(ctx, ending)
		if failure, ok := errors.AsType[*connect.Failure](failed); !ok || !failure.Refused { // else it has ended already
			err = cmp.Or(err, failed)
		}
	}
	return err
}
