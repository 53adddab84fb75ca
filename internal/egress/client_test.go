package egress_test

import (
	"context"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ambit/internal/egress"
)

func TestEachRequestIsAuditedOnceWithoutContent(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		redirector(w, r)
	})
	response, err := n.client().For("model").Do(newRequest(t, http.MethodPost, "http://API.example:80/?to=/b", strings.NewReader("12345")))
	if err != nil {
		t.Fatal(err)
	}
	redirect := egress.Record{Host: "api.example", Purpose: "model", Sent: int64(len("/?to=/b12345")), Status: 307}
	_, _ = io.Copy(io.Discard, response.Body)
	n.wantRecords(t, redirect)
	response.Body.Close()
	response.Body.Close()
	n.wantRecords(t, redirect, egress.Record{Host: "api.example", Purpose: "model", Sent: int64(len("/b12345")), Received: 2, Status: 200})
}

func TestFailuresAreAuditedInFixedWords(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "the server's own words\r\n\r\n")
	})
	n.resolve = func(name string) string { return map[string]string{"site.example": public}[name] }
	for _, address := range []string{"http://10.0.0.1/secret", "http://unknown.example/secret", "http://site.example/secret"} {
		if _, err := get(t, n.guarded(egress.Guard{}), address); err == nil {
			t.Errorf("%s did not fail", address)
		}
	}
	n.wantRecords(t,
		egress.Record{Host: "10.0.0.1", Purpose: "test", Error: "refused: not a public address"},
		egress.Record{Host: "unknown.example", Purpose: "test", Error: "the host name could not be resolved"},
		egress.Record{Host: "site.example", Purpose: "test", Sent: 7, Error: "the connection broke, or the reply was not valid"})
}

func TestACancelledRequestIsAuditedWithAUsableContext(t *testing.T) {
	t.Parallel()
	type key struct{}
	ctx, cancel := context.WithCancel(context.WithValue(t.Context(), key{}, "conversation"))
	config := newNetwork(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() }).config()
	calls := 0
	config.Audit = func(ctx context.Context, record egress.Record) {
		if calls++; ctx.Err() != nil || ctx.Value(key{}) != "conversation" || record.Error != "cancelled" {
			t.Errorf("got %v, %+v", ctx, record)
		}
	}
	if _, err := send(egress.New(config).For("test"), newRequest(t, http.MethodGet, "http://api.example/", nil).WithContext(ctx)); err == nil || calls != 1 {
		t.Errorf("got %v after %d records", err, calls)
	}
}

func TestConnectionsAreKeptUntilClose(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, redirector)
	client := n.client()
	wantStatus(t, client.For("one"), "http://api.example/", 200)
	wantStatus(t, client.For("two"), "http://api.example/", 200)
	n.wantDials(t, "api.example:80")
	client.Close()
	wantStatus(t, client.For("one"), "http://api.example/", 200)
	n.wantDials(t, "api.example:80", "api.example:80")
}

func TestCredentialsAndBodiesStayWithTheirOrigin(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		to, body string
		status   int
		keeps    bool
	}{
		{"/end", "prompt", 200, true},
		{"http://other.example/end", "prompt", 307, false},
		{"http://other.example/end", "", 200, false},
		{"http://sub.api.example/end", "", 200, false},
		{"http://api.example:81/end", "", 200, false},
		{"http://other.example/?to=http://api.example/end", "", 200, false},
	} {
		n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
			for _, name := range []string{"Authorization", "X-Api-Key", "Referer"} {
				if r.URL.Path == "/end" && (r.Header.Get(name) != "") != c.keeps {
					t.Errorf("%+v: %s is %q", c, name, r.Header.Get(name))
				}
			}
			redirector(w, r)
		})
		request := newRequest(t, http.MethodPost, "http://api.example/?to="+c.to, strings.NewReader(c.body))
		request.Header.Set("Authorization", "Bearer dummy")
		request.Header.Set("X-Api-Key", "dummy")
		if status, err := send(n.client().For("test"), request); err != nil || status != c.status {
			t.Errorf("%+v: got %d, %v", c, status, err)
		}
	}
}

func TestTLSIsVerifiedByNameAndNeverDowngraded(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, nil)
	n.server = httptest.NewUnstartedServer(http.HandlerFunc(redirector))
	n.server.EnableHTTP2, n.server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	n.server.StartTLS()
	defer n.server.Close()
	config := n.config()
	config.Roots = x509.NewCertPool()
	config.Roots.AddCert(n.server.Certificate())
	doer := egress.New(config).Guarded("test", egress.Guard{})
	wantStatus(t, doer, "https://example.com/?to=/next", 200)
	wantStatus(t, doer, "https://example.com/?to=http://example.com/", 307)
	if _, err := get(t, doer, "https://other.example/"); egress.FailureReason(err).Text != "the server's certificate is not trusted" {
		t.Errorf("got %v", err)
	}
}

func TestTheProxyVariablesAreHonoured(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.example:3128")
	t.Setenv("NO_PROXY", "direct.example")
	n := newNetwork(t, redirector)
	config := n.config()
	config.Proxy = nil
	client := egress.New(config)
	for _, doer := range []egress.Doer{client.For("test"), client.Guarded("test", egress.Guard{})} {
		wantStatus(t, doer, "http://site.example/", 200)
		wantStatus(t, doer, "http://direct.example/", 200)
	}
	n.wantDials(t, "proxy.example:3128", "direct.example:80", "proxy.example:3128", public+":80")
}
