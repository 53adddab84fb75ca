package app

import (
	"context"
	"errors"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/tool"
)

func (a *App) sandboxConfig(dir string, level tool.Sandbox) sandbox.Config {
	return sandbox.Config{
		Want: level, Workspace: dir, Home: a.Home, Environ: a.Environ, Secrets: a.Providers.Secrets, Hidden: a.hidden,
	}
}

// profile returns what a conversation's commands may reach now.
func (rt *toolRuntime) profile(ctx context.Context, c *session.Conversation) (sandbox.Profile, error) {
	if err := errors.Join(rt.checkLevel(ctx), rt.checkGranted(ctx)); err != nil {
		return sandbox.Profile{}, err
	}
	grants, err := rt.app.Store.Grants(ctx, rt.folder.Dir())
	if err == nil {
		grants, err = c.Grants(ctx, slices.DeleteFunc(grants, isWriteDir))
	}
	if err != nil {
		return sandbox.Profile{}, err
	}
	return sandbox.NewProfile(grants)
}

// SandboxLevel returns the best level that works in dir and, unless that is full, why.
func (a *App) SandboxLevel(ctx context.Context, dir string) (tool.Sandbox, *msg.Message, error) {
	box := sandbox.New(a.sandboxConfig(dir, ""))
	level, why, err := box.Level(ctx)
	return level, why, errors.Join(err, box.Close())
}

// DescribeAuto says what the approval mode auto does with the sandbox that works in dir.
func (a *App) DescribeAuto(ctx context.Context, dir string) (*msg.Message, error) {
	level, why, err := a.SandboxLevel(ctx, dir)
	if level != tool.SandboxFull {
		return msg.New("trust.auto_weak", "the same as edits here, since the full sandbox does not work: {why}", why), err
	}
	return msg.New("trust.auto", "change files and run sandboxed commands without asking (recommended)"), err
}

// Caches lists the folders in which commands keep their caches for a workspace.
func (a *App) Caches(dir string) []string {
	box := sandbox.New(a.sandboxConfig(dir, ""))
	defer box.Close()
	return box.Caches()
}
