package egress_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"ambit/internal/egress"
)

// public passes the address rules. It is never dialled: a network sends every
// connection to the test's own server.
const public = "11.22.33.44"

// network stands in for name resolution and routing.
type network struct {
	server *httptest.Server
	// resolve gives a name's addresses, separated by spaces.
	resolve func(name string) string

	mu      sync.Mutex
	dialled []string
	records []egress.Record
}

func newNetwork(t *testing.T, handler http.HandlerFunc) *network {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &network{server: server, resolve: func(string) string { return public }}
}

func (n *network) config() egress.Config {
	return egress.Config{
		Audit: func(_ context.Context, record egress.Record) {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.records = append(n.records, record)
		},
		Resolve: func(_ context.Context, name string) (addresses []netip.Addr, err error) {
			for text := range strings.FieldsSeq(n.resolve(name)) {
				addresses = append(addresses, netip.MustParseAddr(text))
			}
			if addresses == nil {
				err = &net.DNSError{Name: name, IsNotFound: true}
			}
			return addresses, err
		},
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			n.mu.Lock()
			n.dialled = append(n.dialled, address)
			n.mu.Unlock()
			return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
		},
		Proxy: func(*url.URL) (*url.URL, error) { return nil, nil },
	}
}

func (n *network) client() *egress.Client { return egress.New(n.config()) }

func (n *network) guarded(guard egress.Guard) egress.Doer { return n.client().Guarded("test", guard) }

func (n *network) wantDials(t *testing.T, want ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.dialled, want) {
		t.Errorf("dialled %q, want %q", n.dialled, want)
	}
}

func (n *network) wantRecords(t *testing.T, want ...egress.Record) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.records, want) {
		t.Errorf("audited %+v, want %+v", n.records, want)
	}
}

// redirector redirects to its "to" parameter, and otherwise answers "ok".
func redirector(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusTemporaryRedirect)
		return
	}
	_, _ = io.WriteString(w, "ok")
}

func newRequest(t *testing.T, method, address string, body io.Reader) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, body)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func send(doer egress.Doer, request *http.Request) (status int, err error) {
	response, err := doer.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

func get(t *testing.T, doer egress.Doer, address string) (status int, err error) {
	t.Helper()
	return send(doer, newRequest(t, http.MethodGet, address, nil))
}

func wantStatus(t *testing.T, doer egress.Doer, address string, want int) {
	t.Helper()
	if status, err := get(t, doer, address); err != nil || status != want {
		t.Errorf("%s: got %d, %v; want %d", address, status, err, want)
	}
}
