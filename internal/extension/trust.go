package extension

import (
	"context"
	"errors"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
)

// TrustState is what the user has said of something that would run.
type TrustState string

// The values of TrustState. Whatever changes is Unreviewed again.
const (
	Unreviewed TrustState = "new"
	Trusted    TrustState = "trusted"
	Declined   TrustState = "declined"
)

// The kinds of Runnable.
const (
	RunsHook   = "hook"
	RunsServer = "server"
)

// Runnable is a hook, or an MCP server that a file declares. It runs only while the user trusts its Hash.
type Runnable struct {
	File
	Kind, Name string
	// Runs says exactly what would be started or reached.
	Runs, Hash string
	// Scripts are the files whose content counts towards Hash.
	Scripts []string
	// Guard is set for a hook that can block tool calls.
	Guard *Guard
}

// TrustStates reads the user's answers, and returns a way to look one up.
func (l *Library) TrustStates(ctx context.Context) (func(Runnable) TrustState, error) {
	trusted, declined := map[Scope][]string{}, map[Scope][]string{}
	for _, scope := range []Scope{ScopeHome, ScopeWorkspace} {
		if scope == ScopeWorkspace && l.Workspace == nil {
			continue
		}
		var err error
		if trusted[scope], err = l.Store.TrustedHashes(ctx, l.Owner(scope)); err == nil {
			declined[scope], err = l.Store.OptedOut(ctx, l.Owner(scope), store.DeclinedHash)
		}
		if err != nil {
			return nil, err
		}
	}
	return func(r Runnable) TrustState {
		switch {
		case slices.Contains(trusted[r.Scope], r.Hash):
			return Trusted
		case slices.Contains(declined[r.Scope], r.Hash):
			return Declined
		}
		return Unreviewed
	}, nil
}

// TrustHash is Trust for those of all that have a hash. So the user cannot trust what changed after they read it.
func (l *Library) TrustHash(ctx context.Context, all []Runnable, hash string, trusted bool) error {
	var err error = msg.New("extension.unknown_hash", "there is no hook or MCP server with the hash {hash:q} here: it has changed, or its folder is not trusted. `ambit hooks` lists them", hash).Wrapping(ErrUnknown)
	for _, r := range all {
		if r.Hash == hash {
			if err = l.Trust(ctx, r, trusted); err != nil {
				break
			}
		}
	}
	return err
}

// Trust records the user's answer: for the workspace, or everywhere for what is in the home folder.
// A server that is declined loses its rules.
func (l *Library) Trust(ctx context.Context, r Runnable, trusted bool) (err error) {
	owner := l.Owner(r.Scope)
	if trusted {
		err = l.Store.TrustHash(ctx, owner, r.Hash, "the "+r.Kind+" "+r.Name)
	} else {
		err = l.Store.DistrustHash(ctx, owner, r.Hash)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if r.Guard != nil {
		if err := l.SetGuard(ctx, *r.Guard, trusted); err != nil {
			return err
		}
	}
	if !trusted && r.Kind == RunsServer {
		if err := l.Store.RemoveRules(ctx, owner, policy.MatchRules(policy.KindMCP, r.Name)); err != nil {
			return err
		}
	}
	return l.Store.SetOptOut(ctx, owner, store.DeclinedHash, r.Hash, !trusted)
}
