package command

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ambit/internal/change/gitstate"
	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
	"ambit/internal/tool"
	"ambit/internal/tools/command/gitcopy"
	"ambit/internal/workspace"
)

// madeRepository is a repository as the command that created it left it.
type madeRepository struct{ run, stamp string }

// gitRemovals follows a command's attempts to create, remove or move a .git.
//
// Each existing .git and the folders above it are mount points, which a command can neither remove nor move. Only a
// repository that the same run has made, and that is as it was then, holds nothing that undo would need. The calls that
// remove such a one succeed, and Ambit removes it once the command has ended, so nothing unchecked can take its place.
type gitRemovals struct {
	// existing lists each .git, disposable those that may go, and borrowed the places at which Copies show the real folders.
	existing, disposable, borrowed []string

	mutex   sync.Mutex
	created []string
	// removed lists, in order, what has only seemed to go.
	removed []string
	// refused is the first .git that had to stay.
	refused string
}

// watchRemovals follows lendGit.
func (r *Runner) watchRemovals(e *execution) {
	if e.level != tool.SandboxFull {
		return
	}
	g := &e.removals
	for _, entry := range e.checkpoint.Tree().Git {
		g.existing = append(g.existing, r.absolute(entry.Path))
	}
	for _, c := range e.gitCopies {
		if c.Repository != nil {
			g.borrowed = append(g.borrowed, filepath.Join(c.Real, gitcopy.RealName))
		}
		if r.isDisposable(e, c.Real) {
			g.disposable = append(g.disposable, c.Real)
		}
	}
}

func (r *Runner) isDisposable(e *execution, dotGit string) bool {
	made, found := r.gitCopies.made.Load(dotGit)
	return found && made == describeRepository(e, dotGit)
}

func describeRepository(e *execution, dotGit string) madeRepository {
	folders, _ := gitstate.Locate(filepath.Dir(dotGit))
	return madeRepository{e.origin.Run, folders.Stamp()}
}

// before returns intercept.ErrDone for a call that is to succeed without being made.
func (g *gitRemovals) before(call intercept.Call) error {
	isGit, removes := filepath.Base(call.Path) == ".git", call.Op == intercept.Remove
	holds := func(dotGit string) bool { return isAtOrIn(dotGit, call.Path) }
	// Otherwise rm would report each of the real folder's files.
	if removes && slices.ContainsFunc(g.borrowed, func(place string) bool { return isAtOrIn(call.Path, place) }) {
		return intercept.ErrDone
	}
	if call.Path == "" || !isGit && !removes && call.Op != intercept.Rename {
		return nil
	}
	at := slices.IndexFunc(g.existing, holds)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	switch {
	case at < 0:
		if isGit && call.Op == intercept.Create && isAbsent(call.Path) && len(g.created) < maxNestedRepositories {
			g.created = append(g.created, call.Path)
		}
	case removes && (slices.Contains(g.disposable, call.Path) || !isGit && g.seemsEmpty(call.Path)):
		if !slices.Contains(g.removed, call.Path) {
			g.removed = append(g.removed, call.Path)
		}
		return intercept.ErrDone
	case removes && slices.Contains(g.borrowed, filepath.Join(call.Path, gitcopy.RealName)):
		// Git itself tries that after a stash. If the Copy was emptied, its review says so.
	case g.refused == "" && (removes && isGit || call.Op == intercept.Rename):
		g.refused = g.existing[at]
	}
	return nil
}

func isAtOrIn(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/')
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, os.ErrNotExist)
}

// seemsEmpty says that a folder holds only what has seemed to go.
func (g *gitRemovals) seemsEmpty(folder string) bool {
	entries, err := os.ReadDir(folder)
	return err == nil && len(entries) > 0 && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !slices.Contains(g.removed, filepath.Join(folder, entry.Name()))
	})
}

// removeRepository removes a Copy's real folder if the ended command seemed to, and with it the folders above that it did.
func (r *Runner) removeRepository(e *execution, c *gitcopy.Copy) (removed bool) {
	if !slices.Contains(e.removals.removed, c.Real) || !isAbsent(filepath.Join(c.Dir, "HEAD")) || !r.isDisposable(e, c.Real) {
		return false
	}
	r.gitCopies.made.Delete(c.Real)
	c.Forget()
	for _, path := range e.removals.removed {
		name, _ := r.relative(path)
		root, rel, err := r.config.Journal.Folders().Root(name)
		if err == nil && path == c.Real {
			err = root.RemoveAll(rel)
		} else if err == nil && isAtOrIn(c.Real, path) {
			_ = root.Remove(rel) // it stays if the command has filled it again
		}
		if err != nil {
			e.gitWarnings = append(e.gitWarnings, gitNotApplied(name, err))
		}
	}
	return true
}

// noteRepositories remembers those that an ended command has made, and tells of one that it could not remove or move.
func (r *Runner) noteRepositories(e *execution) {
	if e.level != tool.SandboxFull {
		return
	}
	for _, dotGit := range e.removals.created {
		if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
			r.gitCopies.made.Store(dotGit, describeRepository(e, dotGit))
		}
	}
	told := slices.ContainsFunc(e.gitWarnings, func(warning *msg.Message) bool { return warning.Code == "git.destroyed" })
	if e.removals.refused != "" && !told {
		name, _ := r.relative(e.removals.refused)
		e.gitWarnings = append(e.gitWarnings, msg.New("git.not_removable", "A sandboxed command cannot remove or move {path}, or a folder that holds it. That needs unsandboxed", name))
	}
}

// checkGitRemovals refuses the Git commands that would delete some files of a submodule or a linked working tree, and then fail at its .git.
func (r *Runner) checkGitRemovals(declared *tool.Command, cwd string) error {
	for _, program := range declared.Programs {
		if declared.Sandbox != tool.SandboxFull || filepath.Base(program.Argv[0]) != "git" {
			continue
		}
		dir, words := cwd, program.Argv[1:]
		for len(words) > 2 && (words[0] == "-C" || words[0] == "-c") {
			if words[0] == "-C" {
				dir = workspace.Absolute(dir, words[1])
			}
			words = words[2:]
		}
		operands := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasPrefix(word, "-") })
		phrase := strings.Join(operands, " ") + " "
		deinits := strings.HasPrefix(phrase, "submodule deinit ")
		if !deinits && !strings.HasPrefix(phrase, "worktree remove ") && (!strings.HasPrefix(phrase, "rm ") || slices.Contains(words, "--cached")) {
			continue
		}
		isLinked := func(operand string) bool {
			dotGit := filepath.Join(workspace.Absolute(dir, operand), ".git")
			info, err := os.Lstat(dotGit)
			_, inside := r.relative(dotGit)
			return err == nil && info.Mode().IsRegular() && inside && workspace.Absolute(dir, operand) != dir
		}
		if slices.ContainsFunc(operands, isLinked) || deinits && (slices.Contains(words, "--all") || slices.Contains(words, ".")) {
			return errors.New("nothing ran, because a sandboxed command cannot remove the working tree of a submodule, or a linked one. Call again with unsandboxed")
		}
	}
	return nil
}
