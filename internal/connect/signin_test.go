package connect_test

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
)

func TestAReadOnlySignInAsksForLessWithPKCE(t *testing.T) {
	r := newRig(t)
	if err := r.Try(connect.Choice{Values: app(), ReadOnly: true}); err != nil {
		t.Fatal(err)
	}
	saved := r.saved(t)
	if !saved.ReadOnly || saved.Account.Name != "owner" || !slices.Equal(saved.Account.Scopes, []string{"read"}) || saved.Settings[connect.FieldClientSecret] != "" {
		t.Errorf("saved %+v", saved)
	}
	if asked := r.World.Seen("/authorize")[0].Query; asked.Get("code_challenge") == "" || asked.Get("state") == "" {
		t.Errorf("asked %v", asked)
	}
}

func TestASignInTakesItsOwnPastedAddressOnly(t *testing.T) {
	r := newRig(t)
	signIn, err := r.Connect(t.Context(), r.Service, connect.Choice{Values: app()})
	if err != nil {
		t.Fatal(err)
	}
	browser := r.World.Browser()
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := browser.Get(signIn.URL)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	address := response.Header.Get("Location")
	says(t, signIn.Paste(strings.Replace(address, "state=", "state=x", 1)), "not the address")
	if err := errors.Join(signIn.Paste(" "+address+"\r\n"), signIn.Wait(t.Context())); err != nil {
		t.Fatal(err)
	}
	r.Text("get", page(), "owner")
}

func TestAFailedSignInLeavesTheEarlierConnection(t *testing.T) {
	r := signedIn(t)
	says(t, r.Try(connect.Choice{Method: "token", Values: connect.Values{"token": "wrong-token"}}), "does not accept the token")
	says(t, r.Try(connect.Choice{Values: connect.Values{connect.FieldClientSecret: "wrong"}}), "invalid_grant")
	signIn, err := r.Connect(t.Context(), r.Service, connect.Choice{})
	if err != nil {
		t.Fatal(err)
	}
	link, _ := url.Parse(signIn.URL)
	says(t, errors.Join(signIn.Paste("?error=access_denied&state="+link.Query().Get("state")), signIn.Wait(t.Context())), "access_denied")
	if r.Text("get", page(), "owner"); r.saved(t).NeedsSignIn {
		t.Error("the earlier connection is blamed")
	}
}

func TestValuesAreTakenAsPeoplePasteThem(t *testing.T) {
	r := newRig(t)
	token := r.issuer.Issue().Access
	for _, pasted := range []string{token + "\r\n", `"` + token + `"`, "\ufeff" + token + "\u200b", "\u00a0'" + token + "' "} {
		r.SignIn("token", connect.Values{"token": pasted})
	}
	if r.SignIn("Token", connect.Values{"token": token, "colour": " Blue"}); r.saved(t).Settings["colour"] != "blue" {
		t.Errorf("saved %+v", r.saved(t))
	}
	for want, choice := range map[string]connect.Choice{
		"is missing":        {Method: "browser"},
		"holds a space":     {Method: "token", Values: connect.Values{"token": "a\r\nX: b"}},
		"must be red or":    {Method: "token", Values: connect.Values{"token": token, "colour": "green"}},
		"has no setting":    {Method: "token", Values: connect.Values{"tokne": token}},
		"has no method":     {Method: "magic"},
		"is over the limit": {Method: "token", Values: connect.Values{"token": strings.Repeat("a", 1<<20)}},
	} {
		err := r.Try(choice)
		if says(t, err, want); !errors.Is(err, connect.ErrInvalid) {
			t.Errorf("%v is not ErrInvalid", err)
		}
	}
}

func TestASavedClientSecretDoesNotFollowToAnotherHost(t *testing.T) {
	r := signedIn(t)
	says(t, r.Try(connect.Choice{Values: connect.Values{"host": "other.example.com"}}), "for another host")
	says(t, r.Update(t.Context(), r.Service, connect.Change{Values: connect.Values{"host": "other.example.com"}}), "connect Notes again")
	r.saw(t, "other.example.com", 0)
}

func TestDisconnectingRevokesAndDeletes(t *testing.T) {
	for name, c := range map[string]struct {
		how       connect.DisconnectOptions
		down      bool
		live      int
		unrevoked string
	}{"revoked": {}, "kept": {how: connect.DisconnectOptions{Keep: true}, live: 1}, "service down": {down: true, live: 1, unrevoked: "500"}} {
		t.Run(name, func(t *testing.T) {
			r := signedIn(t)
			if c.down {
				r.World.Next("/revoke", connecttest.Answer(http.StatusInternalServerError, ""))
			}
			unrevoked, err := r.Disconnect(t.Context(), r.Service, c.how)
			status, _ := r.Config.Vault.Status(t.Context())
			if err != nil || len(r.issuer.Live()) != c.live || len(status.Names) > 0 || len(r.Tools()) > 0 {
				t.Errorf("%v; live %v; in the vault %v", err, r.issuer.Live(), status.Names)
			}
			if !strings.Contains(unrevoked.Error(), c.unrevoked) || c.unrevoked == "" && unrevoked != nil {
				t.Errorf("unrevoked: %q", unrevoked)
			}
		})
	}
}

func TestAKeyThatWasMadeHereIsNotLostWithoutABackup(t *testing.T) {
	r := newRig(t)
	values, path := connect.Values{"token": r.issuer.Issue().Access}, filepath.Join(t.TempDir(), "key.age")
	r.SignIn("create", values)
	if err := r.Update(t.Context(), r.Service, connect.Change{Values: connect.Values{"colour": "blue"}}); err != nil {
		t.Fatal(err)
	}
	says(t, r.Backup(t.Context(), r.Service, "short", path), "at least")
	says(t, r.Backup(t.Context(), r.Service, "a long passphrase", filepath.Dir(path)), "new file")
	_, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{})
	says(t, err, "only copy")
	says(t, r.Try(connect.Choice{Method: "token", Values: values}), "only copy")

	if err := r.Backup(t.Context(), r.Service, "a long passphrase", path); err != nil {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(path)
	key, err := connect.OpenBackup(strings.TrimSpace(strings.ReplaceAll(string(file), "\n", " ")), "a long passphrase")
	if string(key) != "a-key-that-was-made-here" || strings.Contains(string(file), string(key)) {
		t.Errorf("the backup holds %q: %v", key, err)
	}
	if _, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); err != nil {
		t.Error(err)
	}
}
