package policy

import (
	"slices"
	"strings"

	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
)

// KindGrant is the kind of Rule whose Pattern is a sandbox grant. Every command has the grant while the rule holds.
const KindGrant Kind = "grant"

func parseGrant(text string) (string, error) {
	grant, err := sandbox.ParseGrant(text)
	return grant.String(), err
}

// withGrants adds the grants that a command asks for to its judgement. No approval mode gives one.
func (s State) withGrants(judgement Judgement, command *tool.Command) Judgement {
	if len(command.Grants) == 0 {
		return judgement
	}
	var needs []need
	for _, grant := range command.Grants {
		needs = append(needs, need{Rule: Rule{Kind: KindGrant, Pattern: grant}})
	}
	own := byRules(s.Rules, needs)
	switch {
	case own.Verdict == Allow:
		return judgement
	case judgement.Verdict == Allow && s.Exposure.Tainted():
		own.Why = whyTaintedNetwork
		return own
	case judgement.Verdict == Allow:
		return own
	}
	judgement.Rules = append(judgement.Rules, own.Rules...)
	return judgement.alsoNeeding(own)
}

// alsoNeeding adds another judgement's flags to those that would have allowed an action.
func (j Judgement) alsoNeeding(other Judgement) Judgement {
	if j.Flags != "" && other.Flags != "" {
		j.Flags, j.args = other.Flags+" together with "+j.Flags, other.Args()+" "+j.Args()
	}
	return j
}

// Args is one choice among the Flags, as it is typed.
func (j Judgement) Args() string {
	if j.Flags == "" || j.args == "" {
		return j.Flags
	}
	return j.args
}

// Grants returns a workspace's saved grants and those that rules give, less those that a restriction covers.
func (all Restrictions) Grants(saved []string, rules []Rule) []string {
	grants := slices.Clone(saved)
	for _, rule := range rules {
		if rule.Kind == KindGrant {
			grants = append(grants, rule.Pattern)
		}
	}
	return slices.DeleteFunc(grants, func(grant string) bool {
		return slices.ContainsFunc(all, func(r Restriction) bool { return r.coversGrant(grant) })
	})
}

func (r Restriction) coversGrant(grant string) bool {
	kind, _, _ := strings.Cut(grant, ":")
	return r.Kind == KindGrant && (r.Pattern == kind || r.matchesText(grant) == sureMatch)
}
