package sandbox

import (
	"maps"
	"path/filepath"
	"slices"

	"ambit/internal/proc"
)

// rule gives a real path, and all beneath it that has no rule of its own, one Access.
type rule struct {
	path   string
	access Access
	// source, if set, is what appears at path in its place: a folder of the host, or blankFolder.
	source string
	// standIn, if set, is the file that appears in place of a Hidden one.
	standIn string
	// guarded says that path lies where commands can write, so it must be kept
	// from being renamed, and checked after it is mounted.
	guarded bool
	// substitute says that source stands for the host's own folder.
	substitute bool
	// sockets says that Unix sockets beneath path may be dialled.
	sockets bool
}

// blankFolder is the source of a folder that starts empty for each command.
const blankFolder = "blank"

// layout is what a command can reach.
type layout struct {
	rules map[string]rule
	// links leads from the names by which people know paths to the real ones.
	links map[string]string
	// watches lists the protected paths that no rule can hold.
	watches []Watch
	// dataHome is Ambit's data folder.
	dataHome string
}

func (l *layout) clone() *layout {
	return &layout{rules: maps.Clone(l.rules), links: maps.Clone(l.links), dataHome: l.dataHome}
}

// at returns the rule that governs a real path.
func (l *layout) at(path string) rule {
	for {
		if found, ok := l.rules[path]; ok {
			return found
		}
		parent := filepath.Dir(path)
		if parent == path {
			return rule{}
		}
		path = parent
	}
}

// above returns the rule that governs the folder which holds path.
func (l *layout) above(path string) rule { return l.at(filepath.Dir(path)) }

// shows reports whether the host's own files are seen under the rule.
func (r rule) shows() bool { return r.access >= ReadOnly && r.source == "" }

func (r rule) writes() bool { return r.access == Writable && r.source == "" }

// sorted lists the rules with each folder before what it holds.
func (l *layout) sorted() []rule {
	rules := make([]rule, 0, len(l.rules))
	for _, path := range slices.Sorted(maps.Keys(l.rules)) {
		rules = append(rules, l.rules[path])
	}
	return rules
}

// open gives at least that access to a path of the host, and returns its real
// path. It opens nothing that is absent, that is Ambit's private data, or that is reached
// through a link which a command could have made.
func (l *layout) open(path string, access Access) (string, bool) {
	target, links := resolve(filepath.Clean(path))
	if l.hasWritableLink(links) || !filepath.IsAbs(target) || !exists(target) || l.isPrivate(target) && !l.at(target).shows() {
		return "", false
	}
	for _, via := range links {
		l.links[via.path] = via.target
	}
	if now := l.at(target); !now.shows() || now.access < access {
		l.rules[target] = rule{path: target, access: access}
	}
	return target, true
}

// hasWritableLink reports whether a command could have made any of the links.
func (l *layout) hasWritableLink(links []link) bool {
	return slices.ContainsFunc(links, func(via link) bool { return l.above(via.path).writes() })
}

// program finds one that Ambit may run unconfined: on PATH, but not where commands can write.
func (l *layout) program(name string, environ []string) (string, bool) {
	for _, dir := range filepath.SplitList(proc.Getenv(environ, "PATH")) {
		if path, err := proc.LookPath(name, "", []string{"PATH=" + dir}); err == nil {
			if target, links := resolve(path); !l.at(target).writes() && !l.hasWritableLink(links) {
				return path, true
			}
		}
	}
	return "", false
}

// hide makes a real path look empty, if it would be seen.
func (l *layout) hide(path string) {
	if now := l.at(path); now.shows() && exists(path) {
		l.rules[path] = rule{path: path, access: Hidden, guarded: now.writes()}
	}
}

// pin makes guarded rules of the writable folders above path, or renaming one
// would free the name for something else.
func (l *layout) pin(path string) {
	for dir := filepath.Dir(path); l.at(dir).writes() && l.at(dir).path != dir; dir = filepath.Dir(dir) {
		l.rules[dir] = rule{path: dir, access: Writable, guarded: true}
	}
}

// ImportedDir is the part of Ambit's data folder with the extensions that an import brought. It is the
// only part that can be opened for a command, which may have to run a skill's script.
const ImportedDir = "imported"

func (l *layout) isPrivate(target string) bool {
	return within(target, l.dataHome) && !within(target, filepath.Join(l.dataHome, ImportedDir))
}
