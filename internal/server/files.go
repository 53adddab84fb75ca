package server

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/app"
	"ambit/internal/server/api"
	"ambit/internal/workspace"
	"ambit/internal/workspace/fuzzy"
	"ambit/internal/workspace/git"
)

// maxFound is how far the pages of a search for files go.
const maxFound = 1000

// gitFor returns nil for an untrusted folder, where nothing is run.
func (s *Server) gitFor(ctx context.Context, dir string) *git.Client {
	if s.App.RequireTrust(ctx, dir) != nil {
		return nil
	}
	return git.New(dir, s.App.Environ)
}

func (s *Server) listFiles(ctx context.Context, in *api.Tree) (none api.Page[api.TreeEntry], _ error) {
	w, err := openFolder(in.Workspace)
	if err != nil {
		return none, err
	}
	defer w.Close()
	dir, err := s.App.Resolve(w, in.Path, true)
	if err != nil {
		return none, err
	}
	entries, err := dir.ReadDir()
	if err != nil {
		return none, app.FileError{Name: in.Path, Err: err}
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return workspace.InGit(entry.Name()) })
	slices.SortFunc(entries, foldersFirst)
	page, err := paged(entries, nil, in.Paging, func(entry fs.DirEntry) api.TreeEntry { return s.describeEntry(dir, entry) })
	if client := s.gitFor(ctx, w.Dir()); client != nil {
		markIgnored(ctx, client, page.Items)
	}
	return page, err
}

func foldersFirst(a, b fs.DirEntry) int {
	switch {
	case a.IsDir() == b.IsDir():
		return compareNames(a.Name(), b.Name())
	case a.IsDir():
		return -1
	}
	return 1
}

func (s *Server) describeEntry(dir workspace.Path, entry fs.DirEntry) api.TreeEntry {
	path := dir.Join(entry.Name())
	described := api.TreeEntry{Name: entry.Name(), Path: path.Rel, Kind: "other", Sensitive: s.App.Sensitive(path, entry.IsDir())}
	switch entry.Type() {
	case fs.ModeDir:
		described.Kind = "folder"
	case fs.ModeSymlink:
		described.Kind = "link"
	case 0:
		described.Kind = "file"
		if info, err := entry.Info(); err == nil {
			described.Size = info.Size()
		}
	}
	return described
}

// markIgnored marks nothing where Git cannot say.
func markIgnored(ctx context.Context, client *git.Client, entries []api.TreeEntry) {
	var asked, answer strings.Builder
	for _, entry := range entries {
		asked.WriteString("./" + entry.Path + "\x00") // so that no name is taken for a pathspec's magic
	}
	_ = client.Run(ctx, strings.NewReader(asked.String()), &answer, "check-ignore", "-z", "--stdin")
	ignored := strings.Split(answer.String(), "\x00")
	for i, entry := range entries {
		entries[i].Ignored = slices.Contains(ignored, "./"+entry.Path)
	}
}

func (s *Server) findFiles(ctx context.Context, in *api.Find) (none api.Page[api.FoundFile], _ error) {
	dir, err := realFolder(in.Workspace)
	if err != nil {
		return none, err
	}
	position, err := in.Position()
	if err != nil {
		return none, err
	}
	index, err := s.files.Index(ctx, dir, func(ctx context.Context) ([]string, error) { return s.App.FindableFiles(ctx, dir) })
	if err != nil {
		return none, err
	}
	wanted := min(int(min(position, maxFound))+in.Limit+1, maxFound)
	return paged(index.Find(in.Query, wanted), nil, in.Paging, func(match fuzzy.Match) api.FoundFile {
		var pieces []string
		from := 0
		for _, at := range match.At {
			_, size := utf8.DecodeRuneInString(match.Shown[at:])
			pieces, from = append(pieces, match.Shown[from:at], match.Shown[at:at+size]), at+size
		}
		return api.FoundFile{Path: match.Path, Spans: spans(append(pieces, match.Shown[from:]))}
	})
}
