package app

import (
	"context"
	"io"
	"strings"

	"ambit/internal/change"
	"ambit/internal/connect/mcp"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
)

func (a *App) newMCP() *mcp.Manager {
	return mcp.New(mcp.Config{
		Store: a.Store, Vault: a.Providers.Vault, Home: a.Home, Version: a.Version, Environ: a.Environ, Secrets: a.Providers.Secrets(),
		// A connection serves several conversations, so its requests are recorded apart from them.
		HTTP:    a.HTTP(),
		Changed: func() { a.Announce(event.TopicServers) },
		// A server outlives the conversations that use it, so it has a journal of its own.
		OpenJournal: func(ctx context.Context, workspace string) (*change.Journal, io.Closer, error) {
			f, err := a.openFolder(ctx, workspace, nil, nil)
			if err != nil {
				return nil, nil, err
			}
			return f.Journal, f, nil
		},
	})
}

// ServerSummary says in a line what state a server is in.
func (a *App) ServerSummary(ctx context.Context, s mcp.Server) *msg.Message {
	switch catalog := a.MCP().Catalog(ctx, s); {
	case s.State == mcp.Invalid:
		return msg.New("mcp.not_used", "not used: {cause}", s.Reason())
	case s.State == mcp.NeedsSignIn:
		return s.Reason()
	case s.Error != "":
		return msg.New("mcp.summary_failed", "failed: {cause}", s.Reason())
	case s.State == mcp.Untrusted:
		return msg.New("mcp.summary_untrusted", "untrusted")
	case !s.Usable():
		return msg.New("mcp.summary_disabled", "disabled")
	case catalog.Time.IsZero():
		return msg.New("mcp.not_started", "not started yet")
	default:
		tools, prompts := len(catalog.Tools), len(catalog.Prompts)
		return msg.Join(", ",
			msg.Plural(tools, msg.New("mcp.one_tool", "1 tool"), msg.New("mcp.tools", "{count} tools", tools)),
			msg.Plural(prompts, msg.New("mcp.one_prompt", "1 prompt"), msg.New("mcp.prompts", "{count} prompts", prompts)))
	}
}

// serversIn leaves a failure to list them to mcpTools and mcpFindings, which report it.
func (a *App) serversIn(ctx context.Context, workspace string) []mcp.Server {
	servers, _ := a.MCP().Servers(ctx, workspace)
	return servers
}

// mcpVersion changes whenever a workspace's conversations would get other MCP tools.
func (a *App) mcpVersion(ctx context.Context, workspace string) string {
	var versions []string
	for _, s := range a.serversIn(ctx, workspace) {
		if s.Usable() {
			versions = append(versions, s.Version())
		}
	}
	return strings.Join(versions, " ")
}

// mcpTools returns the conversation's MCP tools, and where further ones can be found.
func (rt *toolRuntime) mcpTools(ctx context.Context, c *session.Conversation) ([]*tool.Tool, []finder.Source) {
	tools, further, err := rt.app.MCP().Tools(ctx, rt.workspace, c.Masker())
	if err != nil {
		c.Notify(msg.New("mcp.unlisted", "The MCP servers could not be listed: {cause}", err))
	}
	return tools, further
}

// declaredServers lists those of the workspace's file that could be trusted, and those that cannot be used.
func (a *App) declaredServers(ctx context.Context, l *extension.Library) (declared []extension.Runnable, problems extension.Problems) {
	if l.Workspace == nil {
		return nil, nil
	}
	file := extension.File{Scope: extension.ScopeWorkspace, Path: mcp.File}
	for _, s := range a.serversIn(ctx, l.Workspace.Dir()) {
		switch {
		case s.Owner == "" || s.State == mcp.Disabled:
		case s.Name == mcp.File:
			problems = append(problems, extension.Problem{Path: mcp.File, Reason: s.Reason()})
		case s.State == mcp.Invalid:
			problems = append(problems, extension.Problem{Path: mcp.File + " (" + s.Name + ")", Reason: s.Reason()})
		default:
			declared = append(declared, extension.Runnable{File: file, Kind: extension.RunsServer, Name: s.Name, Runs: s.Definition.Runs(), Hash: s.Hash})
		}
	}
	return declared, problems
}

// SignedOutServers names those of a workspace's MCP servers that wait for a sign-in.
func (a *App) SignedOutServers(ctx context.Context, workspace string) (names []string) {
	for _, s := range a.serversIn(ctx, workspace) {
		if s.State == mcp.NeedsSignIn {
			names = append(names, s.Name)
		}
	}
	return names
}

// serverPrompts lists the known prompts as slash commands, without starting a server.
func (a *App) serverPrompts(ctx context.Context, workspace string) (prompts []extension.Command) {
	for _, s := range a.serversIn(ctx, workspace) {
		for _, p := range a.MCP().Catalog(ctx, s).Prompts {
			prompts = append(prompts, extension.Command{
				File: extension.File{Scope: extension.ScopeServer, Path: "an MCP server"}, Kind: extension.KindPrompt,
				Name: p.Command(s), Description: p.Description, ArgumentHint: p.Hint(),
				Expand: func(ctx context.Context, arguments string) (event.UserMessage, error) {
					return a.MCP().Expand(ctx, s, p, arguments)
				},
			})
		}
	}
	return prompts
}
