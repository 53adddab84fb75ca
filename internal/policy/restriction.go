package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/workspace"
)

// The kinds of Rule that restrict. The Pattern of such a rule has one of the RestrictionForms.
const (
	KindDeny Kind = "deny"
	KindAsk  Kind = "ask"
)

// The kinds that only a Restriction has.
const (
	KindRead Kind = "read"
	KindTool Kind = "tool"
)

// RestrictionForms shows what can follow deny: or ask:.
const RestrictionForms = `  read:secrets/**          read or change matching paths, also with commands
  edit:migrations/**       change matching paths, also with commands
  run:git push * --force   run this command; * stands for any text
  run-prefix:git push      run it with any further arguments
  network:npm *            run it with the network (also unsandboxed:, and both with -prefix)
  host:*.example.com       connect a command to a matching host
  fetch:*.example.com      fetch from a matching host, also with commands
  mcp:github/delete_*      call a matching tool of an MCP server
  post:gmail_send/*        use a tool of a connection on a matching recipient
  grant:socket:*           give commands a matching sandbox grant
  tool:web_search          call this tool
  unsandboxed              any such action (also run, network, host, fetch, grant, mcp, post, commit, memory)`

// Restriction denies an action, or makes it ask, whatever the approval mode and the rules that allow.
type Restriction struct {
	// Name is the rule as the user wrote it, with the file that it is in.
	Name string
	Asks bool
	Kind Kind
	// Pattern is a path pattern, or else text in which * stands for anything.
	Pattern string
	// path is set by Restrictions.In.
	path workspace.PathRule
}

// Restrictions are all that hold for a run.
type Restrictions []Restriction

// Restricts reports whether r is a Restriction, which allows nothing.
func (r Rule) Restricts() bool { return r.Kind == KindDeny || r.Kind == KindAsk }

// RestrictionsOf picks the restrictions from rules. One that cannot be read makes every tool ask.
func RestrictionsOf(rules []Rule) (all Restrictions) {
	for _, rule := range rules {
		if !rule.Restricts() {
			continue
		}
		restriction, err := parseRestriction(rule.Pattern)
		if err != nil {
			restriction = Restriction{Kind: KindTool, Pattern: "*"}
		}
		restriction.Name, restriction.Asks = rule.String(), rule.Kind == KindAsk || err != nil
		all = append(all, restriction)
	}
	return all
}

func parseRestriction(text string) (r Restriction, err error) {
	head, body, hasBody := strings.Cut(text, ":")
	head, prefix := strings.CutSuffix(strings.TrimSpace(head), prefixMark)
	r = Restriction{Kind: Kind(head), Pattern: strings.TrimSpace(body)}
	isCommand := Rule{Kind: r.Kind}.rank() > 0
	matchesText := isCommand || slices.Contains([]Kind{KindHost, KindFetch, KindGrant, KindMCP, KindPost}, r.Kind)
	switch {
	case !hasBody && (matchesText || r.Kind == KindCommit || r.Kind == KindMemory):
		r.Pattern = "*"
	case r.Pattern == "" || prefix && !isCommand:
		err = unknownRestriction()
	case isCommand:
		if r.Pattern = CommandPattern(r.Pattern); prefix {
			r.Pattern += " *"
		}
	case r.forPaths():
		err = CheckPathPattern(r.Pattern)
	case r.Kind == KindFetch || r.Kind == KindHost:
		r.Pattern, err = HostPattern(r.Pattern)
	case r.Kind == KindMCP || r.Kind == KindPost:
		if !strings.Contains(r.Pattern, "/") {
			r.Pattern += "/*"
		}
	case r.Kind != KindTool && r.Kind != KindGrant:
		err = unknownRestriction()
	}
	return r, err
}

func unknownRestriction() error {
	return msg.New("rule.unknown_form", "it has none of these forms:\n{forms}", RestrictionForms)
}

// CommandPattern drops a pattern's quoting and spare spaces, as they are dropped from a command.
func CommandPattern(text string) string {
	const star = "\ue000" // Split refuses a glob
	words, err := proc.Split(strings.ReplaceAll(text, "*", star))
	if err != nil {
		words = strings.Fields(text)
	}
	return strings.ReplaceAll(strings.Join(words, " "), star, "*")
}

// CheckPathPattern refuses what cannot be the pattern of a read or edit restriction.
func CheckPathPattern(pattern string) error {
	if !doublestar.ValidatePattern(pattern) || strings.HasPrefix(pattern, "!") {
		return msg.New("rule.bad_path_pattern", "it needs a path pattern without a leading !, such as secrets/** or ~/notes")
	}
	return nil
}

// HostPattern returns the normal form of a host, in which * may stand for any text.
func HostPattern(text string) (string, error) {
	const star = "wildcard0"
	host, err := parseHost(strings.ReplaceAll(text, "*", star))
	return strings.ReplaceAll(host, star, "*"), err
}

func (r Restriction) forPaths() bool { return r.Kind == KindRead || r.Kind == KindEdit }

// In binds the path patterns to a workspace and to the user's home folder. Where dir is a
// goal's worktree, source is the folder that it was made from, whose paths then mean its own.
func (all Restrictions) In(dir, source, home string) (bound Restrictions) {
	for _, r := range all {
		if !r.forPaths() {
			bound = append(bound, r)
			continue
		}
		pattern := r.Pattern
		if rest, atHome := strings.CutPrefix(pattern+"/", "~/"); atHome {
			pattern = path.Join(workspace.EscapePattern(home), rest)
		}
		patterns := []string{pattern}
		if rel, inSource := strings.CutPrefix(pattern, workspace.EscapePattern(source)+"/"); inSource && source != dir {
			patterns = append(patterns, rel)
		}
		for _, each := range patterns {
			r.path = workspace.PathRule{Name: r.Name, Unreadable: r.Kind == KindRead, Asks: r.Asks}.Matching(dir, each)
			bound = append(bound, r)
		}
	}
	return bound
}

// From returns those of the restrictions whose path patterns are relative, for use in another folder than the workspace.
func (all Restrictions) From(folder string) (moved Restrictions) {
	for _, r := range all {
		if r.forPaths() && !path.IsAbs(r.Pattern) && !filepath.IsAbs(r.Pattern) && !strings.HasPrefix(r.Pattern+"/", "~/") {
			r.Pattern = path.Join(workspace.EscapePattern(folder), r.Pattern)
			moved = append(moved, r)
		}
	}
	return moved
}

// AtAnyDepth returns those of the restrictions whose path patterns start with **/.
func (all Restrictions) AtAnyDepth() Restrictions {
	return slices.DeleteFunc(slices.Clone(all), func(r Restriction) bool { return !strings.HasPrefix(r.Pattern, "**/") })
}

// Paths returns the restrictions on paths, once In has bound them.
func (all Restrictions) Paths() (rules workspace.PathRules) {
	for _, r := range all {
		if r.forPaths() {
			rules = append(rules, r.path)
		}
	}
	return rules
}
