package disclosure

import (
	"slices"
	"strings"

	"ambit/internal/workspace/dotenv"
)

// Edit is a change that the model makes to a sensitive file with a file tool.
type Edit struct {
	Path          string
	Created       bool
	Before, After []byte
	// Supplied has the new text as the model gave it.
	Supplied []string
}

// NoteEdits is called with the approved edits to sensitive files, in order, before they are made. It is also
// called with none, before other edits, so that a changed example file is known to be newer than Since.
func (r *Record) NoteEdits(edits []Edit) error {
	return r.update(func(s *state) {
		for _, e := range edits {
			switch {
			case e.Created || s.Made[e.Path] == digest(e.Before):
				s.noteMade(e.Path, e.After)
			case dotenv.IsFile(e.Path):
				s.noteEntries(e)
			}
		}
	})
}

// noteEntries judges the entries that an edit leaves changed in the user's file.
func (s *state) noteEntries(e Edit) {
	before, _ := parse(e.Before)
	after, _ := parse(e.After)
	supplied := dotenv.Parse(strings.Join(e.Supplied, "\n"))
	movesWithheld := slices.ContainsFunc(s.withheld(e.Path, before), func(entry dotenv.Entry) bool { return !slices.Contains(after, entry) })
	soleSupplied, soleAfter := soleValues(supplied), soleValues(after)
	for _, entry := range after {
		onlyValue := len(e.Supplied) == 1 && e.Supplied[0] == entry.Value()
		switch {
		case entry.Name == "" || slices.Contains(before, entry):
		case soleAfter[entry.Name] == entry && (onlyValue || soleSupplied[entry.Name].Raw == entry.Raw):
			s.publish(e.Path, entry)
		case movesWithheld:
			s.Private[entryDigest(entry)] = true
		}
	}
}

// NoteMade is called with the sensitive files that a command has written. Those for which refuse
// holds may have the user's secrets in them, and are hidden like the user's own.
func (r *Record) NoteMade(paths []string, refuse func(path string, content []byte) bool) error {
	contents := map[string][]byte{}
	for _, path := range paths {
		if content, ok := read(path); ok && !refuse(path, content) {
			contents[path] = content
		}
	}
	return r.update(func(s *state) {
		for _, path := range paths {
			if content, ok := contents[path]; ok {
				s.noteMade(path, content)
			} else if dotenv.IsFile(path) {
				s.Untracked[path] = true
			}
		}
	})
}

// noteMade keeps a .env's entries public for when the user adds theirs.
func (s *state) noteMade(path string, content []byte) {
	s.Made[path] = digest(content)
	if !dotenv.IsFile(path) {
		return
	}
	s.Untracked[path] = true
	entries, _ := parse(content)
	for _, entry := range soleValues(entries) {
		s.publish(path, entry)
	}
}
