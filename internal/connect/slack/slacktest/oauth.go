package slacktest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"ambit/internal/connect/connecttest"
)

// authorize knows an app that has user scopes, and no bot.
func (f *Fake) authorize(w http.ResponseWriter, request *http.Request) {
	asked := strings.Split(request.URL.Query().Get("user_scope"), ",")
	if request.URL.Query().Get("scope") != "" || slices.ContainsFunc(asked, func(scope string) bool { return !slices.Contains(Scopes(), scope) }) {
		http.Error(w, "Invalid permissions requested", http.StatusBadRequest)
		return
	}
	f.Issuer.Authorize(w, request, asked)
}

// access takes the client's secret or else PKCE, and renews without the secret only what was got without it.
func (f *Fake) access(c call) object {
	secret := c.Get("client_secret")
	if c.Get("client_id") != connecttest.ClientID {
		return refuse("invalid_client_id")
	} else if secret != connecttest.ClientSecret && (secret != "" || c.Get("code_verifier") == "" && !f.public[c.Get("refresh_token")]) {
		return refuse("bad_client_secret")
	}
	issue := func(grant connecttest.Issued) object {
		f.public[grant.Refresh] = secret == ""
		return object{"access_token": grant.Access, "refresh_token": grant.Refresh, "token_type": "user", "expires_in": 43200, "scope": strings.Join(grant.Scopes, ",")}
	}
	switch cmp.Or(c.Get("grant_type"), "authorization_code") {
	case "authorization_code":
		grant, ok := f.Issuer.Exchange(c.Get("code"), c.Get("redirect_uri"), c.Get("code_verifier"))
		if !ok {
			return refuse("invalid_code")
		}
		user := issue(grant)
		user["id"] = Me
		return object{"app_id": "A0000000001", "authed_user": user, "team": object{"id": Team, "name": "Example"}}
	case "refresh_token":
		grant, ok := f.Issuer.Renew(c.Get("refresh_token"))
		if !ok {
			return refuse("invalid_refresh_token")
		}
		return issue(grant)
	}
	return refuse("invalid_grant_type")
}

func (*Fake) whoami(call) object {
	return object{"url": Site + "/", "team": "Example", "team_id": Team, "user": "me", "user_id": Me}
}

func (f *Fake) revoke(c call) object { return object{"revoked": f.Issuer.Revoke(c.grant.Access)} }
