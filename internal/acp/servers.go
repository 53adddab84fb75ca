package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/app"
	"ambit/internal/connect/mcp"
	"ambit/internal/msg"
)

// editorServers is the MCP servers that the editor gave for one session.
type editorServers struct {
	session sdk.SessionId
	dir     string
	servers []sdk.McpServer
}

// removeServers takes a session's servers away. It and setServers need the mutex.
func (a *agent) removeServers(id sdk.SessionId) {
	if i := slices.IndexFunc(a.servers, func(l editorServers) bool { return l.session == id }); i >= 0 {
		dir := a.servers[i].dir
		a.servers = slices.Delete(a.servers, i, i+1)
		a.offer(dir)
	}
}

// setServers replaces a session's servers.
func (a *agent) setServers(given editorServers) {
	a.servers = append(slices.DeleteFunc(a.servers, func(l editorServers) bool { return l.session == given.session }), given)
	a.offer(given.dir)
}

// offer gives a workspace the servers of all its sessions; of two with one name, the later.
// Those of other transports, which Initialize does not offer, are skipped.
func (a *agent) offer(dir string) {
	var servers []sdk.McpServer
	for _, l := range a.servers {
		if l.dir == dir {
			servers = append(servers, l.servers...)
		}
	}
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
	a.App.MCP().SetEditorServers(dir, definitions)
}

// warnOfServers tells the user, once a session, of the editor's servers that cannot be used.
func (c *chat) warnOfServers(ctx context.Context, handle *app.Handle) {
	all, _ := c.agent.App.MCP().Servers(ctx, c.record.Workspace) // the run reports a failure
	for _, s := range all {
		if s.FromEditor && !s.Usable() && !c.warned {
			handle.Notify(msg.New("mcp.editor_server_unused", "The editor's MCP server {name} is not used: {cause}.", s.Name, s.Reason()))
		}
	}
	c.warned = true
}
