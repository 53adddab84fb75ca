// Package memory gives a model the tool that adds to the user's memory.md, or edits it.
package memory

import (
	"context"
	"fmt"

	"ambit/internal/extension/memory"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

type input struct {
	New string `json:"new"`
	Old string `json:"old,omitempty" jsonschema:"Text to replace; omit to append"`
}

// New returns the tool. Current gives the memory, and is called only while a run is under way.
func New(current func() memory.Memory) *tool.Tool {
	spec := tool.Spec{Name: "memory", Consent: tool.AlwaysAsk, Description: "Keep a lasting fact or preference for all conversations."}
	return tool.New(spec, func(_ context.Context, in input) (*tool.Action, error) {
		m := current()
		change, err := m.Propose(in.Old, in.New)
		if err != nil {
			return nil, fmt.Errorf("the memory was not changed: %w", err)
		}
		title := "Add to the memory"
		if in.Old != "" {
			title = "Edit the memory"
		}
		return &tool.Action{Title: title, Effects: tool.Effects{Memory: &change.MemoryChange}, Run: func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
			if err := m.Apply(ctx, change, call.Conversation, call.RunTitle); err != nil {
				return tool.Result{}, err
			}
			return tool.Result{Text: "Saved."}.WithSummary(msg.New("summary.remembered", "saved; `ambit memory undo` takes it back")), nil
		}}, nil
	})
}
