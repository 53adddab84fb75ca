package vault

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/msg"
)

const (
	fileName      = "vault.json"
	lockName      = "vault.lock"
	formatVersion = 1
	lockPoll      = 10 * time.Millisecond
)

// contents is the vault's file.
type contents struct {
	Version int `json:"version"`
	Key     key `json:"key"`
	// Secrets holds each entry as an age file.
	Secrets map[string][]byte `json:"secrets"`
}

func (c contents) exists() bool { return c.Key.ID != "" }

func (v *Vault) path() string { return filepath.Join(v.config.Dir, fileName) }

// read needs no lock, as the file is only ever replaced whole.
func (v *Vault) read() (contents, error) {
	encoded, err := os.ReadFile(v.path())
	if errors.Is(err, fs.ErrNotExist) {
		return contents{Version: formatVersion, Secrets: map[string][]byte{}}, nil
	} else if err != nil {
		return contents{}, msg.New("vault.unreadable", "reading the vault: {cause}", err)
	}
	var stored contents
	err = json.Unmarshal(encoded, &stored)
	if stored.Version > formatVersion {
		return contents{}, msg.New("vault.newer", "{path} was written by a newer Ambit. Upgrade to use it", v.path())
	}
	if err != nil || !stored.exists() || stored.Secrets == nil || crc32.ChecksumIEEE(stored.Key.Sealed) != stored.Key.Checksum {
		return contents{}, msg.New("vault.damaged_kept", "{cause} and was left as it is. Restore it from a backup if you have one. {advice}", ErrDamaged, v.resetAdvice())
	}
	return stored, nil
}

// update applies change to the latest contents, with other writers kept out.
func (v *Vault) update(ctx context.Context, change func(*contents) error) error {
	if err := os.MkdirAll(v.config.Dir, 0o700); err != nil {
		return msg.New("vault.no_folder", "making the vault's folder: {cause}", err)
	}
	lock := flock.New(filepath.Join(v.config.Dir, lockName), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return msg.New("vault.busy", "waiting to write the vault: {cause}", err)
	}
	defer lock.Close()
	stored, err := v.read()
	if err != nil {
		return err
	}
	if err := change(&stored); err != nil || !stored.exists() {
		return err
	}
	encoded, _ := json.MarshalIndent(stored, "", "\t") // strings, numbers and bytes always encode
	if err := replace(v.path(), append(encoded, '\n')); err != nil {
		return msg.New("vault.not_saved", "saving the vault: {cause}", err)
	}
	return nil
}

// replace puts content at path durably and in one step. The caller holds the
// lock, so the temporary file can have a fixed name and crashes leave no pile of them.
func replace(path string, content []byte) error {
	temporary := path + ".new"
	if err := os.Remove(temporary); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
