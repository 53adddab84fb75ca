package acp

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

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

func (c *chat) chosenModes() session.Modes {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.modes
}

func (c *chat) currentMode(ctx context.Context) sdk.SessionModeId {
	modes := c.chosenModes()
	if cmp.Or(modes.Mode, policy.ModeAct) != policy.ModeAct {
		return sdk.SessionModeId(modes.Mode)
	}
	trust, _ := c.agent.App.Trust(ctx, c.record.Workspace) // the next prompt reports a failure
	return sdk.SessionModeId(cmp.Or(modes.Approval, trust.Approval, policy.ApproveAsk))
}

func (c *chat) modeState(ctx context.Context) *sdk.SessionModeState {
	return &sdk.SessionModeState{AvailableModes: modes(), CurrentModeId: c.currentMode(ctx)}
}

// setMode takes effect from the next action, also in a run under way.
func (c *chat) setMode(id sdk.SessionModeId) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case slices.Contains(policy.Approvals(), policy.Approval(id)):
		c.modes = session.Modes{Mode: policy.ModeAct, Approval: policy.Approval(id)}
	case slices.ContainsFunc(modes(), func(mode sdk.SessionMode) bool { return mode.Id == id }):
		c.modes.Mode = policy.Mode(id)
	default:
		return refusal(codeInvalid, "there is no mode %.40q; use answer, plan, ask, edits or auto", id)
	}
	c.agent.App.SwitchModes(c.record.ID, c.modes)
	return nil
}
