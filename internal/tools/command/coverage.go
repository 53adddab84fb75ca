package command

import (
	"context"
	"fmt"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// coverage returns nil for a command that is intercepted, since that asks only when it is about to destroy something.
func (r *Runner) coverage(ctx context.Context, unsandboxed bool) (*change.Coverage, error) {
	if !unsandboxed && r.config.Sandbox.Intercepts(ctx) {
		return nil, nil
	}
	coverage, err := r.config.Journal.Folders().Coverage(ctx)
	if err != nil {
		return nil, fmt.Errorf("find what undo would not cover: %w", err)
	}
	return &coverage, nil
}

// declareCoverage adds what undo would not cover to a command's effects, and binds the plan to that.
func (r *Runner) declareCoverage(ctx context.Context, p *plan, effects *tool.Effects) (err error) {
	if p.readOnly {
		return nil
	}
	if p.accepted, err = r.coverage(ctx, p.unsandboxed); p.accepted == nil {
		return err
	}
	DeclareCoverage(*p.accepted, effects)
	return nil
}

// DeclareCoverage adds what a scan does not cover to an action's effects.
func DeclareCoverage(coverage change.Coverage, effects *tool.Effects) {
	effects.Unprotected = coverage.Unprotected
	if len(coverage.Packages) > 0 {
		effects.Warn(msg.New("undo.uncovered", "Undo does not cover {files}.", abridged(coverage.Packages)))
	}
}

// Unprotected is for the effects of a tool that runs the workspace's own code through Exec or Verify.
func (r *Runner) Unprotected(ctx context.Context) ([]tool.Unprotected, error) {
	coverage, err := r.coverage(ctx, false)
	if coverage == nil {
		return nil, err
	}
	return coverage.Unprotected, nil
}
