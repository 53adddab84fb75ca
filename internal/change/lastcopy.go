package change

import (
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
	var destroyed []string
	for _, st := range r.history.steps {
		destroyed = append(destroyed, without(st.Destroyed, destroyed)...)
	}
	if r.direction != byUndo || len(destroyed) == 0 {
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
			enumerate(kept), enumerate(destroyed)))
	}
}
