package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"ambit/internal/proc/intercept"
)

// replacer lets a command delete or replace a file that has a Substitute. The kernel refuses that for a mount point, and it is how
// Git and editors change a file. Only the private copy is ever written, so a command gains nothing by misleading it.
type replacer struct {
	layout *layout
	// copies has the private copy of each such file.
	copies map[string]string

	mu sync.Mutex
	// removed has the files that the command has deleted. The value is false once it has made them again.
	removed map[string]bool
}

// newReplacer returns nil if no single file has a Substitute.
func newReplacer(l *layout, substitutes []Substitute) *replacer {
	r := &replacer{layout: l, copies: map[string]string{}, removed: map[string]bool{}}
	for _, s := range substitutes {
		if s.File && l.rules[s.Path].source == s.Source {
			r.copies[s.Path] = s.Source
		}
	}
	if len(r.copies) == 0 {
		return nil
	}
	return r
}

// after returns a handler that calls before, and then does to a private copy what the call asks. If it cannot, the call gets the kernel's answer.
func (r *replacer) after(before intercept.Handler) intercept.Handler {
	return func(call intercept.Call) error {
		path := call.Path
		if call.Op == intercept.Rename {
			path = call.To
		}
		copied := r.copies[path]
		if err := before(call); err != nil || copied == "" {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		_, wasRemoved := r.removed[path]
		switch {
		case call.Op == intercept.Remove && refill(copied, nil, 0o644) == nil:
			r.removed[path] = true
			return intercept.ErrDone
		case call.Op == intercept.Rename && !call.Exchange && (!call.NoReplace || wasRemoved) && r.move(call, copied) == nil:
			delete(r.removed, path)
			return intercept.ErrDone
		case !wasRemoved:
		case call.Op == intercept.Write || call.Op == intercept.Append:
			delete(r.removed, path)
		case call.Opens:
			return r.create(call, copied)
		}
		return nil
	}
}

// create may be asked twice for one call, so it goes by the copy being empty.
func (r *replacer) create(call intercept.Call, copied string) error {
	if info, err := os.Stat(copied); err == nil && info.Size() == 0 && os.Chmod(copied, call.Mode&0o755|0o600) == nil {
		if file, err := os.OpenFile(copied, os.O_RDWR, 0); err == nil {
			r.removed[call.Path] = false
			return intercept.OpenedError{File: file}
		}
	}
	return nil
}

var errNotMovable = errors.New("it is not a file of the command's own beside the target")

// move takes only a file from the same folder, which the command cannot swap for a link, and only if it sees that very file.
func (r *replacer) move(call intercept.Call, copied string) error {
	info, err := os.Lstat(call.Path)
	if err != nil || !info.Mode().IsRegular() || filepath.Dir(call.Path) != filepath.Dir(call.To) || !r.layout.at(call.Path).writes() {
		return errNotMovable
	}
	seen, err := os.Lstat(filepath.Join("/proc", strconv.Itoa(int(call.Caller.Thread)), "root", call.Path))
	if err != nil || !os.SameFile(info, seen) {
		return errNotMovable
	}
	source, err := os.OpenFile(call.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	if opened, err := source.Stat(); err != nil || !os.SameFile(info, opened) {
		return errNotMovable
	}
	if err := refill(copied, source, info.Mode()&0o755|0o600); err != nil {
		return err
	}
	return os.Remove(call.Path)
}

// refill writes in place, since the mount holds on to the file.
func refill(path string, content io.Reader, mode fs.FileMode) error {
	if err := os.Chmod(path, mode); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	if content != nil {
		_, err = io.Copy(file, content)
	}
	return errors.Join(err, file.Close())
}

// Removed reports whether the command has deleted a file that has a Substitute. While it runs, it finds an empty file there.
func (p *Process) Removed(path string) bool {
	if p.replacer == nil {
		return false
	}
	p.replacer.mu.Lock()
	defer p.replacer.mu.Unlock()
	return p.replacer.removed[path]
}
