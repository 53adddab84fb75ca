package change

import (
	"cmp"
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

// noteGaps puts into a step what its command changed that undo cannot restore.
func (j *Journal) noteGaps(st *step, gaps []scan.Gap) {
	var paths []string
	for _, gap := range gaps {
		paths = append(paths, gap.Path)
	}
	slices.Sort(paths)
	st.GapPaths, st.Destroyed = slices.Compact(paths), destroyedPaths(gaps)
	st.setGaps(j.nameGaps(gaps))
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
	case scan.TooMuch:
		return msg.New("gap.too_much", "too much to copy")
	case scan.CopyFailed:
		return msg.New("gap.copy_failed", "it kept changing while it was copied, or the disk is full")
	case scan.Cloned:
		return blob.ErrLost
	case scan.OverQuota:
		return msg.New("gap.over_quota", "beyond the undo quota of {size}", sizeText(j.quota))
	case scan.Unreadable:
		return msg.New("gap.unreadable", "unreadable")
	case scan.Unwatched:
		return msg.New("gap.packages", "ignored packages or cache")
	case scan.Special:
		return msg.New("gap.special", "not a regular file")
	case scan.TooManyEntries:
		return msg.New("gap.too_many_files", "too many files")
	case scan.MovedIn:
		return msg.New("gap.moved_in", "moved here from where undo does not look")
	case scan.NewRepository:
		return msg.New("gap.new_repository", "a new repository or working tree, which undo leaves with its first commits")
	case scan.Repository:
		return msg.New("gap.git", "Git's own data")
	}
	return msg.New("gap.not_copied", "could not be copied from Git")
}

// beneath says that path lies strictly inside folder.
func beneath(path, folder string) bool {
	return len(path) > len(folder) && path[len(folder)] == '/' && path[:len(folder)] == folder
}
