package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
)

// ErrNoReaders says that the sandbox cannot keep a program from changing files.
var ErrNoReaders = errors.New("language servers run only in the full sandbox on Linux")

// Confinement is what a reader may see: a program that serves Ambit itself, such as a language server.
type Confinement struct {
	guard   sandbox.Guard
	profile sandbox.Profile
	// identity tells the hidden files apart from others that take their places, which a mount would not hide.
	identity string
}

// String differs from that of an earlier Confinement if a reader that runs in the earlier one must be started anew.
func (c Confinement) String() string { return c.identity }

// ConfineReader hides all that is hidden from commands, and also the sensitive files that those may read.
func (r *Runner) ConfineReader(ctx context.Context) (c Confinement, err error) {
	if !r.config.Sandbox.EnforcesReadOnly(ctx) {
		if err := ctx.Err(); err != nil {
			return c, err
		}
		return c, ErrNoReaders
	}
	if c.profile, err = r.config.Sandbox.Profile(); err != nil {
		return c, err
	}
	tree, err := r.config.Journal.Folders().Tree(ctx)
	if err != nil {
		return c, err
	}
	e := &execution{plan: plan{background: true}, level: tool.SandboxFull, profile: c.profile}
	var guard sandbox.Guard
	if err := r.hideSecrets(ctx, e, tree, &guard); err != nil {
		return c, err
	}
	r.guardRestricted(e, tree, &guard)
	r.secrets.addVariables(r.config.Sandbox.Environ(), c.profile, false)
	c.guard.Hidden = slices.Sorted(slices.Values(slices.Concat(guard.Hidden, e.secrets.readable)))
	identity := []any{c.profile, c.guard.Hidden}
	for _, path := range c.guard.Hidden {
		if info, err := os.Stat(path); err == nil {
			identity = append(identity, path, info.ModTime().UnixNano())
		}
	}
	c.identity = fmt.Sprint(identity...)
	return c, nil
}

// StartReader starts a program at the workspace's root, to run until ctx ends. It can change
// none of the user's files and reach no server, so it needs no checkpoint.
func (r *Runner) StartReader(ctx context.Context, c Confinement, cmd proc.Cmd) (*sandbox.Process, error) {
	// Go would otherwise try its proxy for each missing module, and Cargo could not write the build scripts that it runs.
	cmd.Env = []string{"GOPROXY=off", "CARGO_TARGET_DIR=" + r.config.Sandbox.CacheDir("reader-target")}
	return r.config.Sandbox.Start(ctx, sandbox.Command{Cmd: cmd, Guard: c.guard, Profile: &c.profile, OnlyReads: true})
}
