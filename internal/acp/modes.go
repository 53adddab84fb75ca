package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/event"
	"ambit/internal/policy"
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
		mode(string(policy.ApproveEdits), "Edits", "Change files unasked; ask before each command"),
		mode(string(policy.ApproveAuto), "Auto", "Change files unasked, and run commands where the full sandbox works"),
	}
}

func (c *chat) currentMode() sdk.SessionModeId {
	mode, approval := c.Modes()
	if mode != policy.ModeAct {
		return sdk.SessionModeId(mode)
	}
	return sdk.SessionModeId(approval)
}

func (c *chat) modeState() *sdk.SessionModeState {
	return &sdk.SessionModeState{AvailableModes: modes(), CurrentModeId: c.currentMode()}
}

// setMode takes effect from the next action, also in a run under way.
func (c *chat) setMode(id sdk.SessionModeId) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case slices.Contains(policy.Approvals(), policy.Approval(id)):
		c.mode, c.approval = policy.ModeAct, policy.Approval(id)
	case slices.ContainsFunc(modes(), func(mode sdk.SessionMode) bool { return mode.Id == id }):
		c.mode = policy.Mode(id)
	default:
		return refusal(codeInvalid, "there is no mode %.40q; use answer, plan, ask, edits or auto", id)
	}
	return nil
}

// Modes implements session.Pilot.
func (c *chat) Modes() (policy.Mode, policy.Approval) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.mode, c.approval
}

// Steering implements session.Pilot. The protocol has no message for a run under way.
func (c *chat) Steering() []event.UserMessage { return nil }
