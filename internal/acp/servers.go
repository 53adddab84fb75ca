package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/connect/mcp"
)

// lend makes the editor's MCP servers available in a workspace. Those of other transports, which Initialize does not offer, are passed over.
func (a *agent) lend(dir string, servers []sdk.McpServer) {
	definitions := map[string]mcp.Definition{}
	for _, server := range servers {
		switch {
		case server.Stdio != nil:
			d := mcp.Definition{Command: server.Stdio.Command, Args: server.Stdio.Args, Env: map[string]string{}}
			for _, variable := range server.Stdio.Env {
				d.Env[variable.Name] = variable.Value
			}
			definitions[server.Stdio.Name] = d
		case server.Http != nil:
			d := mcp.Definition{URL: server.Http.Url, Headers: map[string]string{}}
			for _, header := range server.Http.Headers {
				d.Headers[header.Name] = header.Value
			}
			definitions[server.Http.Name] = d
		}
	}
	a.MCP.Lend(dir, definitions)
}

// warnOfServers tells the user, once a session, of the editor's servers that cannot be used.
func (c *chat) warnOfServers(ctx context.Context) {
	all, _ := c.agent.MCP.Servers(ctx, c.record.Workspace) // the run reports a failure
	for _, s := range all {
		if s.Lent && !s.Usable() && !c.warned {
			c.bench.Conversation().Notify("The editor's MCP server " + s.Name + " is not used: " + s.Error + ".")
		}
	}
	c.warned = true
}
