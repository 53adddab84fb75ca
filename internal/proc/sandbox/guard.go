package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"ambit/internal/msg"
)

// maxGuarded bounds the mounts that protect paths; bubblewrap takes 9,000 arguments.
const maxGuarded = 1500

// Guard names what a command must leave alone. Its paths are absolute.
type Guard struct {
	// ReadOnly paths cannot be changed, renamed or replaced. One that does not
	// exist yet is quarantined if the command creates it.
	ReadOnly []string
	// Hidden files and folders look empty.
	Hidden []string
	// StandIns has what some Hidden files hold instead. Process.Opened tells which of them were opened.
	StandIns map[string][]byte
	// Removable, if set, says which files with a stand-in the command may delete. It takes BeforeChange.
	Removable func(path string) bool
	// ReadableFiles files outside the workspace can be read, unless they are links.
	ReadableFiles []string
	// ReadablePaths files and folders outside the workspace can be read, also through the user's links.
	ReadablePaths []string
	// GitDirs are the repository's Git folders, and the .git file that leads to
	// them. They may lie outside the workspace.
	GitDirs []string
	// Hooks are the folders of the hooks that Git would run.
	Hooks []string
	// GitWritable lets the command change objects, refs and the index in
	// GitDirs, but nothing that makes Git run a program.
	GitWritable bool
	// GitPassesOver lists protected paths at which Git is told that its changes have worked. It takes BeforeChange.
	GitPassesOver []string
	// Substitutes take the places of some protected folders and files.
	Substitutes []Substitute
}

// gitControls are the parts of a Git folder that decide what Git runs.
const gitControls = `config config.worktree commondir gitdir hooks info modules worktrees objects/info rebase-merge rebase-apply sequencer`

// Watch is a protected path that is absent, or is a symbolic link, so that nothing can be mounted on it.
type Watch struct {
	// Dir is a real folder that the command cannot replace, and Name lies beneath it.
	Dir, Name string
	// Target is where the link led; empty if the path was absent.
	Target string
}

func (l *layout) apply(guard Guard, home string) error {
	readOnly := slices.Clone(guard.ReadOnly)
	for _, dir := range guard.Hooks {
		readOnly = append(readOnly, dir)
		if target, _ := resolve(dir); guard.GitWritable && !within(home, target) {
			l.open(dir, ReadOnly)
		}
	}
	for _, path := range guard.ReadableFiles {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			l.open(path, ReadOnly)
		}
	}
	for _, dir := range slices.Concat(guard.ReadablePaths, guard.GitDirs) {
		l.open(dir, ReadOnly)
	}
	l.protect(slices.Concat(readOnly, guard.GitDirs))
	if guard.GitWritable {
		for _, dir := range slices.Compact(slices.Sorted(slices.Values(guard.GitDirs))) {
			if !isDir(dir) {
				continue // a .git file, which only says where the folder is
			}
			if target, ok := l.open(dir, Writable); ok {
				l.rules[target] = rule{path: target, access: Writable, guarded: true}
				l.protect(append(beneath(target, gitControls), guard.Hooks...))
			}
		}
	}
	for _, path := range slices.Sorted(slices.Values(guard.Hidden)) {
		target, _ := resolve(path)
		l.hide(target)
	}
	if err := l.pinGuarded(); err != nil {
		return err
	}
	for _, s := range guard.Substitutes {
		l.substitute(s)
	}
	return nil
}

// protect makes paths read-only, along with whatever their links lead to.
func (l *layout) protect(paths []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		target, links := resolve(path)
		for _, via := range links {
			l.watch(Watch{Dir: filepath.Dir(via.path), Name: filepath.Base(via.path), Target: via.target})
		}
		if !l.at(target).writes() {
			continue
		}
		if exists(target) {
			l.rules[target] = rule{path: target, access: ReadOnly, guarded: true}
			continue
		}
		dir := filepath.Dir(target)
		for !isDir(dir) {
			dir = filepath.Dir(dir)
		}
		l.watch(Watch{Dir: dir, Name: target[len(dir)+1:]})
	}
}

func (l *layout) watch(w Watch) {
	if l.at(w.Dir).writes() && !slices.Contains(l.watches, w) {
		l.watches = append(l.watches, w)
	}
}

func (l *layout) pinGuarded() error {
	for _, w := range l.watches {
		l.pin(filepath.Join(w.Dir, "_"))
	}
	for _, r := range l.sorted() {
		switch {
		case r.guarded && l.above(r.path).access == Hidden:
			delete(l.rules, r.path)
		case r.guarded:
			l.pin(r.path)
		}
	}
	if len(l.rules) > maxGuarded {
		return msg.New("sandbox.too_many_guarded", "the sandbox would have to protect {count} paths (sensitive files, nested repositories and the folders above them), and its limit is {limit}. Work in a smaller folder, or have Git ignore the folders that hold them", len(l.rules), maxGuarded)
	}
	return nil
}
