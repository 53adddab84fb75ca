package notion_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/notion"
	"ambit/internal/connect/notion/notiontest"
	"ambit/internal/oauth"
)

func TestAPastedTokenGivesItsWorkspaceAndIsSaidToStay(t *testing.T) {
	r := newRig(t)
	if err := r.Try(connect.Choice{Values: connect.Values{"token": "ntn_wrong"}}); !errors.Is(err, connect.ErrInvalid) {
		t.Errorf("a wrong token: %v", err)
	}
	if saved, err := r.with(notiontest.Read).Saved(t.Context(), r.Service); err != nil || saved.Account.Name != "Ambit (Example workspace)" {
		t.Errorf("%+v, %v", saved, err)
	}
	r.fake.Issuer.Expire()
	if err := r.Fails("notion_search", nil, "ambit connect notion"); !errors.Is(err, oauth.ErrSignIn) {
		t.Error(err)
	}
	if unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); !strings.Contains(unrevoked.Error(), "pasted token") || err != nil {
		t.Errorf("%q, %v", unrevoked, err)
	}
}

func TestOAuthSignsInRenewsAndRevokesInNotionsDialect(t *testing.T) {
	r := newRig(t)
	values := connect.Values{"client_id": connecttest.ClientID, "client_secret": "wrong"}
	if err := r.Try(connect.Choice{Method: "oauth", Values: values}); err == nil || !strings.Contains(err.Error(), "Check the client id and secret") {
		t.Errorf("a wrong secret: %v", err)
	}
	values["client_secret"] = connecttest.ClientSecret
	r.SignIn("oauth", values)
	for range 2 { // the second needs the refresh token that the first got
		r.fake.Issuer.Expire()
		r.Text("notion_search", nil, "Tasks")
	}
	if unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); unrevoked != nil || err != nil || r.fake.Issuer.Live() != nil {
		t.Errorf("%q, %v, with %v still live", unrevoked, err, r.fake.Issuer.Live())
	}
}

func TestTheStepsGiveTheRedirectAndOnlyTheCapabilitiesNeeded(t *testing.T) {
	t.Parallel()
	service := notion.Service()
	for _, method := range service.Methods {
		for _, readOnly := range []bool{true, false} {
			steps := fmt.Sprint(method.Steps(nil, readOnly))
			redirect := fmt.Sprintf("http://localhost:%d/callback", service.OAuth(nil).Port)
			if strings.Contains(steps, "Insert content") == readOnly || strings.Contains(steps, redirect) != (method.Flow == connect.Browser) {
				t.Errorf("%s, read-only %t: %s", method.Name, readOnly, steps)
			}
		}
	}
}
