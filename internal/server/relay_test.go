package server

import (
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"ambit/internal/relay"
	"ambit/internal/server/guard"
)

// withRelay starts a relay at $RELAY whose token is $KEY, and that can reach nothing.
func (w *workbench) withRelay() *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	site, err := guard.NewSite(server.Listener.Addr().(*net.TCPAddr).AddrPort(), guard.Exposure{})
	w.must(err)
	server.Config.Handler = relay.Handler(relay.Config{Settings: relay.Settings{Token: dummyKey, Rate: 100}, Site: site, Log: slog.New(slog.DiscardHandler), Now: time.Now})
	server.Start()
	w.Cleanup(server.Close)
	w.names["RELAY"] = server.URL
	return server
}

func TestARelayIsSavedOnlyIfItAnswersAndItsTokenStaysWithIt(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, nil)
	w.withRelay()
	w.play(
		row{"PUT /settings/relay", `{"url":"http://relay.example.com","token":"$KEY"}`, fails("invalid_relay")},
		row{"PUT /settings/relay", `{"url":"$RELAY/api","token":"$KEY"}`, fails("invalid_relay")},
		row{"PUT /settings/relay", `{"url":"$RELAY"}`, fails("invalid_relay")},
		row{"PUT /settings/relay", `{"url":"$RELAY","token":"wrong"}`, fails("relay_failed")},
		row{"PUT /settings/relay", `{"url":"$RELAY","token":"$KEY"}`, fails("vault_needs_passphrase")},
		row{"GET /settings", "", texts{"relay": ""}},
		row{"POST /vault/unlock", `{"passphrase":"open sesame"}`, nil},
		row{"PUT /settings/relay", `{"url":" $RELAY/ ","token":" $KEY\n"}`, texts{"relay.url": "$RELAY"}},
		row{"PUT /settings/relay", `{"url":"$RELAY"}`, texts{"relay.url": "$RELAY"}},
		row{"GET /doctor/findings", "", texts{`items.#(name=="relay").ok`: "true"}},
	)
	first := w.names["RELAY"]
	w.withRelay()
	w.play(
		row{"PUT /settings/relay", `{"url":"$RELAY"}`, fails("invalid_relay")},
		row{"GET /settings", "", texts{"relay.url": first}},
		row{"DELETE /settings/relay", "", nil},
		row{"GET /settings", "", texts{"relay": ""}},
	)
	if w.app.Providers.HasRelayToken() {
		t.Error("the token was kept")
	}
}

func TestALocalModelNeedsNoRelayThatIsDown(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, nil, "AMBIT_RELAY_TOKEN="+dummyKey)
	server := w.withRelay()
	w.model.Add(turn{Text: "Here."})
	w.play(row{"PUT /providers/fake", `{"protocol":"chat","base_url":"$MODELS","model":"test-model"}`, nil})
	w.play(row{"PUT /settings/relay", `{"url":"$RELAY"}`, texts{"relay.url": "$RELAY"}})
	server.Close()
	if w.watch().say("hello"); len(w.model.Requests()) != 1 {
		t.Errorf("the local model got %d requests", len(w.model.Requests()))
	}
}

func TestAnImportSetsNoRelay(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, nil, "AMBIT_RELAY_TOKEN="+dummyKey)
	w.withRelay()
	w.play(row{"PUT /settings/relay", `{"url":"$RELAY"}`, nil})
	export := w.play(row{"GET /export", "", nil}).text
	if !strings.Contains(export, `"relay":"`+w.names["RELAY"]) {
		t.Fatalf("the export has no relay to import: %s", export)
	}
	w.play(
		row{"DELETE /settings/relay", "", nil},
		row{"POST /import?permissions=true", export, texts{"permissions.#": "0"}},
		row{"GET /settings", "", texts{"relay": ""}},
	)
}
