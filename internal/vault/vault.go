// Package vault keeps credentials encrypted with age.
//
// One age identity encrypts every secret, together with its name and the origin
// that it was saved for. The identity lives in the OS keyring or, where there is
// none that works, in the vault's file under a passphrase. Nothing is ever
// stored in plain text but the secrets' names, so that listing, deleting and
// finding that a secret is absent need no unlocking.
//
// The vault is one file that only its owner can read. A writer holds a file lock
// and replaces the file whole, so several processes may share it and a crash
// leaves the old state or the new. A file that cannot be read or unlocked is
// never written to. Once unlocked, a Vault stays so. A passphrase that a person
// has typed also unlocks it for the rest of their login; see package holder.
package vault

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"filippo.io/age"

	"ambit/internal/msg"
)

var (
	// ErrNotFound says that no secret has that name.
	ErrNotFound = msg.New("vault.no_secret", "no such secret is saved")
	// ErrLocked says that the vault's key could not be had. An error that wraps it gives the reason.
	ErrLocked = msg.New("vault.locked", "the vault is locked")
	// ErrWrongPassphrase is the reason for an ErrLocked that another passphrase would cure.
	ErrWrongPassphrase = msg.New("vault.passphrase_refused", "the passphrase is wrong")
	// ErrOrigin says that a secret was asked for on behalf of an origin that it was not saved for.
	ErrOrigin = msg.New("vault.other_origin", "the secret belongs to another origin")
	// ErrDamaged says that the vault's file is not as it was written.
	ErrDamaged = msg.New("vault.damaged", "the vault is damaged")
)

// Config sets up a Vault.
type Config struct {
	// Dir holds the vault's file. It is created by the first Set.
	Dir string
	// Passphrase, if set, gives one that the user has set up, or "". It is called
	// only when needed; creating says that its answer will protect a new vault.
	Passphrase func(ctx context.Context, creating bool) (string, error)
	// Ask, if set, asks a person when Passphrase gives none. It is called again after a wrong answer, three times in all.
	Ask func(context.Context, Prompt) (string, error)
	// HoldFor is how long a login keeps the key after its last use, once Ask has
	// given the passphrase. With zero, no key holder is started or used.
	HoldFor time.Duration
	// Notice, if set, is told when the key cannot be kept for the login.
	Notice func(*msg.Message)
	// Keyring is nil where there is none.
	Keyring Keyring
	// KeyringTimeout allows for the user answering the keyring's own dialog. Zero means a minute.
	KeyringTimeout time.Duration
	// WorkFactor is the base-2 logarithm of scrypt's cost for a new vault. Zero means 18.
	WorkFactor int
}

// Prompt says why a person is asked for a passphrase.
type Prompt struct {
	// Creating says that the answer will protect a new vault.
	Creating bool
	// Mistyped says that the last answer was wrong.
	Mistyped bool
}

// Vault is a set of named secrets. It is safe for concurrent use.
type Vault struct {
	config Config
	// mutex guards identity. It is a channel so that waiting for another
	// caller's prompt can be cancelled.
	mutex    chan struct{}
	identity *age.X25519Identity
}

// entry is what is encrypted for each secret. The name keeps entries from being swapped.
type entry struct {
	Name   string `json:"name"`
	Origin string `json:"origin"`
	Secret []byte `json:"secret"`
}

// Open returns the vault in config.Dir, without touching it or the keyring.
func Open(config Config) *Vault {
	config.KeyringTimeout = cmp.Or(config.KeyringTimeout, time.Minute)
	config.WorkFactor = cmp.Or(config.WorkFactor, 18)
	return &Vault{config: config, mutex: make(chan struct{}, 1)}
}

// Get returns a secret, provided that it was saved for exactly this origin.
func (v *Vault) Get(ctx context.Context, name, origin string) (string, error) {
	stored, err := v.read()
	if err != nil {
		return "", err
	}
	sealed, ok := stored.Secrets[name]
	if !ok {
		return "", msg.New("error.because", "{what}: {cause}", ErrNotFound, name)
	}
	identity, err := v.unlock(ctx, stored.Key)
	if err != nil {
		return "", err
	}
	var found entry
	plain, err := decrypt(sealed, identity)
	if err != nil || json.Unmarshal(plain, &found) != nil || found.Name != name {
		return "", msg.New("vault.entry_damaged", "{cause}: the entry {name} in {path} cannot be read. Save that secret again", ErrDamaged, name, v.path())
	}
	if found.Origin != origin {
		return "", msg.New("vault.not_for_origin", "{cause}: {name} was saved for {saved_for} and is not sent to {origin}. Save a key for that address", ErrOrigin, name, found.Origin, origin)
	}
	return string(found.Secret), nil
}

// Probe makes sure that a secret could be saved: it unlocks the vault, or creates it.
func (v *Vault) Probe(ctx context.Context) error {
	const name = "probe"
	if err := v.Set(ctx, name, "", ""); err != nil {
		return err
	}
	return v.Delete(ctx, name)
}

// Has says whether a secret is saved. It needs no unlocking.
func (v *Vault) Has(name string) bool {
	stored, _ := v.read() // a vault that cannot be read gives nothing
	_, ok := stored.Secrets[name]
	return ok
}

// Names lists the secrets whose names start with prefix, sorted. It needs no unlocking.
func (v *Vault) Names(prefix string) []string {
	stored, _ := v.read() // a vault that cannot be read gives nothing
	return slices.DeleteFunc(slices.Sorted(maps.Keys(stored.Secrets)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// Set saves a secret for an origin, replacing any of that name. The first call creates the vault.
func (v *Vault) Set(ctx context.Context, name, origin, secret string) error {
	// Unlocking can wait on a person, so it is done before other writers are kept out.
	stored, err := v.read()
	if err == nil && stored.exists() {
		_, err = v.unlock(ctx, stored.Key)
	}
	if err != nil {
		return err
	}
	var (
		identity *age.X25519Identity
		typed    bool
	)
	err = v.update(ctx, func(latest *contents) (err error) {
		if !latest.exists() {
			if latest.Key, typed, err = v.create(ctx); err != nil {
				return err
			}
		}
		if identity, err = v.unlock(ctx, latest.Key); err != nil {
			return err
		}
		plain, _ := json.Marshal(entry{name, origin, []byte(secret)}) // strings and bytes always encode
		latest.Secrets[name], err = encrypt(plain, identity.Recipient())
		stored = *latest
		return err
	})
	if err == nil && typed {
		v.hold(ctx, stored.Key, identity)
	}
	return err
}

// Delete removes a secret. One that is not there is no error.
func (v *Vault) Delete(ctx context.Context, name string) error {
	stored, err := v.read()
	if _, ok := stored.Secrets[name]; !ok {
		return err
	}
	return v.update(ctx, func(stored *contents) error {
		delete(stored.Secrets, name)
		return nil
	})
}

// Protection is what guards a vault's key.
type Protection string

// The values of Protection.
const (
	ByKeyring    Protection = "keyring"
	ByPassphrase Protection = "passphrase"
)

// Status describes a vault.
type Status struct {
	Path   string
	Exists bool
	// Protection is, for a vault that does not exist, what would be tried first.
	Protection Protection
	// Names lists the secrets, sorted.
	Names []string
	// Held says that the vault is unlocked for this login.
	Held bool
}

// Status describes the vault. Its error says that the file is damaged, or that
// the keyring does not give the key. It never asks for a passphrase.
func (v *Vault) Status(ctx context.Context) (Status, error) {
	stored, err := v.read()
	status := Status{Path: v.path(), Exists: stored.exists(), Protection: ByPassphrase, Names: slices.Sorted(maps.Keys(stored.Secrets))}
	switch {
	case stored.exists() && stored.Key.Sealed == nil:
		status.Protection = ByKeyring
		_, err = v.unlock(ctx, stored.Key)
	case !stored.exists() && v.config.Keyring != nil:
		status.Protection = ByKeyring
	default:
		status.Held = v.held(ctx, stored.Key) != nil
	}
	return status, err
}

func encrypt(plain []byte, recipient age.Recipient) ([]byte, error) {
	sealed, err := age.EncryptReader(bytes.NewReader(plain), recipient)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(sealed)
}

func decrypt(sealed []byte, identity age.Identity) ([]byte, error) {
	plain, err := age.Decrypt(bytes.NewReader(sealed), identity)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}
