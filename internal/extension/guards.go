package extension

import (
	"context"
	"strings"

	"ambit/internal/store"
)

// Guard records that the user has trusted a hook which can block tool calls. By that, Ambit tells a changed guard from a new hook.
type Guard struct {
	File
	Hash, Matcher string
}

func (g Guard) key() string { return strings.Join([]string{g.Hash, g.Path, g.Matcher}, "\n") }

// Guards lists those on record.
func (l *Library) Guards(ctx context.Context) (all []Guard, _ error) {
	for _, scope := range []Scope{ScopeHome, ScopeWorkspace} {
		if scope == ScopeWorkspace && l.Workspace == nil {
			continue
		}
		keys, err := l.Store.OptedOut(ctx, l.Owner(scope), store.GuardHook)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			hash, rest, _ := strings.Cut(key, "\n")
			path, matcher, _ := strings.Cut(rest, "\n")
			all = append(all, Guard{File{Scope: scope, Path: path}, hash, matcher})
		}
	}
	return all, nil
}

// SetGuard records a guard, or forgets it.
func (l *Library) SetGuard(ctx context.Context, g Guard, recorded bool) error {
	return l.Store.SetOptOut(ctx, l.Owner(g.Scope), store.GuardHook, g.key(), recorded)
}
