package mcp

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/extension"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
)

// JournalOpener opens a workspace's journal, which can be used until the Closer is closed.
type JournalOpener func(ctx context.Context, workspace string) (*change.Journal, io.Closer, error)

// coverage is how undo learns what a server changes in the workspace.
type coverage int

const (
	// notNeeded is for a server that cannot change the workspace, or that Ambit does not start.
	notNeeded coverage = iota
	// byScan finds what changes during a call.
	byScan
	// byInterception sees every change that the server makes.
	byInterception
)

// coverageOf takes the definition with its variables filled in.
func (m *Manager) coverageOf(ctx context.Context, s Server, d Definition) coverage {
	if d.Command == "" || s.workspace == "" || m.config.OpenJournal == nil {
		return notNeeded
	}
	overlaps := func(dir string) bool { return extension.Within(dir, s.workspace) || extension.Within(s.workspace, dir) }
	switch box := m.sandboxOf(ctx, s); {
	case box.level == tool.SandboxOff:
		return byScan
	case !slices.ContainsFunc(realPaths(m.reachOf(s, d).changes), overlaps):
		return notNeeded
	case box.intercepts:
		return byInterception
	}
	return byScan
}

// planRecording returns how a call's changes will be found, or nil if it makes none, and adds what that leaves out to its effects.
func (m *Manager) planRecording(ctx context.Context, s Server, effects *tool.Effects) (*change.Command, error) {
	covered := m.coverageOf(ctx, s, m.withoutSecrets(s))
	if covered == notNeeded {
		return nil, nil
	}
	if covered == byInterception {
		return &change.Command{Intercepted: true}, nil
	}
	accepted, err := m.recorderOf(s).scanCoverage(ctx)
	if err != nil {
		return nil, fmt.Errorf("find what undo would not cover: %w", err)
	}
	command.DeclareCoverage(accepted, effects)
	return &change.Command{Unsandboxed: m.level(ctx, s) == tool.SandboxOff, Accepted: &accepted}, nil
}

// recorded adds to a call's result what the server has changed in the workspace. how is from planRecording.
func (m *Manager) recorded(
	ctx context.Context, s Server, how *change.Command, in tool.Invocation, masker *redact.Masker, call func() (tool.Result, error),
) (result tool.Result, err error) {
	if how == nil {
		return call()
	}
	outcome, refusal := m.recorderOf(s).record(ctx, in, masker, *how, func() { result, err = call() })
	if refusal != nil {
		return tool.Result{}, refusal
	}
	result.Changes, result.Unlisted = outcome.Changes, outcome.Unlisted
	if notes := command.ReportChanges(outcome, in, masker); len(notes) > 0 {
		result.Text += masker.Mask("\n[" + strings.Join(notes, "]\n[") + "]")
	}
	return result, err
}

// EndRun returns what servers have changed for a run that no result has listed: as they started, or between calls.
func (m *Manager) EndRun(run string) (late change.Outcome) {
	for _, r := range m.allRecorders() {
		addOutcome(&late, r.endRun(run))
	}
	return late
}

func (m *Manager) allRecorders() []*recorder {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.recorders))
}
