package disclosure

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/edit"
	"ambit/internal/redact"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dotenv"
)

// maxFile is the size past which a sensitive file is not read, and so is withheld whole.
const maxFile = 1 << 20

// clockTick is how far a file's times can lag behind the clock.
const clockTick = 20 * time.Millisecond

// View is what commands get of a sensitive file.
type View struct {
	// Made says that the model or a command made the file, so that it need not be hidden.
	Made bool
	// Content stands in for the file. A .env keeps its names and public values, and loses its comments.
	Content []byte
	// Incomplete says that Content lacks something that a program would use.
	Incomplete bool
	// Withheld names the variables that have a placeholder.
	Withheld []string
}

// Review returns the View of each regular file among paths, which are about to be hidden from a command.
func (r *Record) Review(paths []string) (map[string]View, error) {
	views := map[string]View{}
	err := r.update(func(s *state) {
		for _, path := range paths {
			info, err := os.Lstat(path)
			if err != nil {
				continue
			}
			if info.Mode().IsRegular() {
				views[path] = s.view(path, info)
			}
			// Some folders are hidden only for their size, or because they cannot be listed.
			if !views[path].Made && (!info.IsDir() || workspace.Sensitive(filepath.ToSlash(path)+"/")) {
				s.Untracked[path] = true
			}
		}
	})
	return views, err
}

func (s *state) view(path string, info os.FileInfo) View {
	blank := View{Incomplete: info.Size() > 0}
	if s.Made[path] == "" && !dotenv.IsFile(path) {
		return blank
	}
	content, ok := read(path)
	if ok && s.Made[path] == digest(content) {
		return View{Made: true, Content: content}
	}
	entries, isText := parse(content)
	if !ok || !isText || !dotenv.IsFile(path) {
		return blank
	}
	s.publishExamples(path, entries)
	var view View
	for _, entry := range entries {
		if entry.Name == "" {
			view.Incomplete = view.Incomplete || !entry.Comment
			continue
		}
		if !s.shows(path, entry) {
			entry.Raw = redact.Withheld
			view.Incomplete, view.Withheld = true, append(view.Withheld, entry.Name)
		}
		view.Content = append(view.Content, entry.String()+"\n"...)
	}
	return view
}

// publishExamples notes the entries that an example file beside path has too.
func (s *state) publishExamples(path string, entries []dotenv.Entry) {
	cutoff := s.Since.Add(-clockTick)
	// A command cannot move this file's modification time. It can move the change time, by making undo link to the file.
	if info, err := os.Lstat(path); err == nil && info.ModTime().After(cutoff) && info.ModTime().Before(time.Now()) {
		cutoff = info.ModTime()
	}
	for _, base := range slices.Compact([]string{path, filepath.Join(filepath.Dir(path), ".env")}) {
		for _, suffix := range []string{".example", ".sample", ".template", ".dist", ".defaults"} {
			content, ok := read(base + suffix)
			if !ok {
				continue
			}
			// The time is taken after the read, so it is not older than the content.
			if changed, ok := changeTime(base + suffix); ok && changed.Before(cutoff) {
				examples, _ := parse(content)
				s.publishEqual(path, entries, examples)
			}
		}
	}
}

// publishEqual leaves out a name that either side repeats, so that a list of guesses finds nothing.
func (s *state) publishEqual(path string, entries, known []dotenv.Entry) {
	values := soleValues(known)
	for name, entry := range soleValues(entries) {
		if other, ok := values[name]; ok && other.Value() == entry.Value() {
			s.publish(path, entry)
		}
	}
}

// soleValues returns the assignments to the names that have only one.
func soleValues(entries []dotenv.Entry) map[string]dotenv.Entry {
	sole, seen := map[string]dotenv.Entry{}, map[string]bool{"": true}
	for _, entry := range entries {
		if seen[entry.Name] {
			delete(sole, entry.Name)
		} else {
			sole[entry.Name], seen[entry.Name] = entry, true
		}
	}
	return sole
}

// read returns a regular file that is within the limit. It follows no link at the end of path.
func read(path string) ([]byte, bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, false
	}
	content, err := os.ReadFile(path)
	return content, err == nil
}

func decode(content []byte) (text []byte, isText bool) {
	reader, err := edit.NewReader(bytes.NewReader(content), "", make([]byte, min(len(content)+1, edit.HeadSize)))
	if err == nil {
		text, err = io.ReadAll(reader)
	}
	return text, err == nil
}

func parse(content []byte) (entries []dotenv.Entry, isText bool) {
	text, isText := decode(content)
	return dotenv.Parse(string(text)), isText
}

// withheld returns the entries that commands do not see, comments included.
func (s *state) withheld(path string, entries []dotenv.Entry) []dotenv.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry dotenv.Entry) bool { return s.shows(path, entry) })
}

func joined(entries []dotenv.Entry) string {
	var text strings.Builder
	for _, entry := range entries {
		text.WriteString(entry.String() + "\n")
	}
	return text.String()
}
