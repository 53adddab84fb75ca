package files

import (
	"bytes"
	"fmt"
	"path/filepath"

	"ambit/internal/redact"
	"ambit/internal/workspace"
	"ambit/internal/workspace/disclosure"
)

// noteWritten keeps a staged change to a sensitive file, so that commands can be shown what the model wrote.
func (d *draft) noteWritten(path workspace.Path, change disclosure.Edit) {
	if d.Disclosure != nil && path.Is(workspace.Sensitive) {
		change.Path = path.Abs
		change.After, _ = d.proposal.Read(path.Name()) // it has just been staged
		d.written = append(d.written, change)
	}
}

// maskNear has the values of the .env files beside and above a path masked, for when they turn up in a log.
func (t *toolset) maskNear(path workspace.Path) {
	if t.Disclosure != nil {
		t.Disclosure.MaskNear(t.Workspace.Dir(), filepath.Join(t.Workspace.Dir(), filepath.FromSlash(path.Rel)))
		if path.Added && path.MountedAt == "" {
			t.Disclosure.MaskNear(path.Root.Name(), path.Abs)
		}
	}
}

// checkNoStandIn refuses to put a command's copy of a filtered .env in the place of a real one.
func (d *draft) checkNoStandIn(from, to workspace.Path) error {
	if !to.Is(workspace.Sensitive) {
		return nil
	}
	if content, err := d.load(from); err == nil && bytes.Contains(content, []byte(redact.Withheld)) {
		return fmt.Errorf("%s has placeholders instead of the real values, so it cannot become %s. Change that file with edit_file", display(from.Name()), display(to.Name()))
	}
	return nil
}
