package gitcopy

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"
)

// verdict is what a change to an applicable file needs.
type verdict int

const (
	// held needs the user's approval.
	held verdict = iota
	harmless
	ignored
)

func harmlessIf(condition bool) verdict {
	if condition {
		return harmless
	}
	return held
}

var (
	refContent = lazyRegexp(`^(?:[0-9a-f]{40}(?:[0-9a-f]{24})?|ref: refs/\S+)\n?$`)
	logContent = lazyRegexp(`^(?:[0-9a-f]{40,64} [0-9a-f]{40,64} [^\n]*\n)*$`)
	dataName   = lazyRegexp(`^(?:reftable/(?:tables\.list|[\w-]+\.(?:ref|log))|rr-cache/[0-9a-f]+/(?:pre|post|this)image(?:\.\d+)?|hooks/[\w-]+\.sample|info/(?:exclude|sparse-checkout))$`)
	// plainWords is a list that a shell may evaluate, as older versions of git bisect do.
	plainWords = lazyRegexp(`^(?:\s|'[^']*')*$`)
	// todoLine is any but exec.
	todoLine     = lazyRegexp(`^\s*(?:$|#|(?:pick|p|reword|r|edit|e|squash|s|fixup|f|break|b|drop|d|label|l|reset|t|merge|m|update-ref|u|noop|revert)(?:\s|$))`)
	strategyLine = lazyRegexp(`^(?:ort|recursive|resolve|octopus|ours|subtree)?$`)
	optionLine   = lazyRegexp(`^\s*(?:\[options\]|strategy = (?:ort|recursive|resolve|octopus|ours|subtree)|` +
		`(?:no-commit|edit|signoff|record-origin|allow-[a-z-]+|keep-redundant-commits|drop-redundant-commits|mainline|strategy-option|default-msg-cleanup) = [\w=-]+)?$`)
	applyOptions = lazyRegexp(`^(?: '(?:--whitespace=[a-z-]+|--ignore-whitespace|--ignore-space-change|-[Cp]\d+|--reject)')*$`)
)

// judge lists what is harmless, and holds all else. A harmless file is never a link, and is written without the right to run it.
func (r *reviewer) judge(gitDir, name string, change Change) verdict {
	top, rest, _ := strings.Cut(name, "/")
	after, gone := change.After.Bytes, !change.After.Exists
	switch {
	case change.After.Link || change.Before.Link || r.losesHistory(gitDir, name, change):
		return held
	case name == "config" || name == "config.worktree":
		return harmlessIf(!gone && r.isHarmlessConfig(gitDir, change))
	case name == "commondir" || name == "gitdir" || name == "locked":
		_, isWorktree := r.parentOf(gitDir)
		return harmlessIf(isWorktree && (name == "locked" || !change.Before.Exists && (name == "gitdir" || string(after) == "../..\n")))
	case top == "refs":
		// A replacement makes Git show other content under a commit's name.
		elsewhere := gitDir == "." && !gone && r.isCheckedOutElsewhere(name)
		return harmlessIf((gone || refContent().Match(after)) && !strings.HasPrefix(rest, "replace/") && !elsewhere)
	case name == "packed-refs":
		return harmlessIf(addsOnly(change, func(line string) bool { return !strings.Contains(line, " refs/replace/") }))
	case top == "logs":
		return r.judgeLog(gitDir, rest, change)
	case name == "BISECT_NAMES":
		return harmlessIf(plainWords().Match(after))
	case strings.HasPrefix(name, "sharedindex."):
		return ignored // considerIndex takes the new ones
	case top == "rebase-merge" || top == "rebase-apply" || top == "sequencer":
		return harmlessIf(isHarmlessStep(rest, change))
	}
	return harmlessIf(isState(name) || dataName().MatchString(name))
}

// judgeLog lets a reflog grow, or go with its ref. The stash's is its list, which undo records.
func (r *reviewer) judgeLog(gitDir, ref string, change Change) verdict {
	own, _ := readContent(r.root, path.Join(gitDir, ref)) // its own review reports a failure
	added, grew := bytes.CutPrefix(change.After.Bytes, change.Before.Bytes)
	switch {
	case !change.After.Exists && !own.Exists, grew && logContent().Match(added), ref == "refs/stash" && logContent().Match(change.After.Bytes):
		return harmless
	}
	return ignored
}

// isHarmlessStep is for the files of a rebase, a cherry-pick or an am that is in progress.
func isHarmlessStep(name string, change Change) bool {
	switch name {
	case "git-rebase-todo", "todo":
		return addsOnly(change, todoLine().MatchString)
	case "strategy":
		return addsOnly(change, strategyLine().MatchString)
	case "opts":
		return addsOnly(change, optionLine().MatchString)
	case "apply-opt":
		return addsOnly(change, applyOptions().MatchString)
	}
	return !strings.Contains(name, "/") && name != "cmd" && name != "HEAD"
}

// addsOnly says that each line of a file is either plain or was there before.
func addsOnly(change Change, plain func(line string) bool) bool {
	before := sync.OnceValue(func() []string { return strings.Split(string(change.Before.Bytes), "\n") })
	for line := range strings.SplitSeq(string(change.After.Bytes), "\n") {
		if !plain(line) && !slices.Contains(before(), line) {
			return false
		}
	}
	return true
}
