package session

import (
	"context"
	"slices"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/prompt"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// load replays the stored events, then closes a run that its process did not.
func (c *Conversation) load(ctx context.Context) error {
	rewound, err := c.config.Store.Rewinds(ctx, c.ID())
	if err != nil {
		return err
	}
	for e, err := range c.config.Store.Events(ctx, store.Filter{Conversation: c.ID()}) {
		if err != nil {
			return msg.New("conversation.unreadable", "cannot read conversation {id}: {cause}", c.ID(), err)
		}
		if rewound(e.Seq) {
			c.log.replayRewound(e)
			continue
		}
		c.log.replay(e)
		switch data := e.Data.(type) {
		case *event.Damaged:
			c.Notify(msg.New("conversation.damaged", "Record {number} of this conversation ({type}) is damaged: {cause}. It is kept, and the rest is used.", e.Seq, data.Was, data.Problem))
		case *event.Hooked:
			c.ownChanges("", data.Changes)
		case *event.ToolFinished:
			c.ownChanges(data.Tool, data.Result.Changes)
			if t := c.tool(data.Tool); t != nil && t.OnResume != nil && !data.Result.IsError {
				t.OnResume(data.Result)
			}
		}
	}
	left := view(c.log, func(s *state) state { return *s })
	if left.running == "" {
		return nil
	}
	var closing []event.Payload
	end := left.summary.until(left.summary.last)
	for _, call := range left.unanswered {
		result := c.afterCrash(ctx, left.running, call, left.started[call.ID])
		end.AddUnlisted(result.Unlisted)
		closing = append(closing, &event.ToolFinished{Call: call.ID, Tool: call.Name, Result: result})
	}
	c.log.run = left.running
	end.ReasonMsg = msg.New("run.crashed", "Ambit was ended in the middle of this run")
	end.Outcome, end.Code, end.Reason = event.Interrupted, "crashed", end.ReasonMsg.Text
	c.log.record(append(closing, end)...)
	return nil
}

func (c *Conversation) tool(name string) *tool.Tool { return toolNamed(c.toolset.Tools, name) }

func toolNamed(tools []*tool.Tool, name string) *tool.Tool {
	if i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

// ownChanges tells the tools what a command of the named tool, or a hook, has changed. The
// file tools know their own changes, and those that a read reports are a background
// command's, which may as well be what the user saved while it ran.
func (c *Conversation) ownChanges(name string, changes []tool.FileChange) {
	tellOfChanges(c.toolset.Tools, name, changes)
}

func tellOfChanges(tools []*tool.Tool, name string, changes []tool.FileChange) {
	if by := toolNamed(tools, name); len(changes) == 0 || by != nil && (by.Drafter != nil || by.Consent == tool.PreApproved) {
		return
	}
	for _, t := range tools {
		if t.OnFilesChanged != nil {
			t.OnFilesChanged(changes)
		}
	}
}

// afterCrash says what is known of a call that has no result. action is the
// first call of the action that it was started in, if it was.
func (c *Conversation) afterCrash(ctx context.Context, run string, call llm.Call, action string) tool.Result {
	const ended = "Interrupted: Ambit was ended "
	if action == "" {
		return tool.Result{Text: ended + "before this call started, so it did nothing.", IsError: true}
	}
	t := c.tool(call.Name)
	unlisted := tool.Unlisted{ChangesUnknown: t == nil || t.Drafter != nil || t.Consent != tool.PreApproved}
	if t != nil && (t.Drafter != nil || t.Name == delegateName) && c.toolset.Applied != nil {
		if applied, err := c.toolset.Applied(ctx, run, action); err == nil && applied {
			return tool.Result{Text: ended + "just after this change was applied. Read the file before you change it again.", Unlisted: tool.Unlisted{ChangesUnknown: true}}
		} else if err == nil && t.Drafter == nil {
			return tool.Result{Text: ended + "before the subagent was done, so no file changed.", IsError: true}
		} else if err == nil {
			return tool.Result{Text: ended + "before this change was applied, so no file changed.", IsError: true}
		}
	}
	return tool.Result{Text: ended + "during this call, which may have done some or all of its work. Check before repeating it.", IsError: true, Unlisted: unlisted}
}

// restoredUpdates tells the model of each undo and redo of work that it remembers, since its last run began.
func (c *Conversation) restoredUpdates(ctx context.Context) ([]event.Payload, error) {
	since := view(c.log, func(*state) int64 { return c.log.runSeq })
	if since == 0 {
		return nil, nil
	}
	var updates []event.Payload
	for e, err := range c.config.Store.Events(ctx, store.Filter{After: since, Types: []event.Payload{new(event.Restored)}}) {
		if err != nil {
			return nil, err
		}
		if restored, ok := e.Data.(*event.Restored); ok && view(c.log, func(s *state) bool { return s.lastReply[restored.Of] > restored.From }) {
			updates = append(updates, prompt.RestoredUpdate(restored))
		}
	}
	return updates, nil
}
