package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
)

// controls gives a run the user's choices as they are at each moment, whichever process has changed them.
type controls struct {
	*Handle
	// trusted says that the run has the folder's tools.
	trusted bool
	terms   Terms
	revise  func(context.Context, *Terms) error
	// ceiling, if set, is the widest approval mode until the user chooses another.
	ceiling policy.Approval
}

func (c controls) currentTerms(ctx context.Context) (Terms, error) {
	terms := c.terms
	if c.revise == nil {
		return terms, nil
	}
	err := c.revise(ctx, &terms)
	return terms, err
}

// Modes implements session.RunControls.
func (c controls) Modes(ctx context.Context) (none session.Modes, _ error) {
	trust, err := c.live.app.Trust(ctx, c.record.Workspace)
	if err != nil {
		return none, err
	}
	if c.trusted && !trust.Trusted() {
		c.stop(session.ErrUntrusted)
		return none, UntrustedError{c.record.Workspace}
	}
	if hasScratch(c.record) && !c.client.Unattended {
		trust = scratchTrust(c.client.Sandbox)
	}
	terms, err := c.currentTerms(ctx)
	if err != nil {
		return none, err
	}
	chosen, err := c.live.app.ChosenModes(ctx, c.ID())
	if err != nil {
		return none, err
	}
	if chosen.Mode != c.chosenAtFirst.Mode || c.switchedMode.Load() {
		c.switchedMode.Store(true)
		terms.Mode = ""
	}
	ceiling := c.ceiling
	if chosen.Approval != c.chosenAtFirst.Approval || c.switchedApproval.Load() {
		c.switchedApproval.Store(true)
		terms.Approval, ceiling = "", ""
	} else if !c.client.ShowsApproval {
		chosen.Approval = trust.Within(chosen.Approval)
	}
	approval := cmp.Or(terms.Approval, chosen.Approval, trust.Approval, policy.ApproveAsk)
	if ceiling != "" && ceiling.Narrower(approval) {
		approval = ceiling
	}
	return session.Modes{Mode: cmp.Or(terms.Mode, chosen.Mode, policy.ModeAct), Approval: approval}, nil
}

// Rules implements session.RunControls.
func (c controls) Rules(ctx context.Context) (_ []policy.Rule, reset time.Time, _ error) {
	terms, err := c.currentTerms(ctx)
	if err == nil {
		reset, err = c.live.app.Store.ConversationRulesReset(ctx, c.record.Workspace)
	}
	if err != nil || terms.OnlyAllow || c.record.Workspace == "" {
		return terms.Allow, reset, err
	}
	stored, err := c.live.app.Store.Rules(ctx, c.record.Workspace)
	rules := slices.Clone(terms.Allow)
	for _, rule := range stored {
		rules = append(rules, policy.DecodeRule(rule.Encoded))
	}
	return rules, reset, err
}

// NextSteering implements session.RunControls. A message that cannot be saved stays in the queue for the next step.
func (c controls) NextSteering(ctx context.Context, save func(event.UserMessage) error) (message event.UserMessage, found bool) {
	h, live := c.Handle, c.live
	err := live.change(func() (err error) {
		for len(h.steering) > 0 && !found {
			message, err = live.app.Store.QueuedMessage(ctx, live.id, h.steering[0])
			if err == nil {
				err = save(message)
			}
			if err != nil && !errors.Is(err, store.ErrNotFound) { // else it has been taken back
				return err
			}
			h.steering, live.queueRead, found = h.steering[1:], false, err == nil
		}
		return nil
	})
	return message, found && err == nil
}
