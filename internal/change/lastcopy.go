package change

import (
	"cmp"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// destroyedPaths names the first few gaps where content is gone for good.
func destroyedPaths(gaps []scan.Gap) (paths []string) {
	for _, gap := range gaps {
		if path := shownPath(gap.Path, gap.Folder); gap.Destroyed && len(paths) < namedGaps && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// leaveLastCopies keeps the files that commands created in a run that also destroyed what undo cannot
// restore, since one of them may be a copy or an archive of that. A file that the user names is removed.
func (r *restoration) leaveLastCopies(s Selection) {
	if r.direction != byUndo || len(r.destroyed) == 0 {
		return
	}
	restored := map[blob.Sum]bool{}
	for _, m := range r.wanted {
		restored[m.To.Sum] = true
	}
	var kept []string
	r.wanted = slices.DeleteFunc(r.wanted, func(m swap.Move) bool {
		created := m.From.Kind == swap.File && m.To.Kind == swap.Absent && r.history.paths[m.Path].firstHow != ByEdit
		if !created || m.From.Size == 0 || restored[m.From.Sum] || InPackageFolder(m.Path) || named(s.Paths, m.Path) {
			return false
		}
		kept = append(kept, m.Path)
		return true
	})
	if len(kept) > 0 {
		r.Notes = append(r.Notes, msg.New("undo.last_copies",
			"Not removed: {paths}. Undo cannot bring back {destroyed}, and a new file may hold the only copy of that. To remove one anyway, use `ambit undo --file PATH`.",
			enumerate(kept), enumerate(r.destroyed)))
	}
}

// leaveWhatCannotBeKept makes conflicts of the largest files that would be gone for good, because the
// quota has no room to keep them for the way back. A file that the user names is replaced all the same.
func (r *restoration) leaveWhatCannotBeKept(s Selection) {
	carried := map[string]bool{}
	for _, from := range swap.Carried(r.wanted) {
		carried[from] = true
	}
	var leaving []swap.Move
	for _, m := range r.wanted {
		large := m.From.Kind == swap.File && m.From.Size > maxHashed && !m.To.SameContent(m.From.State)
		if large && !carried[m.Path] && r.history.paths[m.Path].Generated == "" && !InPackageFolder(m.Path) && !r.lock.data.blobs.HasSize(m.From.Sum, m.From.Size) {
			leaving = append(leaving, m)
		}
	}
	slices.SortStableFunc(leaving, func(a, b swap.Move) int { return cmp.Compare(a.From.Size, b.From.Size) })
	room, left := r.lock.quota, map[string]bool{}
	for _, m := range leaving {
		if room -= m.From.Size; room < 0 && !named(s.Paths, m.Path) {
			left[m.Path] = true
			r.conflict(r.history.paths[m.Path].entry, msg.New("conflict.too_large_to_keep", "it is too large for undo to keep; to lose it for good, name it with --file"))
		}
	}
	r.wanted = slices.DeleteFunc(r.wanted, func(m swap.Move) bool { return left[m.Path] })
}

// newRepositories returns a test for the paths in a clone or a worktree that appeared during a scanned command. The user may have made it.
func (r *restoration) newRepositories() func(path string) bool {
	var folders []string
	for _, st := range r.history.steps {
		for _, e := range st.Entries {
			if st.Intercepted || st.How != DuringCommand || e.Before.Kind != swap.Absent || e.After.Kind != swap.Folder {
				continue
			}
			if _, err := r.lock.root.Lstat(e.Path + "/.git"); err == nil {
				folders = append(folders, e.Path)
			}
		}
	}
	return func(path string) bool { return named(folders, path) }
}
