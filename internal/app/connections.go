package app

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/connect/github"
	"ambit/internal/connect/google"
	"ambit/internal/connect/imapmail"
	"ambit/internal/connect/notion"
	"ambit/internal/connect/slack"
	"ambit/internal/connect/solana"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/files"
	"ambit/internal/tools/finder"
)

// Services lists what can be connected. A new connection is one more entry.
func Services() []connect.Service {
	return []connect.Service{google.Service(), imapmail.Service(), slack.Service(), github.Service(), notion.Service(), solana.Service()}
}

func (a *App) newConnections() *connect.Manager {
	services := a.config.Services
	if services == nil {
		services = Services()
	}
	return connect.New(connect.Config{
		Services: services, Store: a.Store, Vault: a.Providers.Vault, Home: a.Home, Relay: a.relayInUse,
		HTTP:    a.HTTP(),
		Changed: func() { a.Announce(event.TopicConnections) },
	})
}

// outsideTools returns the tools of the connections and, unless only reads are wanted, of the MCP servers.
// Those that are many lie behind the finder's two.
func (rt *toolRuntime) outsideTools(ctx context.Context, c *session.Conversation, onlyReads bool) []*tool.Tool {
	tools, err := rt.app.Connections().Tools(ctx, rt.http, c.Masker())
	if err != nil {
		c.Notify(msg.New("connect.unlisted", "The connections could not be listed: {cause}", err))
	}
	if rt.folder != nil {
		connect.WithFiles(tools, func(ctx context.Context, name string, maxBytes int64) (tool.File, error) {
			return files.Load(ctx, rt.fileConfig(c), name, maxBytes)
		})
	}
	if onlyReads {
		tools = slices.DeleteFunc(tools, acts)
	}
	var further []finder.Source
	if all := tools; !finder.FitInPrompt(all) {
		var families []string
		for _, t := range all {
			family, _, _ := strings.Cut(t.Name, "_")
			families = append(families, family)
		}
		about := "those for the user's " + strings.Join(slices.Compact(families), ", ")
		tools, further = nil, []finder.Source{{About: about, Tools: func(context.Context) []*tool.Tool { return all }}}
	}
	if !onlyReads {
		direct, rest := rt.mcpTools(ctx, c)
		tools, further = append(tools, direct...), append(further, rest...)
	}
	return append(tools, finder.New(further...)...)
}

func acts(t *tool.Tool) bool { return t.Consent != tool.PreApproved }

// ConnectionSummary gives a connection's state in a few words.
func ConnectionSummary(c store.Connection) *msg.Message {
	words := msg.New("connect.state_connected", "connected")
	switch connect.State(c) {
	case "needs_sign_in":
		words = msg.New("connect.state_signed_out", "needs a sign-in")
	case "off":
		words = msg.New("connect.state_off", "off")
	}
	if c.ReadOnly {
		words = msg.Join(", ", words, msg.New("connect.state_read_only", "read-only"))
	}
	if c.OnlyCopy {
		words = msg.Join(", ", words, msg.New("connect.state_no_backup", "its key has no backup"))
	}
	return words
}
