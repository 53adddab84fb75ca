package hook

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"ambit/internal/extension"
)

const (
	ownVariable = "AMBIT_PROJECT_DIR"
	// maxScript bounds a file whose content counts towards a hash.
	maxScript = 4 << 20
)

// variables gives the workspace's path under each name that a hook may use for it.
func variables(l *extension.Library) (pairs []string) {
	if l.Workspace == nil {
		return nil
	}
	for _, name := range append([]string{ownVariable}, l.Roots.Variables...) {
		pairs = append(pairs, name+"="+l.Workspace.Dir())
	}
	return pairs
}

// argv fills in those variables and a leading ~/, since no shell will.
func (d definition) argv(l *extension.Library) (words []string) {
	var replacements []string
	for _, pair := range variables(l) {
		name, dir, _ := strings.Cut(pair, "=")
		replacements = append(replacements, "${"+name+"}", dir, "$"+name, dir)
	}
	for _, word := range d.Argv {
		if rest, atHome := strings.CutPrefix(word, "~/"); atHome {
			word = filepath.Join(l.Home, rest)
		}
		words = append(words, strings.NewReplacer(replacements...).Replace(word))
	}
	return words
}

// commands lists the simple commands of a hook, as far as their words can be known beforehand.
func (d definition) commands(l *extension.Library) (all [][]string) {
	if d.Script == "" {
		return [][]string{d.argv(l)}
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(d.Script), "")
	if err != nil {
		return nil
	}
	config := &expand.Config{Env: expand.ListEnviron(append(variables(l), "HOME="+l.Home)...)}
	for node := range syntax.Preorder(parsed) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				text, _ := expand.Literal(config, word) // one that needs a command to be run names no file yet
				words = append(words, text)
			}
			all = append(all, words)
		}
	}
	return all
}

// scriptOf returns the word that names the file which a command runs: its program, or what an interpreter is given.
func scriptOf(words []string) string {
	interpreters := strings.Fields("sh bash zsh dash source env python uv node npx tsx bun deno ruby perl php pwsh")
	if slices.Contains(interpreters, strings.TrimRight(path.Base(words[0]), "0123456789.")) || words[0] == "." {
		kinds := strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .mts .rb .pl .php .ps1")
		for i, word := range words[1:] {
			if slices.Contains(kinds, path.Ext(word)) || i == 0 && strings.Contains(word, "/") {
				return word
			}
		}
	} else if strings.Contains(filepath.ToSlash(words[0]), "/") {
		return words[0]
	}
	return ""
}

// locate finds a script in the workspace or, for one of the user's own hooks, in the home folder.
func (h Hook) locate(l *extension.Library, script string) (extension.File, bool) {
	if l.Workspace != nil && extension.Within(script, l.Workspace.Dir()) {
		script, _ = filepath.Rel(l.Workspace.Dir(), script) // it lies within
	}
	file := extension.File{Scope: extension.ScopeWorkspace, Path: path.Clean(filepath.ToSlash(script))}
	if !filepath.IsAbs(script) {
		return file, script != "" && l.Workspace != nil
	}
	file.Scope = extension.ScopeHome
	return file, h.Scope == extension.ScopeHome && extension.Within(script, l.Home)
}

// identify returns a hook's hash as its scripts are now, and their paths.
func (h Hook) identify(l *extension.Library) (hash string, scripts []string) {
	var contents []string
	for _, words := range h.commands(l) {
		if file, found := h.locate(l, scriptOf(words)); found {
			if content, err := l.Bytes(file, maxScript); err == nil {
				scripts, contents = append(scripts, file.Path), append(contents, extension.Revision(content))
			} else if !errors.Is(err, fs.ErrNotExist) {
				contents = append(contents, "unread") // so that it cannot take the place of one that was absent
			}
		}
	}
	return extension.Hash(h.definition, contents), scripts
}

// needs lists what the sandbox must show of the home folder: the hook's scripts, with their folder if that is one for hooks.
func (h Hook) needs(l *extension.Library) (paths []string) {
	for _, script := range h.Scripts {
		if script = filepath.FromSlash(script); !filepath.IsAbs(script) {
			continue
		}
		if dir := filepath.Dir(script); filepath.Base(dir) == "hooks" && !extension.Within(l.Home, dir) {
			paths = append(paths, dir)
		}
		paths = append(paths, script)
	}
	return paths
}
