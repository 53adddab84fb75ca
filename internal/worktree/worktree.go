// Package worktree gives a goal a Git worktree and a branch of its own, and brings the result back.
//
// All Git runs through the safe client, so no hook or filter does. Of the user's
// repository, only objects, the branch, its anchor and the worktree's own entry are written.
// The checkout changes in Apply alone, through the journal.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"

	"ambit/internal/msg"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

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
	// Dirty says that the checkout had changes then, which the worktree lacks.
	Dirty  bool   `json:"dirty,omitempty"`
	Recipe Recipe `json:"recipe"`
	// Prepared is the tree of its files after the Recipe, and empty until then.
	Prepared string `json:"prepared,omitempty"`
	// Ignored lists what Git ignored in it then.
	Ignored []string `json:"ignored,omitempty"`
	// Checked is the tree of its files when the goal's checks last passed.
	Checked string `json:"checked,omitempty"`
	// Final is the tree of its files as it was removed.
	Final string `json:"final,omitempty"`
}

// Folder is the worktree's counterpart of Origin.
func (w *Worktree) Folder() string { return filepath.Join(w.Top, filepath.FromSlash(w.Prefix)) }

// anchor is the ref that keeps Git from pruning Prepared, which no commit may hold.
func (w *Worktree) anchor() string { return "refs/ambit-prepared/" + filepath.Base(w.Top) }

// Manager makes and removes worktrees.
type Manager struct {
	// Root is the folder that holds them.
	Root string
	// Environ is the user's environment.
	Environ []string
	// Generated reports the untracked paths that are no part of a result, and Report the ignored ones that nobody misses in it.
	Generated, Report func(path string) bool
}

func (m Manager) git(dir string) *git.Client { return git.New(dir, m.Environ) }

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
		return nil, msg.New("worktree.no_commit", "a worktree starts from a commit, and this repository has none yet")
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

// Create makes the worktree and copies the Recipe's files into it. It replaces what an interrupted call left.
func (m Manager) Create(ctx context.Context, w *Worktree) error {
	err := m.withLock(ctx, w, func(origin *git.Client, repo git.Repo) error {
		if err := erase(w, repo); err != nil {
			return err
		}
		_, err := origin.Output(ctx, "worktree", "add", "--quiet", "--no-checkout", "--no-track", "-B", w.Branch, w.Top, w.Base)
		return err
	})
	if err != nil {
		return err
	}
	// The worktree's own client knows the configuration that applies on its branch.
	if _, err := m.git(w.Top).Output(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return err
	}
	if err := os.MkdirAll(w.Folder(), 0o777); err != nil {
		return err
	}
	return w.Recipe.copyFiles(w.Origin, w.Folder())
}

// Remove deletes the worktree with the folders that served it, and its branch unless that is to be kept.
func (m Manager) Remove(ctx context.Context, w *Worktree, keepBranch bool, caches ...string) error {
	for _, cache := range caches {
		_ = workspace.RemoveTree(cache) // what stays only takes room
	}
	err := m.withLock(ctx, w, func(origin *git.Client, repo git.Repo) error {
		if err := erase(w, repo); err != nil {
			return err
		}
		if _, err := origin.Output(ctx, "update-ref", "-d", w.anchor()); err != nil || keepBranch {
			return err
		}
		_, err := origin.Output(ctx, "update-ref", "-d", "refs/heads/"+w.Branch)
		return err
	})
	if _, gone := os.Stat(w.Origin); gone != nil || errors.Is(err, git.ErrNoRepo) {
		return workspace.RemoveTree(w.Top)
	}
	return err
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
func erase(w *Worktree, repo git.Repo) error {
	return errors.Join(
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
