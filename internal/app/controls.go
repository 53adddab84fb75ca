package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
	terms, err := c.currentTerms(ctx)
	switched := cmp.Or(c.switched.Load(), &session.Modes{})
	return session.Modes{
		Mode:     cmp.Or(switched.Mode, terms.Mode, policy.ModeAct),
		Approval: cmp.Or(switched.Approval, terms.Approval, trust.Approval, policy.ApproveAsk),
	}, err
}

// Rules implements session.RunControls.
func (c controls) Rules(ctx context.Context) ([]policy.Rule, error) {
	terms, err := c.currentTerms(ctx)
	if err != nil || terms.OnlyAllow || c.record.Workspace == "" {
		return terms.Allow, err
	}
	stored, err := c.live.app.Store.Rules(ctx, c.record.Workspace)
	rules := slices.Clone(terms.Allow)
	for _, rule := range stored {
		rules = append(rules, policy.DecodeRule(rule.Encoded))
	}
	return rules, err
}

// SwitchModes changes the modes of the conversation's runs from the next action on, for as long as its current client has it.
func (a *App) SwitchModes(id string, modes session.Modes) {
	_ = a.with(id, func(c *liveConversation) error {
		if h := c.handle.Load(); h != nil {
			h.switched.Store(&modes)
		}
		return nil
	})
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
