package app

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/workspace"
)

// Trust is how a folder is trusted. The zero value is for one that is not.
type Trust struct {
	Approval policy.Approval
	// Sandbox is the level that the user chose by name, if any.
	Sandbox tool.Sandbox
}

// Trusted reports whether the folder is trusted at all.
func (t Trust) Trusted() bool { return t.Approval != "" }

// Within returns an approval mode if it is narrower than the folder's, and else none.
func (t Trust) Within(approval policy.Approval) policy.Approval {
	if approval.Narrower(t.Approval) {
		return approval
	}
	return ""
}

// UntrustedError refuses work in a folder that is not trusted. It is a session.ErrUntrusted.
type UntrustedError struct{ Dir string }

func (e UntrustedError) Error() string { return e.Unwrap().Error() }

func (e UntrustedError) Unwrap() error {
	return msg.New("app.untrusted", "{folder} is not trusted. Trust it in the workbench, or with `ambit trust` there", e.Dir)
}

// Is implements the test of errors.Is.
func (e UntrustedError) Is(target error) bool { return target == error(session.ErrUntrusted) }

// Trust returns how a folder is trusted.
func (a *App) Trust(ctx context.Context, dir string) (Trust, error) {
	stored, err := a.Store.Trust(ctx, dir)
	if errors.Is(err, store.ErrNotFound) {
		return Trust{}, nil
	}
	return Trust{policy.Approval(stored.Approval), tool.Sandbox(stored.Sandbox)}, err
}

// RequireTrust gives an UntrustedError unless a folder is trusted.
func (a *App) RequireTrust(ctx context.Context, dir string) error {
	trust, err := a.Trust(ctx, dir)
	if err == nil && !trust.Trusted() {
		return UntrustedError{dir}
	}
	return err
}

// SetTrust trusts a folder, or changes how. Runs under way follow from their next action.
func (a *App) SetTrust(ctx context.Context, dir string, trust Trust) error {
	return a.Store.SaveTrust(ctx, store.Trust{Workspace: dir, Approval: string(trust.Approval), Sandbox: string(trust.Sandbox)})
}

// RevokeTrust stops trusting a folder, and drops its grants and rules. Its runs and background
// commands end: those of this process before it returns, and those of others as they notice.
func (a *App) RevokeTrust(ctx context.Context, dir string) error {
	if err := a.Store.RevokeTrust(ctx, dir); err != nil {
		return err
	}
	var err error
	for _, id := range a.liveIDs() {
		err = errors.Join(err, a.with(id, func(c *liveConversation) error {
			c.mutex.Lock()
			lost := c.lostTrust(ctx)
			c.mutex.Unlock()
			if lost {
				return c.release(session.ErrUntrusted, c.unload)
			}
			return nil
		}))
	}
	return err
}

// ParseRule reads a rule as the user writes it. One for a command is bound to the program that it names in the workspace.
func (a *App) ParseRule(dir, text string) (policy.Rule, error) {
	rule, err := policy.ParseRule(text, func(argv []string, in string) (tool.Program, error) {
		return command.Resolve(argv, workspace.Absolute(dir, in), a.Environ)
	})
	if err != nil || !rule.NamesPath() || !path.IsAbs(rule.Pattern) {
		return rule, err
	}
	// An absolute path is for an added folder. Anywhere else it would never match.
	top, _, _ := strings.Cut(rule.Pattern[1:], "/")
	_, absent := os.Stat("/" + top)
	if _, inside := workspace.Within(dir, rule.Pattern); inside || absent != nil {
		return policy.Rule{}, msg.New("app.absolute_rule", "the rule {rule:q} needs a path relative to the workspace, such as src/**/*.go. An absolute one is for an added folder", text)
	}
	return rule, nil
}
