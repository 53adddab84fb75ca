package search

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"ambit/internal/edit"
	"ambit/internal/workspace"
)

// maxIgnoreFile is how much of an ignore file is read.
const maxIgnoreFile = 1 << 20

// ignoreRules says what is ignored in one folder. It is immutable, and its zero value ignores nothing.
type ignoreRules struct {
	// byGit, if not nil, is Git's whole answer: it knows of tracked files and the user's own excludes.
	byGit gitAnswer
	// here is the part of byGit for this folder.
	here    map[string]bool
	files   []ignoreFile
	matcher *gitignore.Matcher
}

// gitAnswer holds the ignored names of each folder that has any.
type gitAnswer map[string]map[string]bool

type ignoreFile struct {
	dir      string
	patterns []byte
}

// rulesFor returns the rules that hold for the folder start, before its own ignore file is read.
func (f *Finder) rulesFor(ctx context.Context, start workspace.Path) ignoreRules {
	var rules ignoreRules
	if f.Git != nil && !start.Added {
		rules.byGit = f.ignoredByGit(ctx)
	}
	if start.Rel == "." {
		return rules
	}
	dir := workspace.Path{Root: start.Root, Rel: "."}
	for part := range strings.SplitSeq(start.Rel, "/") {
		rules = rules.enter(dir, existsIn(dir))
		if rules.ignores(dir.Rel, part, true) {
			rules = ignoreRules{} // it was named, so only rules from inside it count
		}
		dir = dir.Join(part)
	}
	return rules
}

// IgnoredIn returns a test of whether the ignore files leave a name out of a folder. Neither has to exist.
func (f *Finder) IgnoredIn(ctx context.Context, dir workspace.Path) func(name string, isDir bool) bool {
	rules := f.rulesFor(ctx, dir).enter(dir, existsIn(dir))
	return func(name string, isDir bool) bool { return rules.ignores(dir.Rel, name, isDir) }
}

func existsIn(dir workspace.Path) func(name string) bool {
	return func(name string) bool {
		_, err := dir.Root.Lstat(path.Join(dir.Rel, name))
		return err == nil
	}
}

// ignoredByGit returns nil if there is no repository, or it ignores the whole workspace.
func (f *Finder) ignoredByGit(ctx context.Context) gitAnswer {
	output, err := f.Git.Output(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil
	}
	ignored := gitAnswer{}
	for name := range strings.SplitSeq(string(output), "\x00") {
		if name == "./" || strings.HasPrefix(name, "../") {
			return nil
		}
		name = workspace.NormalizeLookalikes(strings.TrimSuffix(name, "/"))
		if name == "" {
			continue
		}
		if ignored[path.Dir(name)] == nil {
			ignored[path.Dir(name)] = map[string]bool{}
		}
		ignored[path.Dir(name)][path.Base(name)] = true
		// A folder whose content is listed too, after it, is not ignored by a rule of its own.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			delete(ignored[path.Dir(dir)], path.Base(dir))
		}
	}
	return ignored
}

// enter returns the rules for what is in dir.
func (r ignoreRules) enter(dir workspace.Path, has func(name string) bool) ignoreRules {
	if (dir.Rel != "." || r.byGit == nil) && has(".git") {
		r = ignoreRules{}.with(dir, ".git/info/exclude") // another repository has only its own rules
	}
	if r.byGit == nil && has(".gitignore") {
		r = r.with(dir, ".gitignore")
	}
	r.here = r.byGit[workspace.NormalizeLookalikes(dir.Rel)] // on macOS, Git composes the names that it prints
	return r
}

// with adds the file called name in dir. As in Git, one that cannot be read ignores nothing.
func (r ignoreRules) with(dir workspace.Path, name string) ignoreRules {
	patterns, err := readText(dir.Join(name))
	if err != nil {
		return r
	}
	scope := dir.Rel
	if scope == "." {
		scope = ""
	}
	r.files = append(slices.Clip(r.files), ignoreFile{scope, patterns})
	r.matcher = gitignore.New("")
	for _, file := range r.files {
		r.matcher.AddPatterns(file.patterns, file.dir)
	}
	return r
}

// ignores takes a name in the folder that the rules were entered for.
func (r ignoreRules) ignores(dir, name string, isDir bool) bool {
	if r.byGit != nil {
		return r.here != nil && r.here[workspace.NormalizeLookalikes(name)]
	}
	return r.matcher != nil && r.matcher.MatchPath(join(dir, name), isDir)
}

func readText(name workspace.Path) ([]byte, error) {
	file, _, err := name.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := edit.NewReader(io.LimitReader(file, maxIgnoreFile), "", make([]byte, edit.HeadSize))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}
