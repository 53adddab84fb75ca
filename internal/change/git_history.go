package change

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change/blob"
	"ambit/internal/change/gitstate"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// gitHistory is what a run did to one repository.
type gitHistory struct {
	worktree string
	values   map[gitstate.Key]*gitValue
	// how is the least certain of the ways in which it was changed.
	how   How
	packs []blob.Sum
}

// gitValue is a run's net change to one value.
type gitValue struct {
	gitstate.Change
	// now is After, unless an undo has taken it back to where it was at undoneTo.
	now      string
	undoneTo Position
	// broken says that someone else changed it between two of the run's steps.
	broken bool
	// brought says that it is a path of the index that came with another branch or an operation.
	brought bool
}

// foldGit adds a step's changes to repositories.
func (h *history) foldGit(st *step) {
	restores := st.How == byUndo || st.How == byRedo
	for _, e := range st.Git {
		at := slices.IndexFunc(h.repositories, func(g *gitHistory) bool { return g.worktree == e.Worktree })
		if at < 0 {
			at = len(h.repositories)
			h.repositories = append(h.repositories, &gitHistory{worktree: e.Worktree, values: map[gitstate.Key]*gitValue{}, how: DuringCommand})
		}
		g := h.repositories[at]
		if e.Pack != (blob.Sum{}) {
			g.packs = append(g.packs, e.Pack)
		}
		for _, c := range e.Changes {
			if !restores {
				g.extend(c, e.BringsFiles, st.How)
				h.closed = ""
			} else if v := g.values[c.Key]; v != nil {
				v.now, v.undoneTo = c.After, st.Since
			}
		}
	}
}

func (g *gitHistory) extend(c gitstate.Change, brought bool, how How) {
	v := g.values[c.Key]
	switch {
	case v == nil || v.now == v.Before && !v.broken && c.Kind != gitstate.Head:
		v = &gitValue{Change: c}
		g.values[c.Key] = v
	case v.now == c.After && how.mayBeUsers():
		return // the same change, found again after a crash
	case v.now != c.Before:
		v.broken = true
	}
	v.After, v.now, v.brought = c.After, c.After, v.brought || brought
	if how.mayBeUsers() {
		g.how = how
	}
}

// dropUndone forgets the values that an undo has taken back to a position or beyond.
func (g *gitHistory) dropUndone(position Position) {
	maps.DeleteFunc(g.values, func(_ gitstate.Key, v *gitValue) bool { return v.now != v.After && v.undoneTo <= position })
}

// between lists, in order, the changes between two ends of each value. HEAD and the operation are listed with any part of the checkout.
func (g *gitHistory) between(ends func(*gitValue) (from, to string)) (changes []gitstate.Change) {
	for _, v := range g.values {
		c := v.Change
		c.Before, c.After = ends(v)
		if !c.IsNone() || c.Kind == gitstate.Head || c.Kind == gitstate.Operation {
			changes = append(changes, c)
		}
	}
	if !slices.ContainsFunc(changes, func(c gitstate.Change) bool { return c.IsCheckout() && !c.IsNone() }) {
		changes = slices.DeleteFunc(changes, gitstate.Change.IsNone)
	}
	slices.SortFunc(changes, func(a, b gitstate.Change) int { return a.Compare(b.Key) })
	return changes
}

// net is what the run changed.
func (g *gitHistory) net() []gitstate.Change {
	return g.between(func(v *gitValue) (from, to string) { return v.Before, v.After })
}

// pending is the work that a direction, byUndo or byRedo, has.
func (g *gitHistory) pending(direction How) []gitstate.Change {
	return g.between(func(v *gitValue) (from, to string) {
		if direction == byRedo {
			return v.now, v.After
		}
		return v.now, v.Before
	})
}

// changedRepositories leaves out those that the run left as they were.
func (h *history) changedRepositories() []*gitHistory {
	return slices.DeleteFunc(slices.Clone(h.repositories), func(g *gitHistory) bool { return len(g.net()) == 0 })
}

// gitPath is the path that stands for a repository among a run's files: .git for the workspace's own.
func (j *Journal) gitPath(worktree string) string {
	if worktree == j.workspace || nameIn(worktree, j.workspace) != "" {
		return ".git"
	}
	return cmp.Or(nameIn(j.workspace, worktree), filepath.ToSlash(worktree)) + "/.git"
}

// gitParts names what changes touch, and the repository unless it is the workspace's own.
func (j *Journal) gitParts(worktree string, changes []gitstate.Change) []*msg.Message {
	parts := gitstate.Parts(changes)
	if folder, nested := strings.CutSuffix(j.gitPath(worktree), "/.git"); nested {
		for i, part := range parts {
			parts[i] = msg.New("git.part_in", "{part} in {folder}", part, folder)
		}
	}
	return parts
}

// gitFiles shows each changed repository as one file, with a line of its diff for each value.
func (j *Journal) gitFiles(h *history, mask func(string) string) (files []File) {
	for _, g := range h.changedRepositories() {
		change := tool.FileChange{Op: tool.Modify, Path: j.gitPath(g.worktree)}
		change.AddNote(msg.Join(", ", gitstate.Parts(g.net())...).Map(mask))
		before, after := gitstate.Texts(g.net())
		addDiff(&change, []byte(before), []byte(after), mask)
		change.Added, change.Removed = 0, 0 // they are no lines of the project
		files = append(files, File{change, g.how, len(g.pending(byUndo)) == 0})
	}
	return files
}

// withoutGit returns the steps that are about files.
func withoutGit(steps []*step) []*step {
	return slices.DeleteFunc(slices.Clone(steps), func(st *step) bool { return st.Git != nil })
}
