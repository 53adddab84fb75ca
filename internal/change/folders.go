package change

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
	"ambit/internal/proc/sandbox"
)

// Folders is the journals of all the folders that a workspace's runs can change, sorted by path.
// Its methods take and give names: relative for a path in the workspace, and absolute for any other.
type Folders []*Journal

// Folders returns those of the workspace and of its added, writable folders.
func (j *Journal) Folders() Folders { return j.folders }

// holding finds the folder in which a name lies.
func (f Folders) holding(name string) (_ *Journal, rel string, _ error) {
	for _, j := range f {
		if rel, inside := j.locate(name); inside {
			return j, rel, nil
		}
	}
	return nil, "", msg.New("undo.not_inside", "{path:q} is not a path inside the workspace", name)
}

// nearest is holding, except that anything outside counts as the workspace's.
func (f Folders) nearest(name string) *Journal {
	j, _, err := f.holding(name)
	if err != nil {
		j, _, _ = f.holding(".")
	}
	return j
}

// Root returns the folder in which a name lies, and its path there.
func (f Folders) Root(name string) (_ *os.Root, rel string, _ error) {
	j, rel, err := f.holding(name)
	if err != nil {
		return nil, "", err
	}
	return j.root, rel, nil
}

// InIgnoredFolder reports whether a path lies in a folder that Git ignores and of which it tracks nothing.
func (f Folders) InIgnoredFolder(ctx context.Context, name string) bool {
	j, rel, err := f.holding(name)
	return err == nil && j.inIgnoredFolder(ctx, rel)
}

// Tree is Journal.Tree for all the folders.
func (f Folders) Tree(ctx context.Context) (all Tree, _ error) {
	for _, j := range f {
		tree, err := j.Tree(ctx)
		if err != nil {
			return Tree{}, err
		}
		all.include(j, tree)
	}
	return all, nil
}

// Coverage is Journal.Coverage for all the folders.
func (f Folders) Coverage(ctx context.Context) (all Coverage, _ error) {
	for _, j := range f {
		coverage, err := j.Coverage(ctx)
		if err != nil {
			return Coverage{}, err
		}
		all.Unprotected, all.Packages = append(all.Unprotected, coverage.Unprotected...), append(all.Packages, coverage.Packages...)
	}
	return all, nil
}

// DropClones is Journal.DropClones for all the folders.
func (f Folders) DropClones() (err error) {
	for _, j := range f {
		err = errors.Join(err, j.DropClones())
	}
	return err
}

// Checkpoints follows one command in all the folders. Its methods are those of Checkpoint.
type Checkpoints struct {
	folders Folders
	each    []*Checkpoint
	tree    Tree
	// using is held by Resume, SoFar and Finish. changing keeps calls away while a checkpoint is replaced.
	using    sync.Mutex
	changing sync.RWMutex
}

// Begin is Journal.Begin for all the folders.
func (f Folders) Begin(ctx context.Context, origin Origin, command Command) (*Checkpoints, error) {
	all := &Checkpoints{folders: f}
	for _, j := range f {
		c, err := j.Begin(ctx, origin, command)
		if err != nil {
			_, unfinished := all.Finish(ctx, func(string) string { return "" })
			return nil, errors.Join(err, unfinished)
		}
		all.each = append(all.each, c)
		all.tree.include(j, c.tree)
		for _, watch := range c.watches {
			command.watched = append(command.watched, watch.worktree)
		}
	}
	return all, nil
}

// Tree is what the folders held before the command.
func (all *Checkpoints) Tree() Tree { return all.tree }

// BeforeChange lets each folder's recorder see the call.
func (all *Checkpoints) BeforeChange(call intercept.Call) error {
	all.changing.RLock()
	defer all.changing.RUnlock()
	for _, c := range all.each {
		if err := c.BeforeChange(call); err != nil {
			return err
		}
	}
	return nil
}

// EnterSandbox leaves each watched path to the folder that holds it, which knows who wrote there.
func (all *Checkpoints) EnterSandbox(list sandbox.Watchlist, tainted bool) (err error) {
	for _, c := range all.each {
		own := list
		own.Watches = slices.DeleteFunc(slices.Clone(list.Watches), func(w sandbox.Watch) bool { return all.folders.nearest(w.Dir) != c.journal })
		err = errors.Join(err, c.EnterSandbox(own, tainted))
	}
	return err
}

// ChangeGit records the step in the folder that holds the working tree.
func (all *Checkpoints) ChangeGit(ctx context.Context, worktrees []string, apply func() error) error {
	shares := make([][]string, len(all.each))
	for _, worktree := range worktrees {
		at := slices.IndexFunc(all.each, func(c *Checkpoint) bool { return c.isWatching(realPath(worktree)) })
		if at < 0 {
			at = slices.Index(all.folders, all.folders.nearest(worktree))
		}
		shares[at] = append(shares[at], worktree)
	}
	for at, c := range slices.Backward(all.each) {
		inner := apply
		apply = func() error { return c.ChangeGit(ctx, shares[at], inner) }
	}
	return apply()
}

// Finish ends every checkpoint, even if one fails.
func (all *Checkpoints) Finish(ctx context.Context, mask func(string) string) (Outcome, error) {
	all.using.Lock()
	defer all.using.Unlock()
	return all.collect(func(c *Checkpoint) (Outcome, error) { return c.Finish(ctx, mask) })
}

// collect adds up the outcomes of all the checkpoints, by names.
func (all *Checkpoints) collect(outcomeOf func(*Checkpoint) (Outcome, error)) (total Outcome, failed error) {
	for _, c := range all.each {
		j := c.journal
		outcome, err := outcomeOf(c)
		failed = cmp.Or(failed, err)
		for _, change := range outcome.Changes {
			total.Changes = append(total.Changes, j.nameChange(change))
		}
		if j.isAdded() && len(outcome.GitMsg) > 0 {
			outcome.GitMsg = j.placed([]*msg.Message{msg.Join(", ", outcome.GitMsg...)})
		}
		total.AddGit(outcome.GitMsg...)
		total.AddUncovered(j.placed(outcome.UncoveredMsg))
		total.ChangesUnknown = total.ChangesUnknown || outcome.ChangesUnknown
		total.Warnings, total.Quarantined = append(total.Warnings, j.placed(outcome.Warnings)...), append(total.Quarantined, outcome.Quarantined...)
	}
	return total, failed
}

// include adds a folder's tree, by names.
func (t *Tree) include(j *Journal, other Tree) {
	entries := func(to *[]TreeEntry, from []TreeEntry) {
		for _, e := range from {
			e.Path = j.name(e.Path)
			*to = append(*to, e)
		}
	}
	entries(&t.Sensitive, other.Sensitive)
	entries(&t.ControlFiles, other.ControlFiles)
	entries(&t.Git, other.Git)
	t.Bare, t.ReadOnly = append(t.Bare, j.nameEach(other.Bare)...), append(t.ReadOnly, j.nameEach(other.ReadOnly)...)
	t.Unreadable, t.Unwritable = append(t.Unreadable, j.nameEach(other.Unreadable)...), append(t.Unwritable, j.nameEach(other.Unwritable)...)
	t.unlisted, t.locked = append(t.unlisted, j.nameEach(other.unlisted)...), append(t.locked, j.nameEach(other.locked)...)
}
