package command

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ambit/internal/change"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/disclosure"
	"ambit/internal/workspace/dotenv"
)

// maxSecretFile is the size past which a sensitive file is not read for evidence.
const maxSecretFile = 1 << 20

// secrets keeps a conversation's commands from the user's secrets, and teaches the masker their values.
type secrets struct {
	masker *redact.Masker
	record *disclosure.Record
	// told has what has been said about withheld files.
	told stringSet
}

// commandSecrets is how one command stands to the sensitive files.
type commandSecrets struct {
	// views has what it gets of each hidden file, and readable the user's files and folders that it gets whole.
	views    map[string]disclosure.View
	readable []string
	// written has the sensitive files that it has tried to write, and told those that its results have named.
	written, told stringSet
}

// Disclosure returns the record that the file tools tell of what the model writes.
func (r *Runner) Disclosure() *disclosure.Record { return r.secrets.record }

// hideSecrets adds the sensitive files to a guard, with what stands in for them. Their values are masked, hidden or not.
func (r *Runner) hideSecrets(ctx context.Context, e *execution, tree change.Tree, guard *sandbox.Guard) (err error) {
	hidden, readable := r.sortSensitive(ctx, tree, e.profile.Values(sandbox.GrantFile))
	hidden = slices.Concat(hidden, r.addedSensitive(), sensitiveByPlace(slices.Concat(r.config.Workspace.Added(), r.config.Workspace.Writable())), SensitiveUnder(guard.ReadablePaths))
	e.secrets.readable = readable
	if e.secrets.views, err = r.secrets.record.Review(hidden); err != nil {
		return fmt.Errorf("the command was not run: %w", err)
	}
	for _, path := range readable {
		r.secrets.maskFiles([]string{realPath(path)}, true)
	}
	r.secrets.maskFiles(hidden, e.level != tool.SandboxFull)
	guard.StandIns = map[string][]byte{}
	for _, path := range hidden {
		view, isFile := e.secrets.views[path]
		// While a command runs in the background, the user may put real values into a .env that the model began.
		if view.Made && (!e.background || !dotenv.IsFile(path)) {
			continue
		}
		guard.Hidden = append(guard.Hidden, path)
		if isFile {
			guard.StandIns[path] = view.Content
		}
	}
	guard.Removable = func(path string) bool {
		rel, inside := r.relative(path)
		return inside && r.config.Journal.Folders().InIgnoredFolder(e.running, rel)
	}
	return nil
}

// maskFiles has the values of files masked, and those of the files in sensitive folders, or else in every folder.
func (s *secrets) maskFiles(paths []string, everyFolder bool) {
	var files []string
	for _, top := range paths {
		walk(top, func(path string, entry fs.DirEntry) bool {
			if !entry.IsDir() {
				files = append(files, path)
			}
			return everyFolder || workspace.Sensitive(filepath.ToSlash(path)+"/")
		})
	}
	s.record.MaskFiles(files...)
}

// sortSensitive returns the absolute paths to hide, and those that stay readable because they are tracked or granted.
// Since commands can add to Git's index, a file that was hidden once counts as tracked only if the user has added it.
func (r *Runner) sortSensitive(ctx context.Context, tree change.Tree, granted []string) (hidden, readable []string) {
	wasUntracked := sync.OnceValue(r.secrets.record.WasUntracked)
	var sort func(entry change.TreeEntry)
	sort = func(entry change.TreeEntry) {
		abs := r.absolute(entry.Path)
		opens := func(grant string) bool { return workspace.Under(entry.Path, grant) }
		opensPart := func(grant string) bool { return workspace.Under(grant, entry.Path) }
		switch {
		case slices.ContainsFunc(granted, opens) || r.tracked(ctx, entry) && (!wasUntracked()(abs) && !wasUntracked()(realPath(abs)) || r.addedByUser(ctx, abs)):
			readable = append(readable, abs)
		case isEnvironment(abs):
			for _, inner := range SensitiveUnder([]string{abs}) {
				rel, _ := r.relative(inner)
				sort(change.TreeEntry{Path: rel})
			}
		case entry.Type.IsDir() && slices.ContainsFunc(granted, opensPart):
			children, _ := os.ReadDir(abs) // what Ambit cannot list, a command cannot either
			for _, child := range children {
				sort(change.TreeEntry{Path: path.Join(entry.Path, child.Name()), Type: child.Type()})
			}
		case entry.Type&fs.ModeSymlink != 0:
			// Only a file of the workspace: hiding a link's target must not take away a toolchain.
			if place, err := r.config.Workspace.Resolve(entry.Path); err == nil && place.Rel != "." {
				hidden = append(hidden, place.Abs)
			}
		default:
			hidden = append(hidden, abs)
		}
	}
	for _, entry := range tree.Sensitive {
		sort(entry)
	}
	// A granted link opens what it leads to.
	return slices.DeleteFunc(hidden, func(abs string) bool {
		return slices.ContainsFunc(granted, func(grant string) bool {
			place, err := r.config.Workspace.Resolve(grant)
			return err == nil && place.Abs == abs
		})
	}), readable
}

// tracked also holds for a link to a tracked file, as when .env leads to .env.example.
func (r *Runner) tracked(ctx context.Context, entry change.TreeEntry) bool {
	if entry.Type&fs.ModeSymlink == 0 {
		return entry.Tracked
	}
	place, err := r.config.Workspace.Resolve(entry.Path)
	if err != nil || place.ReadOnly || r.config.Git == nil {
		return false
	}
	listed, _ := r.config.Git.In(place.Root.Name()).Output(ctx, "ls-files", "--", ":(literal)"+place.Rel) // outside a repository nothing is tracked
	return len(listed) > 0
}

// addedByUser says that Git's index has a hidden file's real content. No command could have put that there, and any can read it there.
func (r *Runner) addedByUser(ctx context.Context, abs string) bool {
	if realPath(abs) != abs || r.config.Git == nil {
		return false
	}
	name, _ := r.relative(abs)
	root, rel, err := r.config.Journal.Folders().Root(name)
	if err != nil {
		return false
	}
	staged, err := r.config.Git.In(root.Name()).Output(ctx, "cat-file", "blob", ":./"+rel)
	if err != nil || len(staged) == 0 || string(staged) != readSmall(abs) {
		return false
	}
	return r.secrets.record.NoteTracked(abs) == nil
}

// realPath takes a path that a walk has found, of which only the last name can be a link. It is empty if that leads nowhere.
func realPath(path string) string {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		return path
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// addVariables adds the granted variables and, for a command that gets the whole environment, those named like secrets.
func (s *secrets) addVariables(environ []string, profile sandbox.Profile, whole bool) {
	for _, name := range profile.Values(sandbox.GrantEnv) {
		s.masker.Add(proc.Getenv(environ, name))
	}
	if !whole {
		return
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		secretive := func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }
		if !filepath.IsAbs(value) && slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL"}, secretive) {
			s.masker.Add(value)
		}
	}
}

// isEnvironment reports whether a folder is a Python environment, which people often name .env.
func isEnvironment(dir string) bool {
	return slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta"}, func(marker string) bool {
		_, err := os.Stat(filepath.Join(dir, marker))
		return err == nil
	})
}
