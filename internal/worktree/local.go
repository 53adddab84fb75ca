package worktree

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/change/blob"
	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// A local file is one that the repository's trees must not or cannot hold: one that Git ignores, a sensitive
// one that it does not track, or one in a submodule. What is known of those lies in the worktree's side folder.
const (
	// stampsFile has a stamp for each local file and each folder of packages, as the work found them.
	stampsFile = "stamps.json"
	// beforeFolder has a copy of those that were the user's own.
	beforeFolder = "before"
	// changesFile has the changes to them, once the worktree is removed.
	changesFile = "changes.json"
)

// localChange is a change to a local file.
type localChange struct {
	Path          string
	Before, After change.Version
	// Folder is the ignored folder that holds it, if any.
	Folder string
}

func stamp(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
}

func (w *Worktree) load(file string, into any) error {
	encoded, err := os.ReadFile(filepath.Join(w.side(), file))
	if err != nil {
		return ignoreGone(err)
	}
	return json.Unmarshal(encoded, into)
}

func (w *Worktree) store(file string, value any) error {
	encoded, _ := json.Marshal(value) // strings, bytes and booleans always encode
	target := filepath.Join(w.side(), file)
	return errors.Join(os.MkdirAll(w.side(), 0o700), os.WriteFile(target+".new", encoded, 0o600), os.Rename(target+".new", target))
}

// within returns the entries that lie in the worktree's Folder, with paths relative to that.
func (w *Worktree) within(entries []entry) (inside []entry) {
	for _, e := range entries {
		if rel, is := strings.CutPrefix(e.path, w.Prefix); is {
			e.path = rel
			inside = append(inside, e)
		}
	}
	return inside
}

func (e entry) local() bool {
	return !e.dependency && (e.ignored || e.submodule != "" || !e.tracked && workspace.Sensitive(e.path))
}

// noteLocal records how the local files and the dependencies stand before the work.
func (w *Worktree) noteLocal(ctx context.Context, entries []entry) error {
	stamps := map[string]string{}
	var usersOwn []string
	for _, e := range w.within(entries) {
		if !e.local() {
			continue
		}
		stamps[e.path] = "" // as for a submodule's file that is deleted
		eachFile(w.Folder(), e.path, func(name string, info fs.FileInfo) bool {
			stamps[name] = stamp(info)
			if info.Size() <= blob.MaxSize && (e.submodule != "" && !e.ignored || exists(w.Origin, name)) {
				usersOwn = append(usersOwn, name)
			}
			return true
		})
	}
	if err := w.store(stampsFile, stamps); err != nil {
		return err
	}
	return errors.Join(new(copier).copy(ctx, w.Folder(), filepath.Join(w.side(), beforeFolder), usersOwn...), w.stampDependencies(entries))
}

func (w *Worktree) stampDependencies(entries []entry) error {
	stamps := map[string]string{}
	err := w.load(stampsFile, &stamps)
	for _, e := range w.within(entries) {
		if e.dependency && !isBuildFolder(w.Folder(), e.path) {
			stamps[e.path+"/"] = stampFolder(w.Folder(), e.path)
		}
	}
	return errors.Join(err, w.store(stampsFile, stamps))
}

// readVersion follows no link out of dir. What is neither a file nor a link counts as absent.
func readVersion(dir, name string) (change.Version, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return change.Version{}, ignoreGone(err)
	}
	defer root.Close()
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return change.Version{}, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return change.Version{Exists: true, Link: true, Content: []byte(target)}, err
	case !info.Mode().IsRegular():
		return change.Version{}, nil
	case info.Size() > blob.MaxSize:
		return change.Version{Exists: true}, errTooLarge
	}
	content, err := root.ReadFile(name)
	return change.Version{Exists: true, Executable: info.Mode()&0o100 != 0, Content: content}, err
}

// localReader finds what the work has done to the local files.
type localReader struct {
	Manager
	*Result
	stamps map[string]string
	// inTree has the files that the result's tree accounts for, whatever Git ignores.
	inTree map[string]bool
}

// readLocal adds the changes to local files to the result, and names those that cannot be applied.
func (m Manager) readLocal(ctx context.Context, r *Result) error {
	w, l := r.worktree, localReader{m, r, map[string]string{}, map[string]bool{}}
	entries, err := m.status(ctx, w.Top)
	if err = errors.Join(err, w.load(stampsFile, &l.stamps)); err != nil {
		return err
	}
	brought, err := m.brought(ctx, w)
	if err != nil {
		return err
	}
	for _, name := range brought {
		l.inTree[strings.TrimPrefix(name, w.Prefix)] = true
	}
	for _, d := range r.Differences {
		l.inTree[d.Path] = true
	}
	unseen := maps.Clone(l.stamps)
	for _, e := range w.within(entries) {
		switch {
		case e.dependency:
			if !isBuildFolder(w.Folder(), e.path) && l.packagesChanged(e.path) {
				r.Omitted = append(r.Omitted, msg.New("omitted.packages", "{path} (installed packages that changed; install them in your folder too)", e.path+"/"))
			}
		case !e.tracked && exists(w.Folder(), e.path, ".git"):
			l.omit(e.path, msg.New("omitted.repository", "{path} (a repository of its own)", e.path+"/"))
		case e.ignored && workspace.InReport(e.path) && !w.Recipe.names(e.path):
			r.leftOver = append(r.leftOver, e.path)
		case e.local():
			l.readEntry(ctx, e, unseen)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unseen)) {
		// These are gone, or Git no longer lists them.
		if exists(w.side(), beforeFolder, name) && !slices.ContainsFunc(r.leftOver, func(left string) bool { return workspace.Under(name, left) }) {
			l.readFile(ctx, entry{path: name, ignored: true}, name)
		}
	}
	return nil
}

// packagesChanged is false for a folder that holds nothing but a tool's cache.
func (l localReader) packagesChanged(folder string) bool {
	return l.stamps[folder+"/"] != stampFolder(l.worktree.Folder(), folder) && !fits(l.worktree.Folder(), folder, 0, 0)
}

func (l localReader) omit(name string, why *msg.Message) {
	l.Omitted, l.leftOver = append(l.Omitted, why), append(l.leftOver, name)
	l.kept[why] = true
}

func (l localReader) readEntry(ctx context.Context, e entry, unseen map[string]string) {
	var (
		changed []string
		size    int64
	)
	eachFile(l.worktree.Folder(), e.path, func(name string, info fs.FileInfo) bool {
		// A copied file is compared in any case, since an edit may leave its size and time as they were.
		if l.stamps[name] != stamp(info) {
			changed, size = append(changed, name), size+info.Size()
		} else if info.Size() <= maxLauncher && l.worktree.Recipe.names(name) {
			l.readFile(ctx, e, name)
		}
		delete(unseen, name)
		return true
	})
	if _, known := l.stamps[e.path]; e.tracked && !known && !exists(l.worktree.Folder(), e.path) {
		changed = append(changed, e.path)
	}
	if e.ignored && (len(changed) > maxIgnoredFiles || size > maxIgnoredBytes) {
		l.omit(e.path, msg.New("omitted.large", "{path} (ignored by Git, and too large to apply)", e.path))
		return
	}
	for _, name := range changed {
		l.readFile(ctx, e, name)
	}
}

// readFile leaves out an ignored file of which the user has another version, such as build output, so
// that it does not hold up the rest. One that they had copied is merged like any other.
func (l localReader) readFile(ctx context.Context, e entry, name string) {
	if l.inTree[name] {
		return
	}
	w := l.worktree
	before, beforeErr := l.before(ctx, e, name)
	after, afterErr := readVersion(w.Folder(), name)
	users, usersErr := readVersion(w.Origin, name)
	err := errors.Join(beforeErr, afterErr, usersErr)
	required := !e.ignored && e.submodule != "" || before.Exists && w.Recipe.names(name)
	switch {
	case err != nil:
		l.omit(name, msg.New("path.why", "{path} ({why})", name, err))
	case before.Equal(after), !before.Exists && users.Equal(after):
	case !before.Exists && workspace.Sensitive(name):
		l.omit(name, msg.New("omitted.sensitive", "{path} (sensitive and untracked)", name))
	case !required && !users.Equal(before) && !users.Equal(after):
		l.omit(name, msg.New("omitted.yours_differs", "{path} (ignored by Git, and you have another version)", name))
	default:
		local := localChange{Path: name, Before: before, After: after}
		if name != e.path {
			local.Folder = e.path
		}
		l.addLocal(local)
	}
}

// before returns a local file as the work found it, if it was the user's.
func (l localReader) before(ctx context.Context, e entry, name string) (change.Version, error) {
	w := l.worktree
	if _, known := l.stamps[name]; known || !e.tracked {
		return readVersion(filepath.Join(w.side(), beforeFolder), name)
	}
	client, inner := l.Manager.git(filepath.Join(w.Top, e.submodule)), strings.TrimPrefix(path.Join(w.Prefix, name), e.submodule+"/")
	listed, err := client.Output(ctx, "ls-tree", "HEAD", "--", ":(literal)"+inner)
	about := bytes.Fields(listed)
	if err != nil || len(about) < 3 {
		return change.Version{}, err
	}
	return gitVersion(ctx, client, inner, side{string(about[0]), string(about[2])})
}

func (r *Result) addLocal(local localChange) {
	d := Difference{Path: local.Path, before: side{mode: modeAbsent}, after: side{mode: modeAbsent}, local: &local}
	if local.Before.Exists {
		d.before.mode = modeFile
	}
	if local.After.Exists {
		d.after.mode = modeFile
	}
	r.Differences = append(r.Differences, d)
}

func (r *Result) localChanges() (all []localChange) {
	for _, d := range r.Differences {
		if d.local != nil {
			all = append(all, *d.local)
		}
	}
	return all
}
