package server

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/app"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/workspace"
)

func badFolder(dir string, err error) error {
	return api.Fail(api.InvalidFolder, err).With(api.Params{Name: dir})
}

// requireAbsolute refuses a folder whose meaning would depend on where the server was started.
func requireAbsolute(dir string) error {
	if !filepath.IsAbs(dir) {
		return api.Fail(api.InvalidFolder, msg.New("api.relative_path", "{path} is not an absolute path", dir)).With(api.Params{Name: dir})
	}
	return nil
}

// openFolder opens a folder that a client named. Nothing in it is read or run.
func openFolder(dir string) (*workspace.Workspace, error) {
	if err := requireAbsolute(dir); err != nil {
		return nil, err
	}
	return app.OpenWorkspace(dir)
}

func realFolder(dir string) (string, error) {
	w, err := openFolder(dir)
	if err != nil {
		return "", err
	}
	return w.Dir(), w.Close()
}

// listedFolder is realFolder, except that a folder which is gone is named as it was listed.
func listedFolder(dir string) string {
	if resolved, err := realFolder(dir); err == nil {
		return resolved
	}
	return dir
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

func compareNames(a, b string) int {
	if order := strings.Compare(strings.ToLower(a), strings.ToLower(b)); order != 0 {
		return order
	}
	return strings.Compare(a, b)
}

func (s *Server) listFolders(_ context.Context, in *api.Browse) (listing api.FolderListing, err error) {
	dir := cmp.Or(in.Path, s.App.UserHome())
	if listing.Path, err = realFolder(dir); err != nil {
		return listing, err
	}
	if parent := filepath.Dir(listing.Path); parent != listing.Path {
		listing.Parent = parent
	}
	entries, err := os.ReadDir(listing.Path)
	if err != nil {
		return listing, badFolder(dir, err)
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return !in.Hidden && strings.HasPrefix(entry.Name(), ".") || !leadsToFolder(listing.Path, entry)
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return compareNames(a.Name(), b.Name()) })
	listing.Page, err = paged(entries, nil, in.Paging, func(entry fs.DirEntry) api.Folder {
		path := filepath.Join(listing.Path, entry.Name())
		return api.Folder{Name: entry.Name(), Path: path, Repository: isRepository(path)}
	})
	return listing, err
}

func leadsToFolder(dir string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(filepath.Join(dir, entry.Name()))
	return err == nil && info.IsDir()
}
