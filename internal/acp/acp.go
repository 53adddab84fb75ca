// Package acp lets editors use Ambit, through version 1 of the Agent Client Protocol.
//
// A session is a conversation, and a prompt is one run of it. The editor only
// shows and answers. Files and commands go through Ambit's own tools, never
// through the editor's, so the gate, the sandbox and undo are the same as
// anywhere. docs/editors.md is the user's manual.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/workspace/attachment"
)

const (
	sessionPage = 50
	// The codes of JSON-RPC and the protocol.
	codeInvalid  = -32602
	codeFailed   = -32603
	codeNotFound = -32002
)

// Config is what Serve works with.
type Config struct {
	App *app.App
	// Choice is the model that the flags name. Without one, a loaded session keeps its own.
	Choice event.ModelChoice
	// Log gets what is wrong with the editor's messages.
	Log io.Writer
}

// agent answers one editor.
type agent struct {
	Config
	out *editorWriter
	// editor waits until the connection exists, which begins to read before it is returned.
	editor func() *sdk.AgentSideConnection

	mutex    sync.Mutex
	sessions map[sdk.SessionId]*chat
	servers  []editorServers
}

// Serve speaks to an editor until that closes in or ctx ends. Then it stops all runs.
func Serve(ctx context.Context, in io.Reader, out io.Writer, config Config) error {
	connected := make(chan *sdk.AgentSideConnection, 1)
	a := &agent{Config: config, out: &editorWriter{to: out}, sessions: map[sdk.SessionId]*chat{}}
	a.editor = sync.OnceValue(func() *sdk.AgentSideConnection { return <-connected })
	connected <- sdk.NewAgentSideConnection(a, a.out, in)
	a.editor().SetLogger(slog.New(slog.NewTextHandler(config.Log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	select {
	case <-a.editor().Done():
	case <-ctx.Done():
	}
	return a.App.StopRuns()
}

// refusal puts the cause in the message, which is the part that editors show.
func refusal(code int, format string, args ...any) error {
	return sdk.NewRequestError(code, fmt.Sprintf(format, args...), nil)
}

func failure(err error) error {
	if _, worded := errors.AsType[*sdk.RequestError](err); err == nil || worded {
		return err
	}
	if errors.Is(err, store.ErrCursor) || errors.Is(err, extension.ErrCommand) || errors.Is(err, app.ErrEmptyMessage) ||
		errors.As(err, new(app.FolderError)) || errors.As(err, new(app.SensitiveError)) || errors.As(err, new(app.AttachmentError)) || errors.As(err, new(attachment.TooLarge)) {
		return refusal(codeInvalid, "%v", err)
	}
	return refusal(codeFailed, "%v", err)
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "ambit", Title: new("Ambit"), Version: a.App.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func realFolder(dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		return "", refusal(codeInvalid, "cwd must be an absolute path, and %q is not", dir)
	}
	dir, err := app.RealFolder(dir)
	return dir, failure(err)
}

func (a *agent) NewSession(ctx context.Context, in sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	dir, err := realFolder(in.Cwd)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	c := a.addChat(store.NewConversation(dir), in.Cwd, in.McpServers, &session.Modes{})
	a.out.after(string(c.id), func() { c.listCommands(context.WithoutCancel(ctx)) })
	return sdk.NewSessionResponse{SessionId: c.id, Modes: c.modeState(ctx)}, nil
}

func (a *agent) LoadSession(ctx context.Context, in sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	c, err := a.reopen(ctx, in.SessionId, in.Cwd, in.McpServers)
	if err == nil {
		err = c.replay(ctx)
	}
	if err != nil {
		return sdk.LoadSessionResponse{}, failure(err)
	}
	return sdk.LoadSessionResponse{Modes: c.modeState(ctx)}, nil
}

func (a *agent) ResumeSession(ctx context.Context, in sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	c, err := a.reopen(ctx, in.SessionId, in.Cwd, in.McpServers)
	if err != nil {
		return sdk.ResumeSessionResponse{}, failure(err)
	}
	return sdk.ResumeSessionResponse{Modes: c.modeState(ctx)}, nil
}

func (a *agent) reopen(ctx context.Context, id sdk.SessionId, cwd string, servers []sdk.McpServer) (*chat, error) {
	dir, err := realFolder(cwd)
	if err != nil {
		return nil, err
	}
	record, err := a.App.Store.ConversationByID(ctx, string(id))
	if errors.Is(err, store.ErrNotFound) {
		return nil, refusal(codeNotFound, "there is no conversation %.80q; `ambit history` lists them", id)
	} else if err != nil {
		return nil, err
	}
	if record.Workspace != dir {
		return nil, refusal(codeInvalid, "conversation %s belongs to %q, not to %q", id, record.Workspace, dir)
	}
	c := a.addChat(record, cwd, servers, nil)
	c.listCommands(ctx)
	return c, nil
}

// addChat returns a conversation's chat, which is new unless the editor has it open already.
func (a *agent) addChat(record store.Conversation, cwd string, servers []sdk.McpServer, unsaved *session.Modes) *chat {
	id := sdk.SessionId(record.ID)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.setServers(editorServers{id, record.Workspace, servers})
	if a.sessions[id] == nil {
		a.sessions[id] = &chat{agent: a, id: id, cwd: cwd, record: record, unsaved: unsaved}
	}
	return a.sessions[id]
}

func (a *agent) chat(id sdk.SessionId) (*chat, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if c := a.sessions[id]; c != nil {
		return c, nil
	}
	return nil, refusal(codeNotFound, "the session %.80q is not open; make or load it first", id)
}

func (a *agent) ListSessions(ctx context.Context, in sdk.ListSessionsRequest) (out sdk.ListSessionsResponse, err error) {
	listing := store.ConversationFilter{Limit: sessionPage}
	if in.Cursor != nil {
		listing.Cursor = *in.Cursor
	}
	if in.Cwd != nil {
		if listing.Workspace, err = realFolder(*in.Cwd); err != nil {
			return out, err
		}
	}
	page, next, err := a.App.Store.ListConversations(ctx, listing)
	if next != "" {
		out.NextCursor = &next
	}
	out.Sessions = []sdk.SessionInfo{}
	for _, c := range page {
		if c.Workspace != "" {
			out.Sessions = append(out.Sessions, sdk.SessionInfo{SessionId: sdk.SessionId(c.ID), Cwd: c.Workspace, Title: &c.Title, UpdatedAt: new(c.Updated.Format(time.RFC3339))})
		}
	}
	return out, failure(err)
}

func (a *agent) CloseSession(_ context.Context, in sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	c, err := a.chat(in.SessionId)
	if err != nil {
		return sdk.CloseSessionResponse{}, err
	}
	err = a.App.Release(c.record.ID)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	delete(a.sessions, c.id)
	a.removeServers(c.id)
	return sdk.CloseSessionResponse{}, failure(err)
}

func (a *agent) SetSessionMode(ctx context.Context, in sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	c, err := a.chat(in.SessionId)
	if err == nil {
		err = c.setMode(ctx, in.ModeId)
	}
	return sdk.SetSessionModeResponse{}, failure(err)
}

func (a *agent) Prompt(ctx context.Context, in sdk.PromptRequest) (sdk.PromptResponse, error) {
	c, err := a.chat(in.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	reason, err := c.prompt(ctx, in.Prompt)
	return sdk.PromptResponse{StopReason: reason}, failure(err)
}

// Cancel has nothing to add: the connection has ended the prompt's context.
func (a *agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// The rest is not offered in Initialize.

func (a *agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, refusal(codeInvalid, "Ambit has no account; `ambit provider add` saves a model's key")
}

func (a *agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (a *agent) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (a *agent) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}
