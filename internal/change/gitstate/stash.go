package gitstate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

const stashRef = "refs/stash"

func (r *Repository) readStash(ctx context.Context, s *State) error {
	lines, err := r.lines(ctx, nil, "log", "--walk-reflogs", "--format=%H %gs", stashRef, "--")
	for _, line := range slices.Backward(lines) {
		commit, message, _ := strings.Cut(line, " ")
		s.Stashes = append(s.Stashes, commit)
		s.Values[Key{Stash, commit}] = cmp.Or(message, "stash")
	}
	return err
}

// writeStash adds and drops entries. Git can only add at the top, so the entries above a new one are added again.
// Nothing is dropped before all is added, so an interruption loses no entry.
func (r *Repository) writeStash(ctx context.Context, now *State, changes []Change) error {
	wanted, messages := slices.Clone(now.Stashes), map[string]string{}
	for _, c := range changes {
		wanted = slices.DeleteFunc(wanted, func(commit string) bool { return commit == c.Name })
	}
	for _, c := range slices.SortedStableFunc(slices.Values(changes), func(a, b Change) int { return cmp.Compare(a.Place, b.Place) }) {
		if c.After != "" {
			wanted, messages[c.Name] = slices.Insert(wanted, min(c.Place, len(wanted)), c.Name), c.After
		}
	}
	var dropped []int
	for place, commit := range now.Stashes {
		if len(wanted) > 0 && wanted[0] == commit {
			wanted = wanted[1:]
		} else {
			dropped = append(dropped, place)
		}
	}
	for _, commit := range wanted {
		message := cmp.Or(messages[commit], now.Values[Key{Stash, commit}])
		if _, err := r.git.Output(ctx, "update-ref", "--create-reflog", "-m", message, stashRef, commit); err != nil {
			return err
		}
	}
	count := len(now.Stashes) + len(wanted)
	if len(dropped) == count && count > 0 {
		_, err := r.git.Output(ctx, "update-ref", "-d", stashRef)
		return err
	}
	// Oldest first, since entries are numbered from the top.
	for _, place := range dropped {
		if _, err := r.git.Output(ctx, "reflog", "delete", "--updateref", "--rewrite", fmt.Sprintf("%s@{%d}", stashRef, count-1-place)); err != nil {
			return err
		}
	}
	return nil
}
