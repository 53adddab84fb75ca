package session

import (
	"context"

	"ambit/internal/event"
	"ambit/internal/prompt"
)

const topicOverview = "overview"

// overview returns how the workspace stands, for a model that is about to start on it from nothing.
func (a *actor) overview(ctx context.Context, asked bool) []event.Payload {
	c := a.conversation
	told := false
	a.read(func(t *prompt.Transcript) { told = t.HasUpdate(topicOverview) })
	fresh := a.setup.Fresh && a.pending == nil
	if c.toolset.Overview == nil || !fresh && (told || !asked) {
		return nil
	}
	text := c.toolset.Overview.Text(ctx)
	if text == "" {
		return nil
	}
	return []event.Payload{&event.ContextUpdate{Topic: topicOverview, Text: c.masker.Mask(text)}}
}
