package scan

import (
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"
)

// Rules is the text of an ignore file, and the folder that it applies to as a
// path from the repository's top.
type Rules struct{ Folder, Text string }

// ruleChain is all the rules in force in a folder. Most scans meet no new
// folder, so it is compiled only on demand.
type ruleChain struct {
	prefix  string
	rules   []Rules
	matcher func() *gitignore.Matcher
}

func newChain(prefix string, rules []Rules) *ruleChain {
	return &ruleChain{prefix, rules, sync.OnceValue(func() *gitignore.Matcher {
		matcher := gitignore.New("")
		for _, r := range rules {
			matcher.AddPatterns([]byte(strings.TrimPrefix(r.Text, "\uFEFF")), r.Folder)
		}
		return matcher
	})}
}

func (c *ruleChain) with(folder, text string) *ruleChain {
	if text == "" {
		return c
	}
	return newChain(c.prefix, append(slices.Clip(c.rules), Rules{strings.TrimSuffix(c.prefix+folder, "/"), text}))
}

func (c *ruleChain) ignores(folder string) bool {
	return len(c.rules) > 0 && c.matcher().MatchPath(strings.TrimSuffix(c.prefix+folder, "/"), true)
}

// outerChain leaves out rules that ignore the workspace itself, as those of a
// repository of dotfiles in the home folder do.
func outerChain(s GitState) *ruleChain {
	chain := newChain(s.Prefix, s.Outer)
	if s.Prefix != "" && chain.ignores("") {
		return newChain("", nil)
	}
	return chain
}
