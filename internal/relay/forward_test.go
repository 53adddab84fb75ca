package relay_test

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/egress"
)

func TestEachVendorGetsTheCallersKeyAndNothingOfTheRelays(t *testing.T) {
	m := newTeam(t, notes(), nil)
	for _, host := range egress.ModelHosts() {
		m.World.Next(host, connecttest.Answer(200, "models of "+host, "Set-Cookie", "a=b", "Request-Id", "r1", "Connection", "X-Hop", "X-Hop", "1", egress.HeaderOutcome, egress.Failed))
		got := m.ask(m.app.For("model"), "GET https://"+host+"/v1/models/a%2Fb:list?after=x%20y", "", "X-Api-Key", "the-key", "Cookie", "c=d", "Connection", "X-Mine", "X-Mine", "1")
		if got.want(t, 200, "models of "+host); got.header.Get("Request-Id") != "r1" || got.header.Get("Set-Cookie")+got.header.Get("X-Hop") != "" {
			t.Errorf("the reply has the headers %v", got.header)
		}
		seen := m.wantSeen(host+"/v1/models/a/b:list", 1)[0]
		names := slices.Sorted(maps.Keys(seen.Header))
		if !slices.Equal(names, []string{"Accept-Encoding", "User-Agent", "X-Api-Key"}) || seen.Header.Get("X-Api-Key") != "the-key" || seen.Query.Get("after") != "x y" {
			t.Errorf("%s got %+v", host, seen)
		}
		if last := m.records[len(m.records)-1]; last.Host != host || last.Status != 200 {
			t.Errorf("the audit has %+v", last)
		}
	}
	m.wantDirect()
	m.raw("GET /api/llm/other/v1/models", "").want(t, 404, "anthropic, openai and google")
}

func TestACallerThatListsNoHeadersStillSendsNoneOfTheRelays(t *testing.T) {
	m := newTeam(t, notes(), nil)
	m.World.Serve(says("hello"), "api.openai.com")
	m.raw("POST /api/llm/openai/v1/responses", "the prompt", "Authorization", "Bearer k", "Cookie", "c=d", "X-Forwarded-For", "10.0.0.1").want(t, 200, "hello")
	seen := m.wantSeen("POST api.openai.com/v1/responses", 1)[0]
	lacks(t, fmt.Sprint(seen.Header), token, "Ambit-Relay", "Cookie", "10.0.0.1")
	holds(t, fmt.Sprint(seen), "Bearer k", "the prompt")
}

// The host writes its next line only when the app has read the last, so any buffering would hang.
func TestStreamsArriveLineByLineAndEndWithTheirCaller(t *testing.T) {
	m := newTeam(t, notes(), nil)
	for host, doer := range map[string]egress.Doer{"api.anthropic.com": m.app.For("model"), notesHost: m.app.For("model"), "mcp.example.com": m.app.ForMCP("MCP")} {
		read, ended := make(chan struct{}), make(chan struct{})
		m.World.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer close(ended)
			w.Header().Set("Content-Length", "1000") // which net/http alone would take as leave to buffer
			for i := 0; ; i++ {
				fmt.Fprintln(w, "line", i)
				w.(http.Flusher).Flush()
				select {
				case <-read:
				case <-r.Context().Done():
					return
				}
			}
		}), host)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+host+"/v1/messages", strings.NewReader("{}"))
		response, err := doer.Do(request)
		m.check(err)
		lines := bufio.NewReader(response.Body)
		for i := range 3 {
			if line, err := lines.ReadString('\n'); line != fmt.Sprintln("line", i) {
				t.Fatalf("%s: %q, %v", host, line, err)
			}
			read <- struct{}{}
		}
		response.Body.Close()
		<-ended
	}
	m.wantDirect()
}

func TestAStreamThatBreaksOffDoesNotLookFinished(t *testing.T) {
	m := newTeam(t, notes(), nil)
	m.World.Next("api.openai.com", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, "half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	if got, err := m.send(m.app.For("model"), "POST https://api.openai.com/v1/responses", "{}"); err == nil {
		t.Errorf("it ended well: %+v", got)
	}
}

func TestOnlyListedHostsAreProxiedAndNothingGoesRound(t *testing.T) {
	m := newTeam(t, notes(), variables{"AMBIT_RELAY_ALLOWED_HOSTS": " Git.Example.com, https://models.example.com:8443/ "})
	for _, host := range []string{notesHost, loginHost, "git.example.com", "models.example.com:8443"} {
		m.World.Serve(says("here"), host)
		m.ask(m.app.For("test"), "GET https://"+host+"/x", "").want(t, 200, "here")
	}
	for _, address := range []string{"https://other.example.com/", "http://" + notesHost, notesAPI + ":444/", notesAPI + ".example.org/", "https://models.example.com/", "https://mixed.example.com/", "https://standin.example.com/"} {
		_, err := m.send(m.app.For("test"), "POST "+address, "content")
		holds(t, m.refused(err, "host_not_allowed").Message, "AMBIT_RELAY_ALLOWED_HOSTS")
	}
	for _, target := range []string{"", "notes", "ftp://" + notesHost, "https://" + notesHost + "@other.example.com/"} {
		m.raw("GET /api/proxy", "", egress.HeaderTarget, target).want(t, 400, egress.HeaderTarget)
	}
	m.raw("POST /api/proxy", "{}", egress.HeaderTarget, "https://api.devnet.solana.com/").want(t, 403)
	m.wantSeen("", 4)
	m.wantDirect()
}

func TestTheRelayNeitherRepeatsARequestNorFollowsARedirect(t *testing.T) {
	m := newTeam(t, notes(), nil)
	m.World.Serve(says("here"), notesHost)
	for _, method := range []string{"GET", "POST"} {
		// The first leaves a connection, on whose breaking net/http would send a GET again.
		m.raw("GET /api/proxy", "", egress.HeaderTarget, notesAPI+"/warm").want(t, 200)
		m.World.Next("/cut", connecttest.Cut)
		m.raw(method+" /api/proxy", "", egress.HeaderTarget, notesAPI+"/cut").want(t, 502, `"unsent":false`)
		m.wantSeen(method+" "+notesHost+"/cut", 1)
	}
	for _, route := range []string{"/api/proxy", "/api/mcp", "/api/web-fetch"} {
		m.World.Next("/moved", connecttest.Answer(307, "", "Location", "/new"))
		m.raw("GET "+route, "", egress.HeaderTarget, notesAPI+"/moved").want(t, 307)
	}
	m.wantSeen("/new", 0)

	// The app follows it, through the relay again.
	m.World.Next("/moved", connecttest.Answer(307, "", "Location", "/new"))
	m.ask(m.app.For("test"), "GET "+notesAPI+"/moved", "").want(t, 200, "here")
	m.wantSeen(notesHost+"/new", 1)
	m.wantDirect()
}

func TestMCPAndWebFetchReachOnlyPublicAddresses(t *testing.T) {
	m := newTeam(t, notes(), nil)
	local := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a private server was reached") }))
	defer local.Close()
	m.World.Serve(says("a page"), "www.example.com")
	for _, route := range []string{"/api/mcp", "/api/web-fetch"} {
		m.raw("POST "+route, "{}", egress.HeaderTarget, "https://www.example.com/").want(t, 200, "a page")
		for _, target := range []string{local.URL, "https://inside.example.com/", "https://mixed.example.com/", "https://10.1.2.3/", "https://[::ffff:10.1.2.3]/", "https://printer.local/"} {
			m.raw("GET "+route, "", egress.HeaderTarget, target).want(t, 403, egress.CodePrivate)
		}
		m.raw("PUT "+route, "", egress.HeaderTarget, "https://www.example.com/").want(t, 405)
	}
	m.wantSeen("", 2)

	fetch := m.app.Guarded("web_fetch", egress.Guard{})
	m.ask(fetch, "GET https://www.example.com/", "").want(t, 200, "a page")
	for _, address := range []string{local.URL, "https://inside.example.com/", m.front.URL + egress.RouteCheck} {
		if _, err := m.send(fetch, "GET "+address, ""); !errors.Is(err, egress.ErrPrivate) {
			t.Errorf("%s: %v", address, err)
		}
	}
	m.wantDirect()
}

func TestAURLThatAModelChoseNeverGetsTheToken(t *testing.T) {
	m := newTeam(t, notes(), variables{"AMBIT_RELAY_PROD_ORIGIN": prodOrigin})
	m.use(prodOrigin, token)
	for _, doer := range []egress.Doer{m.app.Guarded("web_fetch", egress.Guard{}), m.app.ForMCP("MCP")} {
		m.ask(doer, "GET "+prodOrigin+egress.RouteCheck, "").want(t, 401)
	}
}

func TestLoopbackAndPrivateServicesStayDirect(t *testing.T) {
	m := newTeam(t, notes(), nil)
	local := httptest.NewServer(says("here"))
	defer local.Close()
	m.World.Serve(says("here"), "inside.example.com", "vpn.example.com", "git.internal", "www.example.com")
	m.ask(m.app.For("model"), "GET "+local.URL+egress.RouteCheck, "").want(t, 200, "here")
	m.ask(m.app.For("GitHub"), "GET https://git.internal/", "").want(t, 200, "here")
	m.ask(m.app.ForMCP("MCP"), "GET https://vpn.example.com/", "").want(t, 200, "here")
	for _, typed := range []string{"https://inside.example.com/", "https://www.example.com/"} {
		m.ask(m.app.Guarded("web_fetch", egress.Guard{TypedURL: typed}), "GET "+typed, "").want(t, 200, "here")
	}
	m.wantDirect(local.Listener.Addr().String(), "git.internal:443", "vpn.example.com:443", "inside.example.com:443")
	lacks(t, fmt.Sprint(m.World.Seen("")), token)
}

func TestTheSettingTakesEffectAtTheNextRequest(t *testing.T) {
	m := newTeam(t, notes(), nil)
	m.World.Serve(says("here"), notesHost)
	doer := m.app.For("test")
	m.ask(doer, "GET "+notesAPI, "").want(t, 200)
	m.wantDirect()
	m.using.Store(nil)
	m.ask(doer, "GET "+notesAPI, "").want(t, 200)
	m.wantDirect(notesHost + ":443")
}

func TestSizesAreBoundedBothWays(t *testing.T) {
	m := newTeam(t, notes(), nil)
	fetch := m.app.Guarded("web_fetch", egress.Guard{MaxBytes: 1000})
	m.World.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		defer packed.Close()
		_, _ = packed.Write(make([]byte, 17<<20))
	}), "www.example.com")
	if _, err := m.send(fetch, "GET https://www.example.com/", ""); !errors.Is(err, egress.ErrTooLarge) {
		t.Errorf("the app's own limit: %v", err)
	}
	got, err := m.send(m.front.Client(), "GET "+m.front.URL+egress.RouteFetch, "", egress.HeaderToken, token, egress.HeaderTarget, "https://www.example.com/", "Accept-Encoding", "gzip")
	if err == nil || len(got.body) != 16<<20 {
		t.Errorf("the relay's limit: %d bytes, %v", len(got.body), err)
	}
	for _, length := range []int64{-1, 1<<20 + 1} {
		request := httptest.NewRequest(http.MethodPost, m.front.URL+egress.RouteFetch, strings.NewReader(strings.Repeat("x", 1<<20+1)))
		request.ContentLength, request.Header = length, http.Header{egress.HeaderToken: {token}, egress.HeaderTarget: {"https://www.example.com/"}}
		recorder := httptest.NewRecorder()
		m.balance(recorder, request)
		reply{status: recorder.Code, body: recorder.Body.String()}.want(t, 413, "limit of 1 MB")
	}
	m.wantSeen("POST", 0)
}

func TestAWriteIsInDoubtOnlyIfItMayHaveLeft(t *testing.T) {
	m, issuer := newNotesTeam(t, nil)
	m.SignIn("token", connect.Values{connect.FieldToken: issuer.Issue().Access})
	inDoubt := func(want bool, texts ...string) {
		t.Helper()
		if err := m.Fails("notes_add", nil, texts...); errors.Is(err, connect.ErrOutcomeUnknown) != want {
			t.Errorf("in doubt is not %v: %v", want, err)
		}
	}
	m.World.Next("POST", connecttest.Cut)
	inDoubt(true, "the relay got no answer")

	m.use(m.front.URL, "another-token")
	inDoubt(false, "the relay does not accept the token")
	if saved, err := m.Saved(t.Context(), m.Service); err != nil || saved.NeedsSignIn {
		t.Errorf("the relay's refusal signed the user out: %v", err)
	}

	m.use(m.front.URL, token)
	m.kept.Store(new(http.Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) }))))
	inDoubt(true, "HTTP 504", "load balancer")

	m.takeDown(m.front.Listener.Addr().String())
	inDoubt(false, "the relay at "+m.front.URL+" did not answer (could not connect)", "ambit relay off")
	m.wantSeen("POST", 1)
	m.wantDirect()
}

func TestAWriteIsNotInDoubtIfTheRelayCouldNotConnect(t *testing.T) {
	m, issuer := newNotesTeam(t, nil)
	m.SignIn("token", connect.Values{connect.FieldToken: issuer.Issue().Access})
	m.takeDown(notesHost + ":443")
	if err := m.Fails("notes_add", nil, "the relay got no answer from the host (could not connect)"); errors.Is(err, connect.ErrOutcomeUnknown) {
		t.Error(err)
	}
}
