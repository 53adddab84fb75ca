package vault

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"runtime/debug"

	"filippo.io/age"
	"golang.org/x/text/unicode/norm"

	"ambit/internal/msg"
)

// maxWorkFactor keeps a tampered file from making scrypt take more than 1 GB.
const maxWorkFactor = 20

// key says where the vault's identity is.
type key struct {
	// ID names the identity's keyring entry, so that vaults do not clash there
	// and can be moved. It is a hash because whoever knew the public key itself
	// could add entries.
	ID string `json:"id"`
	// Sealed is the identity under the passphrase; nil if it is in the keyring.
	Sealed []byte `json:"sealed,omitempty"`
	// Checksum tells damage to Sealed from a wrong passphrase.
	Checksum uint32 `json:"checksum,omitempty"`
}

func idOf(identity *age.X25519Identity) string {
	sum := sha256.Sum256([]byte(identity.Recipient().String()))
	return "vault-" + hex.EncodeToString(sum[:12])
}

func (v *Vault) lock(ctx context.Context) error {
	select {
	case v.mutex <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (v *Vault) release() { <-v.mutex }

// unlock returns the identity that k stands for. Only success is remembered.
func (v *Vault) unlock(ctx context.Context, k key) (*age.X25519Identity, error) {
	if err := v.lock(ctx); err != nil {
		return nil, err
	}
	defer v.release()
	if v.identity != nil && idOf(v.identity) == k.ID {
		return v.identity, nil
	}
	fetch := v.fromKeyring
	if k.Sealed != nil {
		fetch = v.unseal
	}
	text, err := fetch(ctx, k)
	if err != nil {
		return nil, msg.New("error.because", "{what}: {cause}", ErrLocked, err)
	}
	identity, err := age.ParseX25519Identity(text)
	if err != nil || idOf(identity) != k.ID {
		return nil, msg.New("vault.foreign_key", "{cause}: the key found for {id} is not its own. {advice}", ErrLocked, k.ID, v.resetAdvice())
	}
	v.identity = identity
	return identity, nil
}

// create makes the identity of a new vault and puts it somewhere safe.
func (v *Vault) create(ctx context.Context) (key, error) {
	if err := v.lock(ctx); err != nil {
		return key{}, err
	}
	defer v.release()
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return key{}, err
	}
	k := key{ID: idOf(identity)}
	if keyringErr := v.toKeyring(ctx, k, identity.String()); keyringErr != nil {
		if ctx.Err() != nil {
			return key{}, ctx.Err()
		}
		if k.Sealed, err = v.seal(ctx, identity.String()); err != nil {
			return key{}, msg.New("vault.no_protection", "{what}: {keyring}, and {cause}", ErrLocked, keyringErr, err)
		}
		k.Checksum = crc32.ChecksumIEEE(k.Sealed)
	}
	v.identity = identity
	return k, nil
}

func (v *Vault) seal(ctx context.Context, identity string) ([]byte, error) {
	passphrase, err := v.passphrase(ctx, true)
	if err != nil {
		return nil, err
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return nil, err
	}
	recipient.SetWorkFactor(min(v.config.WorkFactor, maxWorkFactor))
	defer debug.FreeOSMemory() // scrypt's 256 MB would stay resident for minutes
	return encrypt([]byte(identity), recipient)
}

func (v *Vault) unseal(ctx context.Context, k key) (string, error) {
	passphrase, err := v.passphrase(ctx, false)
	if err != nil {
		return "", err
	}
	opener, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return "", err
	}
	opener.SetMaxWorkFactor(maxWorkFactor)
	defer debug.FreeOSMemory()
	identity, err := decrypt(k.Sealed, opener)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return "", msg.New("vault.wrong_passphrase", "the passphrase is wrong. Try again. {advice}", v.resetAdvice())
	}
	return string(identity), err
}

// passphrase is normalised, since systems differ in how they encode the same keystrokes.
func (v *Vault) passphrase(ctx context.Context, creating bool) (string, error) {
	var passphrase string
	if v.config.Passphrase != nil {
		var err error
		if passphrase, err = v.config.Passphrase(ctx, creating); err != nil {
			return "", err
		}
	}
	if passphrase == "" {
		return "", msg.New("vault.no_passphrase", "no passphrase was given. Set AMBIT_PASSPHRASE or AMBIT_PASSPHRASE_COMMAND")
	}
	return norm.NFC.String(passphrase), nil
}

func (v *Vault) resetAdvice() *msg.Message {
	return msg.New("vault.start_again", "To start an empty vault, move {path} away and save your keys again", v.path())
}
