package session

import (
	"context"

	"ambit/internal/agent"
	"ambit/internal/policy"
)

func (r *run) refreshRestrictions(ctx context.Context) error {
	if r.setup.Restrictions == nil {
		return nil
	}
	restrictions, err := r.setup.Restrictions(ctx)
	if err == nil {
		r.restrictions.Store(&restrictions)
	}
	return err
}

// restrict applies the restrictions as they were at the last refresh.
func (r *run) restrict(judgement policy.Judgement, action policy.Action) policy.Judgement {
	if restrictions := r.restrictions.Load(); restrictions != nil {
		return restrictions.Apply(judgement, action)
	}
	return judgement
}

func actionOf(step agent.Step) policy.Action {
	action := policy.Action{Tools: []string{step.Tool.Name}, Reads: step.Action.Reads, Effects: step.Action.Effects}
	for _, call := range step.Calls {
		action.Tools = append(action.Tools, call.Name)
	}
	if step.Tool.Drafter != nil { // a ban on editing holds for a rename too
		action.Tools = append(action.Tools, "edit_file")
	}
	return action
}

// HasChanged reports whether the conversation has changed a file of the workspace.
func (c *Conversation) HasChanged(path string) bool {
	return view(c.log, func(s *state) bool { return s.changed[path] })
}
