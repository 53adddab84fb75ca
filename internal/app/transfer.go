package app

import (
	"context"
	"io"

	"ambit/internal/transfer"
)

func (a *App) transferHome(ctx context.Context) transfer.Home {
	library, _ := a.library(ctx, nil, nil) // the default roots serve if the user's cannot be read
	return transfer.Home{Store: a.Store, Providers: a.Providers, MCP: a.MCP(), Library: library, Masker: a.VaultMasker(ctx, nil), Scratch: a.ScratchDir}
}

// Export writes all of the user's data but saved keys and undo data. It returns what else had to be left out.
func (a *App) Export(ctx context.Context, w io.Writer) ([]transfer.Item, error) {
	return a.transferHome(ctx).Export(ctx, w)
}

// Import adds an export to the data folder.
func (a *App) Import(ctx context.Context, source io.Reader, options transfer.ImportOptions) (transfer.Report, error) {
	report, err := a.transferHome(ctx).Import(ctx, source, options)
	if err == nil {
		err = a.RefreshQueues(ctx)
	}
	return report, err
}
