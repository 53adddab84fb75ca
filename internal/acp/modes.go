package acp

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/app"
	"ambit/internal/policy"
	"ambit/internal/session"
)

// modes makes one list, as editors have, of the run modes and the approval modes.
func modes() []sdk.SessionMode {
	mode := func(id, name, description string) sdk.SessionMode {
		return sdk.SessionMode{Id: sdk.SessionModeId(id), Name: name, Description: &description}
	}
	return []sdk.SessionMode{
		mode(string(policy.ModeAnswer), "Answer", "Only read, and answer"),
		mode(string(policy.ModePlan), "Plan", "Only read, and propose a plan"),
		mode(string(policy.ApproveAsk), "Ask", "Ask before each change and each command"),
		mode(string(policy.ApproveEdits), "Edits", "Change files without asking; ask before each command"),
		mode(string(policy.ApproveAuto), "Auto", "Change files without asking, and run commands where the full sandbox works"),
	}
}

func (c *chat) chosenModes(ctx context.Context) session.Modes {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unsaved != nil {
		return *c.unsaved
	}
	settings, _ := c.agent.App.Settings(ctx, c.record) // the next prompt reports a failure
	return settings.Modes
}

func (c *chat) changeModes(ctx context.Context, change func(*session.Modes)) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unsaved != nil {
		change(c.unsaved)
		return nil
	}
	return c.agent.App.UpdateSettings(ctx, c.record, func(settings *app.Settings) { change(&settings.Modes) })
}

func (c *chat) currentMode(ctx context.Context) sdk.SessionModeId {
	modes := c.chosenModes(ctx)
	if cmp.Or(modes.Mode, policy.ModeAct) != policy.ModeAct {
		return sdk.SessionModeId(modes.Mode)
	}
	trust, _ := c.agent.App.Trust(ctx, c.record.Workspace) // the next prompt reports a failure
	if !c.choseApproval.Load() {
		modes.Approval = trust.Within(modes.Approval)
	}
	return sdk.SessionModeId(cmp.Or(modes.Approval, trust.Approval, policy.ApproveAsk))
}

func (c *chat) modeState(ctx context.Context) *sdk.SessionModeState {
	return &sdk.SessionModeState{AvailableModes: modes(), CurrentModeId: c.currentMode(ctx)}
}

// setMode takes effect from the next action, also in a run under way.
func (c *chat) setMode(ctx context.Context, id sdk.SessionModeId) error {
	switch {
	case slices.Contains(policy.Approvals(), policy.Approval(id)):
		c.choseApproval.Store(true)
		return c.changeModes(ctx, func(m *session.Modes) { m.Mode, m.Approval = policy.ModeAct, policy.Approval(id) })
	case slices.ContainsFunc(modes(), func(mode sdk.SessionMode) bool { return mode.Id == id }):
		return c.changeModes(ctx, func(m *session.Modes) { m.Mode = policy.Mode(id) })
	}
	return refusal(codeInvalid, "there is no mode %.40q; use answer, plan, ask, edits or auto", id)
}
