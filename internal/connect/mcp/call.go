package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

// answered says that an error is the server's own answer, rather than a fault on the way.
func answered(err error) bool {
	// The SDK has these codes for a closing connection and a request that was not sent.
	const firstLocal, lastLocal = -32005, -32003
	reply, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (reply.Code < firstLocal || reply.Code > lastLocal)
}

// unchanged returns a server as it is now, if it is still defined and trusted as it was.
func (m *Manager) unchanged(ctx context.Context, s Server) (Server, error) {
	now, err := m.Refresh(ctx, s)
	if err != nil {
		return now, err
	}
	if now.Usable() && now.Hash != s.Hash {
		return now, msg.New("mcp.redefined", "the MCP server {name} has been redefined, so nothing was sent to it", s.Name).Wrapping(ErrChanged)
	}
	return now, now.unusable()
}

// ask sends one request to a server, if that is unchanged.
// Only a request that the server is known not to have acted on is sent again, in a new session.
func ask[T any](ctx context.Context, m *Manager, s Server, masker *redact.Masker, request func(context.Context, *sdk.ClientSession) (T, error)) (none T, _ error) {
	now, err := m.unchanged(ctx, s)
	if err != nil {
		return none, err
	}
	for again := true; ; again = false {
		in, err := m.connected(ctx, now)
		if err != nil {
			return none, err
		}
		var result T
		unsent, err := in.within(ctx, func(ctx context.Context) (err error) {
			result, err = request(ctx, in.session)
			return err
		})
		in.shareSecrets(masker)
		if err == nil {
			return result, nil
		} else if !unsent || !again {
			return none, err
		}
	}
}

// within runs a request under the server's time limit. If that fails, unsent says that a new session may do better.
func (in *instance) within(parent context.Context, request func(context.Context) error) (unsent bool, err error) {
	in.calls.Add(1)
	defer nudge(in.used)
	defer in.calls.Add(-1)
	var pauses *proc.Pauses
	if in.recorder != nil {
		pauses = &in.recorder.pauses
	}
	ctx, cancel := pauses.WithTimeout(parent, in.definition.timeout())
	defer cancel()
	defer context.AfterFunc(in.lifetime, cancel)()
	ctx, exchange := watched(ctx)
	// Apart, since writing to a process that does not read cannot be cancelled.
	done := make(chan error, 1)
	go func() { done <- request(ctx) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	const doubt = "The call may have been carried out, so check before repeating it"
	name := in.server.Name
	delivered, doubted := exchange.outcome()
	switch err = exchange.explain(err); {
	case err == nil:
		in.clearFailure(parent)
		return false, nil
	case parent.Err() != nil:
		return false, parent.Err()
	case errors.Is(context.Cause(ctx), context.DeadlineExceeded):
		return false, msg.Mark(fmt.Errorf("the MCP server %s did not answer within %v. %s", name, in.definition.timeout(), doubt), ErrFailed)
	case errors.Is(err, oauth.ErrSignIn):
		return false, in.fail(err)
	case answered(err) && !doubted:
		return false, answer{fmt.Errorf("the MCP server %s answered with an error: %w", name, in.brief(err))}
	case strings.Contains(err.Error(), "multi-round-trip"):
		return false, answer{fmt.Errorf("the MCP server %s asked for further input, which Ambit cannot give: %w", name, in.brief(err))}
	}
	if lost := in.sessionLost.Swap(true); !lost && in.lifetime.Err() != nil {
		return false, msg.Mark(fmt.Errorf("the MCP server %s was stopped. %s", name, doubt), ErrFailed)
	}
	if in.process != nil {
		err = in.process.explain(err)
	} else if !delivered {
		return true, msg.Mark(fmt.Errorf("the MCP server %s did not take the call: %w", name, in.brief(err)), ErrFailed)
	}
	return false, fmt.Errorf("%w. %s", in.fail(err), doubt)
}

// clearFailure clears a failure, such as a want of scope, that a call has since got past.
func (in *instance) clearFailure(ctx context.Context) {
	if status := (Status{}); in.readCache(ctx, in.server, cachedFailure, &status) && status.State != Idle {
		in.setStatus(in.server, Status{State: Idle})
	}
}

// answer is an error that a server worded.
type answer struct{ error }

// Call calls a tool, with arguments that are a JSON object. The result is masked, and is outside content.
func (m *Manager) Call(ctx context.Context, s Server, name string, arguments json.RawMessage, masker *redact.Masker) (tool.Result, error) {
	result, err := ask(ctx, m, s, masker, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
		return session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
	})
	if errors.As(err, new(answer)) {
		return tool.Result{Text: masker.Mask(err.Error()), ErrorMsg: msg.Of(err).Map(masker.Mask), IsError: true, Outside: true}, nil
	} else if err != nil {
		return tool.Result{}, err
	}
	return convert(ctx, result, m.newContent(masker)), nil
}
