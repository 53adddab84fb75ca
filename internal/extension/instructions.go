package extension

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/workspace/search"
)

// Instructions is one file of them.
type Instructions struct {
	File
	// Folder is the folder of the workspace for which nested instructions hold. It is empty for the others.
	Folder string
	Text   string
}

// String gives the text under a line that names its file.
func (i Instructions) String() string {
	switch {
	case i.Scope == ScopeHome:
		return fmt.Sprintf("The user's own, from %s:\n\n%s", i.Path, i.Text)
	case i.Folder != "":
		return fmt.Sprintf("Instructions for work under %s/, from %s. They win over more general ones:\n\n%s", i.Folder, i.Path, i.Text)
	}
	return fmt.Sprintf("The workspace's, from %s:\n\n%s", i.Path, i.Text)
}

func ownInstructions() []string { return []string{"AGENTS.override.md", "AGENTS.md"} }

// Instructions returns those that hold from the start: the global ones, then the workspace's.
func (l *Library) Instructions() (all []Instructions, problems Problems) {
	var data, home []File
	for _, name := range ownInstructions() {
		data = append(data, File{Scope: ScopeHome, Path: path.Join(filepath.ToSlash(l.Data), name)})
	}
	for _, file := range append(l.SearchPaths(".agents/AGENTS.override.md", nil), l.SearchPaths(homeInstructions, l.Roots.Instructions)...) {
		if file.Scope == ScopeHome {
			home = append(home, file)
		}
	}
	for _, candidates := range [][]File{data, home, l.candidatesIn(".")} {
		found, ok := l.firstOf(candidates, &problems)
		if ok && !slices.ContainsFunc(all, func(other Instructions) bool { return other.Text == found.Text }) {
			all = append(all, found)
		}
	}
	return all, problems
}

// WorkspaceInstructions returns those at the workspace's top. Their Text is empty if there are none.
func (l *Library) WorkspaceInstructions() (found Instructions, problems Problems) {
	found, _ = l.firstOf(l.candidatesIn("."), &problems)
	return found, problems
}

// Nested returns the instructions of the folders on the way to a path of the workspace, without its top, and of the path itself.
func (l *Library) Nested(rel string) (all []Instructions, problems Problems) {
	if rel = path.Clean(rel); !filepath.IsLocal(rel) || rel == "." {
		return nil, nil
	}
	dir := ""
	for part := range strings.SplitSeq(rel, "/") {
		// A package that was installed does not get to instruct.
		if dir = path.Join(dir, part); change.InPackageFolder(dir) {
			break
		}
		if found, ok := l.nestedIn(dir, &problems); ok {
			all = append(all, found)
		}
	}
	return all, problems
}

func (l *Library) nestedIn(dir string, problems *Problems) (Instructions, bool) {
	found, ok := l.firstOf(l.candidatesIn(dir), problems)
	found.Folder = dir
	// A root such as .tool/RULES.md speaks for the folder above.
	return found, ok && !slices.ContainsFunc(l.candidatesIn(path.Dir(dir)), func(above File) bool { return above.Path == found.Path })
}

// AllInstructions is Instructions, and the nested ones of every folder that is not ignored.
func (l *Library) AllInstructions(ctx context.Context) ([]Instructions, Problems) {
	all, problems := l.Instructions()
	var names, dirs []string
	for _, file := range l.candidatesIn(".") {
		names = append(names, path.Base(file.Path))
	}
	for _, file := range l.find(ctx, func(name string) bool { return slices.Contains(names, name) }, &problems) {
		if dir := path.Dir(file.Path); dir != "." && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
			if found, ok := l.nestedIn(dir, &problems); ok {
				all = append(all, found)
			}
		}
	}
	return all, problems
}

func (l *Library) candidatesIn(dir string) (files []File) {
	for _, name := range append(ownInstructions(), l.Roots.Instructions...) {
		if l.Workspace != nil && !strings.HasPrefix(name, "~/") {
			files = append(files, File{Scope: ScopeWorkspace, Path: path.Join(dir, name)})
		}
	}
	return files
}

// firstOf returns the first of the files that can be read and says anything.
func (l *Library) firstOf(candidates []File, problems *Problems) (Instructions, bool) {
	for _, file := range candidates {
		if text, err := l.Read(file, MaxFile); !problems.Add(file, err) && text != "" {
			if file.Scope == ScopeHome {
				text = l.withImports(file, text, problems)
			}
			return Instructions{File: file, Text: text}, true
		}
	}
	return Instructions{}, false
}

// withImports replaces each line of the form @NAME.md with that file, which a model could not read at home.
func (l *Library) withImports(file File, text string, problems *Problems) string {
	lines, room := strings.Split(text, "\n"), MaxFile
	for i, line := range lines {
		name, imports := strings.CutPrefix(line, "@")
		if !imports || !isMarkdown(name) {
			continue
		}
		if rest, atHome := strings.CutPrefix(name, "~/"); atHome {
			name = filepath.Join(l.Home, rest)
		} else if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(file.Path), name)
		}
		other := File{Scope: ScopeHome, Path: filepath.ToSlash(name)}
		imported, err := l.Read(other, MaxFile)
		if errors.Is(err, fs.ErrNotExist) {
			err = msg.New("extension.import_missing", "{file} names it, but it is not there", file.Path)
		} else if room -= len(imported); room < 0 {
			err = msg.New("extension.imports_too_large", "the imports of {file} are over the limit of {limit} KB", file.Path, MaxFile>>10)
		}
		if !problems.Add(other, err) {
			lines[i] = imported
		}
	}
	return strings.Join(lines, "\n")
}

// find walks the workspace for Markdown files by name, outside ignored folders and installed packages.
func (l *Library) find(ctx context.Context, wanted func(name string) bool, problems *Problems) (files []File) {
	if l.Workspace == nil {
		return nil
	}
	top := File{Scope: ScopeWorkspace, Path: "."}
	start, err := l.Workspace.Resolve(top.Path)
	if problems.Add(top, err) {
		return nil
	}
	glob, _ := search.ParseGlob("*.[mM][dD]") // it is well formed
	listing, err := (&search.Finder{Git: l.Git, SensitiveDir: filepath.ToSlash(l.Data)}).List(ctx, start, glob)
	problems.Add(top, err)
	for _, entry := range listing.Entries {
		if !entry.Mode.IsDir() && wanted(path.Base(entry.Rel)) && !change.InPackageFolder(entry.Rel) {
			files = append(files, top.join(entry.Rel))
		}
	}
	// The nearest of two with one name wins.
	slices.SortStableFunc(files, func(a, b File) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	return files
}
