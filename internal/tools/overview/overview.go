// Package overview summarises a workspace, so that a model need not spend
// its first steps on finding out: the top of the tree, the branch and the
// changed files, the toolchains and the likely test command.
//
// It runs nothing of the project's, and takes about as long on any size of tree.
package overview

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"ambit/internal/tools/gittools"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
	"ambit/internal/workspace/search"
)

const (
	// The bytes that the lists may take. With them, the first request stays within 10 KB.
	treeBytes, changedBytes, branchBytes = 400, 128, 80
	// maxEntries is the count after which a listing goes no deeper.
	maxEntries = 300
	// statusTime is how long the first request waits for Git to compare the files.
	statusTime  = 250 * time.Millisecond
	maxManifest = 256 << 10
)

// Survey looks at one workspace.
type Survey struct {
	Workspace *workspace.Workspace
	// Git may be nil.
	Git *git.Client
	// Environ is the user's environment, on whose PATH programs are looked for.
	Environ []string
	// Home is Ambit's data folder, which stays closed even inside the workspace.
	Home string
	// StatusTime, if set, replaces the wait for Git to compare the files.
	StatusTime time.Duration
}

// Text returns the overview. It is not masked. What cannot be found out is left out.
func (s Survey) Text(ctx context.Context) string {
	var (
		status string
		asking sync.WaitGroup
	)
	asking.Go(func() { status = s.status(ctx) })
	entries, whole := s.list(ctx)
	project := s.project(entries)
	asking.Wait()
	lines := []string{tree(entries, whole), status, project}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// Files returns the paths of the files nearest the top: all of them in a small workspace.
func (s Survey) Files(ctx context.Context) []string {
	entries, _ := s.list(ctx)
	var paths []string
	for _, entry := range entries {
		if !entry.Mode.IsDir() {
			paths = append(paths, entry.Rel)
		}
	}
	return paths
}

// IsFile reports whether a name leads to a file that may be read.
func (s Survey) IsFile(name string) bool {
	path, err := s.Workspace.Resolve(name)
	if err != nil || s.Workspace.Rules().Unreadable().FindPath(path) != nil {
		return false
	}
	info, err := path.Root.Lstat(path.Rel)
	return err == nil && info.Mode().IsRegular()
}

// list returns what is not ignored, and whether that is the whole tree.
func (s Survey) list(ctx context.Context) (_ []search.Entry, whole bool) {
	top, err := s.Workspace.Resolve(".")
	if err != nil {
		return nil, false
	}
	// Without Git, the finder reads the ignore files itself, and only those of the folders that it enters.
	finder := search.Finder{MaxEntries: maxEntries, Rules: s.Workspace.Rules}
	if home, err := s.Workspace.Resolve(s.Home); err == nil && s.Home != "" {
		finder.SensitiveDir = filepath.ToSlash(home.Abs)
	}
	listing, err := finder.List(ctx, top, search.Glob{})
	entries := slices.DeleteFunc(listing.Entries, func(entry search.Entry) bool { return entry.Ignored })
	return entries, err == nil && len(listing.Problems) == 0
}

// tree names every file if they fit, and else the top level, folders first.
func tree(entries []search.Entry, whole bool) string {
	var files, folders, topFiles, hidden []string
	for _, entry := range entries {
		name := shown(entry.Rel)
		if entry.Mode.IsDir() {
			name += "/"
		} else {
			files = append(files, name)
		}
		switch {
		case strings.Contains(entry.Rel, "/"):
		case strings.HasPrefix(entry.Rel, "."):
			hidden = append(hidden, name)
		case entry.Mode.IsDir():
			folders = append(folders, name)
		default:
			topFiles = append(topFiles, name)
		}
	}
	switch all := strings.Join(files, ", "); {
	case len(entries) == 0 && whole:
		return "The workspace has no files."
	case len(entries) == 0:
		return ""
	case whole && all != "" && len(all) <= treeBytes:
		return "Files: " + all
	}
	return "Top level: " + fitted(slices.Concat(folders, topFiles, hidden), treeBytes)
}

func (s Survey) status(ctx context.Context) string {
	if s.Git == nil {
		return ""
	}
	if _, err := s.Git.Repo(ctx); err != nil {
		return ""
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(s.StatusTime, statusTime))
	defer cancel()
	state, err := gittools.ReadState(limited, s.Git)
	if err != nil {
		branch, _ := s.Git.Output(ctx, "branch", "--show-current") // nothing is said of one that is unknown
		if name := strings.TrimSpace(string(branch)); name != "" {
			return "Git branch: " + fitted([]string{escaped(name)}, branchBytes) + "."
		}
		return ""
	}
	text := "Git branch: " + fitted([]string{escaped(state.Branch)}, branchBytes) + "."
	if state.Unfinished != "" {
		text += " A " + state.Unfinished + " is in progress."
	}
	unreadable := s.Workspace.Rules().Unreadable()
	state.Changed = slices.DeleteFunc(state.Changed, func(path string) bool { return unreadable.Find(path) != nil })
	if len(state.Changed) == 0 {
		return text + " Nothing is uncommitted."
	}
	for i, path := range state.Changed {
		state.Changed[i] = shown(path)
	}
	return text + " Uncommitted: " + fitted(state.Changed, changedBytes)
}

// fitted joins as many names as fit in size bytes, and counts the others.
func fitted(names []string, size int) string {
	for i, name := range names {
		if size -= len(name) + len(", "); size < 0 {
			return strings.Join(append(names[:i:i], fmt.Sprintf("… (%d more)", len(names)-i)), ", ")
		}
	}
	return strings.Join(names, ", ")
}

// shown quotes a name that could pass for several, or for a sentence.
func shown(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r == ',' || r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
		name = strconv.Quote(name)
	}
	return escaped(name)
}

// escaped keeps a name from closing the tag that the overview is sent in.
func escaped(name string) string { return strings.ReplaceAll(name, "<", `\u003c`) }

// read returns the start of a file at the top, or nothing.
func (s Survey) read(name string) string {
	path, err := s.Workspace.Resolve(name)
	if err != nil {
		return ""
	}
	file, _, err := path.Open()
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxManifest)) // a part will do
	return string(content)
}
