package github_test

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github/githubtest"
	"ambit/internal/oauth"
)

func TestAPastedTokenGivesItsAccountAndIsRevokedAtTheEnd(t *testing.T) {
	r := newRig(t)
	if err := r.Try(connect.Choice{Values: connect.Values{"token": "ghp_wrong"}}); !errors.Is(err, connect.ErrInvalid) {
		t.Errorf("a wrong token: %v", err)
	}
	saved, err := r.with("repo", "gist").Saved(t.Context(), r.Service)
	if err != nil || saved.Account.Name != me || !slices.Equal(saved.Account.Scopes, []string{"repo", "gist"}) {
		t.Errorf("%+v, %v", saved, err)
	}
	if unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); unrevoked != nil || err != nil || r.fake.Issuer.Live() != nil {
		t.Errorf("%q, %v, with %v still live", unrevoked, err, r.fake.Issuer.Live())
	}
}

func TestATokenThatGitHubCannotRevokeIsSaidToStay(t *testing.T) {
	r := newRig(t)
	r.fake.Issuer.Prefix = "" // as tokens from before 2021
	if unrevoked, err := r.with("repo").Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); !strings.Contains(unrevoked.Error(), "of this kind") || err != nil {
		t.Errorf("%q, %v", unrevoked, err)
	}
}

func TestASignInByCodeIsRenewedOnceForTwoCallsUntilItIsRevoked(t *testing.T) {
	r := newRig(t)
	r.SignIn("device", connect.Values{"client_id": connecttest.ClientID})
	for range 2 { // the second needs the refresh token that the first got
		r.fake.Issuer.Expire()
		var calls sync.WaitGroup
		for range 2 {
			calls.Go(func() {
				if _, err := r.Run("github_issues", args{"repo": shop}); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	renewals := slices.DeleteFunc(r.World.Seen("/access_token"), func(s connecttest.Seen) bool { return !strings.Contains(s.Body, "refresh_token") })
	if len(renewals) != 2 {
		t.Errorf("%d renewals", len(renewals))
	}
	r.fake.Issuer.Revoke(r.fake.Issuer.Live()[0].Access)
	if err := r.Fails("github_issues", nil, "ambit connect github"); !errors.Is(err, oauth.ErrSignIn) {
		t.Error(err)
	}
}

func TestASignInByCodeSaysWhyItFailed(t *testing.T) {
	r := newRig(t)
	choice := connect.Choice{Method: "device", Values: connect.Values{"client_id": "unknown"}}
	if err := r.Try(choice); err == nil || !strings.Contains(err.Error(), "client id") {
		t.Errorf("an unknown app: %v", err)
	}
	choice.Values["client_id"] = connecttest.ClientID
	r.World.Next("/device/code", connecttest.Answer(400, `{"error":"device_flow_disabled"}`))
	if err := r.Try(choice); err == nil || !strings.Contains(err.Error(), "Switch the device flow on") {
		t.Errorf("an app without the flow: %v", err)
	}
	signIn, err := r.Connect(t.Context(), r.Service, choice)
	if err != nil {
		t.Fatal(err)
	}
	response, err := r.World.Browser().Get(signIn.URL + "?" + url.Values{"user_code": {signIn.Code}, "deny": {"1"}}.Encode())
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if err := signIn.Wait(t.Context()); err == nil || !strings.Contains(err.Error(), "access_denied") {
		t.Errorf("a refusal: %v", err)
	}
}

func TestTheWebFlowOfARelaySignsInRenewsAndRevokesWithTheSecret(t *testing.T) {
	r := newRig(t)
	r.Service.Methods = []connect.Method{{Name: "web", Flow: connect.Browser, Fields: []connect.Field{{Name: "client_id"}, {Name: "client_secret", Secret: true, Optional: true}}}}
	if err := r.Try(connect.Choice{Values: connect.Values{"client_id": connecttest.ClientID}}); err == nil || !strings.Contains(err.Error(), "Check the client id and secret") {
		t.Errorf("without it: %v", err)
	}
	r.SignIn("web", connect.Values{"client_id": connecttest.ClientID, "client_secret": connecttest.ClientSecret})
	r.fake.Issuer.Expire()
	r.Text("github_issues", args{"repo": shop}, "no such issues")
	unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{})
	if unrevoked != nil || err != nil || r.fake.Issuer.Live() != nil || len(r.World.Seen("DELETE")) != 1 {
		t.Errorf("%q, %v, with %v still live", unrevoked, err, r.fake.Issuer.Live())
	}
}

func TestAnEnterpriseHostAloneGetsTheToken(t *testing.T) {
	for typed, want := range map[string]struct{ site, api, unrevoked string }{
		"HTTPS://Git.Example.com:8443/api/v3/": {"git.example.com:8443", "git.example.com:8443/api/v3/", "offers no way"},
		"api.example.ghe.com":                  {"example.ghe.com", "api.example.ghe.com/", ""},
	} {
		t.Run(want.site, func(t *testing.T) {
			r := newRig(t)
			r.fake.AddIssue(shop, issue{Title: "Totals are wrong", Assignees: []string{me}, Notified: "assign"})
			r.SignIn("token", connect.Values{"token": r.fake.Issuer.Issue("repo").Access, "host": typed})
			link := "https://" + want.site + "/acme/shop/issues/1"
			r.Text("github_read", args{"issue": link}, "Totals are wrong", link)
			r.Text("github_issues", args{"repo": shop, "assignee": "@me"}, "Totals are wrong")
			r.Text("github_notifications", nil, "acme/shop#1", link)
			r.Fails("github_read", args{"issue": "https://github.com/acme/shop/issues/1"}, "not at "+want.site)
			unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{})
			if err != nil || (unrevoked == nil) != (want.unrevoked == "") || !strings.Contains(unrevoked.Error(), want.unrevoked) {
				t.Errorf("%q, %v", unrevoked, err)
			}
			if all := r.World.Seen(""); len(all) != len(r.World.Seen(" "+want.api)) {
				t.Errorf("requests went elsewhere: %+v", all)
			}
		})
	}
}

func TestAHostIsCheckedBeforeItIsUsed(t *testing.T) {
	r := newRig(t)
	values := connect.Values{"token": r.fake.Issuer.Issue("repo").Access}
	for _, values["host"] = range []string{"http://git.example.com", "github.com@example.com", "git example", "https://"} {
		if err := r.Try(connect.Choice{Values: values}); !errors.Is(err, connect.ErrInvalid) || len(r.World.Seen("")) > 0 {
			t.Errorf("%q: %v", values["host"], err)
		}
	}
	values["host"] = "example.com"
	r.World.Next("/api/v3/user", connecttest.Answer(404, "<html>"))
	if err := r.Try(connect.Choice{Values: values}); err == nil || !strings.Contains(err.Error(), "Check the host") {
		t.Errorf("another server: %v", err)
	}
	values["host"] = "https://www.github.com/acme"
	r.SignIn("token", values)
	if saved, _ := r.Saved(t.Context(), r.Service); len(saved.Settings) > 0 || !slices.Equal(r.Service.Hosts(nil), githubtest.Hosts()) {
		t.Errorf("%v, %v", saved.Settings, r.Service.Hosts(nil))
	}
}

func TestAReadOnlyTokenIsSetUpWithoutWriting(t *testing.T) {
	r := newRig(t)
	for readOnly, want := range map[bool]string{true: "issues=read", false: "issues=write"} {
		link := r.Service.Methods[0].Steps(connect.Values{"host": "https://git.example.com/"}, readOnly)[0].Link
		if !strings.HasPrefix(link, "https://git.example.com/settings/") || !strings.Contains(link, want) || strings.Contains(link, "write") == readOnly {
			t.Error(link)
		}
	}
}
