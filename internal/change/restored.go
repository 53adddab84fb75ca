package change

import (
	"context"
	"slices"

	"ambit/internal/msg"
)

// foldersOf maps each changed path in a generated folder to the change that stands for it, by its shown path.
func (j *Journal) foldersOf(h *history) map[string]*netChange {
	folders := map[string]*netChange{}
	for _, c := range j.overview(context.Background(), h) {
		for _, l := range c.members {
			folders[l.shownPath()] = &c
		}
	}
	return folders
}

// shorten sorts shown paths, and puts each generated folder in place of those in it. A few that are only a part of it stay.
func shorten(paths []string, folders map[string]*netChange) []string {
	var short []string
	members := map[*netChange][]string{}
	for _, path := range paths {
		if folder := folders[path]; folder != nil {
			members[folder] = append(members[folder], path)
		} else {
			short = append(short, path)
		}
	}
	for folder, paths := range members {
		if len(paths) > listedEdits || len(paths) >= countFiles(folder.members) {
			paths = []string{folder.Path + "/"}
		}
		short = append(short, paths...)
	}
	slices.Sort(short)
	return slices.Compact(short)
}

// shortenReport makes one line of what was restored in each generated folder, and one of many conflicts there.
func (r *restoration) shortenReport() {
	folders := r.lock.foldersOf(r.history)
	r.Restored = shorten(r.Restored, folders)
	counts := map[*netChange]int{}
	for _, conflict := range r.Conflicts {
		counts[folders[conflict.Path]]++
	}
	var conflicts []Conflict
	listed := map[*netChange]bool{}
	for _, conflict := range r.Conflicts {
		switch folder := folders[conflict.Path]; {
		case folder == nil || counts[folder] <= listedEdits:
			conflicts = append(conflicts, conflict)
		case !listed[folder]:
			listed[folder] = true
			reason := msg.New("conflict.many", "{count} paths in it, such as {path}: {reason}", counts[folder], conflict.Path, conflict.Reason)
			conflicts = append(conflicts, Conflict{folder.Path + "/", reason})
		}
	}
	r.Conflicts = conflicts
}
