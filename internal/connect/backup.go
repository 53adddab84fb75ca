package connect

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"filippo.io/age"
	"filippo.io/age/armor"

	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/store"
)

const minPassphrase = 12

// CanBackUp says whether a connection holds a key to back up.
func (s Service) CanBackUp(c store.Connection) bool {
	return s.Backup != nil && !s.MethodOf(c).ReadOnly
}

// keyField names the field that holds a key which the service can make, and nobody can issue again. Most have none.
func (s Service) keyField() string {
	for _, method := range s.Methods {
		if method.GeneratedSecret != "" {
			return method.GeneratedSecret
		}
	}
	return ""
}

// OnlyCopyError refuses to lose a key that has no backup.
func (s Service) OnlyCopyError() error {
	return msg.New("connect.only_copy", "Ambit has the only copy of this {service} key, and all that it holds would be lost with it. Back it up first", s.Title).Wrapping(ErrOnlyCopy)
}

// Backup writes the connection's key to a new file, as armoured age under a passphrase, and notes that it has a copy now.
func (m *Manager) Backup(ctx context.Context, service Service, passphrase, path string) error {
	saved, err := m.Saved(ctx, service)
	switch {
	case err != nil:
		return err
	case !service.CanBackUp(saved):
		return msg.New("connect.nothing_to_back_up", "the connection to {service} holds no key to back up", service.Title).Wrapping(ErrInvalid)
	case utf8.RuneCountInString(tidy(passphrase)) < minPassphrase:
		return msg.New("connect.backup_passphrase_short", "the backup's passphrase needs at least {least} characters", minPassphrase).Wrapping(ErrInvalid)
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
		return msg.New("connect.backup_not_written", "cannot write the backup to a new file: {cause}", err).Wrapping(ErrInvalid)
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
		return nil, msg.New("connect.backup_needs_passphrase", "the key is an encrypted backup, so give its passphrase too")
	}
	body := strings.Join(strings.Fields(strings.TrimSuffix(strings.TrimPrefix(text, armor.Header), armor.Footer)), "")
	plain, err := age.Decrypt(base64.NewDecoder(base64.StdEncoding, strings.NewReader(body)), identity)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, msg.New("connect.backup_passphrase_wrong", "that is not the backup's passphrase")
	} else if err != nil {
		return nil, msg.New("connect.backup_damaged", "the backup is damaged or incomplete: {cause}", err)
	}
	return io.ReadAll(plain)
}
