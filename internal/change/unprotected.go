package change

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Coverage is what undo cannot restore after a command that is not intercepted.
type Coverage struct {
	// Unprotected lists the places of the user's files that cannot be saved. A command needs their yes for those.
	Unprotected []tool.Unprotected
	// Packages names the installed packages and caches that are not saved, each with the reason.
	Packages []*msg.Message
}

// Coverage scans the workspace to find what Begin would leave out. It neither waits nor writes.
func (j *Journal) Coverage(ctx context.Context) (Coverage, error) {
	seen, err := j.cachedScan()
	if err != nil {
		return Coverage{}, err
	}
	options := scan.Options{Lost: j.lostCopies(seen.baseline)}
	// Beside a background command, Begin only goes on from that command's baseline.
	if watching, _ := j.backgroundMarker(); watching != nil && seen.baseline != nil {
		options.KeepIgnoreRules = !seen.baseline.Stale && options.Lost == nil
	}
	now, err := j.scanWorkspace(ctx, cmp.Or(seen.preview, seen.baseline), options)
	if err != nil {
		return Coverage{}, msg.New("undo.cannot_scan", "cannot scan the workspace: {cause}", err)
	}
	found := findGaps(now)
	plan := j.planCapture(now, cloneOthers)
	for _, f := range plan.beyond {
		found.add(f.path(), f.node, scan.TooMuch)
	}
	for _, f := range slices.Concat(plan.clones, plan.copies) {
		if !j.canOpen(f) {
			found.add(f.path(), f.node, scan.Unreadable)
		}
	}
	for _, gap := range seen.unforeseen {
		if n := now.Find(gap.Path); n.Is(scan.Pending) {
			found.add(gap.Path, n, gap.Why)
		}
	}
	coverage := j.describeGaps(now, found)
	j.state(coverage.messages())
	j.mu.Lock()
	defer j.mu.Unlock()
	// If this command does not run, the next one finds out anew.
	j.cached.unforeseen = nil
	if j.cached.baseline == seen.baseline && !options.KeepIgnoreRules {
		j.cached.preview = now
	}
	return coverage, nil
}

func (j *Journal) canOpen(f pendingFile) bool {
	content, err := swap.Open(j.root, f.path(), swap.Describe(f.node.Mode, 0).Kind)
	return err == nil && content.Close() == nil
}

// checkCoverage fails if a new baseline leaves out more than was accepted. If accepted is nil, it only tells of that.
func (w *writeLock) checkCoverage(baseline *scan.Snapshot, accepted *Coverage) error {
	found := findGaps(baseline)
	var further foundGaps
	if accepted != nil {
		further.own = slices.DeleteFunc(slices.Clone(found.own), func(gap scan.Gap) bool { return accepted.holds(w.Journal, gap) })
	} else if fresh := w.state(w.describeGaps(baseline, found).messages()); len(fresh) > 0 {
		w.progress(msg.New("undo.uncovered", "Undo does not cover {files}.", fresh))
	}
	unforeseen := slices.DeleteFunc(found.own, func(gap scan.Gap) bool { return gap.Why == scan.TooMuch || gap.Folder })
	w.mu.Lock()
	w.cached.unforeseen = slices.Concat(unforeseen, further.own)
	w.mu.Unlock()
	if len(further.own) > 0 {
		names := msg.Texts(w.describeGaps(baseline, further).messages())
		return fmt.Errorf("there is no copy of %s. Call again, and the user is asked whether to go on without one", strings.Join(names, ", "))
	}
	return nil
}

func (c *Coverage) holds(j *Journal, gap scan.Gap) bool {
	return slices.ContainsFunc(c.Unprotected, func(place tool.Unprotected) bool {
		rel, _ := j.locate(place.Path)
		return named([]string{rel}, strings.TrimSuffix(placeName(gap), "/"))
	})
}

func (c Coverage) messages() (messages []*msg.Message) {
	for _, place := range c.Unprotected {
		messages = append(messages, msg.New("path.why", "{path} ({why})", place.Path, place.WhyMsg))
	}
	return append(messages, c.Packages...)
}

// state notes what the user is told, and returns the part that they have not been told before.
func (j *Journal) state(uncovered []*msg.Message) (fresh []*msg.Message) {
	j.mu.Lock()
	defer j.mu.Unlock()
	fresh = except(uncovered, j.cached.stated)
	j.cached.stated = msg.Texts(uncovered)
	return fresh
}

// foundGaps holds what a Snapshot does not protect: the user's own files, and installed packages and caches.
type foundGaps struct{ own, generated []scan.Gap }

func (g *foundGaps) add(path string, n *scan.Node, why scan.Source) {
	gap := scan.Gap{Path: path, Folder: n.IsDir(), Why: why}
	if n.Is(scan.Generated) {
		g.generated = append(g.generated, gap)
	} else {
		g.own = append(g.own, gap)
	}
}

// findGaps says nothing of Pending files.
func findGaps(s *scan.Snapshot) (found foundGaps) {
	s.WalkNotable(func(folder string, n *scan.Node) bool {
		if n.IgnoredPackages() {
			found.add(scan.Join(folder, n.Name), n, scan.Unwatched)
			return false
		}
		if n.Source.Unsaved() || n.Source == scan.Unreadable || n.Source == scan.TooManyEntries {
			found.add(scan.Join(folder, n.Name), n, n.Source)
		}
		return true
	})
	return found
}

func (j *Journal) describeGaps(s *scan.Snapshot, found foundGaps) Coverage {
	coverage := Coverage{Packages: j.placed(j.nameGaps(widen(found.generated, outermost(s, scan.Generated))))}
	// The user is asked once for a place, so it should be one that stays the same as files come and go.
	places := widen(found.own, outermost(s, scan.Ignored))
	if len(places) > namedGaps {
		places = widen(places, topFolder)
	}
	if len(places) > namedGaps {
		places = widen(places, func(string) string { return "." })
	}
	for _, place := range places {
		why := j.reason(place.Why)
		coverage.Unprotected = append(coverage.Unprotected, tool.Unprotected{Path: j.name(placeName(place)), Why: why.Text, WhyMsg: why})
	}
	return coverage
}

// placeName is valid UTF-8, so that it is the same once a rule has stored it.
func placeName(gap scan.Gap) string {
	return strings.ToValidUTF8(shownPath(gap.Path, gap.Folder), "\uFFFD")
}

// widen replaces each gap by the folder that around names for its path, if any. The result is sorted.
func widen(gaps []scan.Gap, around func(path string) string) []scan.Gap {
	places := map[string]scan.Gap{}
	for _, gap := range gaps {
		if folder := around(gap.Path); folder != "" {
			gap.Path, gap.Folder = folder, true
		}
		if known, ok := places[gap.Path]; !ok || gap.Why < known.Why {
			places[gap.Path] = gap
		}
	}
	return slices.SortedFunc(maps.Values(places), func(a, b scan.Gap) int { return strings.Compare(a.Path, b.Path) })
}

// outermost returns a function that finds the first folder above a path that has a flag.
func outermost(s *scan.Snapshot, flag scan.Flags) func(path string) string {
	return func(path string) string {
		n, end := &s.Root, -1
		for name := range strings.SplitSeq(path, "/") {
			n, end = n.Child(name), end+1+len(name)
			if n.IsDir() && n.Is(flag) {
				return path[:end]
			}
		}
		return ""
	}
}

func topFolder(path string) string {
	if top, _, deeper := strings.Cut(path, "/"); deeper {
		return top
	}
	return ""
}
