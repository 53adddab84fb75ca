package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"ambit/internal/workspace"
)

type submodule struct{ path, commit string }

// recorded lists the submodules that the checkout at top names, whether or not they are checked out.
func (m Manager) recorded(ctx context.Context, top string) (all []submodule, _ error) {
	if !exists(top, ".gitmodules") {
		return nil, nil
	}
	staged, err := m.git(top).Output(ctx, "ls-files", "-z", "--stage")
	for _, line := range fields(string(staged)) {
		if rest, is := strings.CutPrefix(line, modeSubmodule+" "); is {
			about, name, _ := strings.Cut(rest, "\t")
			commit, _, _ := strings.Cut(about, " ")
			all = append(all, submodule{name, commit})
		}
	}
	return all, err
}

// submodules lists those that are checked out.
func (m Manager) submodules(ctx context.Context, top string) (present []submodule, _ error) {
	all, err := m.recorded(ctx, top)
	for _, s := range all {
		if m.isCheckout(ctx, filepath.Join(top, s.path)) {
			present = append(present, s)
		}
	}
	return present, err
}

func (m Manager) isCheckout(ctx context.Context, dir string) bool {
	repo, err := m.git(dir).Repo(ctx)
	return err == nil && repo.Top == dir
}

// addSubmodules makes each submodule that the user has checked out a worktree of theirs, so nothing is fetched.
// It is at the commit that its parent records or, if that is asked for or the other is missing, at the user's.
func (m Manager) addSubmodules(ctx context.Context, checkout, top string, asCheckedOut bool) error {
	all, err := m.recorded(ctx, top)
	if err != nil {
		return err
	}
	for _, s := range all {
		from, to := filepath.Join(checkout, s.path), filepath.Join(top, s.path)
		if !m.isCheckout(ctx, from) {
			continue
		}
		origin := m.git(from)
		if _, missing := origin.Output(ctx, "cat-file", "-e", s.commit); missing != nil || asCheckedOut {
			s.commit = "HEAD"
		}
		if _, err := origin.Output(ctx, "worktree", "add", "--quiet", "--no-checkout", "--detach", to, s.commit); err != nil {
			return err
		}
		if err := errors.Join(m.checkOut(ctx, to), m.addSubmodules(ctx, from, to, asCheckedOut)); err != nil {
			return err
		}
	}
	return nil
}

// forgetSubmodules takes the worktrees beneath top out of the repositories of the checkout's submodules.
func (m Manager) forgetSubmodules(ctx context.Context, checkout, top string) error {
	all, err := m.submodules(ctx, checkout)
	for _, s := range all {
		from := filepath.Join(checkout, s.path)
		repo, _ := m.git(from).Repo(ctx) // it has just been read
		entries, _ := os.ReadDir(filepath.Join(repo.CommonDir, "worktrees"))
		for _, each := range entries {
			dir := filepath.Join(repo.CommonDir, "worktrees", each.Name())
			pointer, _ := os.ReadFile(filepath.Join(dir, "gitdir")) // without one, it is not known to be Ambit's
			target := workspace.Absolute(dir, strings.TrimSpace(string(pointer)))
			if _, inside := workspace.Within(top, target); inside {
				err = errors.Join(err, os.RemoveAll(dir))
			}
		}
		err = errors.Join(err, m.forgetSubmodules(ctx, from, top))
	}
	return err
}
