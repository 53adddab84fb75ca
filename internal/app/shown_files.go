package app

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ambit/internal/document"
	"ambit/internal/kept"
	"ambit/internal/msg"
	"ambit/internal/workspace"
	"ambit/internal/workspace/attachment"
)

// ShownFolders are the folders from which the user is shown files. Nothing outside them, and nothing sensitive, is read.
type ShownFolders struct {
	app *App
	// workspace is nil for a conversation that has none.
	workspace *workspace.Workspace
	// own are the folders of the conversation itself, each under the name that its model uses.
	own []workspace.Mount
	// copies, if set, stand in for the files that have gone from own.
	copies *kept.Copies
}

// ShownInWorkspace returns one workspace's folder. Close it after use.
func (a *App) ShownInWorkspace(dir string) (*ShownFolders, error) {
	w, err := OpenWorkspace(dir)
	return &ShownFolders{app: a, workspace: w}, err
}

// ShownInConversation returns the folders that a conversation may show files from: its workspace, the temporary
// folder of its commands, and the copies of what its answers named there. Close them after use.
func (a *App) ShownInConversation(ctx context.Context, id string) (*ShownFolders, error) {
	record, err := a.Store.ConversationByID(ctx, id)
	if err != nil {
		return nil, err
	}
	folders := &ShownFolders{app: a}
	if dir := cmp.Or(record.Workspace, a.shownScratch(record)); dir != "" {
		if folders, err = a.ShownInWorkspace(dir); err != nil {
			return nil, err
		}
	}
	folders.copies = new(a.copiesOf(record.ID))
	_ = a.withCommands(record.ID, func(rt *toolRuntime) error { // without commands there is no such folder
		folders.own = rt.temporaryMounts()
		return nil
	})
	return folders, nil
}

func (a *App) copiesOf(id string) kept.Copies { return kept.NewCopies(a.Store.ShownDir(id)) }

// temporaryMounts returns the temporary folder of the conversation's commands under each of its names, once there is one.
func (rt *toolRuntime) temporaryMounts() []workspace.Mount {
	root, at := rt.sandbox.Temp()
	if root == nil {
		return nil
	}
	return []workspace.Mount{{Root: root, At: at}, {Root: root, At: "$TMPDIR"}}
}

// Close releases the workspace. The conversation keeps its own folders open.
func (f *ShownFolders) Close() error {
	if f.workspace == nil {
		return nil
	}
	return f.workspace.Close()
}

// locate puts the workspace first, since it may lie in /tmp.
func (f *ShownFolders) locate(name string) (workspace.Path, error) {
	if f.workspace != nil && f.workspace.Contains(name) {
		return f.workspace.Resolve(name)
	}
	for _, mount := range f.own {
		if rel, under := strings.CutPrefix(filepath.ToSlash(name), mount.At+"/"); under {
			return mount.Resolve(rel)
		}
	}
	if f.workspace == nil {
		return workspace.Path{}, workspace.ErrOutside
	}
	return f.workspace.Resolve(name)
}

// open opens a regular file, or else its copy, and returns the name under which it is shown.
func (f *ShownFolders) open(name string) (_ *os.File, shown string, _ error) {
	found, err := f.locate(name)
	if err == nil && f.app.Sensitive(found, false) {
		return nil, "", SensitiveError{name}
	}
	if err == nil {
		var file *os.File
		if file, _, err = found.Open(); err == nil {
			return file, found.Name(), nil
		}
	}
	if f.copies != nil {
		shown = path.Clean(filepath.ToSlash(name))
		if file, err := f.copies.Open(shown); err == nil {
			return file, shown, nil
		}
	}
	return nil, "", FileError{name, err}
}

// read reads a regular file with load.
func (f *ShownFolders) read(name string, load func(io.Reader) ([]byte, error)) (File, error) {
	file, shown, err := f.open(name)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return File{}, FileError{name, err}
	}
	start, err := load(file)
	if err != nil {
		return File{}, FileError{name, err}
	}
	return File{Name: shown, Size: info.Size(), Version: versionOf(info), Start: start}, nil
}

func versionOf(info fs.FileInfo) string {
	return fmt.Sprintf("%x-%x", info.ModTime().UnixNano(), info.Size())
}

// Find is Read without the content.
func (f *ShownFolders) Find(name string) (File, error) {
	return f.read(name, func(io.Reader) ([]byte, error) { return nil, nil })
}

// Read reads as much of a file as is needed to show or attach it.
func (f *ShownFolders) Read(name string) (File, error) {
	return f.read(name, func(file io.Reader) ([]byte, error) { return attachment.Read(name, file) })
}

// ReadPage reads one page of a PDF, masked, with its image unless that could show a secret.
func (f *ShownFolders) ReadPage(ctx context.Context, name string, number int) (_ document.Page, count int, _ error) {
	file, err := f.read(name, document.Load)
	if err != nil {
		return document.Page{}, 0, err
	}
	if !document.IsPDF(name, file.Start) {
		return document.Page{}, 0, FileError{name, msg.New("app.not_pdf", "it is not a PDF")}
	}
	options := document.Options{Pages: document.Range{First: number, Last: number}, Images: true, Masker: f.app.VaultMasker(ctx, nil)}
	doc, err := document.NewReader(f.app.Home).Read(ctx, name, file.Start, options)
	if err != nil {
		return document.Page{}, 0, FileError{name, err}
	}
	if len(doc.Pages) == 0 {
		return document.Page{}, 0, FileError{name, msg.New("app.no_page", "it has no page {number}", number)}
	}
	return doc.Pages[0], doc.Count, nil
}
