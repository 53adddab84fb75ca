package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

// inMainWorktree returns the folder that stands for dir in its repository's main
// working tree. That is dir itself, unless it lies in one from `git worktree add`.
func inMainWorktree(dir string) string {
	top := dir
	for !exists(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return dir
		}
		top = filepath.Dir(top)
	}
	pointer := filepath.Join(top, ".git")
	gitDir := readPath(pointer)
	// Any folder can claim to be a worktree, so the repository has to say so too.
	confirmed, _ := resolve(pointer)
	if filepath.Base(filepath.Dir(gitDir)) != "worktrees" || readPath(filepath.Join(gitDir, "gitdir")) != confirmed {
		return dir
	}
	main := filepath.Dir(filepath.Dir(gitDir))
	if filepath.Base(main) == ".git" {
		main = filepath.Dir(main)
	}
	if within(gitDir, top) || !exists(filepath.Join(gitDir, "../../HEAD")) {
		return dir
	}
	return filepath.Join(main, strings.TrimPrefix(dir, top))
}

// readPath returns where one of Git's files that hold a path leads, or "".
func readPath(file string) string {
	if !isFile(file) {
		return ""
	}
	content, _ := os.ReadFile(file) // an unreadable one leads nowhere
	path := strings.TrimPrefix(strings.TrimSpace(string(content)), "gitdir: ")
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	path, _ = resolve(filepath.Clean(path))
	return path
}
