package change

import (
	"io/fs"
	"maps"
	"path"
	"slices"
)

// maxIgnoredGuards is how many paths of one kind a sandbox guards singly in ignored folders, counting
// the folders above them. Each takes a mount, which every command pays for and of which there is a limit.
const maxIgnoredGuards = 300

// guardCrowdedFolders has a folder guarded as a whole where ignored folders hold too much to guard singly.
func (t *Tree) guardCrowdedFolders(ignored func(folder string) bool) {
	for _, folder := range crowdedFolders(pathsOf(t.Sensitive), ignored) {
		t.Sensitive = slices.DeleteFunc(t.Sensitive, func(e TreeEntry) bool { return beneath(e.Path, folder) })
		t.Sensitive = append(t.Sensitive, TreeEntry{Path: folder, Type: fs.ModeDir})
	}
	for _, folder := range crowdedFolders(pathsOf(t.ControlFiles), ignored) {
		t.ControlFiles = append(t.ControlFiles, TreeEntry{Path: folder, Type: fs.ModeDir})
	}
	t.ReadOnly = crowdedFolders(t.Repositories(), ignored)
}

// crowdedFolders picks the ignored folders to guard as a whole, so that the rest of paths is within
// maxIgnoredGuards. It prefers the innermost, and those that hold the most.
func crowdedFolders(paths []string, ignored func(string) bool) []string {
	// Too few to matter, at any usual depth.
	if len(paths) <= maxIgnoredGuards/4 {
		return nil
	}
	tops, holds := ignoredAncestors(paths, ignored)
	var crowded []string
	for most := maxIgnoredGuards; most > 0; most /= 2 {
		total := 0
		crowded = nil
		for _, top := range tops {
			guards, folders := holds.guards(top, most)
			total += guards
			crowded = append(crowded, folders...)
		}
		if total <= maxIgnoredGuards {
			break
		}
	}
	return crowded
}

// contents maps an ignored folder to the paths directly in it that are guarded, or lead to one that is.
type contents map[string]map[string]bool

func ignoredAncestors(paths []string, ignored func(string) bool) (tops []string, holds contents) {
	holds = contents{}
	for _, inner := range paths {
		for {
			folder := path.Dir(inner)
			if holds[folder] != nil {
				holds[folder][inner] = true
				break
			}
			if folder == "." || !ignored(folder) {
				if holds[inner] != nil {
					tops = append(tops, inner)
				}
				break
			}
			holds[folder] = map[string]bool{inner: true}
			inner = folder
		}
	}
	slices.Sort(tops)
	return slices.Compact(tops), holds
}

// guards counts those that a path needs, if each folder that would need more than most is guarded as a whole.
func (c contents) guards(name string, most int) (count int, whole []string) {
	for _, inner := range slices.Sorted(maps.Keys(c[name])) {
		guards, folders := c.guards(inner, most)
		count += guards
		whole = append(whole, folders...)
	}
	if count > most {
		return 1, []string{name}
	}
	return count + 1, whole
}
