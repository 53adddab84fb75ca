package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/connect/mcp"
)

// loan is the MCP servers that the editor gave for one session.
type loan struct {
	session sdk.SessionId
	dir     string
	servers []sdk.McpServer
}

// withdraw ends a session's loan. It and lend need the mutex.
func (a *agent) withdraw(id sdk.SessionId) {
	if i := slices.IndexFunc(a.loans, func(l loan) bool { return l.session == id }); i >= 0 {
		dir := a.loans[i].dir
		a.loans = slices.Delete(a.loans, i, i+1)
		a.offer(dir)
	}
}

// lend replaces a session's loan.
func (a *agent) lend(given loan) {
	a.loans = append(slices.DeleteFunc(a.loans, func(l loan) bool { return l.session == given.session }), given)
	a.offer(given.dir)
}

// offer gives a workspace the servers of all its sessions; of two with one name, the later.
// Those of other transports, which Initialize does not offer, are passed over.
func (a *agent) offer(dir string) {
	var servers []sdk.McpServer
	for _, l := range a.loans {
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
	a.MCP.SetEditorServers(dir, definitions)
}

// warnOfServers tells the user, once a session, of the editor's servers that cannot be used.
func (c *chat) warnOfServers(ctx context.Context) {
	all, _ := c.agent.MCP.Servers(ctx, c.record.Workspace) // the run reports a failure
	for _, s := range all {
		if s.FromEditor && !s.Usable() && !c.warned {
			c.bench.Conversation().Notify("The editor's MCP server " + s.Name + " is not used: " + s.Error + ".")
		}
	}
	c.warned = true
}
