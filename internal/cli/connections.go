package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/connect/github"
	"ambit/internal/connect/google"
	"ambit/internal/connect/notion"
	"ambit/internal/connect/slack"
	"ambit/internal/connect/solana"
	"ambit/internal/event"
	"ambit/internal/proc/sandbox"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
)

// services lists what can be connected. A new connection is one more entry.
func services() []connect.Service {
	return []connect.Service{google.Service(), slack.Service(), github.Service(), notion.Service(), solana.Service()}
}

func (a *app) newConnections() *connect.Manager {
	return connect.New(connect.Config{
		Services: services(), Store: a.store, Vault: a.vault, Home: a.home, Relay: a.relayInUse,
		HTTP:    a.client(func(request *event.Request) { _ = a.store.AppendAudit(context.Background(), request) }),
		Changed: func() { a.announce(api.TopicConnections) },
	})
}

// outsideTools returns the tools of the connections and, unless only reads are wanted, of the MCP servers.
// Those that are many lie behind the finder's two.
func (b *bench) outsideTools(ctx context.Context, c *session.Conversation, onlyReads bool) []*tool.Tool {
	tools, err := b.app.connections().Tools(ctx, b.http, c.Masker())
	if err != nil {
		c.Notify("The connections could not be listed: " + err.Error())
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
		direct, rest := b.mcpTools(ctx, c)
		tools, further = append(tools, direct...), append(further, rest...)
	}
	return append(tools, finder.New(further...)...)
}

func acts(t *tool.Tool) bool { return t.Consent != tool.PreApproved }

// connectionFindings makes no request.
func (a *app) connectionFindings(ctx context.Context) (findings []sandbox.Finding) {
	for _, service := range a.connections().Services() {
		switch saved, err := a.connections().Saved(ctx, service); {
		case errors.Is(err, connect.ErrNotConnected):
		case err != nil:
			findings = append(findings, sandbox.Finding{Name: service.Title, Detail: err.Error()})
		default:
			finding := sandbox.Finding{Name: service.Title, OK: !saved.NeedsSignIn && !saved.OnlyCopy, Detail: saved.Account.Name + ", " + standing(saved)}
			if saved.NeedsSignIn {
				finding.Fix = "ambit connect " + service.Name
			} else if saved.OnlyCopy {
				finding.Fix = "ambit connect backup " + service.Name + " FILE"
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// standing says in a few words how a connection stands.
func standing(c store.Connection) string {
	words := strings.ReplaceAll(strings.Replace(connect.State(c), "sign_in", "a sign-in", 1), "_", " ")
	if c.ReadOnly {
		words += ", read-only"
	}
	if c.OnlyCopy {
		words += ", its key has no backup"
	}
	return words
}
