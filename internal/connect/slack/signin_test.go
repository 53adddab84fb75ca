package slack_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/slack"
	"ambit/internal/connect/slack/slacktest"
	"ambit/internal/egress"
	"ambit/internal/oauth"
)

func byBrowser(t *testing.T) rig {
	t.Helper()
	r := signedOut(t)
	r.SignIn("browser", connect.Values{connect.FieldClientID: connecttest.ClientID})
	return r
}

func TestTheBrowserSignsInWithPKCEAndNoSecret(t *testing.T) {
	r := signedOut(t)
	for _, readOnly := range []bool{false, true} {
		if err := r.Try(connect.Choice{ReadOnly: readOnly, Values: connect.Values{connect.FieldClientID: connecttest.ClientID}}); err != nil {
			t.Fatal(err)
		}
		saved, _ := r.Saved(t.Context(), r.Service)
		if a := saved.Account; a.Name != "@me · Example" || a.ID != slacktest.Team+"/"+slacktest.Me || slices.Contains(a.Scopes, "chat:write") == readOnly || !slices.Contains(a.Scopes, "search:read") {
			t.Errorf("with read-only %v, the account is %+v", readOnly, a)
		}
	}
	if exchange := r.World.Seen("oauth.v2.access")[0]; !strings.Contains(exchange.Body, "code_verifier=") || strings.Contains(exchange.Body, "secret") {
		t.Errorf("the exchange is %s", exchange.Body)
	}
	if r.Text("slack_channels", nil, "#dev"); len(r.Tools()) != 4 {
		t.Errorf("a read-only connection has %d tools", len(r.Tools()))
	}
}

func TestAnAppWithASecretSpeaksTheSameDialect(t *testing.T) {
	r := signedOut(t)
	dialect := r.Service.OAuth(nil)
	ctx := context.WithValue(t.Context(), oauth2.HTTPClient, egress.HTTPClient(dialect.TokenClient(r.Config.HTTP.For("test"))))
	for secret, refusal := range map[string]string{connecttest.ClientSecret: "", "wrong": "Check the client id and secret", "": "bad_client_secret"} {
		client, _ := dialect.Client(connecttest.ClientID, secret, false)
		token, err := client.TokenSource(ctx, &oauth2.Token{RefreshToken: r.fake.Issuer.Issue("search:read").Refresh}).Token()
		if refusal == "" && (err != nil || !strings.HasPrefix(token.AccessToken, "xoxp-") || token.Expiry.IsZero()) || refusal != "" && !strings.Contains(fmt.Sprint(connect.TokenError(err)), refusal) {
			t.Errorf("the secret %q gives %v", secret, err)
		}
	}
}

func TestASignInThatGivesNoUserTokenFails(t *testing.T) {
	r := signedOut(t)
	for reply, want := range map[string]string{
		`{"ok":true,"access_token":"xoxb-1","token_type":"bot","authed_user":{"id":"U1"}}`: "no user token",
		`{"ok":false,"error":"bad_redirect_uri"}`:                                          "Register the redirect URL",
	} {
		r.World.Next("oauth.v2.access", connecttest.Answer(200, reply))
		if err := r.Try(connect.Choice{Values: connect.Values{connect.FieldClientID: connecttest.ClientID}}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", reply, err)
		}
	}
}

func TestEachRefreshUsesTheTokenThatTheLastOneGave(t *testing.T) {
	r := byBrowser(t)
	for range 3 {
		r.fake.Issuer.Expire()
		r.Text("slack_channels", nil, "#dev")
	}
	if n := len(r.World.Seen("oauth.v2.access")); n != 4 {
		t.Errorf("%d requests for a token", n)
	}
}

func TestTroubleAtTheTokenEndpointIsNoSignOut(t *testing.T) {
	r := byBrowser(t)
	r.fake.Issuer.Expire()
	for _, reply := range []string{`{"ok":false,"error":"internal_error"}`, `{"ok":false,"error":"ratelimited"}`, `<html>Sign in to the Wi-Fi</html>`} {
		r.World.Next("oauth.v2.access", connecttest.Answer(200, reply))
		if err := r.Fails("slack_channels", nil, "could not be renewed"); errors.Is(err, oauth.ErrSignIn) {
			t.Errorf("%s gives %v", reply, err)
		}
	}
	r.Text("slack_channels", nil, "#dev")
}

func TestARevokedTokenAsksForASignIn(t *testing.T) {
	r := byBrowser(t)
	r.fake.Issuer.Revoke(r.fake.Issuer.Live()[0].Access)
	err := r.Fails("slack_search", args{"query": "x"}, "ambit connect slack")
	if saved, _ := r.Saved(t.Context(), r.Service); !errors.Is(err, oauth.ErrSignIn) || !saved.NeedsSignIn {
		t.Errorf("the error is %v, and the connection %+v", err, saved)
	}
}

func TestDisconnectingRevokesBothTokensEvenIfOneHasExpired(t *testing.T) {
	r := byBrowser(t)
	grant := r.fake.Issuer.Live()[0]
	r.fake.Issuer.Expire()
	if unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); err != nil || unrevoked != nil || len(r.fake.Issuer.Live()) > 0 {
		t.Fatalf("%q, %v, with %d grants left", unrevoked, err, len(r.fake.Issuer.Live()))
	}
	if seen := r.World.Seen("auth.revoke"); len(seen) != 2 || seen[0].Body != "token="+grant.Refresh || seen[1].Body != "token="+grant.Access {
		t.Errorf("the requests are %+v", seen)
	}
}

func TestDisconnectingSaysIfTheTokenIsStillValid(t *testing.T) {
	r := newRig(t)
	r.World.Next("auth.revoke", connecttest.Answer(200, `{"ok":false,"error":"access_denied"}`))
	if unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); err != nil || !strings.Contains(unrevoked.Error(), "access_denied") {
		t.Errorf("%q, %v", unrevoked, err)
	}
}

func TestWhatIsPastedIsCheckedFirst(t *testing.T) {
	r := signedOut(t)
	for _, c := range [][4]string{
		{"token", connect.FieldToken, "xoxb-1-2", "not a user token"},
		{"token", connect.FieldToken, "xoxe.xoxp-1-2", "12 hours"},
		{"token", connect.FieldToken, "xoxp-unknown", "does not accept the token"},
		{"browser", connect.FieldClientID, "A0123456789", "not the Client ID"},
	} {
		if err := r.Try(connect.Choice{Method: c[0], Values: connect.Values{c[1]: c[2]}}); !errors.Is(err, connect.ErrInvalid) || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%s gives %v", c[2], err)
		}
	}
	r.SignIn("token", connect.Values{connect.FieldToken: ` "` + r.fake.Token() + "\"\n"})
}

func TestTheManifestFitsTheSignIn(t *testing.T) {
	t.Parallel()
	service := slack.Service()
	dialect := service.OAuth(nil)
	for _, method := range service.Methods {
		for _, readOnly := range []bool{false, true} {
			step := method.Steps(nil, readOnly)[0]
			link, _ := url.Parse(step.Link)
			app, browser := gjson.Parse(link.Query().Get("manifest_json")), method.Flow == connect.Browser
			_, asked := dialect.AuthParams(readOnly)
			var scopes []string
			for _, scope := range app.Get("oauth_config.scopes.user").Array() {
				scopes = append(scopes, scope.Str)
			}
			if app.Raw != gjson.Get(step.Copy, "@ugly").Raw || strings.Join(scopes, ",") != asked.Get("user_scope") ||
				app.Get("oauth_config.pkce_enabled").Bool() != browser || app.Get("settings.token_rotation_enabled").Bool() != browser ||
				browser && app.Get("oauth_config.redirect_urls.0").Str != fmt.Sprintf("http://localhost:%d/callback", dialect.Port) {
				t.Errorf("%s, read-only %v: %s", method.Name, readOnly, app.Raw)
			}
		}
	}
}
