package connect

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"filippo.io/age"
	"filippo.io/age/armor"

	"ambit/internal/redact"
	"ambit/internal/store"
)

const minPassphrase = 12

// CanBackUp says whether a connection holds a key to back up.
func (s Service) CanBackUp(c store.Connection) bool {
	return s.Backup != nil && !s.MethodOf(c).ReadOnly
}

// OnlyCopyError refuses to lose a key that has no backup.
func (s Service) OnlyCopyError() error {
	return refuse(ErrOnlyCopy, "Ambit has the only copy of this %s key, and all that it holds would be lost with it. Back it up first", s.Title)
}

// Backup writes the connection's key to a new file, as armoured age under a passphrase, and notes that it has a copy now.
func (m *Manager) Backup(ctx context.Context, service Service, passphrase, path string) error {
	saved, err := m.Saved(ctx, service)
	switch {
	case err != nil:
		return err
	case !service.CanBackUp(saved):
		return refuse(ErrInvalid, "the connection to %s holds no key to back up", service.Title)
	case utf8.RuneCountInString(tidy(passphrase)) < minPassphrase:
		return refuse(ErrInvalid, "the backup's passphrase needs at least %d characters", minPassphrase)
	}
	key, err := service.Backup(ctx, m.client(service, saved, m.config.HTTP, redact.New(nil)))
	if err == nil {
		key, err = seal(key, tidy(passphrase))
	}
	if err == nil {
		err = writeNew(path, key)
	}
	if err != nil {
		return err
	}
	return m.withLockIfUnchanged(ctx, service, saved, func(ctx context.Context, now store.Connection) error {
		now.OnlyCopy = false
		return m.config.Store.SaveConnection(ctx, now, "its key was backed up")
	})
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return refuse(ErrInvalid, "cannot write the backup to a new file: %w", err)
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

func seal(plain []byte, passphrase string) ([]byte, error) {
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return nil, err
	}
	var sealed bytes.Buffer
	armoured := armor.NewWriter(&sealed)
	encrypted, err := age.Encrypt(armoured, recipient)
	if err != nil {
		return nil, err
	}
	_, err = encrypted.Write(plain)
	err = errors.Join(err, encrypted.Close(), armoured.Close())
	return sealed.Bytes(), err
}

// IsBackup says whether text is a file that Backup made.
func IsBackup(text string) bool { return strings.HasPrefix(text, armor.Header) }

// OpenBackup returns what such a file holds. Its line ends may have become spaces, or gone.
func OpenBackup(text, passphrase string) ([]byte, error) {
	identity, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return nil, errors.New("the key is an encrypted backup, so give its passphrase too")
	}
	body := strings.Join(strings.Fields(strings.TrimSuffix(strings.TrimPrefix(text, armor.Header), armor.Footer)), "")
	plain, err := age.Decrypt(base64.NewDecoder(base64.StdEncoding, strings.NewReader(body)), identity)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, errors.New("that is not the backup's passphrase")
	} else if err != nil {
		return nil, fmt.Errorf("the backup is damaged or incomplete: %w", err)
	}
	return io.ReadAll(plain)
}
