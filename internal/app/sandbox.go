package app

import (
	"context"
	"errors"

	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
)

func (a *App) sandboxConfig(ctx context.Context, dir string, level tool.Sandbox) sandbox.Config {
	ctx = context.WithoutCancel(ctx) // the sandbox outlives the call that makes it
	return sandbox.Config{
		Want: level, Workspace: dir, Home: a.Home, Environ: a.Environ, Secrets: a.Providers.Secrets, Hidden: a.hidden,
		Profile: func() (sandbox.Profile, error) {
			grants, err := a.Store.Grants(ctx, dir)
			if err != nil {
				return sandbox.Profile{}, err
			}
			return sandbox.NewProfile(grants)
		},
	}
}

// SandboxLevel returns the best level that works in dir and, unless that is full, why.
func (a *App) SandboxLevel(ctx context.Context, dir string) (tool.Sandbox, *msg.Message, error) {
	box := sandbox.New(a.sandboxConfig(ctx, dir, ""))
	level, why, err := box.Level(ctx)
	return level, why, errors.Join(err, box.Close())
}

// DescribeAuto says what the approval mode auto does with the sandbox that works in dir.
func (a *App) DescribeAuto(ctx context.Context, dir string) (string, error) {
	level, why, err := a.SandboxLevel(ctx, dir)
	if level != tool.SandboxFull {
		return "the same as edits here, since the full sandbox does not work: " + why.Error(), err
	}
	return "change files and run sandboxed commands without asking (recommended)", err
}

// Caches lists the folders in which commands keep their caches for a workspace.
func (a *App) Caches(ctx context.Context, dir string) []string {
	box := sandbox.New(a.sandboxConfig(ctx, dir, ""))
	defer box.Close()
	return box.Caches()
}
