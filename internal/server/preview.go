package server

import (
	"context"
	"io"
	"net/url"
	"path"
	"strings"

	"ambit/internal/app"
	"ambit/internal/document"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/workspace/attachment"
)

// maxPreview bounds the text of a preview.
const maxPreview = 1 << 20

// textLimit is higher for what is drawn from its text, since a part of that is of little use.
func textLimit(name string) int {
	switch strings.ToLower(path.Ext(name)) {
	case ".svg", ".html", ".htm":
		return attachment.MaxImage
	}
	return maxPreview
}

func (s *Server) shownFolders(ctx context.Context, in api.OneFile) (*app.ShownFolders, error) {
	if (in.Workspace == "") == (in.Conversation == "") {
		return nil, api.Fail(api.InvalidRequest, msg.New("api.file_place", "give either workspace or conversation"))
	}
	if in.Conversation != "" {
		return s.App.ShownInConversation(ctx, in.Conversation)
	}
	if err := requireAbsolute(in.Workspace); err != nil {
		return nil, err
	}
	return s.App.ShownInWorkspace(in.Workspace)
}

func (s *Server) previewFile(ctx context.Context, in *api.OneFile) (api.Preview, error) {
	folders, err := s.shownFolders(ctx, *in)
	if err != nil {
		return api.Preview{}, err
	}
	defer folders.Close()
	file, err := folders.Read(in.Path)
	if err != nil {
		return api.Preview{}, err
	}
	preview := api.Preview{Path: file.Name, Size: file.Size, Version: file.Version, Kind: "binary"}
	if image := attachment.Image(file.Start); image != nil && file.Size <= attachment.MaxImage {
		preview.Kind, preview.Image = "image", image
	} else if document.IsPDF(file.Name, file.Start) {
		preview.Kind = "pdf"
	} else if text, isText := file.Text(s.App.VaultMasker(ctx, nil)); isText {
		limit := textLimit(file.Name)
		if preview.Truncated = len(text) > limit || file.Size > attachment.MaxImage; preview.Truncated {
			text = text[:min(len(text), limit)]
			if end := strings.LastIndexByte(text, '\n'); end >= 0 {
				text = text[:end+1]
			}
		}
		preview.Kind, preview.Text = "text", text
	}
	return preview, nil
}

func (s *Server) previewPage(ctx context.Context, in *api.OnePage) (api.PagePreview, error) {
	folders, err := s.shownFolders(ctx, in.OneFile)
	if err != nil {
		return api.PagePreview{}, err
	}
	defer folders.Close()
	page, count, err := folders.ReadPage(ctx, in.Path, in.Page)
	preview := api.PagePreview{Pages: count, Text: page.Text, Masked: page.Masked}
	if len(page.Images) > 0 {
		preview.Image = &page.Images[0]
	}
	return preview, err
}

const anyBytes = "application/octet-stream"

func (s *Server) downloadFile(ctx context.Context, in *api.ScratchFile) (download, error) {
	c, err := s.conversation(ctx, in.ID)
	if err != nil {
		return download{}, err
	}
	file, err := s.App.OpenScratchFile(c, in.Path)
	if err != nil {
		return download{}, err
	}
	return download{anyBytes, url.PathEscape(path.Base(in.Path)), func(_ context.Context, w io.Writer) error {
		defer file.Close()
		_, err := io.Copy(w, file)
		return err
	}}, nil
}

func (s *Server) lookUpFiles(ctx context.Context, in *api.ConversationBody[api.FileNames]) (api.NamedFiles, error) {
	named := api.NamedFiles{Files: []api.NamedFile{}}
	folders, err := s.App.ShownInConversation(ctx, in.ID)
	if err != nil {
		return named, err
	}
	defer folders.Close()
	for _, name := range in.Body.Names {
		if file, err := folders.Find(name); err == nil {
			named.Files = append(named.Files, api.NamedFile{Name: name, Path: file.Name, Version: file.Version})
		}
	}
	return named, nil
}
