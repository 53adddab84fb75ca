package api

import "ambit/internal/msg"

// MCPScope names the workspace whose servers count beside the user's own.
type MCPScope struct {
	Workspace string `query:"workspace" typed:"path" doc:"An absolute path, or one under ~. If it is trusted, its .mcp.json counts, and commands start in it."`
}

// MCPFilter asks for a page of servers.
type MCPFilter struct {
	MCPScope
	Paging
}

// OneMCPServer names a server.
type OneMCPServer struct {
	MCPScope
	Name string `path:"name"`
}

// MCPBody is a body addressed to a server.
type MCPBody[T any] struct {
	OneMCPServer
	Body T
}

// MCPPage asks for a page of one of a server's lists.
type MCPPage struct {
	OneMCPServer
	Paging
}

// MCPDefinition says how to reach a server: by a command or by a URL. Any text may hold ${NAME} or ${NAME:-default}.
// A secret is given back as "••••"; saved so at the same place, it is kept.
type MCPDefinition struct {
	Command      string            `json:"command,omitempty" doc:"The program alone."`
	Args         []string          `json:"args,omitempty"`
	Env          map[string]string `json:"env,omitempty" doc:"The values are kept in the vault."`
	Dir          string            `json:"cwd,omitempty"`
	Grants       []string          `json:"grants,omitempty" doc:"What the sandbox opens further, such as folder-rw:/data."`
	Unsandboxed  bool              `json:"unsandboxed,omitempty"`
	URL          string            `json:"url,omitempty" doc:"A streamable HTTP address."`
	Headers      map[string]string `json:"headers,omitempty" doc:"The values are kept in the vault."`
	ClientID     string            `json:"client_id,omitempty" doc:"For a sign-in service with which Ambit cannot register itself."`
	ClientSecret string            `json:"client_secret,omitempty"`
	CallbackPort int               `json:"callback_port,omitempty" doc:"Makes the redirect URL http://localhost:PORT/callback."`
	TimeoutS     int               `json:"timeout_s,omitempty" doc:"For one call; 120 if absent."`
	Disabled     bool              `json:"disabled,omitempty"`
}

// MCPServer is a server and its state. A .mcp.json that cannot be read is listed as an invalid server of that name.
type MCPServer struct {
	Name        string         `json:"name"`
	Source      string         `json:"source" enum:"user,workspace" doc:"One from the workspace's .mcp.json is trusted rather than edited."`
	Definition  MCPDefinition  `json:"definition"`
	Runs        string         `json:"runs" doc:"One line that says what it would start or reach. Show it before trust is given."`
	Hash        string         `json:"hash"`
	State       string         `json:"state" enum:"idle,starting,connected,failed,needs_sign_in,signing_in,untrusted,disabled,invalid"`
	Error       string         `json:"error,omitempty"`
	ErrorMsg    *msg.Message   `json:"error_msg,omitempty"`
	Stderr      string         `json:"stderr,omitempty" doc:"The end of what a failed process printed."`
	Warnings    []string       `json:"warnings" doc:"Promises that Ambit cannot keep for it, and what was left out of its offer."`
	WarningsMsg []*msg.Message `json:"warnings_msg,omitempty"`
	Variables   []MCPVariable  `json:"variables"`
	SignedIn    bool           `json:"signed_in"`
	Revision    string         `json:"revision,omitempty" doc:"The protocol's revision. Absent until it has answered once, and then the counts mean nothing."`
	ToolCount   int            `json:"tool_count"`
	PromptCount int            `json:"prompt_count"`
}

// MCPVariable is a ${NAME} that a definition uses.
type MCPVariable struct {
	Name   string `json:"name"`
	Source string `json:"source" enum:"vault,environment,default,missing"`
}

// MCPSecret is the value of a variable.
type MCPSecret struct {
	Name  string `json:"name"`
	Value string `json:"value" doc:"Empty forgets it."`
}

// MCPTrust names the definition that the user reviewed.
type MCPTrust struct {
	Hash string `json:"hash"`
}

// MCPSignIn is a web address of a sign-in.
type MCPSignIn struct {
	URL string `json:"url"`
}

// MCPTool is a server's tool.
type MCPTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Rule        string `json:"rule" doc:"The saved rule that would let it run without asking."`
}

// MCPPrompt is a server's prompt.
type MCPPrompt struct {
	Command      string `json:"command" doc:"Its slash command, without the slash."`
	Description  string `json:"description"`
	ArgumentHint string `json:"argument_hint,omitempty"`
}
