package worktree

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"ambit/internal/msg"
)

// Commit puts the result on the worktree's branch, as one commit, without what the Recipe brought. The
// uncommitted work that it started from goes in a commit before that. Local files join Omitted.
func (r *Result) Commit(ctx context.Context, message string) error {
	w := r.worktree
	for _, line := range r.Overview(ctx) {
		if line.local != nil || line.members != nil && line.members[0].local != nil {
			why := msg.New("omitted.not_committed", "{path} (ignored by Git, or in a submodule)", line.name())
			r.Omitted, r.kept[why] = append(r.Omitted, why), true
		}
	}
	if !r.Committable() {
		return nil
	}
	own, err := newIndex(r.git)
	if err != nil {
		return err
	}
	defer os.RemoveAll(own.dir)
	var entries strings.Builder
	for _, d := range r.Differences {
		if d.local == nil {
			fmt.Fprintf(&entries, "%s %s\t%s\x00", d.after.mode, d.after.object, w.Prefix+d.Path)
		}
	}
	ref := "refs/heads/" + w.Branch
	if tip, _ := own.run(ctx, "", "rev-parse", ref); w.Uncommitted && tip == w.Base {
		if err := own.commit(ctx, ref, w.Prepared, "Start from the uncommitted work\n"); err != nil {
			return err
		}
	}
	if _, err := own.run(ctx, "", "read-tree", ref); err != nil {
		return err
	}
	if _, err := own.run(ctx, entries.String(), "update-index", "--replace", "-z", "--index-info"); err != nil {
		return err
	}
	tree, err := own.run(ctx, "", "write-tree")
	if err != nil {
		return err
	}
	return own.commit(ctx, ref, tree, message)
}

// Committable reports whether Commit would have anything to put on the branch.
func (r *Result) Committable() bool {
	return slices.ContainsFunc(r.Differences, func(d Difference) bool { return d.local == nil })
}

// commit adds a commit of a tree to a branch, unless the branch has that tree.
func (i index) commit(ctx context.Context, ref, tree, message string) error {
	if present, _ := i.run(ctx, "", "rev-parse", ref+"^{tree}"); present == tree {
		return nil
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-p", ref, tree}
	if _, err := i.run(ctx, "", "var", "GIT_COMMITTER_IDENT"); err != nil {
		args = append([]string{"-c", "user.name=Ambit", "-c", "user.email=ambit@localhost"}, args...)
	}
	commit, err := i.run(ctx, message, args...)
	if err == nil {
		_, err = i.run(ctx, "", "update-ref", ref, commit)
	}
	return err
}
