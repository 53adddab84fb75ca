package server

import (
	"context"
	"errors"
	"sync/atomic"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/server/api"
	"ambit/internal/vault"
)

// vaultState is what the server has learnt by using the vault.
type vaultState struct {
	// unlocked: a passphrase from the API, or from a terminal of this login, worked. refused: the keyring or the environment's passphrase did not.
	unlocked, refused atomic.Bool
}

func (s *Server) describeVault(ctx context.Context) api.Vault {
	status, err := s.App.Providers.Vault.Status(ctx)
	if status.Held && !s.vault.unlocked.Load() && s.App.UnlockVault(ctx, "") == nil {
		// A terminal has unlocked it. Work that cannot be resumed now shows as waiting, and the user can resume it.
		_ = s.vaultUnlocked(ctx)
	}
	byKeyring := status.Protection == vault.ByKeyring
	unattended := byKeyring || proc.Getenv(s.App.Environ, "AMBIT_PASSPHRASE")+proc.Getenv(s.App.Environ, "AMBIT_PASSPHRASE_COMMAND") != ""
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
		s.App.Announce(event.TopicVault)
	}
	if s.describeVault(ctx).State == "needs_passphrase" {
		return api.Fail(api.VaultNeedsPassphrase, msg.New("api.needs_passphrase", "nothing was saved: there is no OS keyring here, so choose a passphrase for the vault first"))
	}
	return api.Fail(api.VaultLocked, err)
}

func (s *Server) unlockVault(ctx context.Context, in *api.Body[api.Unlock]) (api.Vault, error) {
	err := s.App.UnlockVault(ctx, in.Body.Passphrase)
	if errors.Is(err, vault.ErrLocked) && s.describeVault(ctx).Protection == string(vault.ByPassphrase) {
		return api.Vault{}, api.Fail(api.WrongPassphrase, err)
	} else if err != nil {
		return api.Vault{}, err
	}
	err = s.vaultUnlocked(ctx)
	return s.describeVault(ctx), err
}

// vaultUnlocked resumes the work that waits for the vault.
func (s *Server) vaultUnlocked(ctx context.Context) error {
	s.vault.unlocked.Store(true)
	return errors.Join(s.goals.Unlocked(ctx), s.automations.Unlocked(ctx))
}
