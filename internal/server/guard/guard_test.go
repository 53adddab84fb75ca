package guard

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"ambit/internal/store"
)

func newPasses(t *testing.T) (*Tokens, *time.Time) {
	t.Helper()
	records, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { records.Close() })
	now := time.Now()
	return &Tokens{Store: records, Now: func() time.Time { return now }}, &now
}

func TestOnlyTheSitesOwnHostsAndOriginsPass(t *testing.T) {
	t.Parallel()
	tokens, _ := newPasses(t)
	plain, proxied := Exposure{}, Exposure{Proxy: "https://Ambit.example:443/"}
	certified := Exposure{Certificate: &tls.Certificate{Leaf: &x509.Certificate{DNSNames: []string{"*.example", "box.example"}}}}
	for _, c := range []struct {
		exposure     Exposure
		host, origin string
		tokens       bool
	}{
		{plain, "127.0.0.1:7070", "", true},
		{plain, "LOCALHOST:7070", "http://localhost:7070", true},
		{plain, "[::1]:7070", "http://[::1]:7070", true},
		{plain, "localhost", "", false},
		{plain, "localhost:7071", "", false},
		{plain, "localhost.example:7070", "", false},
		{plain, "127.0.0.1.example:7070", "", false},
		{plain, "0.0.0.0:7070", "", false},
		{plain, "", "", false},
		{plain, "127.0.0.1:7070", "http://127.0.0.1:7071", false},
		{plain, "127.0.0.1:7070", "https://127.0.0.1:7070", false},
		{proxied, "ambit.example", "https://ambit.example", true},
		{proxied, "127.0.0.1:7070", "https://ambit.example", true},
		{proxied, "ambit.example", "http://ambit.example", false},
		{proxied, "other.example", "", false},
		{certified, "box.example:7070", "https://box.example:7070", true},
		{certified, "other.example:7070", "", false},
	} {
		site, err := NewSite(netip.MustParseAddrPort("127.0.0.1:7070"), c.exposure)
		if err != nil {
			t.Fatal(err)
		}
		request, response, routed := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder(), false
		request.Host = c.host
		request.Header.Set("X-Forwarded-Host", "localhost:7070")
		if c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		Server(site, tokens, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { routed = true })).Handler.ServeHTTP(response, request)
		policy := response.Header().Get("Content-Security-Policy")
		if routed != c.tokens || !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%+v: routed %v, with the policy %q", c, routed, policy)
		}
	}
}

func TestPlainTextStaysOnLoopback(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		address  string
		exposure Exposure
		allowed  bool
	}{
		{"127.0.0.2", Exposure{}, true},
		{"::1", Exposure{}, true},
		{"0.0.0.0", Exposure{}, false},
		{"192.0.2.1", Exposure{}, false},
		{"::", Exposure{Certificate: &tls.Certificate{}}, true},
		{"::", Exposure{Proxy: "https://ambit.example"}, true},
		{"::1", Exposure{Proxy: "ambit.example"}, false},
		{"::1", Exposure{Proxy: "https://example.com/ambit"}, false},
	} {
		if err := c.exposure.Check(netip.MustParseAddr(c.address)); (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestCodesAndTokensExpire(t *testing.T) {
	t.Parallel()
	tokens, now := newPasses(t)
	early, _ := tokens.Link(t.Context(), "")
	late, _ := tokens.Link(t.Context(), "")
	session, err := tokens.Redeem(t.Context(), strings.TrimPrefix(early, "/#code="))
	if *now = now.Add(codeLife); err != nil || tokens.Check(t.Context(), session.Token) != nil {
		t.Fatalf("a fresh token does not hold (%v)", err)
	}
	if _, err := tokens.Redeem(t.Context(), strings.TrimPrefix(late, "/#code=")); err == nil {
		t.Error("an old code was taken")
	}
	if *now = session.Expires; tokens.Check(t.Context(), session.Token) == nil || tokens.Check(t.Context(), "") == nil {
		t.Error("an old or empty token holds")
	}
}

func TestLaunchCodeUsedTwiceSignsBothOut(t *testing.T) {
	t.Parallel()
	tokens, _ := newPasses(t)
	link, _ := tokens.LaunchLink(t.Context(), "")
	code := strings.TrimPrefix(link, "/#code=")
	first, err := tokens.Redeem(t.Context(), code)
	if err != nil || tokens.Check(t.Context(), first.Token) != nil {
		t.Fatalf("the first use failed (%v)", err)
	}
	if _, err := tokens.Redeem(t.Context(), code); err == nil || tokens.Check(t.Context(), first.Token) == nil {
		t.Errorf("after a second use (%v), someone is signed in", err)
	}
}
