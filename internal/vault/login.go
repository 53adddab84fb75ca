package vault

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"filippo.io/age"

	"ambit/internal/msg"
	"ambit/internal/vault/holder"
)

// Main must be called at the start of main by a program that sets Config.HoldFor.
// If this process was started to hold a key, it does that job and exits.
func Main() {
	holder.Main(func(dir string) string {
		stored, _ := Open(Config{Dir: dir}).read() // a vault that cannot be read has another fingerprint
		return stored.Key.fingerprint()
	})
}

// fingerprint changes with the identity, and with the passphrase.
func (k key) fingerprint() string {
	sum := sha256.Sum256(k.Sealed)
	return hex.EncodeToString(sum[:])
}

// held returns the identity that k stands for, if this login's holder has it.
func (v *Vault) held(ctx context.Context, k key) *age.X25519Identity {
	if k.Sealed == nil || v.config.HoldFor <= 0 {
		return nil
	}
	identity, err := age.ParseX25519Identity(holder.Key(ctx, v.config.Dir))
	if err != nil || idOf(identity) != k.ID {
		return nil
	}
	return identity
}

// hold keeps the vault unlocked for the login. k must be in the file by now.
func (v *Vault) hold(ctx context.Context, k key, identity *age.X25519Identity) {
	if v.config.HoldFor <= 0 {
		return
	}
	err := holder.Start(ctx, holder.Terms{Dir: v.config.Dir, Fingerprint: k.fingerprint(), Idle: v.config.HoldFor}, identity.String())
	if err != nil && v.config.Notice != nil {
		v.config.Notice(msg.New("vault.not_held", "The vault cannot stay unlocked, so the next command will ask again: {cause}", err))
	}
}

// Lock ends the holders of the vault's key in all logins, and returns how many there
// were. Every Vault that is already unlocked, in this process or another, stays so.
func (v *Vault) Lock(ctx context.Context) (int, error) { return holder.EndAll(ctx, v.config.Dir) }
