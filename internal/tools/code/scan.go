package code

import (
	"context"
	"io/fs"
	"path/filepath"

	"ambit/internal/tools/code/lsp"
)

// maxScanned is how many files and folders a scan looks at.
const maxScanned = 200_000

// stamps tell, by absolute path, when files were changed.
type stamps map[string]stamp

type stamp struct{ size, time int64 }

func (s stamps) changesTo(now stamps) map[string]lsp.FileEvent {
	events := map[string]lsp.FileEvent{}
	for path, current := range now {
		if old, existed := s[path]; !existed {
			events[path] = lsp.Created
		} else if old != current {
			events[path] = lsp.Changed
		}
	}
	for path := range s {
		if _, exists := now[path]; !exists {
			events[path] = lsp.Deleted
		}
	}
	return events
}

// scan stamps a server's source files, ignored ones too, since generated code often is.
// Apart from those, it stamps its project files and the folders of installed packages.
func (s Server) scan(ctx context.Context, dir string) (files, project stamps) {
	files, project = stamps{}, stamps{}
	count := 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // it passes over what it cannot read
		if count++; count > maxScanned || ctx.Err() != nil {
			return fs.SkipAll
		}
		if err != nil || path == dir {
			return nil //nolint:nilerr // the server cannot read it either
		}
		note := func(into stamps) {
			if info, err := entry.Info(); err == nil {
				into[path] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
		}
		switch name := entry.Name(); {
		case name == "node_modules" && s.handles(".js"), name == "site-packages" && s.handles(".py"):
			note(project)
			return skip(entry)
		case name == "node_modules", name == "site-packages", name[0] == '.' && name != ".venv" && entry.IsDir():
			return skip(entry)
		case name == "CACHEDIR.TAG" && filepath.Dir(path) != dir && !s.handles(".py"):
			return fs.SkipDir // the rest of a folder such as Cargo's target
		case !entry.Type().IsRegular():
		case s.handles(name):
			note(files)
		case s.isProjectFile(name):
			note(project)
		}
		return nil
	})
	return files, project
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}
