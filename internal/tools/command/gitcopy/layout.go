package gitcopy

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// locate splits a path into the Git folder that holds it, which may be a submodule's or a worktree's, and its name there.
func (c *Copy) locate(rel string) (gitDir, name string) {
	gitDir, name = ".", rel
	for {
		kind, rest, _ := strings.Cut(name, "/")
		length := 0
		switch kind {
		case "worktrees":
			length = strings.IndexByte(rest, '/') + 1
		case "modules":
			// A submodule's name may have slashes. The real folder decides, so that a command cannot move the boundary.
			length = cmp.Or(moduleName(filepath.Join(c.Real, gitDir, kind), rest), moduleName(filepath.Join(c.Dir, gitDir, kind), rest))
		}
		if length == 0 {
			return gitDir, name
		}
		gitDir, name = path.Join(gitDir, kind, rest[:length]), rest[length:]
	}
}

// moduleName returns the length, with its slash, of the first folder on a path that holds a HEAD, or 0.
func moduleName(modules, rel string) int {
	for i := range len(rel) {
		if rel[i] == '/' && exists(filepath.Join(modules, rel[:i], "HEAD")) {
			return i + 1
		}
	}
	return 0
}

// parentOf returns the Git folder whose submodule or worktree another is.
func (c *Copy) parentOf(gitDir string) (parent string, isWorktree bool) {
	parent, name := c.locate(gitDir)
	return parent, strings.HasPrefix(name, "worktrees/")
}

// kind is what becomes of a changed file.
type kind int

const (
	dropped kind = iota
	// private files stay in the Copy. They are of extensions, or of worktrees that only the sandbox has.
	private
	object
	applicable
)

var (
	stateName  = lazyRegexp(`^(?:[A-Z][A-Z_]*|index|sharedindex\.[0-9a-f]+|packed-refs|shallow|description)$`)
	objectName = lazyRegexp(`^(?:objects/(?:[0-9a-f]{2}/[0-9a-f]{38}(?:[0-9a-f]{24})?|pack/pack-[0-9a-f]+\.pack)|lfs/objects/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{64})$`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// isState says that a file at the top of a Git folder only tells where the repository stands.
func isState(name string) bool { return stateName().MatchString(name) }

// isExpendable says that nothing is lost if someone else's version of a file stays.
func isExpendable(name string) bool {
	return strings.HasPrefix(name, "logs/") || strings.HasPrefix(name, "refs/remotes/") || strings.HasPrefix(name, "rr-cache/") ||
		slices.Contains([]string{"FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG"}, name)
}

func (r *reviewer) kindOf(rel string) kind {
	if r.Repository == nil {
		return applicable
	}
	gitDir, name := r.locate(rel)
	top, _, nested := strings.Cut(name, "/")
	switch {
	case r.lostWorktree(gitDir) != "":
		r.warn(msg.New("git.worktree_lost", "The working tree at {path} was not kept, and neither was uncommitted work outside the writable folders. Its commits were. Add one inside the repository or in $TMPDIR, or set unsandboxed", r.lostWorktree(gitDir)))
		r.Dropped = true
		return dropped
	case objectName().MatchString(name):
		return object
	case name == "objects/info/alternates" || rel == excludesFile:
		return private
	case top == "objects" || strings.HasSuffix(name, ".lock") || name == "gc.pid":
		return dropped
	case r.isSandboxWorktree(gitDir) || strings.HasPrefix(name, "logs/refs/remotes/") || name == "info/refs":
		return private
	case nested && top != "modules" && top != "worktrees" && slices.Contains(mirroredFolders, top):
		return applicable
	case isState(name) || slices.Contains([]string{"config", "config.worktree", "commondir", "gitdir", "locked"}, name):
		return applicable
	}
	return private
}

// isSandboxWorktree says that a Git folder is, or lies in, that of a new worktree outside the repository's own.
func (r *reviewer) isSandboxWorktree(gitDir string) bool {
	if gitDir == "." || exists(filepath.Join(r.Real, gitDir)) {
		return false
	}
	parent, isWorktree := r.parentOf(gitDir)
	if isWorktree {
		pointer, _ := readFile(r.root, gitDir+"/gitdir", maxPointer)
		return !r.isInside(gitDir, pointer)
	}
	return r.isSandboxWorktree(parent)
}

// lostWorktree returns the place of a new worktree that has ended with the command, if a Git folder is its own or lies in that.
// Its record would keep its branch checked out.
func (r *reviewer) lostWorktree(gitDir string) string {
	if !r.isSandboxWorktree(gitDir) {
		return ""
	}
	if parent, isWorktree := r.parentOf(gitDir); !isWorktree {
		return r.lostWorktree(parent)
	}
	pointer, err := readFile(r.root, gitDir+"/gitdir", maxPointer)
	if top := leadsTo(path.Join(r.Real, gitDir), pointer); err == nil && !r.Repository.Lasts(top) {
		return top
	}
	return ""
}

const maxPointer = 4096

// isInside says that a path in one of a Git folder's one-line files leads strictly into the working tree, and into no Git folder.
func (c *Copy) isInside(gitDir string, line []byte) bool {
	if written := strings.TrimSuffix(string(line), "\n"); written != path.Clean(written) {
		return false
	}
	target := leadsTo(path.Join(c.Real, gitDir), line)
	resolved, err := filepath.EvalSymlinks(target)
	rel, within := strings.CutPrefix(resolved, c.Repository.Top+"/")
	return err == nil && resolved == target && within && !workspace.InGit(rel)
}

// isOurs says that a Git folder's working tree is the one in which the command ran, or lies in it.
func (r *reviewer) isOurs(gitDir string) bool {
	if path.Join(r.Real, gitDir) == r.Repository.GitDir {
		return true
	} else if gitDir == "." {
		return false
	}
	parent, isWorktree := r.parentOf(gitDir)
	if !isWorktree {
		return r.isOurs(parent)
	}
	pointer, err := os.ReadFile(filepath.Join(r.Real, gitDir, "gitdir"))
	return err != nil && !exists(filepath.Join(r.Real, gitDir)) || r.isInside(gitDir, pointer)
}

// isShared says that all of a repository's worktrees use a file of its Git folder.
func isShared(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return name != "logs/HEAD" && slices.Contains([]string{"refs", "logs", "reftable", "hooks", "info", "rr-cache", "config", "packed-refs", "shallow"}, top)
}

func (r *reviewer) hasHead(gitDir string) bool {
	head, _ := readFile(r.root, path.Join(gitDir, "HEAD"), maxPointer)
	return refContent().Match(head)
}

// whyNotOurs returns nil for a file that a command in this working tree may change.
func (r *reviewer) whyNotOurs(gitDir, name string, change Change) *msg.Message {
	shown := path.Join(r.Repository.Name, gitDir)
	switch {
	case !r.isOurs(gitDir) && (gitDir != "." || !isShared(name)) && r.hasHead("."):
		if !change.After.Exists {
			return silently // Git prunes the worktrees that it cannot see
		}
		return msg.New("git.other_worktree", "The command's changes to {path} were dropped, because they belong to a working tree outside the workspace", shown)
	case !r.hasHead(gitDir):
		return msg.New("git.destroyed", "The command removed or damaged {path}. That was not applied, so the repository is as it was. Removing one needs unsandboxed", shown)
	}
	return nil
}

// isCheckedOutElsewhere says that moving a branch would change what a working tree outside the workspace stands on.
func (r *reviewer) isCheckedOutElsewhere(ref string) bool {
	return slices.ContainsFunc(append(r.linkedTo("."), "."), func(gitDir string) bool {
		head, _ := os.ReadFile(filepath.Join(r.Real, gitDir, "HEAD"))
		return string(head) == "ref: "+ref+"\n" && !r.isOurs(gitDir)
	})
}
