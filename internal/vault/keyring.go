package vault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/zalando/go-keyring"

	"ambit/internal/msg"
)

const keyringService = "ambit"

// Keyring stores short secrets by name. Its methods may block for good; the
// Vault gives up on them.
type Keyring interface {
	// Get returns ErrNotFound if there is no such entry.
	Get(name string) (string, error)
	Set(name, secret string) error
}

// SystemKeyring returns the OS's keyring, or nil if this login has none. It
// connects to nothing.
func SystemKeyring() Keyring {
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" && !hasSessionBus() {
		return nil
	}
	return systemKeyring{}
}

// hasSessionBus is true only where the D-Bus library will find a bus. Where it
// finds none it launches a daemon, which would outlive Ambit.
func hasSessionBus() bool {
	if address := os.Getenv("DBUS_SESSION_BUS_ADDRESS"); address != "" {
		return !strings.HasPrefix(address, "autolaunch:")
	}
	usual := fmt.Sprintf("/run/user/%d", os.Getuid())
	if os.Getenv("XDG_RUNTIME_DIR") != usual {
		return false
	}
	_, err := os.Stat(usual + "/bus")
	return err == nil
}

type systemKeyring struct{}

func (systemKeyring) Get(name string) (string, error) {
	secret, err := keyring.Get(keyringService, name)
	if errors.Is(err, keyring.ErrNotFound) {
		return "", ErrNotFound
	}
	return secret, err
}

func (systemKeyring) Set(name, secret string) error {
	return keyring.Set(keyringService, name, secret)
}

func (v *Vault) fromKeyring(ctx context.Context, k key) (string, error) {
	identity, err := v.askKeyring(ctx, func(ring Keyring) (string, error) { return ring.Get(k.ID) })
	switch {
	case errors.Is(err, ErrNotFound):
		// Not wrapped: a caller must not take a lost key for a secret that was never saved.
		return "", msg.New("vault.keyring_entry_gone", "the OS keyring no longer has the entry {id} of the service {service}. Restore it if you can. {advice}", k.ID, keyringService, v.resetAdvice())
	case err != nil:
		return "", msg.New("vault.keyring_unusable", "its key is in the OS keyring, but {cause}. Unlock the keyring, or run Ambit from the desktop session where the vault was made", err)
	}
	return identity, nil
}

// toKeyring reads the entry back, since secrets under a key that was not kept would be lost.
func (v *Vault) toKeyring(ctx context.Context, k key, identity string) error {
	kept, err := v.askKeyring(ctx, func(ring Keyring) (string, error) {
		if err := ring.Set(k.ID, identity); err != nil {
			return "", err
		}
		return ring.Get(k.ID)
	})
	if errors.Is(err, ErrNotFound) || err == nil && kept != identity {
		return msg.New("vault.keyring_dropped_key", "the OS keyring did not keep the key")
	}
	return err
}

func (v *Vault) askKeyring(ctx context.Context, ask func(Keyring) (string, error)) (string, error) {
	if v.config.Keyring == nil {
		return "", msg.New("vault.no_keyring", "there is no OS keyring in this session")
	}
	type answer struct {
		text string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		text, err := ask(v.config.Keyring)
		if err != nil {
			err = msg.New("vault.keyring_failed", "the OS keyring failed ({cause})", err)
		}
		answered <- answer{text, err}
	}()
	select {
	case got := <-answered:
		return got.text, got.err
	case <-time.After(v.config.KeyringTimeout):
		return "", msg.New("vault.keyring_timeout", "the OS keyring did not answer within {time}", v.config.KeyringTimeout)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
