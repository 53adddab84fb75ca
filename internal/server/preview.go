package server

import (
	"context"
	"strings"

	"ambit/internal/server/api"
	"ambit/internal/workspace/attachment"
)

// maxPreview bounds the text of a preview.
const maxPreview = 1 << 20

func (s *Server) previewFile(ctx context.Context, in *api.OneFile) (api.Preview, error) {
	if err := requireAbsolute(in.Workspace); err != nil {
		return api.Preview{}, err
	}
	file, err := s.App.ReadFile(in.Workspace, in.Path)
	if err != nil {
		return api.Preview{}, err
	}
	preview := api.Preview{Path: file.Name, Size: file.Size, Kind: "binary"}
	if image := attachment.Image(file.Start); image != nil && file.Size <= attachment.MaxImage {
		preview.Kind, preview.Image = "image", image
	} else if text, isText := file.Text(s.App.VaultMasker(ctx, nil)); isText {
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
