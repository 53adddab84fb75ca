package gitstate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Write makes those of the changes that still start from what the repository holds, so it can be cut
// short and then repeated or reversed. The working tree's files must be in place already.
func (r *Repository) Write(ctx context.Context, changes []Change) error {
	now, err := r.Read(ctx)
	if err != nil {
		return err
	}
	byKind := map[Kind][]Change{}
	for _, c := range changes {
		if c.startsFrom(now.Values[c.Key]) {
			byKind[c.Kind] = append(byKind[c.Kind], c)
		}
	}
	// The index comes first, since its lock is the likeliest to be taken.
	if err := r.writeIndex(ctx, byKind[Index]); err != nil {
		return err
	}
	for _, c := range byKind[Head] {
		if err := r.writeHead(ctx, c); err != nil {
			return err
		}
	}
	if err := r.writeRefs(ctx, byKind[Ref]); err != nil {
		return err
	}
	for _, c := range byKind[Operation] {
		if err := writeOperation(r.GitDir, c.After); err != nil {
			return err
		}
	}
	return r.writeStash(ctx, now, byKind[Stash])
}

// Holds says that all the changes have been made.
func (s *State) Holds(changes []Change) bool {
	return !slices.ContainsFunc(changes, func(c Change) bool { return !c.same(s.Values[c.Key], c.After) })
}

// startsFrom says that the change is yet to be made to a value, or was cut short there.
func (c Change) startsFrom(value string) bool {
	switch {
	case value == c.After || c.Before == c.After:
		return false
	case c.Kind == Head:
		return headTarget(value) == headTarget(c.Before) && headTarget(value) != headTarget(c.After)
	case c.Kind == Operation && operationName(value) != "":
		known := slices.Collect(strings.Lines(c.Before + c.After))
		return !slices.ContainsFunc(slices.Collect(strings.Lines(value)), func(file string) bool { return !slices.Contains(known, file) })
	}
	return value == c.Before || c.Kind == Operation
}

// headTarget is what HEAD itself names: a branch, or else a commit.
func headTarget(value string) string {
	branch, commit := splitHead(value)
	return cmp.Or(branch, commit)
}

func (r *Repository) writeHead(ctx context.Context, c Change) error {
	// `git switch -` finds the previous branch by these words.
	reason := fmt.Sprintf("checkout: moving from %s to %s", strings.TrimPrefix(headTarget(c.Before), branchPrefix), strings.TrimPrefix(headTarget(c.After), branchPrefix))
	branch, commit := splitHead(c.After)
	args := []string{"symbolic-ref", "-m", reason, "HEAD", branch}
	if branch == "" {
		args = []string{"update-ref", "-m", reason, "--no-deref", "HEAD", commit}
	}
	_, err := r.git.Output(ctx, args...)
	return err
}

// writeRefs deletes first, since one transaction cannot replace the branch a with a/b.
func (r *Repository) writeRefs(ctx context.Context, changes []Change) error {
	var deletions, updates []string
	for _, c := range changes {
		switch {
		case c.After == "":
			deletions = append(deletions, "delete "+c.Name+" "+c.Before)
		case c.Before == "":
			updates = append(updates, "create "+c.Name+" "+c.After)
		default:
			updates = append(updates, "update "+c.Name+" "+c.After+" "+c.Before)
		}
	}
	for _, commands := range [][]string{deletions, updates} {
		if len(commands) == 0 {
			continue
		}
		if _, err := r.lines(ctx, commands, "update-ref", "-m", "ambit: undo or redo", "--no-deref", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// indexEntry is one stage of a path.
type indexEntry struct {
	mode, object, stage string
	flags               uint64
}

func parseIndexValue(value string) (entries []indexEntry) {
	for line := range strings.Lines(value) {
		fields := strings.Fields(line)
		flags, _ := strconv.ParseUint(fields[3], 16, 32) // addIndex wrote it
		entries = append(entries, indexEntry{fields[0], fields[1], fields[2], flags})
	}
	return entries
}

func (r *Repository) writeIndex(ctx context.Context, changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	var removals, additions []string
	flagged := map[uint64][]string{}
	for _, c := range changes {
		if old := parseIndexValue(c.Before); len(old) > 0 {
			removals = append(removals, "0 "+old[0].object+"\t"+c.Name)
		}
		for _, e := range parseIndexValue(c.After) {
			if e.flags&intentToAdd == 0 {
				additions = append(additions, e.mode+" "+e.object+" "+e.stage+"\t"+c.Name)
			}
			for _, flag := range []uint64{assumeUnchanged, skipWorktree, intentToAdd} {
				if e.flags&flag != 0 {
					flagged[flag] = append(flagged[flag], c.Name)
				}
			}
		}
	}
	if err := r.git.Run(ctx, joined(slices.Concat(removals, additions), "\x00"), nil, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	for flag, option := range map[uint64]string{assumeUnchanged: "--assume-unchanged", skipWorktree: "--skip-worktree"} {
		if len(flagged[flag]) == 0 {
			continue
		}
		if err := r.git.Run(ctx, joined(flagged[flag], "\x00"), nil, "update-index", option, "-z", "--stdin"); err != nil {
			return err
		}
	}
	if paths := flagged[intentToAdd]; len(paths) > 0 {
		// This fails if one of the files is gone. Such an entry holds no content.
		_ = r.git.Run(ctx, joined(paths, "\x00"), nil, "--literal-pathspecs", "add", "--force", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	// New entries have no time stamps, without which `git merge --abort` takes their files for edited.
	_, _ = r.git.Output(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
	return nil
}
