package session

import (
	"context"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

// NewErrors returns what a result should tell the model, and the user, of the errors
// that edits have caused since it was last called. It may wait for a short time.
type NewErrors func(context.Context) (text string, brief *msg.Message)

// withNewErrors adds those of the actor's own workspace to a result. A subagent that only reads has caused none.
func (a *actor) withNewErrors(ctx context.Context, result tool.Result) tool.Result {
	newErrors := a.conversation.toolset.NewErrors
	if a.worktree != nil {
		newErrors = a.worktree.NewErrors
	} else if a.agent != "" {
		newErrors = nil
	}
	if newErrors == nil {
		return result
	}
	text, brief := newErrors(ctx)
	if text != "" {
		result.Text = strings.TrimRight(result.Text, "\n") + "\n" + text
	}
	if brief != nil {
		result.NewErrors, result.NewErrorsMsg = brief.Error(), brief
	}
	return result
}
