package hook

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/extension"
	"ambit/internal/msg"
)

// ChangedGuards returns a hook that blocks in place of each trusted PreToolUse hook that has since changed or
// cannot be loaded, until the user has trusted or declined what is there now. It has a notice for each that is gone.
func ChangedGuards(ctx context.Context, l *extension.Library, hooks []Hook, problems extension.Problems, state func(extension.Runnable) extension.TrustState) (blocking []Hook, notices []*msg.Message, _ error) {
	recorded, err := l.Guards(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, h := range hooks {
		known := slices.ContainsFunc(recorded, func(g extension.Guard) bool { return g.Hash == h.Hash && g.Path == h.Path })
		if h.Guard != nil && !known && state(h.Runnable) == extension.Trusted {
			if err := l.SetGuard(ctx, *h.Guard, true); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, guard := range recorded {
		inFile := slices.DeleteFunc(slices.Clone(hooks), func(h Hook) bool { return h.Guard == nil || h.Path != guard.Path })
		if slices.ContainsFunc(inFile, func(h Hook) bool { return h.Hash == guard.Hash }) {
			continue
		}
		unreviewed := slices.ContainsFunc(inFile, func(h Hook) bool { return state(h.Runnable) == extension.Unreviewed })
		broken := slices.ContainsFunc(problems, func(p extension.Problem) bool {
			part, ofFile := strings.CutPrefix(p.Path, guard.Path)
			return ofFile && !p.Minor && (part == "" || strings.Contains(strings.ToLower(part), strings.ToLower(string(PreToolUse))))
		})
		if unreviewed || broken {
			blocking = append(blocking, blockerFor(guard))
			continue
		}
		if len(inFile) == 0 {
			notices = append(notices, msg.New("hook.guard_gone", "A PreToolUse hook that you trusted is no longer in {path}, so it guards nothing from now on.", guard.Path))
		}
		if err := l.SetGuard(ctx, guard, false); err != nil {
			return nil, nil, err
		}
	}
	return blocking, notices, nil
}

func blockerFor(guard extension.Guard) Hook {
	h := Hook{definition: definition{Event: PreToolUse, Matcher: guard.Matcher}, changed: true}
	h.File, h.Name, h.Hash = guard.File, strings.TrimSpace(string(PreToolUse)+" "+guard.Matcher), guard.Hash
	h.pattern, _ = compile(guard.Matcher) // without one it blocks every call
	return h
}

// failClosed blocks the call that a PreToolUse hook was to judge, and returns the failure.
func (h Hook) failClosed(verdict *Verdict, failure string) string {
	if h.Event == PreToolUse {
		verdict.Block = true
		verdict.Reason = "The hook " + h.Name + " of " + h.Path + " " + failure + " The calls that it guards are blocked until the user has reviewed it."
	}
	return failure
}
