package disclosure

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"ambit/internal/workspace/dotenv"
)

// MaskFiles has the secrets of sensitive files masked from now on, wherever they appear. It skips links,
// through which a command could have Ambit confirm guesses about any file.
func (r *Record) MaskFiles(paths ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := sync.OnceValue(func() *state {
		s, _ := r.load()
		return s
	})
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile || r.taught[path].Equal(info.ModTime()) {
			continue
		}
		if content, err := os.ReadFile(path); err == nil {
			r.masker.AddFile(current().secrets(path, content))
		}
		// A file that is still fresh could change again within the same tick of the clock.
		if time.Since(info.ModTime()) > 2*time.Second {
			r.taught[path] = info.ModTime()
		}
	}
}

// MaskNear is MaskFiles for the usual .env files in path, if it is a folder, and in those above it up to top. It searches nothing.
func (r *Record) MaskNear(top, path string) {
	var paths []string
	for dir := path; len(dir) >= len(top); dir = filepath.Dir(dir) {
		for _, name := range []string{".env", ".env.local", ".env.development", ".env.development.local", ".env.production", ".env.production.local", ".envrc"} {
			paths = append(paths, filepath.Join(dir, name))
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	r.MaskFiles(paths...)
}

// Secrets returns the part of a sensitive file's decoded text that is not public.
func (r *Record) Secrets(path string, text []byte) []byte {
	s, _ := r.load()
	return s.secrets(path, text)
}

func (s *state) secrets(path string, content []byte) []byte {
	text, isText := decode(content)
	switch {
	case s.Made[path] == digest(content):
		return nil
	case !isText:
		return content
	case !dotenv.IsFile(path):
		return text
	}
	entries := dotenv.Parse(string(text))
	s.publishExamples(path, entries)
	return []byte(joined(s.withheld(path, entries)))
}
