package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/tool"
)

// refreshModes reads the modes as the user has them now.
func (r *run) refreshModes(ctx context.Context) error {
	modes, err := r.setup.Controls.Modes(ctx)
	if err != nil {
		return err
	}
	r.chosen.Store(&modes)
	return r.refreshRestrictions(ctx)
}

// modes returns the run mode and the approval mode, as they were at the last refresh.
func (r *run) modes() (policy.Mode, policy.Approval) {
	chosen := r.chosen.Load()
	if chosen.Mode == policy.ModeAct {
		return cmp.Or(r.restricted, chosen.Mode), chosen.Approval
	}
	return chosen.Mode, chosen.Approval
}

// contextUpdates returns what the model has yet to be told of its surroundings.
func (r *run) contextUpdates(mode policy.Mode) []event.Payload {
	current := r.setup.Context
	current.Mode, r.told, r.listChanged = mode, mode, false
	return view(r.conversation.log, func(s *state) []event.Payload { return s.transcript.Update(current, r.listedTools(s)) })
}

// recordToolUpdates tells the model what its tools have to say outside a result, such as that the user stopped a server.
func (r *run) recordToolUpdates() {
	c := r.conversation
	for _, t := range c.toolset.Tools {
		if t.Updates == nil {
			continue
		}
		updates := t.Updates()
		for _, topic := range slices.Sorted(maps.Keys(updates)) {
			if !view(c.log, func(s *state) bool { return s.transcript.HasUpdate(topic) }) {
				c.log.record(&event.ContextUpdate{Topic: topic, Text: updates[topic]})
			}
		}
	}
}

// applySteering tells the model of whatever the user has done since, and reports whether they sent a message.
func (r *run) applySteering(ctx context.Context) (spoke bool) {
	for {
		message, found := r.setup.Controls.NextSteering(ctx, func(message event.UserMessage) error { return r.saveSteering(ctx, message) })
		if !found {
			break
		}
		if focus, compacts := compacting(&message); compacts {
			_ = r.main.compact(ctx, prompt.CauseAsked, focus) // it fails only if the run is stopped, which the loop notices
			continue
		}
		r.cue(tool.Cue{Request: message.Text})
		spoke = r.checkMessage(ctx, message) == nil || spoke
	}
	if spoke {
		r.setup.Context.Now = time.Now()
	}
	if mode, _ := r.modes(); mode != r.told || r.listChanged || spoke {
		r.conversation.log.record(r.contextUpdates(mode)...)
	}
	return spoke
}

// saveSteering moves a message from the queue to the log. A request to compact only leaves the queue.
func (r *run) saveSteering(ctx context.Context, message event.UserMessage) error {
	c := r.conversation
	if _, compacts := compacting(&message); compacts {
		return c.config.Store.Dequeue(ctx, c.ID(), message.ID)
	}
	if err := c.log.commit(r.masked(message)); err != nil {
		return err
	}
	r.restricted = cmp.Or(policy.Mode(message.Mode), r.restricted)
	return nil
}

// Restriction returns the read-only mode that the latest run is held to whatever the user chooses, if any.
// It must not be called during Start or RunControls.NextSteering.
func (c *Conversation) Restriction() policy.Mode {
	if c.current == nil || c.current.restricted == policy.ModeAct {
		return ""
	}
	return c.current.restricted
}
