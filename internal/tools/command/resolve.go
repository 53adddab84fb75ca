package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"ambit/internal/proc"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// Resolve returns the program that argv names in the folder dir, with the PATH of environ.
func Resolve(argv []string, dir string, environ []string) (tool.Program, error) {
	if len(argv) == 0 || argv[0] == "" {
		return tool.Program{}, errors.New(`argv names no program. Give one and its arguments, as in ["go", "test", "./..."]`)
	}
	path, err := proc.LookPath(argv[0], dir, environ)
	if err != nil {
		return tool.Program{}, unresolved(argv[0], err)
	}
	return tool.Program{Executable: path, Argv: argv}, nil
}

// Resolve is the function of that name as run_command uses it. dir is relative
// to the workspace, or absolute; empty for its root.
func (r *Runner) Resolve(argv []string, dir string) (tool.Program, error) {
	place, err := r.folder(dir)
	if err != nil {
		return tool.Program{}, err
	}
	return Resolve(argv, place.Abs, r.config.Sandbox.Environ())
}

func unresolved(name string, err error) error {
	shown := proc.Join([]string{name})
	switch {
	case strings.ContainsAny(name, " |&;<>"):
		return fmt.Errorf("there is no program named %s. Give each word as its own element of argv, or use script for a shell's syntax", shown)
	case strings.Contains(name, "="):
		return fmt.Errorf("there is no program named %s. Set variables with env", shown)
	case isBuiltin(name):
		return fmt.Errorf("%s is part of the shell, not a program. Use script, or cwd to choose the folder", shown)
	case errors.Is(err, proc.ErrNotFound):
		return fmt.Errorf("%s is not on PATH. Check the name, or give its path (./%s for one in the working folder)", shown, shown)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s is not executable. Name its interpreter first, or run chmod +x on it", shown)
	}
	return fmt.Errorf("%s cannot be run: %w. A relative path starts from cwd", shown, workspace.Cause(err))
}

// folder resolves a working directory, which must be in bounds.
func (r *Runner) folder(name string) (workspace.Path, error) {
	place, err := r.config.Workspace.Resolve(cmp.Or(name, "."))
	if err != nil {
		return place, fmt.Errorf("cwd: %w", err)
	}
	info, err := place.Root.Stat(filepath.FromSlash(place.Rel))
	if err != nil {
		return place, fmt.Errorf("cwd %s: %w. Name an existing folder of the workspace", proc.EscapeInvisible(name), workspace.Cause(err))
	}
	if !info.IsDir() {
		return place, fmt.Errorf("cwd %s is not a folder", proc.EscapeInvisible(name))
	}
	return place, nil
}

// shell finds the user's bash, or else sh, but never one that a command could have written.
func (r *Runner) shell() (string, error) {
	for _, name := range []string{"bash", "sh"} {
		for _, dir := range filepath.SplitList(proc.Getenv(r.config.Sandbox.Environ(), "PATH")) {
			if _, inside := r.relative(dir); inside {
				continue
			}
			if path, err := proc.LookPath(name, "", []string{"PATH=" + dir}); err == nil {
				return path, nil
			}
		}
	}
	return "", errors.New("a script needs bash or sh, and neither is on PATH. Use argv")
}

// relative returns the name of an absolute path, and whether that lies in a folder that runs can change.
func (r *Runner) relative(path string) (string, bool) { return r.config.Workspace.WritableName(path) }

func (r *Runner) absolute(name string) string {
	return workspace.Absolute(r.config.Workspace.Dir(), name)
}

// writable lists the workspace, and then the added folders that can be changed.
func (r *Runner) writable() []string {
	return append([]string{r.config.Workspace.Dir()}, r.config.Workspace.Writable()...)
}
