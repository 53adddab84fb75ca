package workspace

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ambit/internal/msg"
)

// PathRule keeps the paths that match a pattern, and all beneath them, from being changed. It ignores case.
type PathRule struct {
	// Name is how the user knows it.
	Name string
	// Unreadable keeps them from being read too. Asks lets the user approve a file tool's use of one.
	Unreadable, Asks bool

	// dir is the workspace. Patterns are absolute, with slashes, and folded has them in lower case with /** added.
	dir              string
	patterns, folded []string
}

// EscapePattern returns the pattern that matches only this path.
func EscapePattern(name string) string {
	return strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(filepath.ToSlash(name))
}

// Matching returns the rule for a pattern that is absolute, or relative to the workspace dir.
// If the pattern's fixed part is a symbolic link, the rule also holds where that leads.
func (r PathRule) Matching(dir, pattern string) PathRule {
	if pattern = strings.TrimSuffix(path.Clean(pattern), "/**"); pattern == "**" || pattern == "." {
		pattern = "*"
	}
	if !path.IsAbs(pattern) && !filepath.IsAbs(pattern) {
		pattern = path.Join(EscapePattern(dir), pattern)
	}
	r.dir, r.patterns, r.folded = filepath.ToSlash(dir), []string{pattern}, nil
	fixed, rest := doublestar.SplitPattern(pattern + "/*")
	if target, err := filepath.EvalSymlinks(fixed); err == nil && filepath.ToSlash(target) != fixed {
		r.patterns = append(r.patterns, path.Dir(EscapePattern(target)+"/"+rest))
	}
	for _, each := range r.patterns {
		r.folded = append(r.folded, strings.ToLower(each)+"/**")
	}
	return r
}

// Covers takes a name that is absolute, or relative to the workspace.
func (r PathRule) Covers(name string) bool {
	return PathRules{r}.Find(name) != nil
}

// Refusal says why a path cannot be used.
func (r PathRule) Refusal(name string) error {
	return msg.New("workspace.restricted", "{name} is off limits under the rule {rule}", name, r.Name)
}

// PathRules are the rules of one workspace. They are immutable.
type PathRules []PathRule

// Find returns the rule that covers a name, if any. One that denies comes before one that asks.
func (rules PathRules) Find(name string) (found *PathRule) {
	if len(rules) == 0 {
		return nil
	}
	if !filepath.IsAbs(name) {
		name = path.Join(rules[0].dir, name)
	}
	name = strings.ToLower(filepath.ToSlash(name))
	matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }
	for i := range rules {
		if slices.ContainsFunc(rules[i].folded, matches) && (found == nil || found.Asks) {
			found = &rules[i]
		}
	}
	return found
}

// FindPath is Find for the path's own name, and for each name through which it was reached.
func (rules PathRules) FindPath(p Path) (found *PathRule) {
	p.Is(func(name string) bool {
		if rule := rules.Find(name); rule != nil {
			found = rule
		}
		return found != nil && !found.Asks
	})
	return found
}

// In returns the same rules for names that are relative to another folder.
func (rules PathRules) In(dir string) PathRules {
	moved := slices.Clone(rules)
	for i := range moved {
		moved[i].dir = filepath.ToSlash(dir)
	}
	return moved
}

// Unreadable returns those of the rules that forbid reading.
func (rules PathRules) Unreadable() PathRules {
	return slices.DeleteFunc(slices.Clone(rules), func(rule PathRule) bool { return !rule.Unreadable })
}

// Equal reports whether both have the same effect on every path.
func (rules PathRules) Equal(other PathRules) bool {
	return slices.EqualFunc(rules, other, func(a, b PathRule) bool {
		return a.Unreadable == b.Unreadable && slices.Equal(a.patterns, b.patterns)
	})
}

// Shallow lists the absolute paths that can be found without walking a tree: each
// pattern that has no wildcard, even if nothing is there, and the matches of those without **.
func (r PathRule) Shallow() (paths []string) {
	for _, pattern := range r.patterns {
		if fixed, rest := doublestar.SplitPattern(pattern + "/*"); rest == "*" {
			paths = append(paths, filepath.FromSlash(fixed))
		} else if !strings.Contains(rest, "**") {
			matches, _ := doublestar.FilepathGlob(pattern) // the pattern was checked, and what cannot be listed is left out
			paths = append(paths, matches...)
		}
	}
	return paths
}

// Reaches reports whether the rule could cover anything in an absolute folder.
func (r PathRule) Reaches(dir string) bool {
	dir = filepath.ToSlash(dir)
	return slices.ContainsFunc(r.patterns, func(pattern string) bool {
		fixed, _ := doublestar.SplitPattern(pattern + "/*")
		return fixed == "/" || Under(dir, fixed) || Under(fixed, dir)
	})
}

// SetRules replaces the workspace's rules. Resolve does not apply them: whatever serves a model does.
func (w *Workspace) SetRules(rules PathRules) { w.rules.Store(&rules) }

// Rules returns the rules that were last set.
func (w *Workspace) Rules() PathRules {
	if rules := w.rules.Load(); rules != nil {
		return *rules
	}
	return nil
}
