package app

import (
	"cmp"
	"context"
	"time"

	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/vault"
)

// ErrNoPassphrase says that the vault needs a passphrase, and that nobody can be asked for it.
var ErrNoPassphrase = msg.New("app.needs_passphrase", "it needs a passphrase: set AMBIT_PASSPHRASE or AMBIT_PASSPHRASE_COMMAND, or give it in a terminal or the workbench")

// defaultVaultTimeout outlasts a break, but not a night.
const defaultVaultTimeout = 8 * time.Hour

// passphraseKey marks a context in which nobody is asked. Its value is a passphrase that a person has given, or empty.
type passphraseKey struct{}

func (a *App) openVault() (*vault.Vault, error) {
	config := vault.Config{Dir: a.Home, Passphrase: a.configuredPassphrase, Ask: a.askPassphrase}
	if a.config.Vault != nil {
		return a.config.Vault(config), nil
	}
	config.Keyring = vault.SystemKeyring()
	if a.config.HoldVault {
		timeout, err := time.ParseDuration(cmp.Or(a.Getenv("AMBIT_VAULT_TIMEOUT"), defaultVaultTimeout.String()))
		if err != nil || timeout < 0 {
			return nil, msg.New("app.vault_timeout", "AMBIT_VAULT_TIMEOUT must be a duration such as 30m or 8h, or 0")
		}
		config.HoldFor, config.Notice = timeout, a.config.VaultNotice
	}
	return vault.Open(config), nil
}

// configuredPassphrase returns the one that the environment gives, unless a person has just given one.
func (a *App) configuredPassphrase(ctx context.Context, _ bool) (string, error) {
	if given, _ := ctx.Value(passphraseKey{}).(string); given != "" {
		return "", nil
	}
	passphrase := a.Getenv("AMBIT_PASSPHRASE")
	if line := a.Getenv("AMBIT_PASSPHRASE_COMMAND"); passphrase == "" && line != "" {
		return vault.PassphraseFromCommand(ctx, line, a.Environ)
	}
	return passphrase, nil
}

func (a *App) askPassphrase(ctx context.Context, prompt vault.Prompt) (string, error) {
	given, unattended := ctx.Value(passphraseKey{}).(string)
	switch {
	case given != "" && prompt.Mistyped:
		return "", vault.ErrWrongPassphrase
	case given != "":
		return given, nil
	case unattended || a.config.AskPassphrase == nil:
		return "", ErrNoPassphrase
	}
	return a.config.AskPassphrase(ctx, prompt)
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
