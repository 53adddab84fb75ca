package app

import (
	"context"
	"os"
	"path/filepath"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/workspace"
	"ambit/internal/workspace/attachment"
	"ambit/internal/workspace/git"
	"ambit/internal/workspace/search"
)

// SensitiveError refuses to show or attach a file that usually holds secrets.
type SensitiveError struct{ Name string }

func (e SensitiveError) Error() string { return e.Unwrap().Error() }

func (e SensitiveError) Unwrap() error {
	return msg.New("app.sensitive", "{name} usually holds secrets, so Ambit neither shows nor attaches it. If the model needs it, ask it to read the file, and approve that", e.Name)
}

// FileError says why a file cannot be read.
type FileError struct {
	Name string
	Err  error
}

func (e FileError) Error() string { return e.Unwrap().Error() }

func (e FileError) Unwrap() error {
	return msg.New("app.unreadable", "cannot read {name}: {cause}", e.Name, workspace.Cause(e.Err)).Wrapping(e.Err)
}

// Sensitive reports whether a path is kept from the browser and from attachments. Its
// whole name counts, since any folder can be named as a workspace, ~/.ssh too.
func (a *App) Sensitive(p workspace.Path, isFolder bool) bool {
	sensitive := workspace.Sensitive
	if isFolder { // a folder called .env is no secret, but one called .ssh is
		sensitive = func(name string) bool { return workspace.Sensitive(name + "/") }
	}
	abs := filepath.ToSlash(p.Abs)
	return p.Is(sensitive) || sensitive(abs) || workspace.InGit(abs) || workspace.Under(abs, filepath.ToSlash(a.Home)) && !a.inScratch(abs)
}

// Resolve finds a path in a workspace that may be opened for the user.
func (a *App) Resolve(w *workspace.Workspace, name string, isFolder bool) (workspace.Path, error) {
	path, err := w.Resolve(name)
	if err != nil {
		return path, FileError{name, err}
	}
	if a.Sensitive(path, isFolder) {
		return path, SensitiveError{name}
	}
	return path, nil
}

// File is as much of a file as is needed to show or attach it.
type File struct {
	Name string
	Size int64
	// Version changes when the file does.
	Version string
	Start   []byte
}

// ReadFile reads a file of the workspace dir, unless it is sensitive.
func (a *App) ReadFile(dir, name string) (File, error) {
	folders, err := a.ShownInWorkspace(dir)
	if err != nil {
		return File{}, err
	}
	defer folders.Close()
	return folders.Read(name)
}

// readLocalFile reads any file that is not sensitive, also a pipe that a shell made.
func (a *App) readLocalFile(name string) ([]byte, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return nil, FileError{name, err}
	}
	if a.sensitiveFile(abs) {
		return nil, SensitiveError{name}
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, FileError{name, err}
	}
	defer file.Close()
	content, err := attachment.Read(name, file)
	if err != nil {
		return nil, FileError{name, err}
	}
	return content, nil
}

// sensitiveFile is sensitiveName for a file on this machine, which may be a link to a sensitive one.
func (a *App) sensitiveFile(path string) bool {
	target, _ := filepath.EvalSymlinks(path) // a pipe or an unsaved file has none
	return a.sensitiveName(path) || a.sensitiveName(target)
}

func (a *App) sensitiveName(name string) bool {
	name = filepath.ToSlash(name)
	return workspace.Sensitive(name) || workspace.InGit(name) || workspace.Under(name, filepath.ToSlash(a.Home))
}

// Text returns what was read of the file as a model would be shown it.
func (f File) Text(masker *redact.Masker) (text string, isText bool) {
	content := f.Start[:min(len(f.Start), attachment.MaxImage)] // an even length, for UTF-16
	decoded, err := edit.Decode(content, "")
	if err != nil {
		return "", false
	}
	return decoded.Shown(masker), true
}

// FindableFiles lists a folder's files that are neither ignored nor sensitive. In one that is not trusted, Git is not run.
func (a *App) FindableFiles(ctx context.Context, dir string) (paths []string, _ error) {
	w, err := OpenWorkspace(dir)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	root, err := a.Resolve(w, ".", true)
	if err != nil {
		return nil, err
	}
	finder := search.Finder{SensitiveDir: filepath.ToSlash(a.Home)}
	if a.RequireTrust(ctx, dir) == nil {
		finder.Git = git.New(dir, a.Environ)
	}
	listing, err := finder.List(ctx, root, search.Glob{})
	for _, entry := range listing.Entries {
		if !entry.Mode.IsDir() && !entry.Ignored && !entry.Sensitive {
			paths = append(paths, entry.Rel)
		}
	}
	return paths, err
}
