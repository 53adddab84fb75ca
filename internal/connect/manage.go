package connect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"ambit/internal/oauth"
	"ambit/internal/redact"
	"ambit/internal/store"
)

// Test asks the service who is signed in, and brings the account's name and scopes up to date.
func (m *Manager) Test(ctx context.Context, service Service) error {
	saved, err := m.Saved(ctx, service)
	if err != nil {
		return err
	}
	account, err := service.Account(ctx, m.client(service, saved, m.config.HTTP, redact.New(nil)))
	if account.Scopes == nil {
		account.Scopes = saved.Account.Scopes
	}
	if err != nil || encoded(account) == encoded(saved.Account) {
		return err
	}
	if now, err := m.Saved(ctx, service); err != nil || now.Revision != saved.Revision {
		return err
	}
	saved.Account, saved.Lapsed = account, false
	return m.config.Store.SaveConnection(ctx, saved, "the account is now "+account.Name)
}

// Change is what can be changed without signing in again. What is nil stays.
type Change struct {
	Enabled, ReadOnly *bool
	Values            Values
}

// Adjust changes a connection. New values are tested first.
func (m *Manager) Adjust(ctx context.Context, service Service, change Change) error {
	c, err := m.Saved(ctx, service)
	if err != nil {
		return err
	}
	var what []string
	if change.Enabled != nil {
		c.Disabled = !*change.Enabled
		what = append(what, map[bool]string{true: "switched off", false: "switched on"}[c.Disabled])
	}
	if change.ReadOnly != nil {
		if c.ReadOnly = *change.ReadOnly; !c.ReadOnly && service.MethodOf(c).ReadOnly {
			return refuse(ErrInvalid, "the way in which %s is connected can only read. Connect it another way to write", service.Title)
		}
		what = append(what, map[bool]string{true: "made read-only", false: "allowed to write"}[c.ReadOnly])
	}
	if len(change.Values) > 0 {
		if err := m.revalue(ctx, service, &c, change.Values); err != nil {
			return err
		}
		what = append(what, "set "+strings.Join(slices.Sorted(maps.Keys(change.Values)), ", "))
	}
	if len(what) == 0 {
		return nil
	}
	c.Revision = store.NewID()
	return m.config.Store.SaveConnection(ctx, c, strings.Join(what, ", "))
}

func (m *Manager) revalue(ctx context.Context, service Service, c *store.Connection, given Values) error {
	values, err := m.secrets(ctx, service, *c)
	if err != nil {
		return err
	}
	maps.Copy(values, c.Settings)
	method := service.MethodOf(*c)
	if err := service.settle(method, values, given, false); err != nil {
		return err
	}
	secrets := service.split(method, values, c)
	if c.Account, err = service.Account(ctx, m.candidate(service, *c, secrets, nil)); err != nil {
		return err
	}
	return m.saveSecrets(ctx, service, secrets)
}

// Parting says how to disconnect.
type Parting struct {
	// Keep leaves the token valid at the service, for one that is used elsewhere too.
	Keep bool
	// Discard agrees to lose a key that has no backup.
	Discard bool
}

// Disconnect revokes a connection's token and deletes its secrets. If the token could not be
// revoked it is deleted all the same, and unrevoked says why.
func (m *Manager) Disconnect(ctx context.Context, service Service, how Parting) (unrevoked string, _ error) {
	m.CancelSignIn(service.Name)
	saved, err := m.Saved(ctx, service)
	if err != nil {
		return "", err
	} else if saved.OnlyCopy && !how.Discard {
		return "", service.OnlyCopyError()
	}
	keeper := m.keeper(service, saved, m.config.HTTP)
	if !how.Keep && m.config.Vault.Has(keeper.Name) {
		grant, err := keeper.Load(ctx)
		if err != nil && !errors.Is(err, oauth.ErrSignIn) {
			return "", err // the vault is locked, and the user may want to unlock it
		}
		if service.Revoke == nil {
			unrevoked = service.Title + " offers no way to do that from here"
		} else if err := m.revoke(ctx, service, saved, grant); err != nil && !errors.Is(err, oauth.ErrSignIn) {
			unrevoked = err.Error()
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err := cmp.Or(keeper.Forget(ctx), m.saveSecrets(ctx, service, nil)); err != nil {
		return "", err
	}
	return unrevoked, m.config.Store.RemoveConnection(ctx, service.Name)
}
