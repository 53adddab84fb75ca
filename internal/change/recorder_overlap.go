package change

import (
	"slices"

	"ambit/internal/change/blob"
)

// overlaps is what the run's other commands and edits have recorded while some paths were pending.
type overlaps struct {
	// paths need an entry even if they are as they were, since those steps say otherwise.
	paths map[string]bool
	// found holds the stamps of the files that those steps have saved or moved on.
	found map[blob.Sum]bool
}

func (r *recorder) findOverlaps(taken []*pendingPath, until int64) (overlaps, error) {
	noted, earliest := make(map[string]int64, len(taken)), until
	for _, p := range taken {
		noted[p.Path], earliest = p.Noted, min(earliest, p.Noted)
	}
	names, err := r.journal.data.list(doneSteps)
	if err != nil {
		return overlaps{}, err
	}
	own := r.marker.name()
	steps, err := r.journal.data.readAll(slices.DeleteFunc(names, func(name stepName) bool {
		return name.seq < earliest || name.run != own.run || name.began == own.began || name.how == byUndo || name.how == byRedo
	}))
	o := overlaps{map[string]bool{}, map[blob.Sum]bool{}}
	for _, st := range steps {
		for _, e := range st.Entries {
			if since, pending := noted[e.Path]; pending && since < st.Seq {
				o.paths[e.Path] = true
			}
			o.found[e.Before.Sum], o.found[e.Before.Stamp] = true, true
		}
	}
	return o, err
}

// savedByRun reports whether another of the run's commands or edits has saved an original that this command has only noted.
func (r *recorder) savedByRun(p *pendingPath) bool {
	// A command's log goes only after its steps are done, so it is read first.
	running, _ := r.journal.data.list(runningSteps) // the steps cannot be listed either
	own := r.marker.name()
	for _, name := range running {
		if name == own || name.run != own.run {
			continue
		}
		other := &recorder{journal: r.journal, dir: r.journal.data.commandPath(name)}
		for _, record := range r.journal.data.readLog(name) {
			if o := record.Original; o != nil && o.stamp() == p.stamp() && other.hasCopy(o) {
				return true
			}
		}
	}
	found, _ := r.findOverlaps([]*pendingPath{p}, p.Noted)
	return found.found[p.stamp()]
}
