package proof

import (
	"context"
	"maps"
	"path"
	"slices"
)

// maxOpened is how many files of one check are kept. Of a check that opens more, it is not known which.
const maxOpened = 5000

// Opened is which of the workspace's files a check has opened.
type Opened struct {
	Known bool `json:"known,omitempty"`
	// Paths is sorted.
	Paths []string `json:"paths,omitempty"`
}

func (o Opened) has(rel string) bool {
	_, found := slices.BinarySearch(o.Paths, rel)
	return found
}

// watch starts to note which files are opened. Where the journal does not see commands' changes, it opens the files itself, so nothing is known.
func (c Checker) watch(ctx context.Context, files Inventory) (stop func() Opened) {
	if !c.Runner.SeesAllChanges(ctx) {
		return func() Opened { return Opened{} }
	}
	folders := map[string]bool{}
	for rel := range files.files {
		folders[path.Dir(rel)] = true
	}
	end := watchOpens(c.Scanner.Workspace.Dir(), slices.Collect(maps.Keys(folders)))
	return func() Opened {
		opened := end()
		if opened == nil || len(opened) > maxOpened {
			return Opened{}
		}
		return Opened{Known: true, Paths: slices.Sorted(maps.Keys(opened))}
	}
}

// openedBy returns what each check has opened at the start or now. Both count, since a build
// tool does not open what it has cached, and a change can keep a check from reaching a file.
func openedBy(base Baseline, now []CheckResult) []Opened {
	all := make([]Opened, len(now))
	for i := range min(len(now), len(base.Details)) {
		if was, is := base.Details[i].Opened, now[i].details.Opened; was.Known && is.Known {
			all[i] = Opened{Known: true, Paths: slices.Compact(slices.Sorted(slices.Values(slices.Concat(was.Paths, is.Paths))))}
		}
	}
	return all
}
