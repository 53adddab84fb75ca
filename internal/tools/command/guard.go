package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// guard says what a command must leave alone, from what its checkpoint saw. The
// secrets that it will be able to read are given to the masker.
func (r *Runner) guard(ctx context.Context, e *execution) (sandbox.Guard, error) {
	tree := e.checkpoint.Tree()
	hidden, readable := r.sortSensitive(ctx, tree, e.profile.Values(sandbox.GrantFile))
	opened := e.readable
	if r.config.Readable != nil {
		opened = slices.Concat(opened, r.config.Readable())
	}
	hidden = slices.Concat(hidden, r.addedSensitive(), SensitiveUnder(opened))
	if e.level != tool.SandboxFull {
		readable = append(readable, hidden...)
	}
	r.secrets.addFiles(readable)
	if e.level == tool.SandboxOff {
		return sandbox.Guard{}, nil
	}

	guard := sandbox.Guard{Hidden: hidden, ReadablePaths: opened, GitWritable: e.gitWritable, ReadOnly: []string{r.absolute(".assistant"), r.absolute(".mcp.json")}}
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
	err := r.guardRepository(ctx, e, &guard)
	return guard, err
}

// sortSensitive returns the absolute paths to hide, and those that stay readable because they are tracked or granted.
func (r *Runner) sortSensitive(ctx context.Context, tree change.Tree, granted []string) (hidden, readable []string) {
	var sort func(entry change.TreeEntry)
	sort = func(entry change.TreeEntry) {
		abs := r.absolute(entry.Path)
		opens := func(grant string) bool { return workspace.Under(entry.Path, grant) }
		opensPart := func(grant string) bool { return workspace.Under(grant, entry.Path) }
		switch {
		case slices.ContainsFunc(granted, opens) || r.tracked(ctx, entry):
			readable = append(readable, abs)
		case isEnvironment(abs):
			for _, inner := range SensitiveUnder([]string{abs}) {
				rel, _ := r.relative(inner)
				sort(change.TreeEntry{Path: rel})
			}
		case entry.Type.IsDir() && slices.ContainsFunc(granted, opensPart):
			children, _ := os.ReadDir(abs) // what Ambit cannot list, a command cannot either
			for _, child := range children {
				sort(change.TreeEntry{Path: path.Join(entry.Path, child.Name()), Type: child.Type()})
			}
		case entry.Type&fs.ModeSymlink != 0:
			// Only a file of the workspace: hiding a link's target must not take away a toolchain.
			if place, err := r.config.Workspace.Resolve(entry.Path); err == nil && place.Rel != "." {
				hidden = append(hidden, place.Abs)
			}
		default:
			hidden = append(hidden, abs)
		}
	}
	for _, entry := range tree.Sensitive {
		sort(entry)
	}
	// A granted link opens what it leads to.
	return slices.DeleteFunc(hidden, func(abs string) bool {
		return slices.ContainsFunc(granted, func(grant string) bool {
			place, err := r.config.Workspace.Resolve(grant)
			return err == nil && place.Abs == abs
		})
	}), readable
}

// tracked also holds for a link to a tracked file, as when .env leads to .env.example.
func (r *Runner) tracked(ctx context.Context, entry change.TreeEntry) bool {
	if entry.Type&fs.ModeSymlink == 0 {
		return entry.Tracked
	}
	place, err := r.config.Workspace.Resolve(entry.Path)
	if err != nil || place.ReadOnly || r.config.Git == nil {
		return false
	}
	listed, _ := r.config.Git.Output(ctx, "ls-files", "--", ":(literal)"+place.Rel) // outside a repository nothing is tracked
	return len(listed) > 0
}

// guardRepository adds the repository's folders, its hooks, and the files that its configuration includes.
func (r *Runner) guardRepository(ctx context.Context, e *execution, guard *sandbox.Guard) error {
	if r.config.Git == nil {
		return nil
	}
	repo, err := r.config.Git.Repo(ctx)
	if errors.Is(err, git.ErrNoRepo) {
		return nil
	} else if err != nil {
		return fmt.Errorf("the command was not run, because Git could not say which of its files to protect: %w", err)
	}
	guard.GitDirs = []string{repo.CommonDir, repo.GitDir}
	if repo.Prefix != "" {
		// In a linked working tree this is the file that leads to GitDir.
		guard.GitDirs = append(guard.GitDirs, filepath.Join(repo.Top, ".git"))
		dir := repo.Top
		for name := range strings.SplitSeq(strings.TrimSuffix(repo.Prefix, "/"), "/") {
			e.above = append(e.above, dir)
			guard.ReadableFiles = append(guard.ReadableFiles, filepath.Join(dir, ".gitignore"), filepath.Join(dir, ".gitattributes"))
			dir = filepath.Join(dir, name)
		}
	}
	if repo.HooksDir != r.config.Workspace.Dir() && repo.HooksDir != repo.Top {
		guard.Hooks = repo.HooksDir
	}
	config := filepath.Join(repo.CommonDir, "config")
	if content, _ := os.ReadFile(config); bytes.Contains(bytes.ToLower(content), []byte("[include")) {
		// Status 1 only says that there is none.
		listed, _ := r.config.Git.Output(ctx, "config", "--file", config, "--null", "--type=path", "--get-regexp", `^include(if\..*)?\.path$`)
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
