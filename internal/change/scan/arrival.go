package scan

import (
	"os"
	"path"
	"sync"

	"ambit/internal/workspace/dirfd"
)

// movedIn returns a test for what is new at its path, yet older than the command
// and unknown to the scan before it: it came from deep in ignored packages, or
// from outside the workspace, and may exist nowhere else.
func movedIn(before *Snapshot, root *os.Root, since int64) func(Difference) bool {
	since -= int64(dirfd.CoarseClock)
	known := sync.OnceValue(func() map[uint64]bool {
		inodes := map[uint64]bool{}
		before.Walk(func(_ string, n *Node) bool {
			if !contentUnknown(n) && (!n.IsDir() || !n.IgnoredPackages()) {
				inodes[n.Inode] = true
			}
			return true
		})
		return inodes
	})
	return func(d Difference) bool {
		// A move stamps what it moves. If this has no such stamp, the file system's clock is not ours.
		if d.New.Ctime < since {
			return false
		}
		folder, err := root.OpenRoot(path.Dir(d.Path))
		if err != nil {
			return false
		}
		defer folder.Close()
		h, err := dirfd.Open(folder)
		if err != nil {
			return false
		}
		defer h.Close()
		born, links := h.Birth(d.New.Name)
		return born > 0 && born < since && (links == 1 || d.New.IsDir()) && !known()[d.New.Inode]
	}
}
