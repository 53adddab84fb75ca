package workspace

import (
	"errors"
	"os"
	"path/filepath"

	"ambit/internal/msg"
)

// Mount is a read-only folder that is shown under another name than its real one.
type Mount struct {
	// Root was opened by its real absolute path.
	Root *os.Root
	// At is the name that is shown: absolute, with slashes.
	At string
}

// Resolve finds what a name that is relative to the mount means. No link leads out of it.
func (m Mount) Resolve(rel string) (Path, error) {
	alone := &Workspace{roots: []*os.Root{m.Root}}
	found, err := alone.Resolve("./" + rel)
	if errors.Is(err, ErrOutside) {
		return Path{}, msg.New("workspace.leaves_mount", "{path} leads out of {folder}. Name the real file", m.At+"/"+rel, m.At)
	}
	found.Added, found.ReadOnly, found.MountedAt = true, true, m.At
	return found, err
}

// Contains reports whether an absolute name, as it is spelled, lies in the workspace or an added folder.
func (w *Workspace) Contains(name string) bool {
	_, inside := w.locate(filepath.Clean(name))
	return inside
}
