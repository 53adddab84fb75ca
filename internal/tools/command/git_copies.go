package command

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/tools/command/gitcopy"
)

// maxNestedRepositories is how many repositories inside the workspace's own get a copy. Further ones are read-only.
const maxNestedRepositories = 8

// gitCopies holds a conversation's private copies of Git folders and controls.
type gitCopies struct {
	// inUse is held while a command has them.
	inUse  sync.Mutex
	byPath map[string]*gitcopy.Copy
	files  map[string]*gitcopy.File
	// made holds a madeRepository for each .git that a command has created.
	made sync.Map
}

func (g *gitCopies) close() {
	g.inUse.Lock()
	defer g.inUse.Unlock()
	for _, c := range g.byPath {
		c.Close()
	}
}

// lendGit gives a command private copies of its controls and of Git's folders. They stay read-only for one that runs in the background
// or beside another. So does the copy of a repository that it can change only in part, since a checkout would miss the rest.
func (r *Runner) lendGit(ctx context.Context, e *execution) error {
	if e.level == tool.SandboxOff || e.background {
		return nil
	}
	dir, err := r.config.Sandbox.SubstituteDir(ctx)
	if dir == "" || !r.gitCopies.inUse.TryLock() {
		return err
	}
	e.returnGit = sync.OnceFunc(r.gitCopies.inUse.Unlock)
	if r.gitCopies.byPath == nil {
		r.gitCopies.byPath, r.gitCopies.files = map[string]*gitcopy.Copy{}, map[string]*gitcopy.File{}
	}
	if !e.readOnly {
		r.lendControls(ctx, e, dir)
	}
	if e.gitWritable || r.config.ReadOnlyGit || r.config.Git == nil {
		return nil
	}
	for _, repository := range r.repositories(ctx, e) {
		if e.readOnly && repository.Visible == nil {
			continue
		}
		r.lendCopy(ctx, e, dir, repository.CommonDir, repository)
	}
	if slices.ContainsFunc(e.gitCopies, func(c *gitcopy.Copy) bool { return c.Repository != nil }) {
		e.guard.GitPassesOver = e.outOfReach()
	}
	return nil
}

// lendCopy leaves the folder read-only if it cannot be copied, and says why.
func (r *Runner) lendCopy(ctx context.Context, e *execution, dir, folder string, repository *gitcopy.Repository) {
	c := r.gitCopies.byPath[folder]
	if c == nil {
		c = gitcopy.New(folder, filepath.Join(dir, strconv.Itoa(len(r.gitCopies.byPath))))
		r.gitCopies.byPath[folder] = c
	} else if slices.ContainsFunc(e.guard.Substitutes, func(s sandbox.Substitute) bool { return s.Path == folder }) {
		return
	}
	c.Repository = repository
	if repository != nil {
		describeMounts(e, repository)
	}
	err := c.Refresh()
	if err == nil && repository != nil {
		err = c.SkipTracked(ctx, slices.Concat(repository.Hidden, beneath(repository.Top, r.LeftBehind())))
	}
	if err != nil {
		e.gitWarnings = append(e.gitWarnings, notCopied(folder, err))
		return
	}
	substitute := sandbox.Substitute{Path: folder, Source: c.Dir}
	if repository != nil {
		substitute.RealName, substitute.ReadOnly = gitcopy.RealName, repository.Visible != nil
	}
	e.guard.Substitutes = append(e.guard.Substitutes, substitute)
	if !substitute.ReadOnly {
		e.gitCopies = append(e.gitCopies, c)
	}
}

func notCopied(path string, cause error) *msg.Message {
	return msg.New("git.not_copied", "{path} was read-only for this command, because it could not be copied: {cause}", path, cause)
}

// describeMounts tells a repository what the command sees in the place of some of its files.
func describeMounts(e *execution, repository *gitcopy.Repository) {
	repository.StandIns = map[string][]byte{}
	for _, path := range e.guard.Hidden {
		if name, within := strings.CutPrefix(path, repository.Top+"/"); within {
			repository.StandIns[name] = e.guard.StandIns[path]
		}
	}
	for _, file := range e.lentFiles {
		repository.Replaced = append(repository.Replaced, beneath(repository.Top, []string{file.Real})...)
	}
}

// repositories lists those that the writable folders are in, and those nested in them.
func (r *Runner) repositories(ctx context.Context, e *execution) (found []*gitcopy.Repository) {
	tree, dirs := e.checkpoint.Tree(), r.writable()
	most := len(dirs) + maxNestedRepositories
	for _, entry := range tree.Git {
		top := r.absolute(path.Dir(entry.Path))
		if entry.Type.IsDir() && path.Base(entry.Path) == ".git" && !slices.Contains(dirs, top) && len(dirs) < most {
			dirs = append(dirs, top)
		}
	}
	var unsearched []string
	for _, rel := range tree.Unsearched() {
		unsearched = append(unsearched, r.absolute(rel))
	}
	for _, dir := range dirs {
		repo, err := r.config.Git.In(dir).Repo(ctx)
		if err != nil || slices.ContainsFunc(found, func(other *gitcopy.Repository) bool { return other.Top == repo.Top }) {
			continue
		}
		repo.Prefix = ""
		repository := &gitcopy.Repository{Repo: repo, Client: r.config.Git.In(repo.Top), Hidden: beneath(repo.Top, e.guard.Hidden), Unsearched: beneath(repo.Top, unsearched)}
		repository.Name, _ = r.relative(repo.CommonDir)
		repository.Lasts = func(path string) bool { return r.lasts(e, path) }
		if _, whole := r.relative(repo.Top); !whole {
			repository.Visible = beneath(repo.Top, slices.Concat(r.writable(), r.config.Workspace.Added()))
			// Where it is all in view, the real Git folder tells the truth.
			if repository.Visible == nil || r.config.Workspace.Contains(repo.Top) {
				continue
			}
		}
		found = append(found, repository)
	}
	return found
}

// beneath returns the names in a folder of those paths that lie in it.
func beneath(folder string, paths []string) (names []string) {
	for _, abs := range paths {
		if rel, within := strings.CutPrefix(abs, folder+"/"); within {
			names = append(names, rel)
		}
	}
	return names
}
