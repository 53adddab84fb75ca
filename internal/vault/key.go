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

const (
	// maxWorkFactor keeps a tampered file from making scrypt take more than 1 GB.
	maxWorkFactor = 20
	// maxTries is how often a person is asked for the passphrase.
	maxTries = 3
)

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
	if held := v.held(ctx, k); held != nil {
		v.identity = held
		return held, nil
	}
	text, typed, err := v.fetch(ctx, k)
	if err != nil {
		return nil, msg.New("error.because", "{what}: {cause}", ErrLocked, err)
	}
	identity, err := age.ParseX25519Identity(text)
	if err != nil || idOf(identity) != k.ID {
		return nil, msg.New("vault.foreign_key", "{cause}: the key found for {id} is not its own. {advice}", ErrLocked, k.ID, v.resetAdvice())
	}
	v.identity = identity
	if typed {
		v.hold(ctx, k, identity)
	}
	return identity, nil
}

// fetch gets an identity from the keyring, or by a passphrase. typed says that a person gave that.
func (v *Vault) fetch(ctx context.Context, k key) (identity string, typed bool, err error) {
	if k.Sealed == nil {
		identity, err = v.fromKeyring(ctx, k)
		return identity, false, err
	}
	for try := 1; ; try++ {
		var passphrase string
		if passphrase, typed, err = v.passphrase(ctx, Prompt{Mistyped: try > 1}); err == nil {
			identity, err = unseal(k.Sealed, passphrase)
		}
		if !errors.Is(err, ErrWrongPassphrase) {
			return identity, typed, err
		}
		if !typed || try == maxTries {
			return "", false, msg.New("vault.wrong_passphrase", "the passphrase is wrong. Try again. {advice}", v.resetAdvice()).Wrapping(err)
		}
	}
}

// create makes the identity of a new vault and puts it somewhere safe. typed says that a person chose a passphrase for it.
func (v *Vault) create(ctx context.Context) (k key, typed bool, _ error) {
	if err := v.lock(ctx); err != nil {
		return key{}, false, err
	}
	defer v.release()
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return key{}, false, err
	}
	k.ID = idOf(identity)
	if keyringErr := v.toKeyring(ctx, k, identity.String()); keyringErr != nil {
		if ctx.Err() != nil {
			return key{}, false, ctx.Err()
		}
		var passphrase string
		if passphrase, typed, err = v.passphrase(ctx, Prompt{Creating: true}); err == nil {
			k.Sealed, err = v.seal(identity.String(), passphrase)
		}
		if err != nil {
			return key{}, false, msg.New("vault.no_protection", "{what}: {keyring}, and {cause}", ErrLocked, keyringErr, err)
		}
		k.Checksum = crc32.ChecksumIEEE(k.Sealed)
	}
	v.identity = identity
	return k, typed, nil
}

func (v *Vault) seal(identity, passphrase string) ([]byte, error) {
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return nil, err
	}
	recipient.SetWorkFactor(min(v.config.WorkFactor, maxWorkFactor))
	defer debug.FreeOSMemory() // scrypt's 256 MB would stay resident for minutes
	return encrypt([]byte(identity), recipient)
}

func unseal(sealed []byte, passphrase string) (string, error) {
	if passphrase == "" {
		return "", ErrWrongPassphrase
	}
	opener, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return "", err
	}
	opener.SetMaxWorkFactor(maxWorkFactor)
	defer debug.FreeOSMemory()
	identity, err := decrypt(sealed, opener)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return "", ErrWrongPassphrase
	}
	return string(identity), err
}

// passphrase is normalised, since systems differ in how they encode the same keystrokes.
func (v *Vault) passphrase(ctx context.Context, prompt Prompt) (passphrase string, typed bool, err error) {
	if v.config.Passphrase != nil {
		passphrase, err = v.config.Passphrase(ctx, prompt.Creating)
	}
	switch {
	case passphrase != "" || err != nil:
	case v.config.Ask != nil:
		passphrase, err = v.config.Ask(ctx, prompt)
		typed = err == nil
	default:
		err = msg.New("vault.no_passphrase", "no passphrase was given. Set AMBIT_PASSPHRASE or AMBIT_PASSPHRASE_COMMAND")
	}
	return norm.NFC.String(passphrase), typed, err
}

func (v *Vault) resetAdvice() *msg.Message {
	return msg.New("vault.start_again", "To start an empty vault, move {path} away and save your keys again", v.path())
}
