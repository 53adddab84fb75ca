package change

import (
	"path"
	"strings"

	"ambit/internal/change/scan"
)

// packageFolders finds the folders of installed packages and caches, which can be made again. It remembers
// each answer, since a command that removes such a folder also removes what marks it.
type packageFolders struct {
	files *statReader
	// No folder counts in which Git tracks something.
	tracked func(folder string) bool
	known   map[string]packageFolder
}

type packageFolder struct {
	is bool
	// tagged is when the file that marks it was written, or 0 if its name does.
	tagged int64
}

// around returns the outermost one that a path is, or lies in, or "". So that a command
// cannot make the user's files dispensable by adding a tag, a file that is older than the tag is in none.
func (f packageFolders) around(rel string, stat scan.Stat) string {
	for end := 0; end < len(rel); {
		next := strings.IndexByte(rel[end+1:], '/')
		if end += 1 + next; next < 0 {
			if end = len(rel); !stat.Mode.IsDir() {
				break
			}
		}
		if found := f.look(rel[:end]); found.is && (!isFile(stat) || stat.Mtime > found.tagged || found.tagged == 0) {
			return rel[:end]
		}
	}
	return ""
}

func (f packageFolders) look(folder string) packageFolder {
	found, known := f.known[folder]
	if known {
		return found
	}
	found.is = scan.Rebuildable(path.Base(folder), func(tag string) bool {
		stat, _ := f.files.stat(folder + "/" + tag) // one that cannot be seen does not count
		found.tagged = stat.Ctime
		return isFile(stat)
	}) && !f.tracked(folder)
	f.known[folder] = found
	return found
}

// beforeCreating has a folder looked at again if it is about to get a tag.
func (f packageFolders) beforeCreating(rel string) {
	if folder := path.Dir(rel); !f.known[folder].is && scan.Rebuildable("", func(tag string) bool { return tag == path.Base(rel) }) {
		delete(f.known, folder)
	}
}

// beforeMovingTo has a folder looked at again, since what takes its place may hold a tag.
func (f packageFolders) beforeMovingTo(rel string) {
	if f.beforeCreating(rel); !f.known[rel].is {
		delete(f.known, rel)
	}
}
