package gitcopy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Worktrees returns the working trees whose HEAD, refs, index or stash some changes may touch, the outer ones first.
func (c *Copy) Worktrees(changes []Change) []string {
	var gitDirs, tops []string
	for _, change := range changes {
		gitDir, name := c.locate(change.Path)
		gitDirs = append(gitDirs, gitDir)
		if name == "packed-refs" || strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "reftable/") {
			// The branch may be checked out in any of them.
			gitDirs = append(gitDirs, c.linkedTo(gitDir)...)
		}
	}
	slices.Sort(gitDirs)
	for _, gitDir := range slices.Compact(gitDirs) {
		if top := c.worktreeOf(gitDir); top != "" {
			tops = append(tops, top)
		}
	}
	slices.Sort(tops)
	return slices.Compact(tops)
}

// linkedTo lists the Git folders of a repository's linked working trees.
func (c *Copy) linkedTo(gitDir string) (linked []string) {
	entries, _ := os.ReadDir(filepath.Join(c.Real, gitDir, "worktrees")) // most repositories have none
	for _, entry := range entries {
		linked = append(linked, path.Join(gitDir, "worktrees", entry.Name()))
	}
	return linked
}

// worktreeOf returns the working tree through which a real Git folder is reached, or "" if it has none inside the Repository's.
func (c *Copy) worktreeOf(gitDir string) string {
	folder := path.Join(c.Real, gitDir)
	if gitDir == "." || folder == c.Repository.GitDir {
		return c.Repository.Top
	}
	// What cannot be read names no working tree.
	line, _ := os.ReadFile(folder + "/gitdir")
	config, _ := os.ReadFile(folder + "/config")
	for _, s := range readSettings(config) {
		if s.key == "core.worktree" {
			line = []byte(s.value)
		}
	}
	if !c.isInside(gitDir, line) {
		return ""
	}
	top := leadsTo(folder, line)
	pointer, _ := os.ReadFile(top + "/.git")
	if target, isPointer := strings.CutPrefix(string(pointer), "gitdir: "); !isPointer || leadsTo(top, []byte(target)) != folder {
		return ""
	}
	return top
}

// leadsTo returns the folder that a one-line file names, which may be relative to base.
func leadsTo(base string, line []byte) string {
	target := strings.TrimSuffix(strings.TrimSuffix(string(line), "\n"), "/.git")
	if path.IsAbs(target) {
		return target
	}
	return path.Join(base, target)
}

// losesHistory says that a change replaces refs of a submodule that is not checked out, where undo cannot record them.
func (r *reviewer) losesHistory(gitDir, name string, change Change) bool {
	holdsRefs := name == "packed-refs" || name == stashLog || strings.HasPrefix(name, "reftable/") ||
		strings.HasPrefix(name, "refs/") && !strings.HasPrefix(name, "refs/remotes/")
	shadows := strings.HasPrefix(name, "refs/") && exists(filepath.Join(r.Real, gitDir, "packed-refs"))
	return holdsRefs && (change.Before.Exists || shadows) && r.worktreeOf(gitDir) == ""
}

const stashLog = "logs/refs/stash"
