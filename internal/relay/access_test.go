package relay_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/egress"
	"ambit/internal/relay"
)

func TestEveryRouteButHealthNeedsTheToken(t *testing.T) {
	m := newTeam(t, notes(), nil)
	for _, route := range []string{"llm/anthropic/v1/messages", "llm/openai/v1/responses", "llm/google/v1beta/models", "proxy", "mcp", "web-fetch", "solana/rpc", "oauth/start", "oauth/refresh", "oauth/revoke", "check", "other"} {
		for _, given := range []string{"", "wrong", token[:len(token)-1], token + "x"} {
			got := m.raw("POST /api/"+route, "{}", egress.HeaderToken, given, egress.HeaderTarget, notesAPI).want(t, 401, "wrong_token")
			if got.header.Get(egress.HeaderOutcome) != egress.Failed {
				t.Errorf("%s is not marked as the relay's own failure", route)
			}
		}
	}
	m.raw("GET /healthz", "", egress.HeaderToken, "").want(t, 200, "ok")
	m.wantSeen("", 0)
}

func TestAnUnknownHostNameIsRefused(t *testing.T) {
	m := newTeam(t, notes(), nil)
	m.use(prodOrigin, token)
	_, err := m.caller().Check(t.Context())
	holds(t, m.refused(err, "wrong_origin").Message, "--proxy")
}

func TestCheckSaysWhatTheRelayOffers(t *testing.T) {
	m := newTeam(t, notes(), variables{"SOLANA_RPC_URL": solanaURL})
	offer, err := m.caller().Check(t.Context())
	if err != nil || !slices.Equal(offer.Apps, []string{"notes"}) || !slices.Equal(offer.Hosts, []string{notesHost, loginHost}) || !offer.Solana {
		t.Errorf("%+v, %v", offer, err)
	}
}

func TestEachAddressHasItsOwnRateAndStrangersDoNotSpendIt(t *testing.T) {
	m := newTeam(t, notes(), variables{"AMBIT_RELAY_RATE": "2"})
	m.config.Proxied = true
	m.keep()
	from := func(hops, token string) reply {
		return m.raw("GET /api/check", "", "X-Forwarded-For", hops, egress.HeaderToken, token)
	}
	for range 60 {
		from("192.0.2.1", "wrong").want(t, 401)
	}
	from("192.0.2.1", "wrong").want(t, 429)
	from("192.0.2.1", token).want(t, 200)
	from("192.0.2.7, 192.0.2.1", token).want(t, 200)
	if got := from("192.0.2.8, 192.0.2.1:4000", token).want(t, 429, "rate limit"); got.header.Get("Retry-After") != "30" {
		t.Errorf("it asks to wait %q", got.header.Get("Retry-After"))
	}
	from("192.0.2.2", token).want(t, 200)
	m.ahead.Store(int64(30 * time.Second))
	from("192.0.2.1", token).want(t, 200)
}

func TestWithoutAProxyACallerCannotNameItsAddress(t *testing.T) {
	m := newTeam(t, notes(), variables{"AMBIT_RELAY_RATE": "1"})
	m.keep()
	m.raw("GET /api/check", "", "X-Forwarded-For", "192.0.2.1").want(t, 200)
	m.raw("GET /api/check", "", "X-Forwarded-For", "192.0.2.2").want(t, 429)
}

func TestAConnectionWaitsOutTheRelaysRateLimit(t *testing.T) {
	m, issuer := newNotesTeam(t, variables{"AMBIT_RELAY_RATE": "1"})
	m.config.Now = func() time.Time { return m.began.Add(m.Slept().Round(time.Second)) }
	m.keep()
	m.SignIn("token", connect.Values{connect.FieldToken: issuer.Issue().Access})
	m.Text("notes_add", nil, "Added.")
	if m.wantSeen("POST", 1); m.Slept() < 30*time.Second {
		t.Errorf("it waited %s", m.Slept())
	}
}

func TestTheLogHoldsOnlyRoutesAndOutcomes(t *testing.T) {
	m, issuer := newNotesTeam(t, variables{"SOLANA_RPC_URL": solanaURL})
	m.check(m.signIn())
	issuer.Expire()
	m.Text("notes_read", nil, "the first note")
	m.World.Next("api.openai.com", connecttest.Answer(200, "private reply"))
	m.ask(m.app.For("model"), "POST https://api.openai.com/v1/private?key=private", "private", "Authorization", "private")
	m.raw("PRIVATE /private?private", "private", egress.HeaderToken, "private")
	m.raw("POST /api/solana/rpc", `{"method":"getBalance","params":["private"]}`)
	m.front.Close() // which waits for the last line
	log := m.log.String()
	holds(t, log, "route=/api/proxy status=200", "/api/oauth/callback/{provider}", "/api/llm/{vendor}/", "outcome=wrong_token")
	for line := range strings.Lines(log) {
		if strings.Count(line, "=") != 7 {
			t.Errorf("the line has other fields: %s", line)
		}
	}
	lacks(t, strings.ToLower(log), "private", token, "?", "access-", "refresh-", "example.com", "first note", connecttest.ClientSecret, solanaKey)
}

func TestWhatIsNoRelayIsToldApart(t *testing.T) {
	m := newTeam(t, notes(), nil)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, notesAPI, http.StatusFound) }))
	defer other.Close()
	m.use(other.URL, token)
	_, err := m.caller().Check(t.Context())
	holds(t, m.refused(err, "").Message, "not an Ambit relay (HTTP 302)")
	m.wantSeen("", 0)
}

func TestABadEnvironmentIsRefusedByNameWithoutItsValues(t *testing.T) {
	t.Parallel()
	for _, bad := range []struct{ name, value, want string }{
		{"AMBIT_RELAY_TOKEN", " ", "AMBIT_RELAY_TOKEN"},
		{"AMBIT_RELAY_TOKEN", "private words", "without spaces"},
		{"AMBIT_RELAY_RATE", "0", "AMBIT_RELAY_RATE"},
		{"AMBIT_RELAY_ALLOWED_HOSTS", "example.com,*.private.example.com", "entry 2 of AMBIT_RELAY_ALLOWED_HOSTS"},
		{"AMBIT_RELAY_ALLOWED_ORIGINS", "http://private.example.com", "AMBIT_RELAY_ALLOWED_ORIGINS"},
		{"AMBIT_RELAY_PROD_ORIGIN", "https://example.com/private", "AMBIT_RELAY_PROD_ORIGIN"},
		{"SOLANA_RPC_URL", "http://private.example.com/%zz", "SOLANA_RPC_URL"},
		{"NOTES_CLIENT_SECRET", "private", "not NOTES_CLIENT_ID"},
		{"NOTES_CLIENT_ID_PROD", "private", "not AMBIT_RELAY_PROD_ORIGIN"},
	} {
		all := variables{"AMBIT_RELAY_TOKEN": token}
		all[bad.name] = bad.value
		_, err := relay.ReadSettings(func(name string) string { return all[name] }, []connect.Service{notes()})
		if err == nil {
			t.Fatalf("%s=%s was taken", bad.name, bad.value)
		}
		holds(t, err.Error(), bad.want)
		lacks(t, err.Error(), "private")
	}
}
