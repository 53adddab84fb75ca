// Package worktree gives a goal, a conversation or a subagent a Git worktree and a branch of its own, and brings the result back.
//
// All Git runs through the safe client, so no hook or filter does. Of the user's
// repository, only objects, the branch, its anchor and the worktree's own entries are written.
// No file is shared with the checkout, so nothing there can be changed through a worktree.
// The checkout changes in Apply alone, through the journal.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"ambit/internal/msg"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// ErrNoCommit refuses to plan a worktree of an empty repository.
var ErrNoCommit = msg.New("worktree.no_commit", "a worktree starts from a commit, and this repository has none yet")

// Worktree describes a worktree, which may not exist yet, or any more.
type Worktree struct {
	// Origin is the user's workspace, and Prefix leads to it from its repository's top.
	Origin string `json:"origin"`
	Prefix string `json:"prefix,omitempty"`
	// Top is the worktree's root.
	Top    string `json:"top"`
	Branch string `json:"branch"`
	// Base is the commit that it starts from.
	Base string `json:"base"`
	// Dirty says that the checkout had changes then. The worktree lacks them, unless Uncommitted is set before Create.
	Dirty       bool   `json:"dirty,omitempty"`
	Uncommitted bool   `json:"uncommitted,omitempty"`
	Recipe      Recipe `json:"recipe"`
	// Prepared is the tree of its files after the Recipe, and empty until then.
	Prepared string `json:"prepared,omitempty"`
	// Checked is its Result.Tree when the goal's checks last passed.
	Checked string `json:"checked,omitempty"`
	// Final is its Result.Tree as it was removed.
	Final string `json:"final,omitempty"`
}

// Folder is the worktree's counterpart of Origin.
func (w *Worktree) Folder() string { return filepath.Join(w.Top, filepath.FromSlash(w.Prefix)) }

// checkout is Origin's counterpart of Top.
func (w *Worktree) checkout() string {
	return filepath.Join(w.Origin, strings.Repeat("../", strings.Count(w.Prefix, "/")))
}

// anchor is the ref that keeps Git from pruning Prepared, which no commit may hold.
func (w *Worktree) anchor() string { return "refs/ambit-prepared/" + filepath.Base(w.Top) }

// Manager makes and removes worktrees.
type Manager struct {
	// Root is the folder that holds them.
	Root string
	// Environ is the user's environment.
	Environ []string
	// Unreadable, if set, returns the rules against reading in a workspace.
	Unreadable func(ctx context.Context, origin string) (workspace.PathRules, error)

	// clients holds a Git client by folder, since a new one starts two more processes.
	clients *sync.Map
}

// caching returns the Manager for one call of its own, in which it keeps its Git clients.
func (m Manager) caching() Manager {
	if m.clients == nil {
		m.clients = new(sync.Map)
	}
	return m
}

func (m Manager) git(dir string) *git.Client {
	client, _ := m.caching().clients.LoadOrStore(dir, git.New(dir, m.Environ))
	return client.(*git.Client)
}

func line(output []byte, err error) (string, error) { return strings.TrimSpace(string(output)), err }

// Plan describes a worktree of origin's present commit, named for an id and a title.
func (m Manager) Plan(ctx context.Context, origin, id, title string) (*Worktree, error) {
	client := m.git(origin)
	repo, err := client.Repo(ctx)
	if err != nil {
		return nil, msg.New("worktree.needs_git", "a worktree needs Git, and {folder} is {cause}", origin, err)
	}
	w := &Worktree{Origin: origin, Prefix: repo.Prefix, Branch: "ambit/" + strings.TrimPrefix(slug(title)+"-"+id, "-")}
	if w.Base, err = line(client.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")); err != nil {
		return nil, ErrNoCommit
	}
	status, err := client.Output(ctx, "status", "--porcelain", "--", ".")
	if err != nil {
		return nil, err
	}
	root, err := m.realRoot(repo.Top)
	w.Top, w.Dirty = filepath.Join(root, cmp.Or(slug(filepath.Base(repo.Top)), "ambit")+"-"+id), len(status) > 0
	return w, err
}

func (m Manager) realRoot(checkout string) (string, error) {
	advice := msg.New("worktree.choose_folder", "set AMBIT_WORKTREES to another folder")
	if err := os.MkdirAll(m.Root, 0o700); err != nil {
		return "", msg.New("worktree.no_folder", "cannot create the folder for worktrees ({advice}): {cause}", advice, err)
	}
	root, err := filepath.Abs(m.Root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if rel, relErr := filepath.Rel(checkout, root); err == nil && relErr == nil && filepath.IsLocal(rel) {
		_ = os.Remove(root) // only if it is empty
		return "", msg.New("worktree.folder_inside", "the folder for worktrees, {root}, lies inside the repository; {advice}", root, advice)
	}
	return root, err
}

// slug makes the start of a title fit for a branch's name.
func slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := []rune(strings.Join(words[:min(len(words), 5)], "-"))
	return strings.TrimSuffix(string(name[:min(len(name), 32)]), "-")
}

// Create makes the worktree, with the checkout's submodules and dependencies and the
// Recipe's files. It replaces what an interrupted call left.
func (m Manager) Create(ctx context.Context, w *Worktree) error {
	entries, err := m.caching().create(ctx, w)
	if err != nil {
		return err
	}
	return w.copyDependencies(ctx, entries)
}

// create is Create less the dependencies. It returns the checkout's entries.
func (m Manager) create(ctx context.Context, w *Worktree) (entries []entry, _ error) {
	var listing errgroup.Group
	listing.Go(func() (err error) {
		entries, err = m.status(ctx, w.checkout())
		return err
	})
	if err := cmp.Or(m.add(ctx, w), listing.Wait()); err != nil {
		return nil, err
	}
	if w.Uncommitted {
		if err := m.copyUncommitted(ctx, w, entries); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(w.Folder(), 0o777); err != nil {
		return nil, err
	}
	return entries, w.copyRecipe(ctx, entries)
}

// add checks out the commit and its submodules.
func (m Manager) add(ctx context.Context, w *Worktree) error {
	err := m.withLock(ctx, w, func(origin *git.Client, repo git.Repo) error {
		if err := errors.Join(m.erase(ctx, w, repo), workspace.RemoveTree(w.side())); err != nil {
			return err
		}
		_, err := origin.Output(ctx, "worktree", "add", "--quiet", "--no-checkout", "--no-track", "-B", w.Branch, w.Top, w.Base)
		return err
	})
	if err == nil {
		err = m.checkOut(ctx, w.Top)
	}
	if err != nil || !exists(w.Top, ".gitmodules") {
		return err
	}
	return m.withLock(ctx, w, func(*git.Client, git.Repo) error { return m.addSubmodules(ctx, w.checkout(), w.Top, w.Uncommitted) })
}

// checkOut uses the worktree's own client, which knows the configuration that applies on its branch.
func (m Manager) checkOut(ctx context.Context, top string) error {
	_, err := m.git(top).Output(ctx, "-c", "checkout.workers=0", "read-tree", "--reset", "-u", "HEAD")
	return err
}

// Remove deletes the worktree with the folders that served it, and its branch unless that
// is to be kept. The files of the work that no tree holds are kept: see Result.LeftOut.
func (m Manager) Remove(ctx context.Context, w *Worktree, keepBranch bool, caches ...string) error {
	m = m.caching()
	for _, cache := range caches {
		_ = workspace.RemoveTree(cache) // what stays only takes room
	}
	if err := m.setAside(ctx, w); err != nil {
		return err
	}
	if keepBranch {
		if err := m.noteBranch(ctx, w); err != nil {
			return err
		}
	}
	err := m.withLock(ctx, w, func(origin *git.Client, repo git.Repo) error {
		if err := m.erase(ctx, w, repo); err != nil {
			return err
		}
		if _, err := origin.Output(ctx, "update-ref", "-d", w.anchor()); err != nil || keepBranch {
			return err
		}
		_, err := origin.Output(ctx, "update-ref", "-d", "refs/heads/"+w.Branch)
		return err
	})
	if _, gone := os.Stat(w.Origin); gone != nil || errors.Is(err, git.ErrNoRepo) {
		err = workspace.RemoveTree(w.Top)
	}
	return errors.Join(err, w.tidy())
}

// HasCommits reports whether the branch has moved on from Base.
func (m Manager) HasCommits(ctx context.Context, w *Worktree) bool {
	tip, err := line(m.git(w.Origin).Output(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+w.Branch))
	return err == nil && tip != w.Base
}

// withLock runs do while no other Ambit adds or removes a worktree: Git fails on meeting one that is half made.
func (m Manager) withLock(ctx context.Context, w *Worktree, do func(*git.Client, git.Repo) error) error {
	origin := m.git(w.Origin)
	repo, err := origin.Repo(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.Top), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(w.Top), ".lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return do(origin, repo)
}

// erase does not leave it to `git worktree`: remove refuses a half-made one, and prune would take the user's too.
func (m Manager) erase(ctx context.Context, w *Worktree, repo git.Repo) error {
	return errors.Join(
		m.forgetSubmodules(ctx, repo.Top, w.Top),
		workspace.RemoveTree(w.Top),
		os.RemoveAll(filepath.Join(repo.CommonDir, "worktrees", filepath.Base(w.Top))),
		dropStaleLock(repo, "refs/heads/"+w.Branch),
		dropStaleLock(repo, w.anchor()),
	)
}

// dropStaleLock removes what a Git that was killed while it moved a ref has left.
func dropStaleLock(repo git.Repo, ref string) error {
	lock := filepath.Join(repo.CommonDir, filepath.FromSlash(ref)+".lock")
	if _, err := os.Lstat(lock); err != nil {
		return nil //nolint:nilerr // there is none
	}
	return os.Remove(lock)
}
