package relay_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/relayapi"
	"ambit/internal/connect/solana"
	"ambit/internal/egress"
	"ambit/internal/relay"
	"ambit/internal/server/guard"
)

const (
	token      = "the-relay-token-0123456789"
	prodOrigin = "https://relay.example.com"
	// public passes the address rules. It is never dialled: the World takes every connection.
	public = "11.22.33.44"
)

type variables = map[string]string

// team is a relay behind a load balancer, and an app that uses it and can reach nothing else but loopback.
// Each request goes to a copy that has never had one, unless keep is called.
type team struct {
	*connecttest.Rig
	t      *testing.T
	front  *httptest.Server
	config relay.Config
	app    *egress.Client
	// using is the app's setting, and kept the one copy.
	using atomic.Pointer[egress.Relay]
	kept  atomic.Pointer[http.Handler]
	// down is an address to which no connection can be made.
	down  atomic.Value
	ahead atomic.Int64
	began time.Time

	mu sync.Mutex
	// direct lists what the app dialled, but for the relay.
	direct  []string
	records []egress.Record
	log     bytes.Buffer
}

// resolve stands for DNS, at the app and at the relay.
func resolve(_ context.Context, name string) ([]netip.Addr, error) {
	label, _, _ := strings.Cut(name, ".")
	addresses, special := map[string]string{"inside": "10.1.2.3", "vpn": "100.100.1.2", "mixed": public + " 10.1.2.3", "standin": "198.18.0.5"}[label]
	if !special {
		addresses = public
	}
	var parsed []netip.Addr
	for address := range strings.FieldsSeq(addresses) {
		parsed = append(parsed, netip.MustParseAddr(address))
	}
	return parsed, nil
}

func newTeam(t *testing.T, service connect.Service, environment variables) *team {
	t.Helper()
	t.Parallel()
	m := &team{Rig: connecttest.NewRig(t, service), t: t, began: time.Now()}
	m.front = httptest.NewUnstartedServer(http.HandlerFunc(m.balance))
	name := strings.ToUpper(service.Name)
	all := variables{"AMBIT_RELAY_TOKEN": token, name + "_CLIENT_ID": connecttest.ClientID, name + "_CLIENT_SECRET": connecttest.ClientSecret}
	maps.Copy(all, environment)
	reach := m.World.Egress()
	dial := reach.Dial
	reach.Resolve, reach.Dial = resolve, func(ctx context.Context, network, address string) (net.Conn, error) {
		if m.down.Load() == address {
			return nil, &net.OpError{Op: "dial", Err: errors.New("refused")}
		}
		return dial(ctx, network, address)
	}
	m.config = relay.Config{
		Services: []connect.Service{service}, SolanaMethods: solana.Methods(), HTTP: egress.New(reach),
		Log: slog.New(slog.NewTextHandler(m, nil)), Now: func() time.Time { return m.began.Add(time.Duration(m.ahead.Load())) },
	}
	var err error
	m.config.Settings, err = relay.ReadSettings(func(name string) string { return all[name] }, m.config.Services)
	m.check(err)
	m.config.Site, err = guard.NewSite(m.front.Listener.Addr().(*net.TCPAddr).AddrPort(), guard.Exposure{})
	m.check(err)
	m.front.Start()
	m.World.Serve(http.HandlerFunc(m.balance), strings.TrimPrefix(prodOrigin, "https://"))
	m.use(m.front.URL, token)
	m.openApp(reach)
	t.Cleanup(func() {
		m.app.Close()
		m.config.HTTP.Close()
		m.front.Close()
	})
	return m
}

func (m *team) openApp(reach egress.Config) {
	dial := reach.Dial
	reach.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address != m.front.Listener.Addr().String() {
			m.locked(func() { m.direct = append(m.direct, address) })
		}
		return dial(ctx, network, address)
	}
	reach.Relay = func(context.Context) (*egress.Relay, error) { return m.using.Load(), nil }
	reach.Audit = func(_ context.Context, record egress.Record) {
		m.locked(func() { m.records = append(m.records, record) })
	}
	m.app = egress.New(reach)
	m.Config.HTTP = m.app
	m.Config.Relay = func(context.Context) connect.Relay {
		if m.using.Load() == nil {
			return nil
		}
		return m.caller()
	}
	m.Manager = connect.New(m.Config)
}

func (m *team) balance(w http.ResponseWriter, r *http.Request) {
	r.Header.Set("X-Balancer-Identity", "added on the way")
	if kept := m.kept.Load(); kept != nil {
		(*kept).ServeHTTP(w, r)
		return
	}
	relay.Handler(m.config).ServeHTTP(w, r)
}

// keep sends all further requests to one copy.
func (m *team) keep() { m.kept.Store(new(relay.Handler(m.config))) }

// takeDown has connections to an address fail from now on.
func (m *team) takeDown(address string) {
	m.down.Store(address)
	m.app.Close()
	m.config.HTTP.Close()
}

func (m *team) use(origin, token string) {
	m.using.Store(&egress.Relay{Origin: origin, Token: func(context.Context) (string, error) { return token, nil }, Public: relayapi.ServiceHosts(m.config.Services)})
}

func (m *team) caller() relayapi.Client {
	return relayapi.Client{URL: m.using.Load().Origin, HTTP: m.app.For("relay")}
}

func (m *team) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

// Write takes the relay's log.
func (m *team) Write(p []byte) (n int, err error) {
	m.locked(func() { n, err = m.log.Write(p) })
	return n, err
}

func (m *team) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *team) wantDirect(want ...string) {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Equal(m.direct, want) {
		m.t.Errorf("the app dialled %q itself, want %q", m.direct, want)
	}
}

func (m *team) wantSeen(match string, count int) []connecttest.Seen {
	m.t.Helper()
	seen := m.World.Seen(match)
	if len(seen) != count {
		m.t.Fatalf("%d requests for %q arrived, want %d", len(seen), match, count)
	}
	return seen
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes a request, given as "METHOD URL". header holds names and values in turn.
func (m *team) send(doer egress.Doer, line, body string, header ...string) (reply, error) {
	m.t.Helper()
	method, address, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(m.t.Context(), method, address, strings.NewReader(body))
	m.check(err)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := doer.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}, err
}

// ask is send that must get a reply.
func (m *team) ask(doer egress.Doer, line, body string, header ...string) reply {
	m.t.Helper()
	got, err := m.send(doer, line, body, header...)
	m.check(err)
	return got
}

// raw asks one of the relay's routes, as "METHOD /path", with its token.
func (m *team) raw(line, body string, header ...string) reply {
	m.t.Helper()
	line = strings.Replace(line, " ", " "+m.front.URL, 1)
	once := &http.Client{Transport: m.front.Client().Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return m.ask(once, line, body, append([]string{egress.HeaderToken, token}, header...)...)
}

// refused checks that err is the relay's own failure, with that code.
func (m *team) refused(err error, code string) *egress.RelayError {
	m.t.Helper()
	failure, ok := errors.AsType[*egress.RelayError](err)
	if !ok || failure.Code != code {
		m.t.Fatalf("got %v, want the relay's %q", err, code)
	}
	return failure
}

func (r reply) want(t *testing.T, status int, texts ...string) reply {
	t.Helper()
	if r.status != status {
		t.Fatalf("status %d, want %d: %s", r.status, status, r.body)
	}
	holds(t, r.body, texts...)
	return r
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("missing %q in: %s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("found %q in: %s", bad, text)
		}
	}
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}
