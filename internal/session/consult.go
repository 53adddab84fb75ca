package session

import (
	"context"

	"ambit/internal/extension"
	"ambit/internal/tool"
)

// Consult runs a read-only subagent of Ambit's own for a tool that is running, and returns its report.
// It has a fresh context and spends the run's budget. own are tools that it gets beside those that its definition names.
func (c *Conversation) Consult(ctx context.Context, in tool.Invocation, definition extension.Agent, task string, own ...*tool.Tool) (string, error) {
	result, err := c.current.delegate(ctx, definition, in.Call, task, own...)
	return result.Text, err
}
