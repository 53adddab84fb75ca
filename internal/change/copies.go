package change

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

func (r *restoration) provenance() *provenance {
	if r.known == nil {
		r.known = r.lock.readProvenance()
	}
	return r.known
}

// leaveWhatHasNoCopy makes conflicts of the files that have no copy for a known reason, so that the rest is restored.
// A generated folder is left whole, since a mix of two installations is worse than either. checkCopies reports the others.
func (r *restoration) leaveWhatHasNoCopy() {
	carried, moved, folders := swap.Carried(r.wanted), map[blob.Sum]string{}, map[string]bool{}
	for path, l := range r.history.paths {
		expected, _ := l.ends(r.direction)
		moved[expected.Sum] = path
	}
	for _, st := range r.history.steps {
		for _, e := range st.Entries {
			if l := r.history.paths[e.Path]; l != nil && l.broken() {
				moved[e.After.Sum] = e.Path
			}
		}
	}
	wanted := r.wanted[:0]
	for _, m := range r.wanted {
		saved := func() bool {
			if m.To.Sum.IsStamp() {
				return r.lock.data.blobs.Check(m.To.Sum) == nil // it may have been written to through another name
			}
			return r.lock.data.blobs.HasSize(m.To.Sum, m.To.Size)
		}
		l := r.history.paths[m.Path]
		if m.To.Sum.IsStamp() && carried[m.Path] == "" && m.Replaces() && !saved() {
			m.To, m.KeepsDate = r.hashed(m.Path, m.To), true
		}
		switch {
		case !m.Replaces() || carried[m.Path] != "" || saved():
		case l.Generated != "":
			folders[l.Generated] = true
		case m.To.Sum.IsStamp() && moved[m.To.Sum] != "":
			r.conflict(l.entry, msg.New("conflict.moved", "it was moved to {path}, which stays as it is", moved[m.To.Sum]))
			continue
		case r.provenance().isProduct(m.To.Sum):
			r.conflict(l.entry, msg.New("conflict.dropped", "a command made that version, and its copy is no longer kept; build it again"))
			continue
		}
		wanted = append(wanted, m)
	}
	r.wanted = slices.DeleteFunc(wanted, func(m swap.Move) bool { return folders[r.history.paths[m.Path].Generated] })
	for folder := range folders {
		r.Conflicts = append(r.Conflicts, Conflict{folder + "/", msg.New("conflict.folder_dropped", "undo had no room to keep it; install or build it again")})
	}
}

// keepDates gives ignored files their old dates. With the current time, a build tool would take stale output for fresh.
func (r *restoration) keepDates(ctx context.Context) {
	var paths, ignored bytes.Buffer
	for _, m := range r.wanted {
		if m.Replaces() && m.To.Stamp.IsStamp() {
			paths.WriteString("./" + m.Path + "\x00")
		}
	}
	if r.lock.git == nil || paths.Len() == 0 {
		return
	}
	_ = r.lock.git.Run(ctx, &paths, &ignored, "check-ignore", "-z", "--stdin") // it fails if there is none, or no repository
	outputs := strings.Split(ignored.String(), "\x00")
	slices.Sort(outputs)
	for i, m := range r.wanted {
		_, found := slices.BinarySearch(outputs, "./"+m.Path)
		r.wanted[i].KeepsDate = m.KeepsDate || found
	}
}
