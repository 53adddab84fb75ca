package relay_test

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github"
	"ambit/internal/connect/github/githubtest"
	"ambit/internal/connect/google"
	"ambit/internal/connect/google/googletest"
	"ambit/internal/connect/mcp"
	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/connect/notion"
	"ambit/internal/connect/notion/notiontest"
	"ambit/internal/connect/slack"
	"ambit/internal/connect/slack/slacktest"
	"ambit/internal/connect/solana"
	"ambit/internal/connect/solana/solanatest"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/tools/web"
)

func TestEachServiceSignsInRefreshesAndRevokesThroughTheRelay(t *testing.T) {
	t.Parallel()
	mail, chat, code, pages := googletest.New(), slacktest.New(), githubtest.New(), notiontest.New()
	for _, c := range []struct {
		service connect.Service
		fake    http.Handler
		issuer  *connecttest.Issuer
		hosts   []string
	}{
		{google.Service(), mail, mail.Issuer, googletest.Hosts()},
		{slack.Service(), chat, chat.Issuer, slacktest.Hosts()},
		{github.Service(), code, code.Issuer, githubtest.Hosts()},
		{notion.Service(), pages, pages.Issuer, notiontest.Hosts()},
	} {
		t.Run(c.service.Name, func(t *testing.T) {
			m := newTeam(t, c.service, nil)
			m.World.Serve(c.fake, c.hosts...)
			m.check(m.signIn())
			for range 2 {
				before := c.issuer.Live()[0].Access
				c.issuer.Expire()
				if m.check(m.Test(t.Context(), c.service)); c.issuer.Live()[0].Access == before {
					t.Error("the token was not refreshed")
				}
			}
			if unrevoked, err := m.Disconnect(t.Context(), c.service, connect.DisconnectOptions{}); err != nil || unrevoked != nil || len(c.issuer.Live()) > 0 {
				t.Errorf("%q, %v, with %d grants left", unrevoked, err, len(c.issuer.Live()))
			}
			m.wantDirect()
		})
	}
}

func TestAPaymentGoesThroughTheRelaysRPCService(t *testing.T) {
	solanatest.Need(t)
	m, fake := newTeam(t, solana.Service(), variables{"SOLANA_RPC_URL": solanaURL}), solanatest.New()
	t.Cleanup(fake.Close)
	m.keep()
	m.World.Serve(fake, solanaHost)
	wallet, key := solanatest.NewKey()
	recipient, _ := solanatest.NewKey()
	fake.Devnet.Fund(wallet, 1e9, "")
	m.SignIn("import", connect.Values{"key": key})
	m.Text("solana_send", connecttest.Args{"to": recipient, "amount": "0.01"})
	m.Text("solana_balances", nil, "0.989995")
	if got := fake.Devnet.Lamports(recipient); got != 1e7 {
		t.Errorf("the recipient has %d lamports", got)
	}
	m.wantDirect()
}

func TestARemoteMCPServerWorksThroughTheRelay(t *testing.T) {
	m := newTeam(t, notes(), nil)
	servers := mcp.New(mcp.Config{Store: m.Config.Store, Vault: m.Config.Vault, Home: m.Config.Home, HTTP: m.app, Changed: func() {}})
	defer servers.Close()
	for name, old := range map[string]bool{"stateless": false, "sessions": true} {
		site, err := url.Parse(mcptest.NewSite(t, "plain", old).URL)
		m.check(err)
		site.Path = ""
		m.World.Serve(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(site) }}, name+".example.com")
		m.check(servers.Save(t.Context(), name, mcp.Definition{URL: "https://" + name + ".example.com/mcp"}))
		server, err := servers.Server(t.Context(), "", name)
		m.check(err)
		result, err := servers.Call(t.Context(), server, "echo", []byte(`{"text":"there and back"}`), redact.New(nil))
		m.check(err)
		holds(t, result.Text, "there and back")
	}
	m.wantDirect()
}

func TestTheWebToolsWorkThroughTheRelay(t *testing.T) {
	m, tools := newTeam(t, notes(), nil), map[string]*tool.Tool{}
	search := &web.Search{Service: "tavily", Key: func(context.Context) (string, error) { return "the-search-key", nil }}
	for _, offered := range web.New(web.Config{HTTP: m.app, Masker: redact.New(nil), Search: search}) {
		tools[offered.Name] = offered
	}
	run := func(name, arguments string) string {
		action, err := tools[name].Prepare(t.Context(), arguments)
		m.check(err)
		result, err := action.Run(t.Context(), tool.Invocation{})
		if err != nil {
			return err.Error()
		}
		return result.Text
	}
	m.World.Serve(says("plain words"), "www.example.com")
	m.World.Next("/old", connecttest.Answer(301, "", "Location", "/new"))
	holds(t, run("web_fetch", `{"url":"https://www.example.com/old"}`), "URL: https://www.example.com/new", "plain words")
	holds(t, run("web_fetch", `{"url":"https://inside.example.com/"}`), "not a public address")
	m.World.Serve(says(`{"results":[{"title":"A hit","url":"https://www.example.com/"}]}`), "api.tavily.com")
	holds(t, run("web_search", `{"query":"words"}`), "A hit")
	holds(t, m.wantSeen("POST api.tavily.com", 1)[0].Header.Get("Authorization"), "Bearer the-search-key")
	m.wantDirect()
}
