package connect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/policy"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// withLock gives write the connection as it is now, which is empty if there is none. Its record and its
// secrets are written only in here, so that they stay of one sign-in. Once begun, write is not cancelled.
func (m *Manager) withLock(ctx context.Context, service Service, write func(context.Context, store.Connection) error) error {
	ctx = context.WithoutCancel(ctx)
	return oauth.WithLock(ctx, m.locks(), "connection/"+service.Name, func() error {
		now, err := m.Saved(ctx, service)
		if err != nil && !errors.Is(err, ErrNotConnected) {
			return err
		}
		return write(ctx, now)
	})
}

// withLockIfUnchanged is alone for what was worked out from seen, which may have taken long. It fails with ErrChanged if that is out of date.
func (m *Manager) withLockIfUnchanged(ctx context.Context, service Service, seen store.Connection, write func(context.Context, store.Connection) error) error {
	return m.withLock(ctx, service, func(ctx context.Context, now store.Connection) error {
		if now.Revision != seen.Revision {
			return ErrChanged
		}
		return write(ctx, now)
	})
}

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
	return m.withLockIfUnchanged(ctx, service, saved, func(ctx context.Context, now store.Connection) error {
		now.Account = account
		return m.config.Store.SaveConnection(ctx, now, "the account is now "+account.Name)
	})
}

// Change is what can be changed without signing in again. What is nil stays.
type Change struct {
	Enabled, ReadOnly *bool
	Values            Values
}

// Update changes a connection. New values are tested first.
func (m *Manager) Update(ctx context.Context, service Service, change Change) error {
	seen, err := m.Saved(ctx, service)
	if err != nil {
		return err
	}
	var (
		c       = seen
		what    []string
		secrets Values
	)
	if change.Enabled != nil {
		c.Disabled = !*change.Enabled
		if c.Disabled {
			what = append(what, "switched off")
		} else {
			what = append(what, "switched on")
		}
	}
	if change.ReadOnly != nil {
		if c.ReadOnly = *change.ReadOnly; !c.ReadOnly && service.MethodOf(c).ReadOnly {
			return msg.New("connect.method_reads_only", "this way of connecting to {service} can only read. To write, connect it another way", service.Title).Wrapping(ErrInvalid)
		}
		if c.ReadOnly {
			what = append(what, "made read-only")
		} else {
			what = append(what, "allowed to write")
		}
	}
	if len(change.Values) > 0 {
		if secrets, err = m.testValues(ctx, service, &c, change.Values); err != nil {
			return err
		}
		what = append(what, "set "+strings.Join(slices.Sorted(maps.Keys(change.Values)), ", "))
	}
	if len(what) == 0 {
		return nil
	}
	return m.withLockIfUnchanged(ctx, service, seen, func(ctx context.Context, now store.Connection) error {
		if secrets != nil {
			if err := m.saveSecrets(ctx, service, secrets); err != nil {
				return err
			}
		}
		c.Revision, c.OnlyCopy, c.NeedsSignIn = store.NewID(), now.OnlyCopy, now.NeedsSignIn
		return m.config.Store.SaveConnection(ctx, c, strings.Join(what, ", "))
	})
}

// testValues tests new values, puts the plain ones into c, and returns the secret ones.
func (m *Manager) testValues(ctx context.Context, service Service, c *store.Connection, given Values) (Values, error) {
	values, err := m.secrets(ctx, service, *c)
	if err != nil {
		return nil, err
	}
	maps.Copy(values, c.Settings)
	method, scopes := service.MethodOf(*c), c.Account.Scopes
	if err := service.mergeValues(method, values, given, false); err != nil {
		return nil, err
	}
	secrets := service.split(method, values, c)
	if c.Account, err = service.Account(ctx, m.candidate(service, *c, secrets, nil)); c.Account.Scopes == nil {
		c.Account.Scopes = scopes
	}
	return secrets, err
}

// DisconnectOptions says how to disconnect.
type DisconnectOptions struct {
	// Keep leaves the token valid at the service, for one that is used elsewhere too.
	Keep bool
	// Discard agrees to lose a key that has no backup.
	Discard bool
}

// Disconnect revokes a connection's token and deletes its secrets and rules. If the token could not be
// revoked it is deleted all the same, and unrevoked says why.
func (m *Manager) Disconnect(ctx context.Context, service Service, how DisconnectOptions) (unrevoked *msg.Message, _ error) {
	m.CancelSignIn(service.Name)
	saved, err := m.Saved(ctx, service)
	if err != nil {
		return nil, err
	} else if saved.OnlyCopy && !how.Discard {
		return nil, service.OnlyCopyError()
	}
	grants := m.grantStore(service, saved, m.config.HTTP)
	if !how.Keep && m.config.Vault.Has(grants.Name) {
		grant, err := grants.Load(ctx)
		if err != nil && !errors.Is(err, oauth.ErrSignIn) {
			return nil, err // the vault is locked, and the user may want to unlock it
		}
		if service.Revoke == nil {
			unrevoked = msg.New("connect.no_revocation", "{service} offers no way to do that from here", service.Title)
		} else if err := m.revoke(ctx, service, saved, grant); err != nil && !errors.Is(err, oauth.ErrSignIn) {
			unrevoked = msg.Of(err)
		}
	}
	return unrevoked, m.withLockIfUnchanged(ctx, service, saved, func(ctx context.Context, _ store.Connection) error {
		var names []string
		for _, t := range service.Tools() {
			names = append(names, (&tool.Post{Tool: t.Name, AccountName: service.label()}).RuleName())
		}
		if err := m.config.Store.RemoveRules(ctx, "", policy.MatchRules(policy.KindPost, names...)); err != nil {
			return err
		}
		if err := cmp.Or(grants.Forget(ctx), m.saveSecrets(ctx, service, nil)); err != nil {
			return err
		}
		return m.config.Store.RemoveConnection(ctx, service.Name)
	})
}
