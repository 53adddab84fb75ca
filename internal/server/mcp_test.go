package server

import (
	"testing"

	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/testenv"
)

func TestServersAreAddedTriedSignedInToAndRemovedThroughTheAPI(t *testing.T) {
	t.Parallel()
	w, site := newWorkbench(t, nil), mcptest.NewSite(t, "plain", false)
	w.names["SITE"] = site.URL
	site.Revoke(true)
	const server, keyed = "/mcp/servers/notes", `{"url":"$SITE","headers":{"X-Key":"$KEY"}}`
	page := w.play(
		row{"PUT " + server, `{}`, fails("invalid_server")},
		row{"PUT /mcp/servers/a__b", `{"command":"x"}`, fails("invalid_server")},
		row{"POST " + server + "/test", "", fails("not_found")},
		row{"PUT " + server, keyed, fails("vault_needs_passphrase")},
		row{"POST /vault/unlock", `{"passphrase":"open sesame"}`, nil},
		row{"PUT " + server, keyed, texts{"state": "idle", "source": "user", "definition.headers.X-Key": "••••"}},
		row{"POST " + server + "/test", "", texts{"state": "needs_sign_in"}},
		row{"POST " + server + "/sign-in/answer", `{"url":"x"}`, fails("wrong_state")},
		row{"POST " + server + "/sign-in", "", nil},
	).Get("url").Str
	w.play(
		row{"POST " + server + "/sign-in/answer", `{"url":"x"}`, fails("invalid_server")},
		row{"POST " + server + "/sign-in/answer", encode(object{"url": mcptest.Approve(t, page)}), texts{"signed_in": "true", "state": "idle"}},
		row{"POST " + server + "/test", "", texts{"state": "connected", "revision": "2026-07-28", "prompt_count": "1"}},
		row{"GET " + server + "/tools?limit=1", "", texts{"items.0.rule": "mcp:notes/echo", "next_cursor": "1"}},
		row{"GET " + server + "/prompts", "", texts{"items.0.command": "notes:trip"}},
		row{"DELETE " + server + "/sign-in", "", texts{"signed_in": "false"}},
		row{"DELETE " + server, "", nil},
		row{"GET /mcp/servers", "", texts{"items.#": "0"}},
	)
}

func TestNothingOfAWorkspaceStartsFromTheAPIWithoutTrust(t *testing.T) {
	t.Parallel()
	site := mcptest.NewSite(t, "plain", false)
	declaring := func(entry object) texts { return texts{".mcp.json": encode(object{"mcpServers": object{"s": entry}})} }
	w := newWorkbench(t, declaring(object{"url": site.URL}))
	w.names["HASH"] = w.play(
		row{"GET /mcp/servers?$WS", "", texts{"items.#": "0"}},
		row{"POST /mcp/servers/s/test?$WS", "", fails("not_found")},
		row{"PUT /workspaces/trust?$WS", `{"approval":"auto"}`, nil},
		row{"POST /mcp/servers/s/test?$WS", "", fails("untrusted")},
		row{"POST /mcp/servers/s/sign-in?$WS", "", fails("untrusted")},
		row{"GET /mcp/servers?$WS", "", texts{"items.0.state": "untrusted", "items.0.runs": site.URL}},
	).Get("items.0.hash").Str
	if sent := site.Requests(""); len(sent) > 0 {
		t.Errorf("before trust: %v", sent)
	}
	w.play(
		row{"PUT /mcp/servers/s/trust?$WS", `{"hash":"$HASH"}`, texts{"state": "idle"}},
		row{"POST /mcp/servers/s/test?$WS", "", texts{"state": "connected"}},
		row{"DELETE /mcp/servers/s?$WS", "", fails("invalid_server")},
	)
	testenv.Write(t, w.dir, declaring(object{"url": site.URL, "headers": object{"X-Key": "${PIN}"}}))
	w.play(
		row{"POST /mcp/servers/s/test?$WS", "", fails("untrusted")},
		row{"PUT /mcp/servers/s/trust?$WS", `{"hash":"$HASH"}`, fails("stale")},
		row{"GET /mcp/servers?$WS", "", texts{"items.0.variables.0.source": "missing"}},
	)
}
