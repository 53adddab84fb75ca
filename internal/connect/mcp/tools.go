package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
)

const (
	// Connection is that of every tool from this package.
	Connection = "mcp"
	// catalogLife is how long searches go by a catalog, and retryPause how long they leave a failed server alone.
	catalogLife = 24 * time.Hour
	retryPause  = 5 * time.Minute
)

// Tools returns a conversation's tools: the servers' own if those are few, and
// a source for the finder if they are many or not all known yet. It starts nothing.
func (m *Manager) Tools(ctx context.Context, workspace string, masker *redact.Masker) ([]*tool.Tool, []finder.Source, error) {
	servers, err := m.usable(ctx, workspace)
	tools, complete := m.known(ctx, servers, masker)
	if !finder.FitInPrompt(tools) {
		tools, complete = nil, false
	}
	if complete {
		return tools, nil, err
	}
	var names []string
	for _, s := range servers {
		names = append(names, s.Name)
	}
	return tools, []finder.Source{{
		About: "those of the MCP servers " + strings.Join(names, ", "),
		Tools: func(ctx context.Context) []*tool.Tool {
			servers, _ := m.usable(ctx, workspace) // Discover tells of a failure
			tools, _ := m.known(ctx, servers, masker)
			return tools
		},
		Discover: func(ctx context.Context, in tool.Invocation) []string { return m.discover(ctx, workspace, in, masker) },
	}}, err
}

func (m *Manager) usable(ctx context.Context, workspace string) ([]Server, error) {
	servers, err := m.Servers(ctx, workspace)
	return slices.DeleteFunc(servers, func(s Server) bool { return !s.Usable() }), err
}

func (m *Manager) known(ctx context.Context, servers []Server, masker *redact.Masker) (tools []*tool.Tool, complete bool) {
	complete = true
	for _, s := range servers {
		catalog := m.Catalog(ctx, s)
		complete = complete && !catalog.Time.IsZero()
		for _, offered := range catalog.Tools {
			tools = append(tools, m.tool(s, offered, masker))
		}
	}
	return tools, complete
}

// discover starts the servers whose tools are not known, waits a little, and tells of those that gave none.
// It says nothing in a server's own words, since a search does not mark the conversation.
func (m *Manager) discover(ctx context.Context, workspace string, search tool.Invocation, masker *redact.Masker) (gaps []string) {
	servers, err := m.usable(ctx, workspace)
	if err != nil {
		return []string{"The MCP servers could not be listed: " + err.Error()}
	}
	failed := func(s Server) {
		gaps = append(gaps, fmt.Sprintf("The MCP server %s is unavailable. The user can see why with `ambit mcp list` or on the Connections page; it may need a sign-in.", s.Name))
	}
	var awaited []*instance
	for _, s := range servers {
		asked := m.Catalog(ctx, s).Time
		if time.Since(asked) < catalogLife {
			continue
		}
		if m.coverageOf(ctx, s, m.withoutSecrets(s)) == byInterception {
			m.recorderOf(s).setOwner(search, masker, true) // for what it changes as it starts
		}
		switch in, err := m.begin(ctx, s, retryPause); {
		case !asked.IsZero(): // the old catalog serves meanwhile
		case err != nil:
			failed(s)
		default:
			awaited = append(awaited, in)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, m.config.ProbeTimeout)
	defer cancel()
	for _, in := range awaited {
		select {
		case <-in.ready:
		case <-ctx.Done():
		}
		if !in.started() {
			gaps = append(gaps, fmt.Sprintf("The MCP server %s is still starting. Search again if you need it.", in.server.Name))
		} else if in.failure != nil {
			failed(in.server)
		}
	}
	return gaps
}

// Arguments checks a call's arguments, which the server judges further, and lays them out as they are shown and sent.
func Arguments(text string) (json.RawMessage, error) {
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(cmp.Or(strings.TrimSpace(text), "{}")), "", "  "); err != nil {
		return nil, fmt.Errorf("the arguments are not valid JSON (%w). Give one JSON object", err)
	}
	if !bytes.HasPrefix(indented.Bytes(), []byte("{")) {
		return nil, errors.New("the arguments must be one JSON object")
	}
	return indented.Bytes(), nil
}

func (m *Manager) tool(s Server, offered Tool, masker *redact.Masker) *tool.Tool {
	t := &tool.Tool{
		Spec:   tool.Spec{Name: "mcp__" + s.Name + "__" + offered.Name, Description: offered.Description, Connection: Connection},
		Schema: offered.Schema,
		Prepare: func(ctx context.Context, text string) (*tool.Action, error) {
			arguments, err := Arguments(text)
			if err != nil {
				return nil, err
			}
			effects := tool.Effects{Remote: &tool.Remote{Server: s.Name, Identity: s.Hash, Tool: offered.Name, Arguments: string(arguments)}}
			effects.Warn(m.Warnings(ctx, s)...)
			recording, err := m.planRecording(ctx, s, &effects)
			if err != nil {
				return nil, err
			}
			return &tool.Action{
				Title:   fmt.Sprintf("Call %s on %s", offered.Name, s.Name),
				Effects: effects,
				Run: func(ctx context.Context, in tool.Invocation) (tool.Result, error) {
					return m.recorded(ctx, s, recording, in, masker, func() (tool.Result, error) {
						result, err := m.Call(ctx, s, offered.Name, arguments, masker)
						if errors.Is(err, ErrFailed) {
							// The reason may quote the server.
							return tool.Result{Text: masker.Mask(err.Error()), ErrorMsg: msg.Of(err).Map(masker.Mask), IsError: true, Outside: true}, nil
						}
						return result, err
					})
				},
			}, nil
		},
	}
	return t.While(func(ctx context.Context) error {
		_, err := m.unchanged(ctx, s)
		return err
	})
}
