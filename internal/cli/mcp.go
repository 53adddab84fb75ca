package cli

import (
	"context"

	"github.com/spf13/cobra"

	"ambit/internal/connect/mcp"
	"ambit/internal/event"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/tool"
)

// mcpState is what the app keeps of its MCP servers.
type mcpState struct{}

func (a *app) mcpCommands() []*cobra.Command { return nil }

func (a *app) closeMCP() error { return nil }

// watchedMCP returns the servers, whose changes of state the hub's watchers hear of.
func (a *app) watchedMCP(*session.Hub) *mcp.Manager { return nil }

func (a *app) mcpFindings(context.Context, string) []sandbox.Finding { return nil }

// mcpOutfit changes whenever a workspace's conversations would get other MCP tools.
func (a *app) mcpOutfit(ctx context.Context, workspace string) string { return "" }

// mcpTools returns the conversation's MCP tools, or the two through which they are found and called.
func (b *bench) mcpTools(ctx context.Context, c *session.Conversation) []*tool.Tool { return nil }

// declaredServer is an MCP server that a workspace's files declare. Runs says exactly what it would start or reach.
type declaredServer struct {
	Name, Hash, Runs string
	Trusted          bool
}

func (a *app) declaredServers(ctx context.Context, workspace string) []declaredServer { return nil }

// serverPrompt is an MCP server's prompt, which is run as /Name.
type serverPrompt struct {
	Name, Description, ArgumentHint string
	Expand                          func(ctx context.Context, arguments string) (event.UserMessage, error)
}

// serverPrompts lists the known prompts without starting a server.
func (a *app) serverPrompts(ctx context.Context, workspace string) []serverPrompt { return nil }
