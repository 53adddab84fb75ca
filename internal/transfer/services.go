package transfer

import (
	"context"
	"maps"
	"slices"
	"strings"

	"ambit/internal/connect/mcp"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/store"
)

// services returns the MCP servers, the language servers, the connections and where notices go.
func (h Home) services(ctx context.Context) (lines []line, _ error) {
	servers, err := h.MCP.Servers(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, s := range servers {
		if s.State == mcp.Invalid {
			lines = append(lines, line{LeftOut: &Item{KindMCP, s.Name}})
		} else {
			lines = append(lines, line{MCP: new(h.MCP.Portable(s))})
		}
	}
	connections, err := h.Store.Connections(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range connections {
		lines = append(lines, line{Connection: &c})
		if c.OnlyCopy {
			lines = append(lines, line{LeftOut: &Item{KindWallet, c.Account.Name}})
		}
	}
	language, err := h.Store.LanguageServers(ctx)
	if err != nil {
		return nil, err
	}
	notices, err := h.Store.NoticeChannels(ctx)
	return append(lines, line{LanguageServers: &language}, line{Notices: &notices}), err
}

func (im *importer) mcpServer(theirs mcp.Portable) error {
	record, err := theirs.Record()
	if err != nil {
		return bad(msg.New("import.mcp", "the MCP server {name:.80q}: {cause}", theirs.Name, err))
	}
	added, err := im.in.MCPServer(record)
	im.keptUnless(added, KindMCP, theirs.Name)
	if added && theirs.HadSecrets {
		im.SignIn = append(im.SignIn, Item{KindMCP, theirs.Name})
	}
	return im.listing(KindMCP, "", theirs.Name+": "+theirs.Definition.Runs())(added, err)
}

// languageServersOff needs no consent, since it only restricts.
func (im *importer) languageServersOff() error {
	return im.in.LanguageServers(func(ours *store.LanguageServers) {
		im.switchOn("language_servers_off", &ours.Off, true)
	})
}

func (im *importer) languageServers(theirs []store.LanguageServer) error {
	for _, s := range theirs {
		if s.Name == "" || len(s.Argv) == 0 || len(s.Extensions) == 0 {
			return bad(msg.New("import.language_server", "the language server {name:.80q} lacks its command or its files", s.Name))
		}
		var added bool
		err := im.in.LanguageServers(func(ours *store.LanguageServers) {
			added = !slices.ContainsFunc(ours.Own, func(other store.LanguageServer) bool { return other.Name == s.Name })
			if added {
				ours.Own = append(ours.Own, s)
			}
		})
		im.keptUnless(added, KindLanguageServer, s.Name)
		if err := im.listing(KindLanguageServer, "", s.Name+": "+proc.Join(s.Argv))(added, err); err != nil {
			return err
		}
	}
	return nil
}

// notices cannot bring the webhook, whose URL is a secret.
func (im *importer) notices(theirs store.NoticeChannels) error {
	return im.in.NoticeChannels(func(ours *store.NoticeChannels) {
		im.switchOn("desktop_notices", &ours.Desktop, theirs.Desktop)
		if theirs.WebhookHost != "" && ours.WebhookHost == "" {
			im.SignIn = append(im.SignIn, Item{KindWebhook, theirs.WebhookHost})
		}
	})
}

// connection adds nothing, since a connection is its sign-in. It says what to connect again, and with which settings.
func (im *importer) connection(theirs store.Connection) error {
	if here, err := im.in.HasConnection(theirs.Name); here || err != nil {
		im.keptUnless(false, KindConnection, theirs.Name)
		return err
	}
	details := []string{theirs.Name, theirs.Account.Name}
	for _, field := range slices.Sorted(maps.Keys(theirs.Settings)) {
		details = append(details, field+"="+theirs.Settings[field])
	}
	if theirs.ReadOnly {
		details = append(details, "read-only")
	}
	im.SignIn = append(im.SignIn, Item{KindConnection, strings.Join(slices.DeleteFunc(details, func(d string) bool { return d == "" }), " · ")})
	return nil
}
