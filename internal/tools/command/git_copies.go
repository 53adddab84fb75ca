package command

import (
	"context"
	"os"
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
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// maxNestedRepositories is how many repositories inside the workspace's own get a copy. Further ones are read-only.
const maxNestedRepositories = 8

// gitCopies holds a conversation's private copies of Git folders and folders of hooks.
type gitCopies struct {
	// inUse is held while a command has them.
	inUse  sync.Mutex
	byPath map[string]*gitcopy.Copy
	// clients holds one for each nested repository.
	clients map[string]*git.Client
}

func (g *gitCopies) close() {
	g.inUse.Lock()
	defer g.inUse.Unlock()
	for _, c := range g.byPath {
		c.Close()
	}
}

// lendGit gives a command private copies to use Git with. Git's folders stay read-only for one that runs in
// the background or beside another, and in a part of a repository, where Git would take the rest for deleted.
func (r *Runner) lendGit(ctx context.Context, e *execution) error {
	if e.level == tool.SandboxOff || e.background || e.readOnly || e.gitWritable || r.config.Git == nil {
		return nil
	}
	dir, err := r.config.Sandbox.SubstituteDir(ctx)
	if dir == "" || !r.gitCopies.inUse.TryLock() {
		return err
	}
	e.returnGit = sync.OnceFunc(r.gitCopies.inUse.Unlock)
	if r.gitCopies.byPath == nil {
		r.gitCopies.byPath, r.gitCopies.clients = map[string]*gitcopy.Copy{}, map[string]*git.Client{}
	}
	for _, repository := range r.repositories(ctx, e) {
		r.lendCopy(ctx, e, dir, repository.CommonDir, repository)
		hooks, inWorkspace := r.relative(repository.HooksDir)
		if info, err := os.Lstat(repository.HooksDir); err == nil && info.IsDir() && repository.HooksDir == e.guard.Hooks && inWorkspace && !workspace.InGit(hooks) {
			r.lendCopy(ctx, e, dir, repository.HooksDir, nil)
		}
	}
	return nil
}

// lendCopy leaves the folder read-only if it cannot be copied, and says why.
func (r *Runner) lendCopy(ctx context.Context, e *execution, dir, folder string, repository *gitcopy.Repository) {
	c := r.gitCopies.byPath[folder]
	if c == nil {
		c = gitcopy.New(folder, filepath.Join(dir, strconv.Itoa(len(r.gitCopies.byPath))))
		r.gitCopies.byPath[folder] = c
	} else if slices.Contains(e.gitCopies, c) {
		return
	}
	c.Repository = repository
	err := c.Refresh()
	if err == nil && repository != nil {
		err = c.SkipTracked(ctx, beneath(repository.Top, e.denied))
	}
	if err != nil {
		e.gitWarnings = append(e.gitWarnings, msg.New("git.not_copied", "{path} was read-only for this command, because it could not be copied: {cause}", folder, err))
		return
	}
	substitute := sandbox.Substitute{Path: folder, Source: c.Dir}
	if repository != nil {
		substitute.RealName = gitcopy.RealName
	}
	e.gitCopies, e.guard.Substitutes = append(e.gitCopies, c), append(e.guard.Substitutes, substitute)
}

// repositories lists those whose whole working tree a command can write to.
func (r *Runner) repositories(ctx context.Context, e *execution) (found []*gitcopy.Repository) {
	tree, clients := e.checkpoint.Tree(), []*git.Client{r.config.Git}
	for _, entry := range tree.Git {
		if entry.Type.IsDir() && path.Base(entry.Path) == ".git" && entry.Path != ".git" && len(clients) <= maxNestedRepositories {
			top := r.absolute(path.Dir(entry.Path))
			if r.gitCopies.clients[top] == nil {
				r.gitCopies.clients[top] = r.config.Git.In(top)
			}
			clients = append(clients, r.gitCopies.clients[top])
		}
	}
	var unsearched []string
	for _, rel := range tree.Unsearched() {
		unsearched = append(unsearched, r.absolute(rel))
	}
	for _, client := range clients {
		if repo, err := client.Repo(ctx); err == nil && repo.Prefix == "" {
			found = append(found, &gitcopy.Repository{Repo: repo, Client: client, Hidden: beneath(repo.Top, e.guard.Hidden), Unsearched: beneath(repo.Top, unsearched)})
		}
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

// heldChanges are those to one Copy that need the user's approval.
type heldChanges struct {
	copy    *gitcopy.Copy
	changes []gitcopy.Change
}

// applyGit applies what is harmless of an ended command's changes to Git, and returns the rest.
func (r *Runner) applyGit(ctx context.Context, e *execution) (held []heldChanges) {
	for _, c := range e.gitCopies {
		review, err := c.Review(ctx, e.gitCopies)
		if err == nil && len(review.Harmless) > 0 {
			err = e.checkpoint.ChangeGit(ctx, c.Repository.Top, func() error { return c.Apply(review.Harmless, false) })
		}
		e.gitWarnings = append(e.gitWarnings, review.Warnings...)
		if err != nil {
			e.gitWarnings = append(e.gitWarnings, gitNotApplied(c.Real, err))
		} else if len(review.Held) > 0 {
			held = append(held, heldChanges{c, review.Held})
		}
	}
	return held
}

// completeClones makes the command's clones of the workspace's repositories stand on their own.
func (r *Runner) completeClones(ctx context.Context, e *execution) {
	now, _ := r.config.Journal.Tree(ctx) // the checkpoint has reported a failure
	before := e.checkpoint.Tree().Repositories()
	for _, gitDir := range now.Repositories() {
		if slices.Contains(before, gitDir) {
			continue
		}
		if err := gitcopy.CompleteClone(r.config.Workspace.Root(), gitDir, e.gitCopies); err != nil {
			e.gitWarnings = append(e.gitWarnings, gitNotApplied(gitDir, err))
		}
	}
}

func gitNotApplied(path string, cause error) *msg.Message {
	return msg.New("git.not_applied", "The command's changes to {path} could not be applied: {cause}. Check `git status` before going on", path, cause)
}
