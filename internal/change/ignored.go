package change

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
)

const (
	maxIgnoreFile = 1 << 20
	// maxMatchers bounds the compiled ignore rules that a Journal keeps.
	maxMatchers = 256
)

// ignoreRules tells which folders are ignored, reading each ignore file once. It is safe for concurrent use.
type ignoreRules struct {
	ctx     context.Context
	journal *Journal

	mu      sync.Mutex
	folders map[string]*folderRules
}

// folderRules is all the rules that hold in a folder, weakest first.
type folderRules struct {
	// prefix leads from the repository's top to the workspace.
	prefix  string
	rules   []scan.Rules
	matcher *gitignore.Matcher
}

func (r *ignoreRules) ignores(folder string) bool {
	r.mu.Lock()
	in := r.in(path.Dir(folder))
	r.mu.Unlock()
	return in.ignores(folder)
}

func (f *folderRules) ignores(folder string) bool {
	return f.matcher != nil && f.matcher.MatchPath(path.Join(f.prefix, folder), true)
}

func (r *ignoreRules) in(folder string) *folderRules {
	if known := r.folders[folder]; known != nil {
		return known
	}
	in, own := &folderRules{}, folder
	if folder == "." {
		r.folders, own = map[string]*folderRules{}, ""
		in = r.outer()
	} else if above := r.in(path.Dir(folder)); above.matcher == nil || !r.isRepository(folder) {
		in = above
	}
	if text := r.read(path.Join(folder, ".gitignore")); text != "" {
		in = r.compile(in.prefix, append(slices.Clip(in.rules), scan.Rules{Folder: path.Join(in.prefix, own), Text: text}))
	}
	r.folders[folder] = in
	return in
}

// outer leaves out rules that ignore the workspace itself, as those of a repository of dotfiles in the home folder do.
func (r *ignoreRules) outer() *folderRules {
	if client := r.journal.git; client != nil {
		if repo, err := client.Repo(r.ctx); err == nil {
			if in := r.compile(repo.Prefix, outerRules(repo, client.Excludes(r.ctx))); repo.Prefix == "" || !in.ignores("") {
				return in
			}
		}
	}
	return &folderRules{}
}

func (r *ignoreRules) isRepository(folder string) bool {
	_, err := r.journal.root.Lstat(folder + "/.git")
	return err == nil
}

func (r *ignoreRules) read(name string) string {
	if info, err := r.journal.root.Lstat(name); err != nil || info.Mode()&fs.ModeType != 0 {
		return ""
	}
	file, err := swap.Open(r.journal.root, name, swap.File)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxIgnoreFile))
	return string(text)
}

func (r *ignoreRules) compile(prefix string, rules []scan.Rules) *folderRules {
	if len(rules) == 0 {
		return &folderRules{prefix: prefix}
	}
	return &folderRules{prefix, rules, r.journal.matchers.get(rules)}
}

// matchers keeps compiled rules, which seldom change between two commands.
type matchers struct {
	mu    sync.Mutex
	known map[string]*gitignore.Matcher
}

func (m *matchers) get(rules []scan.Rules) *gitignore.Matcher {
	key := fmt.Sprint(rules)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil || len(m.known) > maxMatchers {
		m.known = map[string]*gitignore.Matcher{}
	}
	if m.known[key] == nil {
		matcher := gitignore.New("")
		for _, r := range rules {
			matcher.AddPatterns([]byte(strings.TrimPrefix(r.Text, "\uFEFF")), r.Folder)
		}
		m.known[key] = matcher
	}
	return m.known[key]
}
