package server

import (
	"context"

	"ambit/internal/server/api"
	"ambit/internal/tool"
	"ambit/internal/tools/gittools"
	"ambit/internal/workspace/git"
)

func (s *Server) inRepository(ctx context.Context, dir string, do func(gittools.Config) error) error {
	w, err := openFolder(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := s.App.RequireTrust(ctx, w.Dir()); err != nil {
		return err
	}
	if _, err := s.App.Resolve(w, ".", true); err != nil {
		return err
	}
	return do(gittools.Config{Workspace: w, Git: git.New(w.Dir(), s.App.Environ), Masker: s.App.VaultMasker(ctx, nil)})
}

func (s *Server) getGitStatus(ctx context.Context, in *api.WorkspacePage) (api.GitStatus, error) {
	var status gittools.Status
	err := s.inRepository(ctx, in.Workspace, func(config gittools.Config) (err error) {
		status, err = gittools.ReadStatus(ctx, config)
		return err
	})
	page, err := paged(status.Files, err, in.Paging, func(file gittools.StatusFile) api.GitFile { return api.GitFile(file) })
	return api.GitStatus{Branch: status.Branch, Upstream: status.Upstream, Ahead: status.Ahead, Behind: status.Behind, Operation: status.Operation, Page: page}, err
}

func (s *Server) getGitDiff(ctx context.Context, in *api.GitDiff) (page api.Page[tool.FileChange], _ error) {
	position, err := in.Position()
	if err != nil {
		return page, err
	}
	err = s.inRepository(ctx, in.Workspace, func(config gittools.Config) error {
		query := gittools.DiffQuery{Path: in.Path, Staged: in.Scope != "unstaged", Unstaged: in.Scope != "staged", Offset: int(position), Limit: in.Limit}
		changes, next, err := gittools.ReadDiff(ctx, config, query)
		page = api.NewPage(changes, int64(next))
		return err
	})
	return page, err
}
