package change

import (
	"os"
	"strings"

	"ambit/internal/change/scan"
)

// packageFolders finds the folders of installed packages and caches, which can be made again. It remembers
// each answer, since a command that removes such a folder also removes what marks it.
type packageFolders struct {
	root *os.Root
	// No file marks a folder in which Git tracks something.
	tracked scan.PathSet
	known   map[string]bool
}

// around returns the outermost one that a path is, or lies in, or "".
func (f packageFolders) around(rel string) string {
	folder := ""
	for name := range strings.SplitSeq(rel, "/") {
		folder = scan.Join(folder, name)
		is, known := f.known[folder]
		if !known {
			is = scan.Rebuildable(name, func(tag string) bool { return !f.tracked.Has(folder) && f.has(folder+"/"+tag) })
			f.known[folder] = is
		}
		if is {
			return folder
		}
	}
	return ""
}

func (f packageFolders) has(rel string) bool {
	_, err := f.root.Lstat(rel)
	return err == nil
}
