package connecttest

import (
	"crypto/rand"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/oauth2"
)

// The app that every fake knows.
const (
	ClientID     = "test-client-id"
	ClientSecret = "test-client-secret"
)

// Issued is a grant as a fake service sees it.
type Issued struct {
	Access, Refresh string
	Scopes          []string
	expired         bool
}

type code struct {
	redirect, challenge string
	scopes              []string
}

// Issuer is the part of an OAuth server that is alike at every service. A fake adds its dialect.
type Issuer struct {
	// Prefix starts each access token.
	Prefix string
	// Rotates makes refresh tokens single-use.
	Rotates bool

	mu     sync.Mutex
	codes  map[string]code
	grants []*Issued
}

const consentPage = `<!doctype html><html lang="en"><title>Sign in</title><h1>Let the app in?</h1>
<ul>{{range .Scopes}}<li>{{.}}{{end}}</ul><a href="{{.Allow}}">Allow</a> <a href="{{.Deny}}">Deny</a></html>`

// Authorize is the sign-in page, whose links Allow and Deny lead back to the app. A client that is no browser is let in at once.
func (i *Issuer) Authorize(w http.ResponseWriter, request *http.Request, scopes []string) {
	query := request.URL.Query()
	back, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || back.Host == "" || query.Get("client_id") != ClientID || query.Has("code_challenge") && query.Get("code_challenge_method") != "S256" {
		http.Error(w, "the client, its redirect or its challenge is not valid", http.StatusBadRequest)
		return
	}
	given := rand.Text()
	i.mu.Lock()
	if i.codes == nil {
		i.codes = map[string]code{}
	}
	i.codes[given] = code{back.String(), query.Get("code_challenge"), scopes}
	i.mu.Unlock()
	answer := func(name, value string) string {
		return back.String() + "?" + url.Values{name: {value}, "state": {query.Get("state")}}.Encode()
	}
	if !strings.Contains(request.Header.Get("Accept"), "text/html") {
		http.Redirect(w, request, answer("code", given), http.StatusFound)
		return
	}
	page := map[string]any{"Scopes": scopes, "Allow": answer("code", given), "Deny": answer("error", "access_denied")}
	_ = template.Must(template.New("").Parse(consentPage)).Execute(w, page)
}

// Exchange takes a code, once, if the redirect and the PKCE verifier fit it.
func (i *Issuer) Exchange(given, redirect, verifier string) (Issued, bool) {
	i.mu.Lock()
	c, known := i.codes[given]
	delete(i.codes, given)
	i.mu.Unlock()
	if !known || c.redirect != redirect || (c.challenge != "" || verifier != "") && oauth2.S256ChallengeFromVerifier(verifier) != c.challenge {
		return Issued{}, false
	}
	return i.Issue(c.scopes...), true
}

// Issue makes a grant, as for a token that the user pastes.
func (i *Issuer) Issue(scopes ...string) Issued {
	i.mu.Lock()
	defer i.mu.Unlock()
	grant := &Issued{Access: i.Prefix + rand.Text(), Refresh: "refresh-" + rand.Text(), Scopes: scopes}
	i.grants = append(i.grants, grant)
	return *grant
}

// Renew replaces the access token of the grant that has this refresh token.
func (i *Issuer) Renew(refresh string) (Issued, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, grant := range i.grants {
		if grant.Refresh == refresh {
			if grant.Access, grant.expired = i.Prefix+rand.Text(), false; i.Rotates {
				grant.Refresh = "refresh-" + rand.Text()
			}
			return *grant, true
		}
	}
	return Issued{}, false
}

// Bearer returns the grant whose live access token the request bears.
func (i *Issuer) Bearer(request *http.Request) (Issued, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, grant := range i.grants {
		if !grant.expired && request.Header.Get("Authorization") == "Bearer "+grant.Access {
			return *grant, true
		}
	}
	return Issued{}, false
}

// Expire ends every access token. Refresh tokens stay good.
func (i *Issuer) Expire() {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, grant := range i.grants {
		grant.expired = true
	}
}

// Revoke ends the grant that has this token of either kind, and reports whether there was one.
func (i *Issuer) Revoke(token string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	before := len(i.grants)
	i.grants = slices.DeleteFunc(i.grants, func(grant *Issued) bool { return grant.Access == token || grant.Refresh == token })
	return len(i.grants) < before
}

// Live returns the grants that are not revoked.
func (i *Issuer) Live() (live []Issued) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, grant := range i.grants {
		live = append(live, *grant)
	}
	return live
}
