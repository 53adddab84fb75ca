package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"ambit/internal/proc"
)

const privatePrefix = "ambit-sandbox-"

// privateDir is a conversation's folder among the system's temporary files. It
// is locked while in use, so that a later Ambit can remove one left by a crash.
type privateDir struct {
	path string
	lock *flock.Flock
	// tempRoot is opened before any command could put a link in its place.
	tempRoot *os.Root
	// removed is closed when the folder of an open Sandbox goes.
	removed chan struct{}
}

// temp is the commands' temporary folder.
func (p *privateDir) temp() string { return filepath.Join(p.path, "tmp") }

// settings holds the copies of the user's tool settings.
func (p *privateDir) settings() string { return filepath.Join(p.path, "settings") }

// blank is the empty file that stands in for a hidden one.
func (p *privateDir) blank() string { return filepath.Join(p.path, "blank") }

// canary is a file that no confined process can open.
func (p *privateDir) canary() string { return p.lock.Path() }

func (s *Sandbox) openPrivate() (*privateDir, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	if s.private != nil {
		return s.private, nil
	}
	parent, _ := resolve(proc.Getenv(s.config.Environ, "TMPDIR"))
	if !filepath.IsAbs(parent) || !isDir(parent) || within(parent, s.config.Workspace) || withinAny(parent, s.config.Writable) {
		parent, _ = resolve("/tmp")
	}
	if runtime.GOOS == "windows" {
		parent, _ = filepath.EvalSymlinks(os.TempDir())
	}
	removeAbandoned(parent)
	path, err := os.MkdirTemp(parent, privatePrefix)
	if err != nil {
		return nil, fmt.Errorf("create the sandbox's temporary folder: %w", err)
	}
	p := &privateDir{path: path, lock: flock.New(filepath.Join(path, "lock")), removed: make(chan struct{})}
	if err := errors.Join(p.lock.Lock(), os.Mkdir(p.temp(), 0o700), os.WriteFile(p.blank(), nil, 0o444)); err != nil {
		return nil, errors.Join(err, p.remove())
	}
	if p.tempRoot, err = os.OpenRoot(p.temp()); err != nil {
		return nil, errors.Join(err, p.remove())
	}
	s.private = p
	return p, nil
}

// Temp returns the commands' temporary folder, which is open until Close, and the
// path at which they see it. It returns nil if no command has needed one yet.
func (s *Sandbox) Temp() (*os.Root, string) {
	s.choosing.Lock()
	mounts := s.choice != nil && s.choice.backend.mounts
	s.choosing.Unlock()
	s.mu.Lock()
	private := s.private
	s.mu.Unlock()
	if private == nil {
		return nil, ""
	}
	if mounts {
		if ground, err := s.base(); err == nil && ground.ownsTmp(mounts) {
			return private.tempRoot, "/tmp"
		}
	}
	return private.tempRoot, filepath.ToSlash(private.temp())
}

// TempVariables returns the variables that lead a command to that folder where there is no sandbox to do so.
func (s *Sandbox) TempVariables() ([]string, error) {
	private, err := s.openPrivate()
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == "windows" {
		return []string{"TMPDIR=" + private.temp(), "TEMP=" + private.temp(), "TMP=" + private.temp()}, nil
	}
	return []string{"TMPDIR=" + private.temp()}, nil
}

func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent) // whatever cannot be listed or removed only takes up room
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), privatePrefix) {
			continue
		}
		p := &privateDir{path: filepath.Join(parent, entry.Name())}
		p.lock = flock.New(filepath.Join(p.path, "lock"), flock.SetFlag(os.O_RDONLY))
		// The blank file is made after the lock is taken, so this is not a folder still being set up.
		if exists(p.blank()) {
			if locked, _ := p.lock.TryLock(); locked {
				_ = p.remove()
			}
		}
	}
}

func (p *privateDir) remove() error {
	if p.removed != nil {
		close(p.removed)
	}
	if p.tempRoot != nil {
		p.tempRoot.Close()
	}
	if runtime.GOOS == "windows" {
		p.lock.Close() // an open file cannot be removed there
	}
	defer p.lock.Close()
	return removeTree(p.path)
}

// removeTree also removes folders that a command made read-only.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	if root, err := os.OpenRoot(path); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(name, 0o700) // the removal below reports what remains
			}
			return nil
		})
	}
	return os.RemoveAll(path)
}
