package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"ambit/internal/proc/intercept"
)

// remover deletes hidden files for a command. The command cannot, because they and the folders
// above them are mount points. Deleting one from outside also takes its mount away.
type remover struct {
	layout    *layout
	standIns  *standIns
	removable func(path string) bool

	mu      sync.Mutex
	removed []string
}

// after returns a handler that lets before save a file for undo, and then deletes it if the command may.
func (r *remover) after(before intercept.Handler) intercept.Handler {
	return func(call intercept.Call) error {
		if err := before(call); err != nil || call.Op != intercept.Remove || !r.layout.rules[call.Path].guarded {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if slices.Contains(r.removed, call.Path) || !r.allows(call.Path) || r.remove(call.Path) != nil {
			return nil // the call goes on, and gets the kernel's answer
		}
		r.removed = append(r.removed, call.Path)
		return intercept.ErrDone
	}
}

func (r *remover) allows(path string) bool {
	if mount := r.layout.rules[path]; mount.access != Writable {
		// A command that has opened it may be moving it, and would leave only a copy of the stand-in.
		return mount.standIn != "" && !slices.Contains(r.standIns.list(), path) && r.removable(path)
	}
	return slices.ContainsFunc(r.removed, func(removed string) bool { return within(removed, path) }) &&
		!slices.ContainsFunc(r.layout.watches, func(w Watch) bool { return within(w.Dir, path) })
}

// remove stays within the writable folder that holds path, whatever links have appeared in it.
func (r *remover) remove(path string) error {
	top := r.layout.above(path)
	for top.guarded {
		top = r.layout.above(top.path)
	}
	root, err := os.OpenRoot(top.path)
	if err != nil {
		return err
	}
	defer root.Close()
	rel, err := filepath.Rel(top.path, path)
	if err != nil {
		return err
	}
	return root.Remove(rel)
}
