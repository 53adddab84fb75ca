package server

import (
	"bufio"
	"context"
	"io"
	"os"
	"time"

	"ambit/internal/server/api"
	"ambit/internal/transfer"
)

// buffered gathers a download's many small writes.
func buffered(write func(context.Context, io.Writer) error) func(context.Context, io.Writer) error {
	return func(ctx context.Context, w io.Writer) error {
		buffer := bufio.NewWriterSize(w, 64<<10)
		if err := write(ctx, buffer); err != nil {
			return err
		}
		return buffer.Flush()
	}
}

func (s *Server) exportData(context.Context, *api.None) (download, error) {
	return download{jsonLines, "ambit-" + time.Now().Format(time.DateOnly) + ".jsonl", buffered(func(ctx context.Context, w io.Writer) error {
		_, err := s.App.Export(ctx, w) // the import's preview names what was left out
		return err
	})}, nil
}

// importData takes the upload in whole first, so that a slow one does not keep runs from writing.
func (s *Server) importData(ctx context.Context, in *upload) (none api.ImportReport, _ error) {
	file, err := os.CreateTemp(s.App.Home, "import-")
	if err != nil {
		return none, err
	}
	if os.Remove(file.Name()) != nil { // where an open file can lose its name, a crash leaves nothing
		defer os.Remove(file.Name())
	}
	defer file.Close()
	size, err := io.Copy(file, in.body)
	if err != nil {
		return none, err
	}
	added, err := s.App.Import(ctx, io.NewSectionReader(file, 0, size), transfer.ImportOptions(in.ImportOptions))
	item := func(i transfer.Item) api.ImportItem { return api.ImportItem(i) }
	return api.ImportReport{
		Conversations: added.Conversations, Existing: added.Existing, Goals: added.Goals, Prices: added.Prices, Automations: added.Automations,
		Added: each(added.Added, item), Kept: each(added.Kept, item), SignIn: each(added.SignIn, item), LeftOut: each(added.LeftOut, item),
		Permissions: each(added.Permissions, func(p transfer.Permission) api.Permission { return api.Permission(p) }),
	}, err
}
