package cli

import (
	"context"
	"fmt"
	"strings"

	"ambit/internal/connect/mcp"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/proc/sandbox"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/terminal"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
)

func (a *app) newServers() *mcp.Manager {
	return mcp.New(mcp.Config{
		Store: a.store, Vault: a.vault, Home: a.home, Version: version(), Environ: a.environ, Secrets: a.providers.Secrets(),
		// A connection serves several conversations, so its requests are recorded apart from them.
		HTTP:    a.client(func(request *event.Request) { _ = a.store.AppendAudit(context.Background(), request) }),
		Changed: func() { a.announce(api.TopicServers) },
	})
}

// mcpFindings starts no server.
func (a *app) mcpFindings(ctx context.Context, workspace string) (findings []sandbox.Finding) {
	servers, err := a.servers().Servers(ctx, workspace)
	if err != nil {
		return []sandbox.Finding{{Name: "MCP", Detail: err.Error()}}
	}
	for _, s := range servers {
		finding := sandbox.Finding{Name: "MCP " + s.Name, OK: s.Error == "" && s.State != mcp.Untrusted, Detail: a.serverSummary(ctx, s)}
		switch s.State {
		case mcp.Untrusted:
			finding.Fix = "ambit mcp trust " + s.Name
		case mcp.Failed:
			finding.Fix = "ambit mcp test " + s.Name
		}
		findings = append(findings, finding)
	}
	return findings
}

// serverSummary says in a line where a server stands.
func (a *app) serverSummary(ctx context.Context, s mcp.Server) string {
	switch catalog := a.servers().Catalog(ctx, s); {
	case s.State == mcp.Invalid:
		return "not used: " + s.Error
	case s.State == mcp.NeedsSignIn:
		return s.Error
	case s.Error != "":
		return "failed: " + s.Error
	case !s.Usable():
		return string(s.State)
	case catalog.Time.IsZero():
		return "not started yet"
	default:
		return fmt.Sprintf("%s, %s", terminal.Count(len(catalog.Tools), "tool"), terminal.Count(len(catalog.Prompts), "prompt"))
	}
}

// serversIn leaves a failure to list them to mcpTools and mcpFindings, which report it.
func (a *app) serversIn(ctx context.Context, workspace string) []mcp.Server {
	servers, _ := a.servers().Servers(ctx, workspace)
	return servers
}

// mcpOutfit changes whenever a workspace's conversations would get other MCP tools.
func (a *app) mcpOutfit(ctx context.Context, workspace string) string {
	var versions []string
	for _, s := range a.serversIn(ctx, workspace) {
		if s.Usable() {
			versions = append(versions, s.Version())
		}
	}
	return strings.Join(versions, " ")
}

// mcpTools returns the conversation's MCP tools, and where further ones can be found.
func (b *bench) mcpTools(ctx context.Context, c *session.Conversation) ([]*tool.Tool, []finder.Source) {
	tools, further, err := b.app.servers().Tools(ctx, b.workspace, c.Masker())
	if err != nil {
		c.Notify("The MCP servers could not be listed: " + err.Error())
	}
	return tools, further
}

// declaredServers lists those of the workspace's file that could be trusted, and those that cannot be used.
func (a *app) declaredServers(ctx context.Context, l *extension.Library) (declared []extension.Runnable, problems extension.Problems) {
	if l.Workspace == nil {
		return nil, nil
	}
	file := extension.File{Scope: extension.ScopeWorkspace, Path: mcp.File}
	for _, s := range a.serversIn(ctx, l.Workspace.Dir()) {
		switch {
		case s.Owner == "" || s.State == mcp.Disabled:
		case s.Name == mcp.File:
			problems = append(problems, extension.Problem{Path: mcp.File, Reason: s.Error})
		case s.State == mcp.Invalid:
			problems = append(problems, extension.Problem{Path: mcp.File + " (" + s.Name + ")", Reason: s.Error})
		default:
			declared = append(declared, extension.Runnable{File: file, Kind: extension.RunsServer, Name: s.Name, Runs: s.Definition.Runs(), Hash: s.Hash})
		}
	}
	return declared, problems
}

// serverPrompt is an MCP server's prompt, which is run as /Name.
type serverPrompt struct {
	Name, Description, ArgumentHint string
	Expand                          func(ctx context.Context, arguments string) (event.UserMessage, error)
}

// serverPrompts lists the known prompts without starting a server.
func (a *app) serverPrompts(ctx context.Context, workspace string) (prompts []serverPrompt) {
	for _, s := range a.serversIn(ctx, workspace) {
		for _, p := range a.servers().Catalog(ctx, s).Prompts {
			prompts = append(prompts, serverPrompt{p.Command(s), p.Description, p.Hint(), func(ctx context.Context, arguments string) (event.UserMessage, error) {
				return a.servers().Expand(ctx, s, p, arguments)
			}})
		}
	}
	return prompts
}
