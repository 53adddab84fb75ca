package command

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/change"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/workspace"
)

const (
	// maxSecretFile is the size past which a sensitive file is not read for values to mask.
	maxSecretFile = 1 << 20
	// maxSearched bounds the entries looked at in one folder outside the scan.
	maxSearched = 200_000
)

// secrets teaches the masker the values that a command is able to read.
type secrets struct {
	masker *redact.Masker

	mu   sync.Mutex
	read map[string]time.Time
}

// addFiles adds the values of files, and of all files in folders, that changed since they were last added.
func (s *secrets) addFiles(paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.read == nil {
		s.read = map[string]time.Time{}
	}
	for _, top := range paths {
		walk(top, func(path string, _ fs.DirEntry) bool {
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() || info.Size() > maxSecretFile || s.read[path].Equal(info.ModTime()) {
				return true
			}
			if content, err := os.ReadFile(path); err == nil {
				s.masker.AddFile(content)
				// A file that is still fresh could change again within the same tick of the clock.
				if time.Since(info.ModTime()) > 2*time.Second {
					s.read[path] = info.ModTime()
				}
			}
			return true
		})
	}
}

// addVariables adds the granted variables and, for a command that gets the whole environment, those named like secrets.
func (s *secrets) addVariables(environ []string, profile sandbox.Profile, whole bool) {
	for _, name := range profile.Values(sandbox.GrantEnv) {
		s.masker.Add(proc.Getenv(environ, name))
	}
	if !whole {
		return
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		secretive := func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }
		if !filepath.IsAbs(value) && slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL"}, secretive) {
			s.masker.Add(value)
		}
	}
}

// SensitiveUnder lists the sensitive paths of folders that no checkpoint scans.
func SensitiveUnder(dirs []string) []string {
	var found []string
	for _, dir := range dirs {
		walk(dir, func(path string, entry fs.DirEntry) bool {
			rel := filepath.ToSlash(strings.TrimPrefix(path[len(dir):], string(filepath.Separator)))
			if entry.IsDir() {
				rel += "/"
			}
			if workspace.Sensitive(rel) {
				found = append(found, path)
				return false
			}
			return entry.Name() != ".git" && !change.InPackageFolder(entry.Name())
		})
	}
	return found
}

// ControlFilesUnder lists the Git folders and control files in folders that no checkpoint scans.
func ControlFilesUnder(dirs []string) []string {
	var found []string
	for _, dir := range dirs {
		walk(dir, func(path string, entry fs.DirEntry) bool {
			if rel := filepath.ToSlash(path[len(dir):]); workspace.InGit(rel) || workspace.IsControlFile(rel) {
				found = append(found, path)
				return false
			}
			return !change.InPackageFolder(entry.Name())
		})
	}
	return found
}

// isEnvironment reports whether a folder is a Python environment, which people often name .env.
func isEnvironment(dir string) bool {
	return slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta"}, func(marker string) bool {
		_, err := os.Stat(filepath.Join(dir, marker))
		return err == nil
	})
}

// walk visits top and what is beneath it, entering the folders for which visit returns true.
func walk(top string, visit func(path string, entry fs.DirEntry) bool) {
	seen := 0
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		// What Ambit cannot read, a command cannot either.
		if seen++; seen > maxSearched {
			return fs.SkipAll
		} else if err == nil && !visit(path, entry) && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}
