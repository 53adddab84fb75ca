package connect_test

import (
	"errors"
	"net/http"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/vault"
)

// meanwhile does something in the midst of the next request that matches, as another process could.
func (r rig) meanwhile(t *testing.T, match string, do func(other *connect.Manager) error) {
	r.World.Next(match, func(w http.ResponseWriter, request *http.Request, fake http.Handler) {
		if err := do(connect.New(r.Config)); err != nil {
			t.Error(err)
		}
		fake.ServeHTTP(w, request)
	})
}

func (r rig) withToken(method string) connect.Choice {
	return connect.Choice{Method: method, Values: connect.Values{"token": r.issuer.Issue().Access}}
}

func blue() connect.Change { return connect.Change{Values: connect.Values{"colour": "blue"}} }

func TestAKeyThatIsMadeMeanwhileIsNotLost(t *testing.T) {
	for name, c := range map[string]struct {
		request string
		slow    func(rig) error
		want    error
	}{
		"adjusting": {"/me", func(r rig) error { return r.Update(t.Context(), r.Service, blue()) }, connect.ErrChanged},
		"signing in": {"/me", func(r rig) error {
			choice := r.withToken("token")
			choice.Discard = true
			return r.Try(choice)
		}, connect.ErrOnlyCopy},
		"disconnecting": {"/revoke", func(r rig) error {
			_, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{})
			return err
		}, connect.ErrChanged},
	} {
		t.Run(name, func(t *testing.T) {
			r := signedIn(t)
			r.meanwhile(t, c.request, func(other *connect.Manager) error {
				_, err := other.Connect(t.Context(), r.Service, r.withToken("create"))
				return err
			})
			if err := c.slow(r); !errors.Is(err, c.want) {
				t.Errorf("got %v", err)
			}
			secrets, err := r.Config.Vault.Get(t.Context(), "connection/notes/fields", "")
			if saved := r.saved(t); !saved.OnlyCopy || secrets != `{"key":"a-key-that-was-made-here"}` {
				t.Errorf("saved %+v with %s, %v", saved, secrets, err)
			}
		})
	}
}

func TestASlowChangeDoesNotUndoALaterOne(t *testing.T) {
	for name, later := range map[string]func(rig, *connect.Manager) error{
		"switched off": func(r rig, other *connect.Manager) error {
			return other.Update(t.Context(), r.Service, connect.Change{Enabled: new(false)})
		},
		"disconnected": func(r rig, other *connect.Manager) error {
			_, err := other.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{Keep: true})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := signedIn(t)
			r.meanwhile(t, "/me", func(other *connect.Manager) error { return later(r, other) })
			if err := r.Update(t.Context(), r.Service, blue()); !errors.Is(err, connect.ErrChanged) || len(r.Tools()) > 0 {
				t.Errorf("got %v, and %d tools", err, len(r.Tools()))
			}
		})
	}
}

func TestALockedVaultStopsASignInBeforeItDropsASecret(t *testing.T) {
	r := signedIn(t)
	locked := r.Config
	locked.Vault = vault.Open(vault.Config{Dir: locked.Home})
	if _, err := connect.New(locked).Connect(t.Context(), r.Service, connect.Choice{}); !errors.Is(err, vault.ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestNewValuesLeaveTheScopes(t *testing.T) {
	r := signedIn(t)
	if err := r.Update(t.Context(), r.Service, blue()); err != nil || len(r.saved(t).Account.Scopes) != 2 {
		t.Errorf("got %v, and %+v", err, r.saved(t))
	}
}
