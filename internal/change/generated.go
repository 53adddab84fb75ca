package change

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/workspace"
)

// listedEdits is how many edits by the file tools are listed singly in one generated folder.
const listedEdits = 20

// generatedFolders finds the folders of installed packages and build output among a history's changes.
// Only what is shown depends on it: undo, the quarantine and a goal's proof see every file.
type generatedFolders struct {
	ctx     context.Context
	journal *Journal
	history *history
	// tagged caches isTagged.
	tagged map[string]bool
}

// overview lists a history's changes by path, with one for each generated folder.
func (j *Journal) overview(ctx context.Context, h *history) []netChange {
	folders := generatedFolders{ctx, j, h, map[string]bool{}}
	var listed []entry
	members := map[string][]*pathHistory{}
	for _, l := range h.pathHistories() {
		if folder := folders.holding(l.entry); folder != "" {
			members[folder] = append(members[folder], l)
		} else {
			listed = append(listed, l.entry)
		}
	}
	for folder, all := range members {
		edits, others := splitEdits(all)
		listed = append(listed, edits...)
		if countFiles(others) > 0 {
			members[folder] = others
			listed = append(listed, folderEntry(h, folder))
			continue
		}
		delete(members, folder)
		for _, l := range others {
			listed = append(listed, l.entry)
		}
	}
	slices.SortFunc(listed, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	return condenseAround(listed, members)
}

// condenseAround is condense for entries of which some stand for their members.
func condenseAround(entries []entry, members map[string][]*pathHistory) []netChange {
	hasMembers := func(e entry) bool { return e.isFolder() && members[e.Path] != nil }
	changes := slices.DeleteFunc(condense(entries), func(c netChange) bool { return hasMembers(c.entry) })
	for _, e := range entries {
		if hasMembers(e) {
			changes = append(changes, netChange{entry: e, members: members[e.Path]})
		}
	}
	slices.SortStableFunc(changes, func(a, b netChange) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// splitEdits takes out the files that the model wrote itself, which the user should read.
func splitEdits(all []*pathHistory) (edits []entry, others []*pathHistory) {
	for _, l := range all {
		if l.how == ByEdit && !l.isFolder() {
			edits = append(edits, l.entry)
		} else {
			others = append(others, l)
		}
	}
	if len(edits) > listedEdits {
		return nil, all
	}
	return edits, others
}

func countFiles(paths []*pathHistory) (count int) {
	for _, l := range paths {
		if !l.isFolder() {
			count++
		}
	}
	return count
}

// folderEntry is what happened to a folder itself, which may be nothing.
func folderEntry(h *history, folder string) entry {
	if l := h.paths[folder]; l != nil && l.isFolder() {
		return l.entry
	}
	return entry{Path: folder, Before: swap.State{Kind: swap.Folder}, After: swap.State{Kind: swap.Folder}}
}

// isFolder says that the path is nothing but a folder at either end.
func (e entry) isFolder() bool {
	return e.folderOnly() || e.Before.Kind == swap.Folder && e.After.Kind == swap.Folder
}

// holding returns the outermost generated folder that an entry is or lies in, or "" if the entry is listed singly.
func (g generatedFolders) holding(e entry) string {
	within := e.Path
	if e.isFolder() {
		within += "/"
	}
	for i := range len(within) {
		if within[i] != '/' || !g.isGenerated(within[:i]) {
			continue
		}
		if !InPackageFolder(e.Path) && needsAttention(e.Path) {
			return ""
		}
		return within[:i]
	}
	return ""
}

func needsAttention(file string) bool {
	return workspace.Sensitive(file) || workspace.IsControlFile(file)
}

func (g generatedFolders) isGenerated(folder string) bool {
	tagged, known := g.tagged[folder]
	if !known {
		tagged = scan.Rebuildable(path.Base(folder), func(tag string) bool { return g.isTagged(folder, tag) })
		g.tagged[folder] = tagged
	}
	return tagged
}

// isTagged says whether a folder holds a file that marks it as generated. So that
// such a file cannot hide changes to source code, it does not count in the run that
// adds it to an existing folder, nor later in a folder in which Git tracks something.
func (g generatedFolders) isTagged(folder, name string) bool {
	tag := folder + "/" + name
	if l := g.history.paths[tag]; l != nil {
		if own := g.history.paths[folder]; own != nil && own.folderOnly() {
			return true
		}
		if l.Before.Kind == swap.Absent {
			return false
		}
	} else if _, err := g.journal.root.Lstat(filepath.FromSlash(tag)); err != nil {
		return false
	}
	return !g.journal.tracks(g.ctx, folder)
}
