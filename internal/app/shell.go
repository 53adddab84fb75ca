package app

import (
	"context"
	"time"

	"ambit/internal/event"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

// RunScript runs a script that the user has typed, between runs. It has the sandbox, the hidden
// paths and the undo of the model's commands. The gate, which is for the model, does not judge it.
// The client is shown it as it is shown those. The attachment holds the output, for the next message.
func (h *Handle) RunScript(ctx context.Context, script string, terms Terms) (none event.Attachment, _ error) {
	var rt *toolRuntime
	err := h.live.change(func() error {
		if err := h.live.openRuntime(ctx, h.record, h.client); err != nil {
			return err
		}
		if rt = h.live.runtime; rt.commands == nil {
			return UntrustedError{h.record.Workspace}
		}
		_, err := rt.restrict(ctx, controls{Handle: h, trusted: rt.trusted, terms: terms})
		return err
	})
	if err != nil {
		return none, err
	}
	masker := rt.conversation.Masker()
	masker.Add(h.live.app.savedSecrets(ctx)...)
	shown := masker.Mask(script)
	in := tool.Invocation{Conversation: h.ID(), Run: store.NewID(), RunTitle: "! " + truncate.End(shown, 80), Call: "user", Notice: h.Notify}
	publish := func(data event.Payload) {
		if h.client.Publish != nil {
			h.live.publishing.Lock()
			defer h.live.publishing.Unlock()
			h.client.Publish(event.Event{Conversation: h.ID(), Time: time.Now(), Data: data})
		}
	}
	in.Output = func(text string) { publish(&event.Output{Call: in.Call, Text: text}) }
	level, err := rt.commands.Level(ctx)
	if err != nil {
		return none, err
	}
	publish(&event.ToolStarted{Calls: []string{in.Call}, Tool: UserScript, Effects: tool.Effects{Command: &tool.Command{Script: shown, Sandbox: level}}})
	result, err := rt.commands.RunScript(ctx, in, script)
	if err != nil && result.Text == "" {
		result = tool.Result{Text: err.Error(), IsError: true}
	}
	publish(&event.ToolFinished{Call: in.Call, Tool: UserScript, Result: result})
	return event.Attachment{Name: "the user ran: " + truncate.End(shown, 2000), Text: result.Text, Outside: result.Outside}, nil
}

// UserScript stands for the tool in the events of RunScript.
const UserScript = "!"
