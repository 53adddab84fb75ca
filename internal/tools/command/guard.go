package command

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// guard says what a command must leave alone, from what its checkpoint saw. The
// secrets that it will be able to read are given to the masker.
func (r *Runner) guard(ctx context.Context, e *execution) (sandbox.Guard, error) {
	tree := e.checkpoint.Tree()
	opened := e.readable
	if r.config.Readable != nil {
		opened = slices.Concat(opened, r.config.Readable())
	}
	guard := sandbox.Guard{ReadablePaths: opened, GitWritable: e.gitWritable}
	if err := r.hideSecrets(ctx, e, tree, &guard); err != nil || e.level == tool.SandboxOff {
		return sandbox.Guard{}, err
	}
	for _, entry := range tree.Git {
		guard.ReadOnly = append(guard.ReadOnly, r.absolute(entry.Path))
	}
	for _, folder := range tree.ReadOnly {
		guard.ReadOnly = append(guard.ReadOnly, r.absolute(folder))
	}
	for _, bare := range tree.Bare {
		for _, name := range []string{"config", "commondir", "hooks"} {
			guard.ReadOnly = append(guard.ReadOnly, r.absolute(path.Join(bare, name)))
		}
	}
	for _, entry := range tree.ControlFiles {
		if name := strings.ToLower(path.Base(entry.Path)); e.tainted || name == ".assistant" || name == ".mcp.json" {
			e.controls = append(e.controls, r.absolute(entry.Path))
		}
	}
	for _, dir := range r.writable() {
		e.controls = append(e.controls, filepath.Join(dir, ".assistant"), filepath.Join(dir, ".mcp.json"))
		if err := r.guardRepository(ctx, e, dir, &guard); err != nil {
			return guard, err
		}
	}
	r.guardNestedHooks(ctx, e)
	guard.ReadOnly = append(guard.ReadOnly, e.controls...)
	return guard, nil
}

// guardNestedHooks adds the controls of the first few repositories inside the writable folders.
func (r *Runner) guardNestedHooks(ctx context.Context, e *execution) {
	count := 0
	for _, entry := range e.checkpoint.Tree().Git {
		top := r.absolute(path.Dir(entry.Path))
		if r.config.Git == nil || count == maxNestedRepositories || !entry.Type.IsDir() || slices.Contains(r.writable(), top) {
			continue
		}
		count++
		controls, _ := r.config.Git.In(top).Controls(ctx) // what Git cannot use runs no hooks
		e.controls = append(e.controls, controls...)
	}
}

// guardRepository adds the folders of the repository that dir is in, and what decides which programs Git runs there.
func (r *Runner) guardRepository(ctx context.Context, e *execution, dir string, guard *sandbox.Guard) error {
	if r.config.Git == nil {
		return nil
	}
	client := r.config.Git.In(dir)
	repo, err := client.Repo(ctx)
	if errors.Is(err, git.ErrNoRepo) {
		return nil
	} else if err != nil {
		return fmt.Errorf("the command was not run, because Git could not say which of its files to protect: %w", err)
	}
	gitDirs, above := []string{repo.CommonDir, repo.GitDir}, []string(nil)
	if repo.Prefix != "" {
		// In a linked working tree this is the file that leads to GitDir.
		gitDirs = append(gitDirs, filepath.Join(repo.Top, ".git"))
		at := repo.Top
		for name := range strings.SplitSeq(strings.TrimSuffix(repo.Prefix, "/"), "/") {
			above = append(above, at)
			guard.ReadableFiles = append(guard.ReadableFiles, filepath.Join(at, ".gitignore"), filepath.Join(at, ".gitattributes"))
			at = filepath.Join(at, name)
		}
	}
	switch {
	case dir == r.config.Workspace.Dir():
		guard.GitDirs, e.above = gitDirs, above
	case e.gitWritable: // that is for the workspace's repository alone
		guard.ReadOnly = append(guard.ReadOnly, gitDirs...)
	default:
		guard.GitDirs = append(guard.GitDirs, gitDirs...)
	}
	if repo.HooksDir != dir && repo.HooksDir != repo.Top {
		guard.Hooks = append(guard.Hooks, repo.HooksDir)
	}
	// Git skips a hook that it cannot see. The rest of a folder that only the repository names stays out of view.
	if !workspace.Under(repo.HooksDir, repo.CommonDir) {
		guard.ReadableFiles = append(guard.ReadableFiles, repo.Installed()...)
	}
	controls, err := client.Controls(ctx)
	e.controls = append(e.controls, controls...)
	return err
}
