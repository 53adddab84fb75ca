package change

import (
	"os"
	"slices"

	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
)

// hardLinks lists by inode the files in the workspace that have several names. A name may be out of date.
type hardLinks map[uint64][]string

// add notes a link that is about to be made, once the list is in use. A name outside the workspace is "".
func (h hardLinks) add(files *statReader, from, to string) {
	if h == nil || from == "" || to == "" {
		return
	}
	if stat, _ := files.stat(from); isFile(stat) {
		h[stat.Inode] = append(h[stat.Inode], from, to)
	}
}

// detachCopy is for a file that is about to be written to. If it was once deleted under another name
// among generated files, the store has it by a hard link, which a copy must replace.
func (r *recorder) detachCopy(rel string, stat scan.Stat) {
	if !isFile(stat) {
		return
	}
	if kept, err := os.Lstat(r.journal.data.blobs.Path(stampOf(stat))); err == nil && swap.Inode(kept) == stat.Inode {
		_ = r.copy(&pendingPath{original: original{Stat: stat, Generated: rel}}, rel) // undo reports the folder as not kept
	}
}

// otherNames returns the paths that a change to the file at rel changes too.
func (r *recorder) otherNames(rel string, stat scan.Stat) []string {
	if !isFile(stat) || r.files.linkCount(rel) < 2 {
		return nil
	}
	if r.links == nil {
		r.links = hardLinks{}
		r.files.walk("", func(name string, found scan.Stat) bool {
			if isFile(found) && r.files.linkCount(name) > 1 {
				r.links[found.Inode] = append(r.links[found.Inode], name)
			}
			return name != r.journal.home
		})
	}
	return slices.DeleteFunc(slices.Clone(r.links[stat.Inode]), func(name string) bool {
		found, _ := r.files.stat(name)
		return name == rel || found.Inode != stat.Inode
	})
}
