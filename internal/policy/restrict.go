package policy

import (
	"cmp"
	"net"
	"path"
	"slices"
	"strings"
	"sync"

	"ambit/internal/tool"
)

// ByUnclearRule says that a command was denied because it cannot be told apart from one that a rule denies.
const ByUnclearRule = "rule that may match"

// Action is what restrictions look at.
type Action struct {
	// Tools names the tools that are called.
	Tools []string
	// Reads is the path that a read is about, if any.
	Reads   string
	Effects tool.Effects
	// Running is the command that has started, for the effects that it turns out to need.
	Running *tool.Command
}

// match says how surely a restriction covers an action.
type match int

const (
	noMatch match = iota
	// mayMatch is for a command of which only the running shell knows some words.
	mayMatch
	sureMatch
)

func sure(matches bool) match {
	if matches {
		return sureMatch
	}
	return noMatch
}

// Apply tightens the judgement of an action. No rule, mode or flag then allows it.
func (all Restrictions) Apply(judgement Judgement, action Action) Judgement {
	if judgement.Verdict == Deny {
		return judgement
	}
	lines := sync.OnceValue(func() commandLines { return linesOf(action.Effects.Command) })
	for _, r := range all {
		switch how := r.match(action, lines); {
		case how == noMatch:
		case !r.Asks && how == sureMatch:
			return Judgement{Verdict: Deny, By: ByRule, Detail: r.Name}
		case !r.Asks:
			judgement = Judgement{Verdict: Deny, By: ByUnclearRule, Detail: r.Name}
		case judgement.Verdict == Allow:
			judgement = Judgement{Verdict: Ask, Why: whyAskRule, Detail: r.Name}
		case judgement.Verdict == Ask:
			if judgement.Why == "" {
				judgement.Why = whyAskRule
			}
			judgement.Rules, judgement.Flags, judgement.Detail = nil, "", r.Name
		}
	}
	return judgement
}

func (r Restriction) match(action Action, lines func() commandLines) match {
	effects := action.Effects
	named := func(text string) bool { return r.matchesText(text) == sureMatch }
	if effects.HostAccess != nil {
		return r.matchHostAccess(effects.HostAccess.Host, action.Running)
	}
	if use := effects.Browser; use != nil && use.Host != "" && (r.Kind == KindHost || r.Kind == KindFetch) {
		return sure(r.coversHost(use.Host))
	}
	switch r.Kind {
	case KindHost:
		return noMatch
	case KindRead, KindEdit:
		return sure(slices.ContainsFunc(r.pathsOf(action, lines), r.path.Covers))
	case KindRun, KindNetwork, KindUnsandboxed:
		return r.matchCommand(effects, lines)
	case KindFetch:
		return sure(effects.Send != nil && r.coversHost(effects.Send.Host))
	case KindGrant:
		return sure(effects.Command != nil && slices.ContainsFunc(effects.Command.Grants, r.coversGrant))
	case KindMCP:
		return sure(effects.Remote != nil && named(effects.Remote.Server+"/"+effects.Remote.Tool))
	case KindPost:
		post := effects.Post
		covers := func(name string) bool {
			return named(name+"/") || slices.ContainsFunc(post.Recipients, func(to string) bool { return named(name + "/" + to) })
		}
		return sure(post != nil && (covers(post.Tool) || covers(post.Tool+":"+cmp.Or(post.AccountName, tool.DefaultAccount)))) // one that names no account holds for all
	case KindCommit:
		if effects.Commit != nil {
			return sureMatch
		}
		return Restriction{Kind: KindRun, Pattern: "git commit *"}.matchCommand(effects, lines)
	case KindMemory:
		return sure(effects.Memory != nil)
	default:
		return sure(slices.ContainsFunc(action.Tools, named))
	}
}

// matchHostAccess keeps a command from the hosts that may not be fetched from, and from all if it may not have the network.
func (r Restriction) matchHostAccess(host string, running *tool.Command) match {
	switch {
	case r.Kind == KindHost, r.Kind == KindFetch && r.Pattern != "*":
		return sure(r.coversHost(host))
	case r.Kind == KindNetwork && running == nil: // as for the browser
		return sure(r.Pattern == "*")
	case r.Kind == KindNetwork:
		networked := *running
		networked.Network = true
		return r.matchCommand(tool.Effects{Command: &networked}, func() commandLines { return linesOf(running) })
	}
	return noMatch
}

// coversHost holds for every port, unless the pattern names one.
func (r Restriction) coversHost(host string) bool {
	name, _, err := net.SplitHostPort(host)
	return r.matchesText(host) == sureMatch || err == nil && r.matchesText(name) == sureMatch
}

// pathsOf lists the paths of an action that concern a restriction on paths.
func (r Restriction) pathsOf(action Action, lines func() commandLines) []string {
	effects := action.Effects
	var paths []string
	files := effects.Files
	if r.Kind == KindRead {
		paths = append([]string{action.Reads}, effects.SensitiveReads...)
		if effects.Commit != nil {
			files = slices.Concat(files, effects.Commit.Files)
		}
	}
	for _, file := range files {
		paths = append(paths, file.Path, file.From, file.Via)
	}
	// Only the full sandbox hides a path. Without it, a command's words are all there is to go by.
	if command := effects.Command; command != nil && command.Sandbox != tool.SandboxFull {
		words := lines().written
		if r.Kind == KindRead {
			words = lines().words
		}
		for _, word := range words {
			if !path.IsAbs(word) {
				word = path.Join(command.Dir, word)
			}
			paths = append(paths, path.Clean(word))
		}
	}
	return slices.DeleteFunc(paths, func(name string) bool { return name == "" })
}

func (r Restriction) matchCommand(effects tool.Effects, lines func() commandLines) (best match) {
	if effects.Commit != nil && r.Kind == KindRun && strings.HasPrefix(r.Pattern, "git ") {
		return r.matchesText("git commit")
	}
	command := effects.Command
	if command == nil || r.Kind == KindUnsandboxed && !command.Unsandboxed || r.Kind == KindNetwork && !command.Network && !command.Unsandboxed {
		return noMatch
	}
	if r.Pattern == "*" {
		return sureMatch
	}
	for _, line := range lines().lines {
		best = max(best, r.matchesText(line))
	}
	return best
}

// matchesText lets a pattern's final " *" stand for nothing too. Only a command's case counts.
func (r Restriction) matchesText(text string) match {
	pattern := r.Pattern
	if (Rule{Kind: r.Kind}).rank() == 0 {
		pattern, text = strings.ToLower(pattern), strings.ToLower(text)
	}
	either := func(guess bool) bool {
		return overlaps(pattern, text, guess) || overlaps(strings.TrimSuffix(pattern, " *"), text, guess)
	}
	switch {
	case either(false):
		return sureMatch
	case strings.ContainsAny(text, unknownWord+unknownWords) && either(true):
		return mayMatch
	}
	return noMatch
}

// overlaps reports whether a pattern matches a text. With guess, it is enough that it does for some value of the text's unknown parts.
func overlaps(pattern, text string, guess bool) bool {
	// reached[i] says that pattern[:i] can match what has been read of the text.
	reached, next := make([]bool, len(pattern)+1), make([]bool, len(pattern)+1)
	skip := func(skippable func(byte) bool) {
		for i := range len(pattern) {
			reached[i+1] = reached[i+1] || reached[i] && skippable(pattern[i])
		}
	}
	star := func(c byte) bool { return c == '*' }
	reached[0] = true
	skip(star)
	for _, c := range []byte(text) {
		switch {
		case guess && c == unknownWords[0]:
			skip(func(byte) bool { return true })
		case guess && c == unknownWord[0]:
			skip(func(c byte) bool { return c != ' ' })
		default:
			clear(next)
			for i := range len(pattern) {
				next[i] = next[i] || reached[i] && star(pattern[i])
				next[i+1] = reached[i] && pattern[i] == c
			}
			reached, next = next, reached
			skip(star)
		}
	}
	return reached[len(pattern)]
}
