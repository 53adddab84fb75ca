package change

import (
	"cmp"
	"context"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// namedGaps is how many paths are named for each reason.
const namedGaps = 10

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}

// except is without for messages.
func except(messages []*msg.Message, texts []string) []*msg.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m *msg.Message) bool { return slices.Contains(texts, m.Text) })
}

// Uncovered names, each with the reason, what undo would not cover if a command
// ran now. Only the first call scans, and none waits or writes; what has come
// up since the last scan, Begin tells before the command starts.
func (j *Journal) Uncovered(ctx context.Context) ([]*msg.Message, error) {
	j.mu.Lock()
	scanned := j.cached.stated != nil
	j.mu.Unlock()
	seen, err := j.cachedScan()
	if err != nil {
		return nil, err
	}
	latest := cmp.Or(seen.preview, seen.baseline)
	if !scanned || latest == nil || latest.Stale {
		if latest, err = j.scanWorkspace(ctx, latest, false); err != nil {
			return nil, msg.New("undo.cannot_scan", "cannot scan the workspace: {cause}", err)
		}
		j.mu.Lock()
		if j.cached.baseline == seen.baseline {
			j.cached.preview = latest
		}
		j.mu.Unlock()
	}
	uncovered := j.uncovered(latest)
	j.state(uncovered)
	return uncovered, nil
}

// state notes what the user is told, and returns the part that they have not been told before.
func (j *Journal) state(uncovered []*msg.Message) (fresh []*msg.Message) {
	j.mu.Lock()
	defer j.mu.Unlock()
	fresh = except(uncovered, j.cached.stated)
	j.cached.stated = append([]string{}, msg.Texts(uncovered)...)
	return fresh
}

func (j *Journal) uncovered(s *scan.Snapshot) []*msg.Message {
	var gaps []scan.Gap
	s.WalkNotable(func(folder string, n *scan.Node) bool {
		why := n.Source
		if n.Is(scan.Ignored) {
			why = scan.Unwatched
		}
		if why != scan.None && !why.HasContent() && why != scan.Repository && why != scan.Special {
			gaps = append(gaps, scan.Gap{Path: scan.Join(folder, n.Name), Folder: n.IsDir(), Why: why})
		}
		return why != scan.Unwatched
	})
	if files := pendingFiles(s, unknown); len(files) > 0 {
		_, beyond, _ := fit(files, j.baselineQuota()-savedCost(s))
		for _, f := range beyond {
			gaps = append(gaps, scan.Gap{Path: f.path(), Why: scan.OverQuota})
		}
	}
	return j.nameGaps(gaps)
}

// nameGaps names the first few for each reason and counts the rest.
func (j *Journal) nameGaps(gaps []scan.Gap) (names []*msg.Message) {
	slices.SortFunc(gaps, func(a, b scan.Gap) int { return cmp.Or(cmp.Compare(a.Why, b.Why), cmp.Compare(a.Path, b.Path)) })
	gaps = slices.Compact(gaps)
	for len(gaps) > 0 {
		n := 1
		for n < len(gaps) && gaps[n].Why == gaps[0].Why {
			n++
		}
		reason := j.reason(gaps[0].Why)
		for _, gap := range gaps[:min(n, namedGaps)] {
			names = append(names, msg.New("path.why", "{path} ({why})", shownPath(gap.Path, gap.Folder), reason))
		}
		if n > namedGaps {
			names = append(names, msg.New("gap.more", "{count} more ({why})", n-namedGaps, reason))
		}
		gaps = gaps[n:]
	}
	return names
}

func shownPath(path string, folder bool) string {
	if folder {
		return path + "/"
	}
	return path
}

func (e entry) shownPath() string {
	return shownPath(e.Path, !e.Before.HasContent() && !e.After.HasContent() && e.After.Kind != swap.Special)
}

func (j *Journal) reason(why scan.Source) *msg.Message {
	switch why {
	case scan.TooLarge:
		return msg.New("gap.too_large", "over {size}", sizeText(blob.MaxSize))
	case scan.OverQuota:
		return msg.New("gap.over_quota", "beyond the undo quota of {size}", sizeText(j.quota))
	case scan.Unreadable:
		return msg.New("gap.unreadable", "unreadable")
	case scan.Unwatched:
		return msg.New("gap.ignored", "ignored folder")
	case scan.Special:
		return msg.New("gap.special", "not a regular file")
	case scan.TooManyEntries:
		return msg.New("gap.too_many", "beyond the first {limit} files", scan.MaxEntries)
	case scan.MovedIn:
		return msg.New("gap.moved_in", "moved here from where undo does not look")
	case scan.Repository:
		return msg.New("gap.git", "Git's own data")
	}
	return msg.New("gap.not_copied", "could not be copied from Git")
}

// beneath says that path lies strictly inside folder.
func beneath(path, folder string) bool {
	return len(path) > len(folder) && path[len(folder)] == '/' && path[:len(folder)] == folder
}
