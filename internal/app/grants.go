package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// writeDir begins the grant of a further folder that a workspace's runs can change and undo. Unlike
// the sandbox's grants it holds for the file tools too, and cannot be given to a single command.
const writeDir = "write-dir:"

func isWriteDir(grant string) bool { return strings.HasPrefix(grant, writeDir) }

// WriteDirGrant returns that grant for a folder.
func WriteDirGrant(dir string) string { return writeDir + dir }

// NormalGrant returns a workspace's grant as it is stored. A relative folder starts from the workspace.
func NormalGrant(dir, text string) (string, error) {
	folder, found := strings.CutPrefix(strings.TrimSpace(text), writeDir)
	if !found {
		grant, err := sandbox.ParseGrant(text)
		return grant.String(), err
	}
	home, _ := os.UserHomeDir() // without one, ~ names no folder
	folder = workspace.Absolute(dir, proc.ExpandHome(strings.TrimSpace(folder), home))
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	return WriteDirGrant(folder), nil
}

// CheckGrants returns the grants as they are stored, if a workspace can be given all of them.
func (a *App) CheckGrants(ctx context.Context, dir string, texts ...string) (grants []string, _ error) {
	writable, err := a.grantedFolders(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, text := range texts {
		grant, err := NormalGrant(dir, text)
		if err != nil {
			return nil, err
		}
		if folder, found := strings.CutPrefix(grant, writeDir); found {
			writable, err = append(writable, folder), a.checkFurtherFolder(dir, folder)
		} else {
			parsed, _ := sandbox.ParseGrant(grant) // it has just been read
			err = parsed.CheckPlace(writable)
		}
		if err != nil {
			return nil, err
		}
		grants = append(grants, grant)
	}
	return grants, nil
}

func (a *App) checkFurtherFolder(dir, folder string) error {
	if _, inside := workspace.Within(dir, folder); inside {
		return msg.New("app.writable_already", "{folder} is in the workspace, so it can be changed already", folder)
	}
	_, err := a.WritableFolder(folder)
	return err
}

// WritableFolder returns the real path of a folder, if it may be added for changing.
func (a *App) WritableFolder(dir string) (string, error) {
	dir, err := RealFolder(dir)
	if err != nil {
		return "", err
	}
	data, _ := filepath.EvalSymlinks(a.Home) // it is open
	_, isData := workspace.Within(data, dir)
	if isData || dir == filepath.Dir(dir) || workspace.InGit(filepath.ToSlash(dir)) {
		return "", FolderError{dir, msg.New("app.not_writable", "{folder} cannot be added for changing, because it is the whole file system, or holds Ambit's or Git's own data. Name a project's folder", dir)}
	}
	if a.holdsHome(dir) || workspace.Sensitive(filepath.ToSlash(dir)+"/") {
		return "", FolderError{dir, msg.New("app.too_private", "{folder} cannot be added for changing, because it holds your home folder or credentials. Name a project's folder", dir)}
	}
	return dir, nil
}

func (a *App) holdsHome(dir string) bool {
	home, _ := filepath.EvalSymlinks(a.UserHome()) // without one, no folder holds it
	_, holds := workspace.Within(dir, home)
	return holds
}

// grantedFolders lists the folders that a workspace has been granted, and that are still there under their own names.
// One of Ambit's worktrees has none, since it must leave the user's checkout alone.
func (a *App) grantedFolders(ctx context.Context, dir string) (folders []string, _ error) {
	grants, err := a.Store.Grants(ctx, dir)
	if err != nil || !slices.ContainsFunc(grants, isWriteDir) {
		return nil, err
	}
	if source, err := a.Store.SourceWorkspace(ctx, dir); err != nil || source != dir {
		return nil, err
	}
	for _, grant := range grants {
		if folder, found := strings.CutPrefix(grant, writeDir); found {
			if now, err := a.WritableFolder(folder); err == nil && now == folder {
				folders = append(folders, folder)
			}
		}
	}
	return folders, nil
}

// checkGranted fails once the user has moved or taken back a further folder that the tools were made with.
func (rt *toolRuntime) checkGranted(ctx context.Context) error {
	if i := slices.IndexFunc(rt.folder.WritableRoots(), replaced); i >= 0 && len(rt.folder.Writable()) > 0 {
		return errors.New(rt.folder.WritableRoots()[i].Name() + " has been moved or removed. Stop, and say what is left")
	}
	if rt.granted == "" {
		return nil
	}
	now, err := rt.app.grantedFolders(ctx, rt.workspace)
	if err == nil && slices.ContainsFunc(rt.granted.paths(), func(folder string) bool { return !slices.Contains(now, folder) }) {
		return errors.New("the user has taken back a folder that this run could change. Stop, and say what is left")
	}
	return err
}

// RepositoryToOffer returns the top of the repository of which a workspace's runs can change only a part, if any.
// One that holds the user's home, or that ignores the workspace, is no project of theirs.
func (a *App) RepositoryToOffer(ctx context.Context, dir string) string {
	nearest := nearestRepository(dir)
	if nearest == "" || nearest == dir {
		return ""
	}
	granted, _ := a.grantedFolders(ctx, dir) // the run reports a store that cannot be read
	ruledOut := func(top string) bool { return a.holdsHome(top) || slices.Contains(granted, top) }
	if ruledOut(nearest) {
		return ""
	}
	client := git.New(dir, a.Environ)
	repo, err := client.Repo(ctx)
	if err != nil || repo.Prefix == "" || ruledOut(repo.Top) {
		return ""
	}
	if _, notIgnored := client.Output(ctx, "check-ignore", "--quiet", "."); notIgnored == nil {
		return ""
	}
	return repo.Top
}

// nearestRepository returns dir or the nearest folder above it that holds a .git, if any, without running Git.
func nearestRepository(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}
