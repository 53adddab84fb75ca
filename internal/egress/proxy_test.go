package egress

import (
	"context"
	"crypto/tls"
	"errors"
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
)

// proxyRig is a Proxy in whose world every name leads to the test's own servers: port 443 to one with TLS, and any other to one without.
type proxyRig struct {
	*testing.T
	*Proxy
	address *url.URL

	mutex            sync.Mutex
	lookedUp, dialed []string
	audited          []Record
}

func newProxyRig(t *testing.T, upstream *url.URL, config ProxyConfig) *proxyRig {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Host+r.RequestURI+r.Header.Get("Proxy-Authorization"))
	})
	plain, secure := httptest.NewServer(echo), httptest.NewTLSServer(echo)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	r := &proxyRig{T: t}
	note := func(list *[]string, item string) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		*list = append(*list, item)
	}
	client := New(Config{
		Audit: func(_ context.Context, record Record) { r.audited = append(r.audited, record) },
		Proxy: func(*url.URL) (*url.URL, error) { return upstream, nil },
		Resolve: func(_ context.Context, name string) ([]netip.Addr, error) {
			note(&r.lookedUp, name)
			if strings.HasPrefix(name, "private.") {
				return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
			}
			return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
		},
		Dial: func(_ context.Context, network, address string) (net.Conn, error) {
			note(&r.dialed, address)
			switch {
			case upstream != nil && address == upstream.Host:
				return net.Dial(network, address)
			case strings.HasSuffix(address, ":443"):
				return net.Dial(network, secure.Listener.Addr().String())
			}
			return net.Dial(network, plain.Listener.Addr().String())
		},
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r.Proxy, r.address = client.Proxy(listener, config), &url.URL{Scheme: "http", Host: listener.Addr().String()}
	t.Cleanup(func() { r.Close() })
	return r
}

func admitAll(string) (Admission, error) { return Admission{}, nil }

// expect requests a URL through the proxy, and looks for a text in the status, the body or the error.
func (r *proxyRig) expect(address, want string) {
	r.Helper()
	transport := &http.Transport{Proxy: http.ProxyURL(r.address), DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	request, _ := http.NewRequestWithContext(r.Context(), http.MethodGet, address, nil)
	response, err := transport.RoundTrip(request)
	var got string
	if err != nil {
		got = err.Error()
	} else {
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		got = response.Status + " " + string(body) + "$"
	}
	if !strings.Contains(got, want) {
		r.Errorf("%s: got %q, want %q", address, got, want)
	}
}

func TestAProxyTunnelsAndForwardsAndAuditsEachHostOnce(t *testing.T) {
	t.Parallel()
	r := newProxyRig(t, nil, ProxyConfig{Purpose: "a command", Admit: admitAll})
	r.expect("https://a.example/x", "200 OK a.example/x$")
	r.expect("http://A.example/y?a;b", "200 OK A.example/y?a;b$")
	r.expect("http://a.example:8080/", "200 OK")
	hosts := r.Close()
	if !slices.Equal(hosts, []HostUse{{Host: "a.example", Answered: true}, {Host: "a.example:8080", Answered: true}}) {
		t.Errorf("got %+v", hosts)
	}
	if len(r.audited) != 2 || r.audited[0].Purpose != "a command" || r.audited[0].Sent == 0 || r.audited[0].Received == 0 {
		t.Errorf("audited %+v", r.audited)
	}
}

func TestAHostThatIsNotAdmittedIsNotEvenLookedUp(t *testing.T) {
	t.Parallel()
	r := newProxyRig(t, nil, ProxyConfig{Admit: func(host string) (Admission, error) { return Admission{}, errors.New("not " + host) }})
	r.expect("https://a.example/", "Forbidden")
	r.expect("http://a.example/", "403 Forbidden Ambit: not a.example")
	if hosts := r.Close(); len(hosts)+len(r.lookedUp)+len(r.dialed) > 0 {
		t.Errorf("reached %v, looked up %v, dialed %v", hosts, r.lookedUp, r.dialed)
	}
}

func TestAProxyReachesAPrivateAddressOnlyForAHostOfTheUsers(t *testing.T) {
	t.Parallel()
	r := newProxyRig(t, nil, ProxyConfig{Admit: func(host string) (Admission, error) {
		return Admission{MayBePrivate: host == "private.mirror.example"}, nil
	}})
	r.expect("https://private.example/", "Forbidden")
	r.expect("http://private.example/", "not a public address")
	r.expect("https://private.mirror.example/", "200 OK")
	if hosts := r.Close(); !hosts[0].Failure.Holds(ErrPrivate) || !slices.Equal(r.dialed, []string{"private.mirror.example:443"}) {
		t.Errorf("got %+v, and dialed %v", hosts, r.dialed)
	}
}

func TestAProxyGoesThroughTheUsersOwnWithItsPassword(t *testing.T) {
	t.Parallel()
	own := newProxyRig(t, nil, ProxyConfig{User: "me", Password: "dummy", Admit: admitAll})
	own.expect("http://a.example/", "407")
	upstream := *own.address
	upstream.User = url.UserPassword("me", "dummy")
	r := newProxyRig(t, &upstream, ProxyConfig{Admit: admitAll})
	r.expect("https://a.example/x", "200 OK a.example/x$")
	r.expect("http://b.example/y", "200 OK b.example/y$")
	r.expect("https://private.example/", "Forbidden")
	if r.Close(); len(own.Close()) != 2 || !slices.Equal(slices.Compact(r.dialed), []string{upstream.Host}) {
		t.Errorf("dialed %v", r.dialed)
	}

	refused := newProxyRig(t, newProxyRig(t, nil, ProxyConfig{User: "me", Password: "dummy"}).address, ProxyConfig{Admit: admitAll})
	refused.expect("https://a.example/", "Bad Gateway")
	if hosts := refused.Close(); !hosts[0].Failure.Holds(errProxyRefused) || hosts[0].Answered {
		t.Errorf("got %+v", hosts)
	}
}

func TestClosingAProxyEndsItsTunnels(t *testing.T) {
	t.Parallel()
	r := newProxyRig(t, nil, ProxyConfig{Admit: admitAll})
	conn, err := net.Dial("tcp", r.address.Host)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := requestTunnel(conn, nil, "a.example:80"); err != nil {
		t.Fatal(err)
	}
	r.Close()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the tunnel is open")
	}
}
