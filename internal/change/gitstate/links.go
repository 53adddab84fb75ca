package gitstate

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Links are two folders of hard links to a repository's objects, from which Git can read what a command has pruned.
// Git never writes an object or a pack in place. On another file system, the folders stay empty.
type Links struct {
	// Loose is kept between commands, since there can be thousands of loose objects.
	Loose string
	// Packs is for one command, since it keeps a deleted pack's room in use.
	Packs string
}

// Link makes the links match the repository.
func (f Folders) Link(links Links) {
	objects := filepath.Join(f.commonDir, "objects")
	if !mirror(filepath.Join(objects, "pack"), filepath.Join(links.Packs, "pack")) {
		return
	}
	for _, name := range namesIn(objects, links.Loose) {
		if len(name) == 2 && !mirror(filepath.Join(objects, name), filepath.Join(links.Loose, name)) {
			return
		}
	}
}

// mirror links the files of one folder into another, and removes the rest there. A mirror that is
// up to date has its source's time. It returns false if no link could be made.
func mirror(source, target string) bool {
	info, err := os.Stat(source)
	if err != nil {
		return os.RemoveAll(target) == nil
	}
	if mirrored, err := os.Stat(target); err == nil && mirrored.ModTime().Equal(info.ModTime()) {
		return true
	}
	if os.MkdirAll(target, 0o700) != nil {
		return false
	}
	for _, name := range namesIn(source, target) {
		switch err := os.Link(filepath.Join(source, name), filepath.Join(target, name)); {
		case os.IsNotExist(err):
			_ = os.Remove(filepath.Join(target, name)) // the next mirror tries again
		case err != nil && !os.IsExist(err):
			return false
		}
	}
	// A folder can change again within the tick of its time stamp.
	stamp := info.ModTime()
	if time.Since(stamp) < 2*time.Second {
		stamp = time.Unix(0, 0)
	}
	return os.Chtimes(target, stamp, stamp) == nil
}

// namesIn lists what any of the folders holds.
func namesIn(folders ...string) (names []string) {
	seen := map[string]bool{}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // one that is not there holds nothing
		for _, entry := range entries {
			if !seen[entry.Name()] {
				seen[entry.Name()], names = true, append(names, entry.Name())
			}
		}
	}
	return names
}

// Alternates returns the variable that leads Git to folders of links.
func Alternates(links ...string) []string {
	var folders []string
	for _, folder := range links {
		if _, err := os.Stat(folder); err != nil {
			continue
		}
		if strings.ContainsRune(folder, os.PathListSeparator) {
			folder = strconv.Quote(folder)
		}
		folders = append(folders, folder)
	}
	return []string{"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(folders, string(os.PathListSeparator))}
}

// Use has the repository read from the links too.
func (r *Repository) Use(links Links) { r.env = Alternates(links.Loose, links.Packs) }
