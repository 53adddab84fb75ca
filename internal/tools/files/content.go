package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"ambit/internal/edit"
	"ambit/internal/workspace"
)

// load returns a regular file's content, as the calls staged so far leave it.
func (d *draft) load(path workspace.Path) ([]byte, error) {
	if err := d.checkKind(path, edit.MaxSize); err != nil {
		return nil, err
	}
	return d.proposal.Read(path.Name())
}

// checkKind quickly refuses what is on disk at path, unless it is a link or a file within the limit.
func (d *draft) checkKind(path workspace.Path, limit int64) error {
	_, touched := d.seenFiles[path.Name()]
	info, _ := path.Root.Lstat(path.Rel)
	switch {
	case touched || info == nil: // the proposal knows better
	case !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0:
		return &workspace.NotFileError{Name: path.Name(), Mode: info.Mode()}
	case info.Size() > limit:
		return fmt.Errorf("it is %s, %w. Use a command", byteSize(info.Size()), edit.ErrTooLarge)
	}
	return nil
}

// decode reads content as text. approved says that the user has let the model read this revision.
func (d *draft) decode(path workspace.Path, content []byte, encoding string, approved bool) (*edit.Text, error) {
	if approved && path.Is(workspace.Sensitive) {
		d.learnSecrets(path, bytes.NewReader(content[:min(len(content), maxLearned)]), encoding) // a resumed process does not know them yet
	}
	text, err := edit.Decode(content, encoding)
	if errors.Is(err, edit.ErrBinary) {
		return nil, fmt.Errorf("it is %w. Change it with a command; if it is UTF-16 without a byte-order mark, set encoding", err)
	}
	return text, err
}
