package cli

import (
	"context"

	"github.com/spf13/cobra"

	"ambit/internal/event"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/tool"
)

// extensionState is what a bench keeps of its extensions.
type extensionState struct{}

func (a *app) extensionCommands() []*cobra.Command { return nil }

func (a *app) extensionFindings(context.Context, string) []sandbox.Finding { return nil }

// settleExtensions trusts the hooks and MCP servers with these hashes, and asks about the others if there is somebody to ask.
func (a *app) settleExtensions(ctx context.Context, workspace string, hashes []string) error {
	return nil
}

// Expand turns a message that starts with a slash command into what the model is sent. Any other stays as it is.
func (a *app) Expand(ctx context.Context, workspace string, message event.UserMessage) (event.UserMessage, error) {
	return message, nil
}

// slashHelp lists the commands that Expand knows, a line each.
func (a *app) slashHelp(ctx context.Context, workspace string) []string { return nil }

// extensionTools returns the tools for skills and memory. It is called once the sandbox exists.
func (b *bench) extensionTools(ctx context.Context, c *session.Conversation) []*tool.Tool { return nil }

// extend gives a run its instructions, memory, skills, subagents and hooks, as they are now.
func (b *bench) extend(ctx context.Context, setup *session.Setup) {}
