package endpoint_test

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"ambit/internal/endpoint"
	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/oauth"
)

// signIn goes through a sign-in as a browser on another machine does, and pastes where that ended.
func (o owner) signIn(name, baseURL string) error {
	o.Helper()
	signIn, err := o.SignIn(o.Context(), o.draft(name, baseURL), endpoint.Credentials{})
	o.must(err)
	request, err := http.NewRequestWithContext(o.Context(), http.MethodGet, signIn.URL, nil)
	o.must(err)
	response, err := http.DefaultTransport.RoundTrip(request)
	o.must(err)
	defer response.Body.Close()
	ended, err := response.Location()
	o.must(err)
	foreign := url.URL{Path: "/callback/guess", RawQuery: "state=guess&code=" + ended.Query().Get("code")}
	if err := signIn.Paste(foreign.String()); !errors.Is(err, oauth.ErrUnrelatedURL) {
		o.Errorf("another sign-in's answer gave %v", err)
	}
	o.must(signIn.Paste(ended.String()))
	return signIn.Wait(o.Context())
}

func TestSigningInAgainKeepsTheClientTheHostAndTheAccount(t *testing.T) {
	t.Parallel()
	o, accounts := newOwner(t), modeltest.New(t).Accounts()
	o.must(o.signIn("chatgpt", accounts.ChatGPT))
	o.must(o.signIn("chatgpt", ""))
	state := accounts.State()
	if state.Clients != 1 || state.Hosts[0] != state.Hosts[1] {
		t.Errorf("%d clients were registered, for the hosts %v", state.Clients, state.Hosts)
	}
	accounts.Change(func(s *modeltest.AccountState) { s.Claims = map[string]any{"sub": "user-2"} })
	if err := o.signIn("chatgpt", ""); err == nil || !strings.Contains(err.Error(), "a different ChatGPT account") {
		t.Errorf("got %v", err)
	}
	o.sends("chatgpt", "", "key="+state.Access)
}

func TestASignInThatCannotBeTrustedSavesNothing(t *testing.T) {
	t.Parallel()
	type object = map[string]any
	o, accounts := newOwner(t), modeltest.New(t).Accounts()
	for _, test := range []struct {
		claims, fields object
		want           string
	}{
		{claims: object{"nonce": "other"}, want: "another sign-in"},
		{claims: object{"aud": "other"}, want: "audience"},
		{claims: object{"iss": "https://other.example"}, want: "different provider"},
		{claims: object{"exp": 1}, want: "expired"},
		{fields: object{"id_token": ""}, want: "could not be verified"},
		{fields: object{"scope": "openid email"}, want: "not granted"},
	} {
		accounts.Change(func(s *modeltest.AccountState) { s.Claims, s.Fields = test.claims, test.fields })
		if err := o.signIn("chatgpt", accounts.ChatGPT); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
	if saved, _ := o.Store.Providers(t.Context()); len(saved)+len(o.Vault.Names("")) > 0 {
		t.Errorf("saved %v and %v", saved, o.Vault.Names(""))
	}
}

func TestAPlansTokenIsRefreshedOnceAndAnEndedSignInNamesTheCure(t *testing.T) {
	t.Parallel()
	o, accounts := newOwner(t), modeltest.New(t).Accounts()
	o.must(o.signIn("chatgpt", accounts.ChatGPT))
	p := o.draft("chatgpt", "")
	accounts.Change(func(s *modeltest.AccountState) { s.Access = "expired" })
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			if models, err := o.Models(t.Context(), p); len(models) != 1 || models[0].ID != modeltest.Model {
				t.Errorf("got %v, %v", models, err)
			}
		})
	}
	runs.Wait()
	if state := accounts.State(); state.Refreshes != 1 || !strings.Contains(strings.Join(o.Secrets(), " "), state.Refresh) {
		t.Errorf("%d refreshes, or the new token is not masked", state.Refreshes)
	}
	accounts.Change(func(s *modeltest.AccountState) { s.Access, s.Refresh = "revoked", "revoked" })
	if _, err := o.Models(t.Context(), p); !errors.Is(err, llm.ErrUnauthorized) || !strings.Contains(err.Error(), "--sign-in") {
		t.Errorf("got %v", err)
	}
}

func TestOpenRoutersSignInYieldsAKey(t *testing.T) {
	t.Parallel()
	o, accounts := newOwner(t), modeltest.New(t).Accounts()
	o.must(o.signIn("openrouter", accounts.OpenRouter))
	o.sends("openrouter", "", "key="+accounts.State().Access+" ")
}
