package sandbox

import (
	"context"
	"path/filepath"
)

// Substitute is a private folder or file that a command sees in the place of a protected one.
type Substitute struct {
	// Path is the real folder, and Source one from SubstituteDir.
	Path, Source string
	// RealName, if set, names a folder in Source at which the real one can be read.
	RealName string
	// ReadOnly keeps the command from writing to Source.
	ReadOnly bool
	// File says that both are single files. Process.Removed tells whether the command deleted it.
	File bool
}

// SubstituteDir returns a folder for Substitutes, which lasts until Close. It returns "" where commands have no mounts of their own.
func (s *Sandbox) SubstituteDir(ctx context.Context) (string, error) {
	chosen, err := s.choose(ctx)
	if err != nil || !chosen.backend.mounts {
		return "", err
	}
	private, err := s.openPrivate()
	if err != nil {
		return "", err
	}
	return filepath.Join(private.path, "substitutes"), nil
}

// substitute leaves alone a folder that the command could not read, or could write to anyway.
func (l *layout) substitute(s Substitute) {
	covered := l.at(s.Path)
	if target, _ := resolve(s.Path); target != s.Path || !covered.shows() || covered.writes() {
		return
	}
	access := Writable
	if s.ReadOnly {
		access = ReadOnly
	}
	l.rules[s.Path] = rule{path: s.Path, access: access, source: s.Source, guarded: covered.guarded, substitute: true}
	if s.RealName != "" {
		at := filepath.Join(s.Path, s.RealName)
		l.rules[at] = rule{path: at, access: ReadOnly, source: s.Path, substitute: true}
	}
}
