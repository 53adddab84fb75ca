package relay_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/solana"
)

const (
	solanaKey  = "rpc-key-0123456789"
	solanaHost = "team-endpoint.rpc.example.com"
	solanaURL  = "https://" + solanaHost + "/v2/path-" + solanaKey + "?api-key=" + solanaKey

	balanceCall    = `{"jsonrpc":"2.0","id":1,"method":"getBalance","params":[18446744073709551615]}`
	mainnetGenesis = `{"result":"5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"}`
)

func TestOnlyTheSolanaMethodsInUseGetThrough(t *testing.T) {
	m := newTeam(t, notes(), variables{"SOLANA_RPC_URL": solanaURL})
	m.World.Serve(says(`{"result":18446744073709551615}`), solanaHost)
	for body, status := range map[string]int{
		`{"method":"requestAirdrop"}`:                           403,
		`{"method":"GETBALANCE"}`:                               403,
		`{"method":"getBalance","method":"getProgramAccounts"}`: 403,
		`[` + balanceCall + `,{"method":"getProgramAccounts"}]`: 403,
		`null`:                          403,
		`[]`:                            400,
		`[[` + balanceCall + `]]`:       400,
		balanceCall + "," + balanceCall: 400,
		`[` + strings.Repeat(balanceCall+",", 100) + balanceCall + `]`: 400,
	} {
		m.raw("POST /api/solana/rpc", body).want(t, status)
	}
	m.wantSeen("", 0)

	batch := `[` + balanceCall + `,` + balanceCall + `]`
	for i, body := range []string{balanceCall, " \n" + batch, `{"jsonrpc":"2.0","method":"getProgramAccounts","id":1,"Method":"getBalance","params":[18446744073709551615]}`} {
		m.raw("POST /api/solana/rpc", body).want(t, 200, "18446744073709551615")
		if seen := m.World.Seen("")[i]; seen.Body != []string{balanceCall, batch, balanceCall}[i] || seen.Query.Get("api-key") != solanaKey {
			t.Errorf("the service got %+v", seen)
		}
	}
	for _, method := range solana.Methods() {
		m.raw("POST /api/solana/rpc", `{"method":"`+method+`"}`).want(t, 200)
	}
}

func TestNoReplyRevealsTheRPCURL(t *testing.T) {
	m := newTeam(t, notes(), variables{"SOLANA_RPC_URL": solanaURL})
	echo := fmt.Sprintf(`{"error":{"code":-32000,"message":"%s %s key %s"}}`, solanaURL, strings.ReplaceAll(solanaURL, "/", `\/`), solanaKey)
	for _, c := range []struct {
		fault  connecttest.Fault
		status int
		want   string
	}{
		{connecttest.Answer(200, echo, "X-Endpoint", solanaURL), 200, "-32000"},
		{connecttest.Answer(200, "<p>"+solanaURL), 502, `"unsent":false`},
		{connecttest.Answer(401, echo), 502, "check SOLANA_RPC_URL"},
		{connecttest.Answer(307, "", "Location", solanaURL), 502, "check SOLANA_RPC_URL"},
		{connecttest.Answer(429, solanaURL, "Retry-After", "7"), 429, "Retry-After:[7]"},
		{connecttest.Answer(500, solanaURL), 500, "Internal Server Error"},
		{func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }, 502, `"unsent":false`},
	} {
		m.World.Next(solanaHost, c.fault)
		whole := fmt.Sprint(m.raw("POST /api/solana/rpc", balanceCall).want(t, c.status))
		holds(t, whole, c.want)
		lacks(t, whole, solanaKey, "team-endpoint", "example.com")
	}
	m.wantSeen("", 7)
}

func TestACallNeverReachesAnotherNetworkThanItsOwn(t *testing.T) {
	m := newTeam(t, notes(), variables{"SOLANA_RPC_URL": solanaURL})
	m.keep()
	m.World.Serve(says(`{"result":"the team's"}`), solanaHost)
	m.World.Serve(says(`{"result":"the public one"}`), solana.DevnetHost, solana.MainnetHost)
	call := func(host string) (reply, error) {
		return m.send(m.app.For("Solana"), "POST https://"+host, balanceCall)
	}

	// Until the relay knows where its service is, nothing is sent.
	_, err := call(solana.DevnetHost)
	if !m.refused(err, "solana_failed").Unsent {
		t.Error("it is in doubt")
	}
	m.World.Next(solanaHost, connecttest.Answer(200, mainnetGenesis))
	for host, want := range map[string]string{solana.DevnetHost: "the public one", solana.MainnetHost: "the team's"} {
		got, err := call(host)
		m.check(err)
		got.want(t, 200, want)
	}
	m.wantSeen(solanaHost, 3)
	m.wantSeen(solana.DevnetHost, 1)
	m.wantSeen(solana.MainnetHost, 0)
	m.wantDirect()
}

func TestWithoutAnRPCURLThePublicServicesAreUsed(t *testing.T) {
	m := newTeam(t, notes(), nil)
	m.World.Serve(says(`{"result":1}`), solana.MainnetHost)
	m.ask(m.app.For("Solana"), "POST https://"+solana.MainnetHost, balanceCall).want(t, 200, `"result":1`)
	m.raw("POST /api/solana/rpc", balanceCall).want(t, 400, "network=")
	m.wantDirect()
}
