package server

import (
	"context"
	"errors"

	"ambit/internal/connect/mcp"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/vault"
)

func (s *Server) addMCPRoutes(r *router) {
	r.tag = "mcp"
	changed := changes(event.TopicServers, event.TopicExtensions)
	route(r, "GET /mcp/servers", "listMCPServers", s.listMCPServers, "List the MCP servers and their states, starting none")
	route(r, "PUT /mcp/servers/{name}", "saveMCPServer", s.saveMCPServer, "Add or replace one of the user's servers", changed)
	routeAction(r, "DELETE /mcp/servers/{name}", "removeMCPServer", s.removeMCPServer, "Forget one of the user's servers, with its secrets", changed)
	route(r, "POST /mcp/servers/{name}/test", "testMCPServer", s.testMCPServer, "Start a server anew; if that fails, its state says why", changed)
	route(r, "GET /mcp/servers/{name}/tools", "listMCPTools", s.listMCPTools, "List the tools that a server last offered")
	route(r, "GET /mcp/servers/{name}/prompts", "listMCPPrompts", s.listMCPPrompts, "List the prompts that a server last offered")
	route(r, "PUT /mcp/servers/{name}/trust", "trustMCPServer", s.trustMCPServer, "Trust a workspace's server as it was shown", changed)
	route(r, "DELETE /mcp/servers/{name}/trust", "distrustMCPServer", s.distrustMCPServer, "Stop trusting a workspace's server, and end it", changed)
	route(r, "PUT /mcp/servers/{name}/secret", "setMCPSecret", s.setMCPSecret, "Keep the value of a server's variable in the vault", changed)
	route(r, "POST /mcp/servers/{name}/sign-in", "beginMCPSignIn", s.beginMCPSignIn, "Begin a sign-in, and get the page to open", changed)
	route(r, "POST /mcp/servers/{name}/sign-in/answer", "finishMCPSignIn", s.finishMCPSignIn, "Finish a sign-in with the address at which a browser on another machine ended", changed)
	route(r, "DELETE /mcp/servers/{name}/sign-in", "signOutOfMCPServer", s.signOutOfMCPServer, "Forget a sign-in, or give up one under way", changed)
}

// mcpRefusal gives one of package mcp's errors its code.
func mcpRefusal(err error) error {
	if errors.Is(err, vault.ErrLocked) {
		return err
	}
	for cause, code := range map[error]api.Code{
		mcp.ErrUnknown: api.NotFound, mcp.ErrInvalid: api.InvalidServer, mcp.ErrUntrusted: api.Untrusted, mcp.ErrChanged: api.Stale, mcp.ErrFailed: api.ServerFailed,
	} {
		if errors.Is(err, cause) {
			return api.Fail(code, err)
		}
	}
	return err
}

func (s *Server) describeMCPServer(ctx context.Context, found mcp.Server) api.MCPServer {
	d, catalog := found.Definition, s.App.MCP().Catalog(ctx, found)
	warnings := append(s.App.MCP().Warnings(ctx, found), catalog.Dropped...)
	described := api.MCPServer{
		Name: found.Name, Source: "user", Runs: d.Runs(), Hash: found.Hash, State: string(found.State),
		Error: found.Error, ErrorMsg: found.ErrorMsg, Stderr: found.Stderr,
		Definition: api.MCPDefinition{
			Command: d.Command, Args: d.Args, Env: d.Env, Dir: d.Dir, Grants: d.Grants, Unsandboxed: d.Unsandboxed, URL: d.URL, Headers: d.Headers,
			ClientID: d.OAuth.ID, ClientSecret: d.OAuth.Secret, CallbackPort: d.OAuth.CallbackPort, TimeoutS: d.TimeoutSeconds, Disabled: d.Disabled,
		},
		Warnings: api.List(msg.Texts(warnings)), WarningsMsg: warnings,
		Variables: each(s.App.MCP().Variables(found), func(v mcp.Variable) api.MCPVariable { return api.MCPVariable(v) }),
		SignedIn:  s.App.MCP().SignedIn(found), Revision: catalog.Revision, ToolCount: len(catalog.Tools), PromptCount: len(catalog.Prompts),
	}
	if found.Owner != "" {
		described.Source = "workspace"
	}
	return described
}

func (s *Server) listMCPServers(ctx context.Context, in *api.MCPFilter) (api.Page[api.MCPServer], error) {
	servers, err := s.App.MCP().Servers(ctx, listedFolder(in.Workspace))
	return paged(servers, err, in.Paging, func(found mcp.Server) api.MCPServer { return s.describeMCPServer(ctx, found) })
}

func (s *Server) findMCPServer(ctx context.Context, in api.OneMCPServer) (mcp.Server, error) {
	found, err := s.App.MCP().Server(ctx, listedFolder(in.Workspace), in.Name)
	return found, mcpRefusal(err)
}

// withMCPServer does something to a server, and describes it as it is then.
func (s *Server) withMCPServer(ctx context.Context, in api.OneMCPServer, do func(mcp.Server) error) (api.MCPServer, error) {
	found, err := s.findMCPServer(ctx, in)
	if err == nil {
		err = mcpRefusal(do(found))
	}
	if err == nil {
		found, err = s.findMCPServer(ctx, in)
	}
	if err != nil {
		return api.MCPServer{}, err
	}
	return s.describeMCPServer(ctx, found), nil
}

func (s *Server) saveMCPServer(ctx context.Context, in *api.MCPBody[api.MCPDefinition]) (api.MCPServer, error) {
	d := in.Body
	err := s.App.MCP().Save(ctx, in.Name, mcp.Definition{
		Command: d.Command, Args: d.Args, Env: d.Env, Dir: d.Dir, Grants: d.Grants, Unsandboxed: d.Unsandboxed, URL: d.URL, Headers: d.Headers,
		OAuth: mcp.Client{ID: d.ClientID, Secret: d.ClientSecret, CallbackPort: d.CallbackPort}, TimeoutSeconds: d.TimeoutS, Disabled: d.Disabled,
	})
	if err != nil {
		return api.MCPServer{}, mcpRefusal(err)
	}
	return s.withMCPServer(ctx, in.OneMCPServer, func(mcp.Server) error { return nil })
}

func (s *Server) removeMCPServer(ctx context.Context, in *api.OneMCPServer) (api.None, error) {
	found, err := s.findMCPServer(ctx, *in)
	if err == nil {
		err = mcpRefusal(s.App.MCP().Remove(ctx, found))
	}
	return api.None{}, err
}

func (s *Server) testMCPServer(ctx context.Context, in *api.OneMCPServer) (api.MCPServer, error) {
	return s.withMCPServer(ctx, *in, func(found mcp.Server) error {
		if err := s.App.MCP().Test(ctx, found); !errors.Is(err, mcp.ErrFailed) || errors.Is(err, vault.ErrLocked) {
			return err
		}
		return nil
	})
}

func (s *Server) listMCPTools(ctx context.Context, in *api.MCPPage) (api.Page[api.MCPTool], error) {
	found, err := s.findMCPServer(ctx, in.OneMCPServer)
	return paged(s.App.MCP().Catalog(ctx, found).Tools, err, in.Paging, func(t mcp.Tool) api.MCPTool {
		return api.MCPTool{Name: t.Name, Description: t.Description, Rule: "mcp:" + found.Name + "/" + t.Name}
	})
}

func (s *Server) listMCPPrompts(ctx context.Context, in *api.MCPPage) (api.Page[api.MCPPrompt], error) {
	found, err := s.findMCPServer(ctx, in.OneMCPServer)
	return paged(s.App.MCP().Catalog(ctx, found).Prompts, err, in.Paging, func(p mcp.Prompt) api.MCPPrompt {
		return api.MCPPrompt{Command: p.Command(found), Description: p.Description, ArgumentHint: p.Hint()}
	})
}

func (s *Server) trustMCPServer(ctx context.Context, in *api.MCPBody[api.MCPTrust]) (api.MCPServer, error) {
	return s.withMCPServer(ctx, in.OneMCPServer, func(found mcp.Server) error { return s.App.MCP().Trust(ctx, found, in.Body.Hash) })
}

func (s *Server) distrustMCPServer(ctx context.Context, in *api.OneMCPServer) (api.MCPServer, error) {
	return s.withMCPServer(ctx, *in, func(found mcp.Server) error { return s.App.MCP().Distrust(ctx, found) })
}

func (s *Server) setMCPSecret(ctx context.Context, in *api.MCPBody[api.MCPSecret]) (api.MCPServer, error) {
	return s.withMCPServer(ctx, in.OneMCPServer, func(found mcp.Server) error { return s.App.MCP().SetVariable(ctx, found, in.Body.Name, in.Body.Value) })
}

func (s *Server) beginMCPSignIn(ctx context.Context, in *api.OneMCPServer) (api.MCPSignIn, error) {
	found, err := s.findMCPServer(ctx, *in)
	if err != nil {
		return api.MCPSignIn{}, err
	}
	signIn, err := s.App.MCP().SignIn(ctx, found)
	if err != nil {
		return api.MCPSignIn{}, mcpRefusal(err)
	}
	return api.MCPSignIn{URL: signIn.URL}, nil
}

func (s *Server) finishMCPSignIn(ctx context.Context, in *api.MCPBody[api.MCPSignIn]) (api.MCPServer, error) {
	return s.withMCPServer(ctx, in.OneMCPServer, func(found mcp.Server) error {
		signIn := s.App.MCP().SigningIn(found)
		if signIn == nil {
			return api.Fail(api.WrongState, msg.New("api.no_sign_in", "no sign-in to {name} is under way; begin one again", found.Name))
		}
		if err := signIn.Paste(in.Body.URL); err != nil {
			return err
		}
		return signIn.Wait(ctx)
	})
}

func (s *Server) signOutOfMCPServer(ctx context.Context, in *api.OneMCPServer) (api.MCPServer, error) {
	return s.withMCPServer(ctx, *in, func(found mcp.Server) error { return s.App.MCP().SignOut(ctx, found) })
}
