package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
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
	if err := r.hideSecrets(ctx, e, &guard); err != nil || e.level == tool.SandboxOff {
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
			guard.ReadOnly = append(guard.ReadOnly, r.absolute(entry.Path))
		}
	}
	for _, dir := range r.writable() {
		guard.ReadOnly = append(guard.ReadOnly, filepath.Join(dir, ".assistant"), filepath.Join(dir, ".mcp.json"))
		if err := r.guardRepository(ctx, e, dir, &guard); err != nil {
			return guard, err
		}
	}
	return guard, nil
}

// guardRepository adds the folders of the repository that dir is in, its hooks, and the files that its configuration includes.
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
	config := filepath.Join(repo.CommonDir, "config")
	if content, _ := os.ReadFile(config); bytes.Contains(bytes.ToLower(content), []byte("[include")) {
		// Status 1 only says that there is none.
		listed, _ := client.Output(ctx, "config", "--file", config, "--null", "--type=path", "--get-regexp", `^include(if\..*)?\.path$`)
		for pair := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
			if _, included, found := strings.Cut(pair, "\n"); found && filepath.IsAbs(included) {
				guard.ReadOnly = append(guard.ReadOnly, filepath.Clean(included))
			} else if found {
				guard.ReadOnly = append(guard.ReadOnly, filepath.Join(repo.CommonDir, included))
			}
		}
	}
	return nil
}
