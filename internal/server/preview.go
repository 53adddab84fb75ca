package server

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/redact"
	"ambit/internal/server/api"
	"ambit/internal/workspace"
	"ambit/internal/workspace/attachment"
)

// maxPreview bounds the text of a preview.
const maxPreview = 1 << 20

// secret reports whether a path is kept from the browser. Its whole name counts,
// since any folder can be named as a workspace, ~/.ssh too.
func (s *Server) secret(p workspace.Path, isFolder bool) bool {
	abs := filepath.ToSlash(p.Abs)
	sensitive := workspace.Sensitive
	if isFolder { // a folder called .env is no secret, but one called .ssh is
		sensitive = func(name string) bool { return workspace.Sensitive(name + "/") }
	}
	return p.Is(sensitive) || sensitive(abs) || workspace.InGit(abs) || workspace.Under(abs, filepath.ToSlash(s.Home))
}

func sensitive(name string) error {
	return api.Fail(api.SensitiveFile, "%s usually holds secrets, so Ambit neither shows nor attaches it", name).With(api.Params{Name: name})
}

// resolve finds a path that may be opened.
func (s *Server) resolve(w *workspace.Workspace, name string, isFolder bool) (workspace.Path, error) {
	path, err := w.Resolve(name)
	if err != nil {
		return path, fileError(name, err)
	}
	if s.secret(path, isFolder) {
		return path, sensitive(name)
	}
	return path, nil
}

func fileError(name string, err error) error {
	code := api.UnreadableFile
	if errors.Is(err, workspace.ErrOutside) {
		code = api.OutsideWorkspace
	} else if errors.Is(err, fs.ErrNotExist) {
		code = api.NotFound
	}
	return api.Fail(code, "cannot read %s: %v", name, workspace.Cause(err)).With(api.Params{Name: name})
}

// openedFile is a workspace's file, as far as is needed to show or attach it.
type openedFile struct {
	name  string
	size  int64
	start []byte
}

func (s *Server) readFile(dir, name string) (openedFile, error) {
	w, err := openFolder(dir)
	if err != nil {
		return openedFile{}, err
	}
	defer w.Close()
	path, err := s.resolve(w, name, false)
	if err != nil {
		return openedFile{}, err
	}
	file, info, err := path.Open()
	if err != nil {
		return openedFile{}, fileError(name, err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, attachment.MaxImage+1))
	if err != nil {
		return openedFile{}, fileError(name, err)
	}
	return openedFile{path.Name(), info.Size(), start}, nil
}

// text returns what was read of the file as a model would be shown it.
func (f openedFile) text(masker *redact.Masker) (text string, isText bool) {
	content := f.start
	if len(content) > attachment.MaxImage {
		content = content[:attachment.MaxImage] // an even length, for UTF-16
	}
	decoded, err := edit.Decode(content, "")
	if err != nil {
		return "", false
	}
	return decoded.Shown(masker), true
}

func (s *Server) previewFile(ctx context.Context, in *api.OneFile) (api.Preview, error) {
	file, err := s.readFile(in.Workspace, in.Path)
	if err != nil {
		return api.Preview{}, err
	}
	preview := api.Preview{Path: file.name, Size: file.size, Kind: "binary"}
	if image := attachment.Image(file.start); image != nil && file.size <= attachment.MaxImage {
		preview.Kind, preview.Image = "image", image
	} else if text, isText := file.text(s.masker(ctx, nil)); isText {
		if preview.Truncated = len(text) > maxPreview; preview.Truncated {
			text = text[:maxPreview]
			if end := strings.LastIndexByte(text, '\n'); end >= 0 {
				text = text[:end+1]
			}
		}
		preview.Kind, preview.Text = "text", text
	}
	return preview, nil
}
