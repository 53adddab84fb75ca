package server

import (
	"bufio"
	"context"
	"io"
	"os"
	"time"

	"ambit/internal/history"
	"ambit/internal/server/api"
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
		return history.Export(ctx, s.App.Store, w)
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
	added, err := history.Import(ctx, s.App.Store, io.NewSectionReader(file, 0, size), history.ImportOptions(in.ImportOptions))
	if err == nil {
		err = s.App.RefreshQueues(ctx)
	}
	return api.ImportReport{
		Conversations: added.Conversations, Existing: added.Existing, Prices: added.Prices, Automations: added.Automations,
		Permissions: each(added.Permissions, func(p history.Permission) api.Permission { return api.Permission(p) }),
	}, err
}
