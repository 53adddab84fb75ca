package command

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"ambit/internal/proc/sandbox"
	"ambit/internal/tools/command/gitcopy"
	"ambit/internal/workspace"
)

// A control is a protected file or folder that the user can let a command change. These bound the ones that get a private copy.
const (
	maxLentControls = 100
	maxControlFiles = 1000
	maxControlBytes = 16 << 20
)

// lendControls gives a command private copies of its controls, so that Git and other programs can change them like any file.
func (r *Runner) lendControls(ctx context.Context, e *execution, dir string) {
	var paths []string
	for _, path := range e.controls {
		path = targetOf(path)
		if rel, inside := r.relative(path); path != "" && inside && !workspace.InGit(filepath.ToSlash(rel)) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil || len(e.lent) == maxLentControls || underAny(path, e.lent) || !r.lendable(e, path) {
			continue
		}
		e.lent = append(e.lent, path)
		if info.IsDir() {
			r.lendCopy(ctx, e, dir, path, nil)
		} else {
			r.lendFile(e, dir, path)
		}
	}
}

// targetOf follows every link in a path. It is empty if nothing is there, which is usual and so found out first.
func targetOf(path string) (target string) {
	if _, err := os.Lstat(path); err == nil {
		target, _ = filepath.EvalSymlinks(path)
	}
	return target
}

// lendable refuses what is too large, or holds something that must stay hidden or unchanged.
func (r *Runner) lendable(e *execution, control string) bool {
	related := func(other string) bool { return workspace.Under(other, control) || workspace.Under(control, other) }
	holds := func(dir string) bool { return workspace.Under(dir, control) }
	if slices.ContainsFunc(e.guard.Hidden, related) || slices.ContainsFunc(e.fixed, related) || slices.ContainsFunc(r.writable(), holds) {
		return false
	}
	files, size, plain := 0, int64(0), true
	walk(control, func(_ string, entry fs.DirEntry) bool {
		if info, err := entry.Info(); err == nil {
			files, size = files+1, size+info.Size()
		}
		plain = plain && files <= maxControlFiles && size <= maxControlBytes && !workspace.InGit(entry.Name())
		return plain
	})
	return plain
}

// lendFile leaves the file read-only if it cannot be copied.
func (r *Runner) lendFile(e *execution, dir, path string) {
	file := r.gitCopies.files[path]
	if file == nil {
		file = &gitcopy.File{Real: path, Copied: filepath.Join(dir, "files", strconv.Itoa(len(r.gitCopies.files)))}
		r.gitCopies.files[path] = file
	}
	if err := file.Refresh(); err != nil {
		e.gitWarnings = append(e.gitWarnings, notCopied(path, err))
		return
	}
	e.guard.Substitutes = append(e.guard.Substitutes, sandbox.Substitute{Path: path, Source: file.Copied, File: true})
	e.lentFiles = append(e.lentFiles, file)
}

// reviewFiles returns what an ended command did to the single files of which it had copies.
func (r *Runner) reviewFiles(e *execution) (held []controlChange) {
	for _, file := range e.lentFiles {
		changes, err := file.Review(e.process.Removed(file.Real))
		if err != nil {
			e.gitWarnings = append(e.gitWarnings, gitNotApplied(file.Real, err))
		}
		for _, c := range changes {
			held = append(held, controlChange{file.Real, c.Before, c.After})
		}
	}
	return held
}

// controlChange is a change to a file outside Git's folders that needs the user's approval.
type controlChange struct {
	path          string
	before, after gitcopy.Content
}

// quarantinedControl returns the files of a quarantined control, or nothing if the user cannot be shown all of it.
func (r *Runner) quarantinedControl(e *execution, item sandbox.Quarantined) (files []controlChange) {
	name, inside := r.relative(item.From)
	_, rel, _ := r.config.Journal.Folders().Root(name)
	if _, err := os.Lstat(item.From); err == nil || !inside || item.Err != nil || workspace.InGit(rel) || !underAny(item.From, e.controls) && !workspace.IsControlFile(rel) {
		return nil
	}
	stored, complete := item.Stored, true
	walk(stored, func(path string, entry fs.DirEntry) bool {
		if !entry.IsDir() {
			content, ok := readQuarantined(path)
			files = append(files, controlChange{path: item.From + path[len(stored):], after: content})
			complete = complete && ok && len(files) <= maxControlFiles
		}
		complete = complete && !workspace.InGit(entry.Name())
		return complete
	})
	if !complete || slices.ContainsFunc(files, func(c controlChange) bool { return r.deniedByRule(c.path) }) {
		return nil
	}
	return files
}

func underAny(path string, places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return workspace.Under(path, place) })
}
