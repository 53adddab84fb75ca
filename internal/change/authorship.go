package change

import (
	"slices"
	"strings"
	"sync"

	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// author is who made a path that appeared while a confined command ran.
type author int

const (
	theCommand author = iota
	// unclear is the user or the command.
	unclear
	someoneElse
)

// authorship is what is known of a confined command's changes.
type authorship struct {
	// of takes a path in the workspace, or "" for one outside.
	of func(rel string) author
	// created lists paths that the command made.
	created func() []string
}

// scannedAuthorship takes all changes for the command's. If mayBeUsers is set, the user is as likely to have made them.
func scannedAuthorship(marker *step, steps []*step, mayBeUsers bool) authorship {
	h := fold(steps)
	entries := sync.OnceValue(h.entries)
	of := func(rel string) author {
		top, _, _ := strings.Cut(rel, "/")
		// A background command's history leaves out what an edit or another command did.
		if marker.How == DuringBackground && rel != "" && !workspace.InGit(rel) &&
			!slices.ContainsFunc(entries(), func(e entry) bool { return related(e.Path, rel) }) &&
			!slices.ContainsFunc(msg.Texts(h.gaps), func(gap string) bool { return strings.HasPrefix(gap, top) }) {
			return someoneElse
		}
		if mayBeUsers {
			return unclear
		}
		return theCommand
	}
	return authorship{of, func() []string { return createdPaths(entries()) }}
}

func createdPaths(entries []entry) (paths []string) {
	for _, e := range entries {
		if e.Before.Kind == swap.Absent {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

func related(a, b string) bool { return workspace.Under(a, b) || workspace.Under(b, a) }

// interceptedAuthorship believes the command's log where that admits a path. Its silence clears nobody, since
// a thread can change a path after it has been logged. It takes either a command that made no call which could
// create a name, or content that is exactly what an edit or an unconfined command left.
func (j *Journal) interceptedAuthorship(marker *step, mayHaveCreated bool) authorship {
	logged := sync.OnceValue(func() []logRecord {
		return slices.DeleteFunc(j.data.readLog(marker.name()), func(record logRecord) bool { return record.Original == nil })
	})
	trusted := sync.OnceValue(func() map[string]swap.State { return j.data.unconfinedWritesSince(marker.started()) })
	of := func(rel string) author {
		switch {
		case rel != "" && slices.ContainsFunc(logged(), func(record logRecord) bool { return workspace.Under(record.Original.Path, rel) }):
			return theCommand
		case !mayHaveCreated || rel != "" && j.holdsOnly(rel, trusted()):
			return someoneElse
		}
		return unclear
	}
	return authorship{of, func() (paths []string) {
		for _, record := range logged() {
			if isAbsent(record.Original.Stat) {
				paths = append(paths, record.Original.Path)
			}
		}
		return append(paths, createdPaths(fold(j.data.earlierSteps(marker)).entries())...)
	}}
}

// unconfinedWritesSince returns what edits, undos and unconfined commands have left at each path since a Seq.
func (d dataDir) unconfinedWritesSince(seq int64) map[string]swap.State {
	left := map[string]swap.State{}
	names, _ := d.list(doneSteps) // what cannot be read clears nothing
	for _, name := range slices.DeleteFunc(names, func(name stepName) bool { return name.seq < seq }) {
		if st, err := d.read(doneSteps, name); err == nil && (st.Unconfined || st.How == ByEdit || st.How == byUndo || st.How == byRedo) {
			for _, e := range st.Entries {
				left[e.Path] = e.After
			}
		}
	}
	return left
}

// holdsOnly says that a path, and all beneath it, is as listed.
func (j *Journal) holdsOnly(top string, listed map[string]swap.State) bool {
	files, view := &statReader{root: j.root}, swap.NewView(j.root)
	defer files.close()
	_, holds := listed[top]
	files.walk(top, func(rel string, _ scan.Stat) bool {
		found, err := view.Lookup(rel, listed[rel])
		holds = holds && err == nil && found.Same(listed[rel])
		return holds
	})
	return holds
}
