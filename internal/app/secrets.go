package app

import (
	"cmp"
	"context"

	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/vault"
)

// ErrNoPassphrase says that the vault needs a passphrase, and that nobody can be asked for it.
var ErrNoPassphrase = msg.New("app.needs_passphrase", "it needs a passphrase: set AMBIT_PASSPHRASE or AMBIT_PASSPHRASE_COMMAND, or give it in a terminal or the workbench")

// passphraseKey marks a context in which nobody is asked. Its value is a passphrase to try, or empty.
type passphraseKey struct{}

func (a *App) openVault() *vault.Vault {
	config := vault.Config{Dir: a.Home, Passphrase: a.passphrase}
	if a.config.Vault != nil {
		return a.config.Vault(config)
	}
	config.Keyring = vault.SystemKeyring()
	return vault.Open(config)
}

func (a *App) passphrase(ctx context.Context, creating bool) (string, error) {
	given, unattended := ctx.Value(passphraseKey{}).(string)
	if passphrase := cmp.Or(given, a.Getenv("AMBIT_PASSPHRASE")); passphrase != "" {
		return passphrase, nil
	}
	if line := a.Getenv("AMBIT_PASSPHRASE_COMMAND"); line != "" {
		return vault.PassphraseFromCommand(ctx, line, a.Environ)
	}
	if unattended || a.config.AskPassphrase == nil {
		return "", ErrNoPassphrase
	}
	return a.config.AskPassphrase(ctx, creating)
}

// UnlockVault opens the vault with a passphrase, or creates it with that one.
func (a *App) UnlockVault(ctx context.Context, passphrase string) error {
	return a.Providers.Vault.Probe(context.WithValue(ctx, passphraseKey{}, passphrase))
}

// Masker hides what looks like a secret, and the credentials in Ambit's environment whatever they look like.
func (a *App) Masker() *redact.Masker {
	masker := redact.New(nil)
	masker.Add(a.Providers.Secrets()...)
	return masker
}

// VaultMasker is Masker with the saved credentials too, if the vault opens without a question.
// key is a conversation's, or nil.
func (a *App) VaultMasker(ctx context.Context, key []byte) *redact.Masker {
	masker := redact.New(key)
	masker.Add(a.savedSecrets(ctx)...)
	return masker
}

func (a *App) savedSecrets(ctx context.Context) []string {
	return a.Providers.AllSecrets(context.WithValue(ctx, passphraseKey{}, ""))
}
