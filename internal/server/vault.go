package server

import (
	"context"
	"errors"
	"sync/atomic"

	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/server/api"
	"ambit/internal/vault"
)

type passphraseKey struct{}

// Passphrase returns the passphrase that a request to unlock the vault brought, or nothing. It is kept no longer than that request.
func Passphrase(ctx context.Context) string {
	passphrase, _ := ctx.Value(passphraseKey{}).(string)
	return passphrase
}

// vaultState is what the server has learnt by using the vault.
type vaultState struct {
	// unlocked: a passphrase from the API worked. refused: the keyring or the environment's passphrase did not.
	unlocked, refused atomic.Bool
}

func (s *Server) describeVault(ctx context.Context) api.Vault {
	status, err := s.Providers.Vault.Status(ctx)
	byKeyring := status.Protection == vault.ByKeyring
	unattended := byKeyring || proc.Getenv(s.Environ, "AMBIT_PASSPHRASE")+proc.Getenv(s.Environ, "AMBIT_PASSPHRASE_COMMAND") != ""
	described := api.Vault{State: "locked", Protection: string(status.Protection)}
	switch {
	case errors.Is(err, vault.ErrLocked):
	case err != nil:
		described.State = "damaged"
	case status.Exists && (byKeyring || s.vault.unlocked.Load()), unattended && !s.vault.refused.Load():
		described.State = "ready"
	case !status.Exists:
		described = api.Vault{State: "needs_passphrase", Protection: string(vault.ByPassphrase)}
	}
	return described
}

func (s *Server) vaultRefused(ctx context.Context, err error) error {
	if !s.vault.refused.Swap(true) {
		s.announce(api.TopicVault)
	}
	if s.describeVault(ctx).State == "needs_passphrase" {
		return api.Fail(api.VaultNeedsPassphrase, "nothing was saved: there is no OS keyring here, so choose a passphrase for the vault first")
	}
	return api.Fail(api.VaultLocked, "%v", err)
}

func (s *Server) unlockVault(ctx context.Context, in *api.Body[api.Unlock]) (api.Vault, error) {
	err := s.Providers.Vault.Probe(context.WithValue(ctx, passphraseKey{}, in.Body.Passphrase))
	if errors.Is(err, vault.ErrLocked) && s.describeVault(ctx).Protection == string(vault.ByPassphrase) {
		return api.Vault{}, api.Fail(api.WrongPassphrase, "%v", err)
	} else if err != nil {
		return api.Vault{}, err
	}
	s.vault.unlocked.Store(true)
	return s.describeVault(ctx), s.Goals.Unlocked(ctx)
}

// masker hides what looks like a secret, and Ambit's own credentials whatever they look like.
func (s *Server) masker(ctx context.Context, key []byte) *redact.Masker {
	masker := redact.New(key)
	masker.Add(s.Providers.AllSecrets(ctx)...)
	return masker
}
