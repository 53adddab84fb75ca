package server

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ambit/internal/app"
	"ambit/internal/policy"
	"ambit/internal/server/api"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

func (s *Server) describeWorkspace(ctx context.Context, dir string) (api.Workspace, error) {
	_, gone := os.Stat(dir)
	described := api.Workspace{Path: dir, Name: filepath.Base(dir), Grants: []string{}, Missing: gone != nil}
	trust, err := s.App.Store.Trust(ctx, dir)
	if errors.Is(err, store.ErrNotFound) {
		return described, nil
	} else if err != nil {
		return described, err
	}
	grants, err := s.App.Store.Grants(ctx, dir)
	described.Trusted, described.Approval, described.Sandbox, described.Grants = true, policy.Approval(trust.Approval), tool.Sandbox(trust.Sandbox), api.List(grants)
	return described, err
}

func (s *Server) trustedFolder(ctx context.Context, dir string) (string, error) {
	dir, err := realFolder(dir)
	if err != nil {
		return "", err
	}
	return dir, s.App.RequireTrust(ctx, dir)
}

func (s *Server) listWorkspaces(ctx context.Context, in *api.Paging) (api.Page[api.Workspace], error) {
	var failed error
	trusted, err := s.App.Store.Trusted(ctx)
	page, err := paged(trusted, err, *in, func(trust store.Trust) api.Workspace {
		described, err := s.describeWorkspace(ctx, trust.Workspace)
		failed = errors.Join(failed, err)
		return described
	})
	return page, errors.Join(err, failed)
}

func (s *Server) reviewWorkspace(ctx context.Context, in *api.InWorkspace) (review api.WorkspaceReview, _ error) {
	w, err := openFolder(in.Workspace)
	if err != nil {
		return review, err
	}
	defer w.Close()
	if review.Workspace, err = s.describeWorkspace(ctx, w.Dir()); err != nil {
		return review, err
	}
	entries, err := fs.ReadDir(w.Root().FS(), ".")
	if err != nil {
		return review, badFolder(w.Dir(), err)
	}
	review.Repository, review.Steering, review.Sensitive = isRepository(w.Dir()), named(entries, workspace.IsControlFile), named(entries, workspace.Sensitive)
	if err := s.reviewInstructions(ctx, w, &review); err != nil {
		return review, err
	}
	review.PartOf, review.Recommended = s.App.RepositoryToOffer(ctx, w.Dir()), policy.ApproveAsk
	review.BestSandbox, review.SandboxProblemMsg, err = s.App.SandboxLevel(ctx, w.Dir())
	review.SandboxProblem = review.SandboxProblemMsg.Error()
	if review.BestSandbox == tool.SandboxFull {
		review.Recommended = policy.ApproveAuto
	}
	return review, withCode(api.InvalidFolder, err)
}

// named lists the entries for which a test of paths holds. A folder's name ends in a slash.
func named(entries []fs.DirEntry, test func(string) bool) []string {
	names := each(entries, func(entry fs.DirEntry) string {
		if entry.IsDir() {
			return entry.Name() + "/"
		}
		return entry.Name()
	})
	return slices.DeleteFunc(names, func(name string) bool { return workspace.InGit(name) || !test(name) })
}

func (s *Server) trustWorkspace(ctx context.Context, in *api.WorkspaceBody[api.Trust]) (api.Workspace, error) {
	dir, err := realFolder(in.Workspace)
	if err == nil {
		err = s.App.SetTrust(ctx, dir, app.Trust{Approval: in.Body.Approval, Sandbox: in.Body.Sandbox})
	}
	if err != nil {
		return api.Workspace{}, err
	}
	return s.describeWorkspace(ctx, dir)
}

func (s *Server) revokeTrust(ctx context.Context, in *api.InWorkspace) (api.None, error) {
	return api.None{}, missing("trusted folder", s.App.RevokeTrust(ctx, listedFolder(in.Workspace)))
}

func (s *Server) addGrant(ctx context.Context, in *api.WorkspaceBody[api.NewGrant]) (none api.Workspace, _ error) {
	dir, err := s.trustedFolder(ctx, in.Workspace)
	if err != nil {
		return none, err
	}
	grants, err := s.App.CheckGrants(ctx, dir, in.Body.Grant)
	if err != nil {
		return none, withCode(api.InvalidGrant, err)
	}
	if err := s.App.Store.AddGrant(ctx, dir, grants[0]); err != nil {
		return none, err
	}
	return s.describeWorkspace(ctx, dir)
}

func (s *Server) removeGrant(ctx context.Context, in *api.OneGrant) (api.None, error) {
	return api.None{}, missing("grant", s.App.Store.RemoveGrant(ctx, listedFolder(in.Workspace), in.Grant))
}
