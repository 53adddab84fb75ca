package egress_test

import (
	"compress/gzip"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ambit/internal/egress"
)

func wantRefused(t *testing.T, doer egress.Doer, address string) {
	t.Helper()
	if _, err := get(t, doer, address); !errors.Is(err, egress.ErrPrivate) {
		t.Errorf("%s: got %v", address, err)
	}
}

func TestSpecialAddressesAreRefusedWrittenOrResolved(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, redirector)
	for address := range strings.FieldsSeq(`127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.7.7
		100.64.0.1 198.18.0.1 192.0.0.8 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd12::1 ff02::1 ::ffff:127.0.0.1
		::ffff:a00:1 ::10.0.0.1 64:ff9b::7f00:1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1`) {
		wantRefused(t, n.guarded(egress.Guard{}), "http://"+net.JoinHostPort(address, "80"))
		for _, answer := range []string{address, public + " " + address} {
			n.resolve = func(string) string { return answer }
			wantRefused(t, n.guarded(egress.Guard{}), "http://site.example/")
		}
	}
	n.wantDials(t)
}

func TestLocalNamesAndOddSpellingsAreRefused(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, redirector)
	for host := range strings.FieldsSeq(`localhost LOCALHOST. app.localhost router printer.local db.internal
		2130706433 0x7f000001 0x7f.1 0177.0.0.1 127.1 127.0.0.1. １２７.0.0.1 127。0。0。1 [fe80::1%25eth0]`) {
		wantRefused(t, n.guarded(egress.Guard{}), "http://"+host+"/")
	}
	n.wantDials(t)
}

func TestTheCheckedAddressIsTheOneDialled(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{
		public:                public + ":8080",
		"::ffff:" + public:    public + ":8080",
		"64:ff9b::" + public:  "[64:ff9b::b16:212c]:8080",
		"2a00:1::1":           "[2a00:1::1]:8080",
		"2a00:1::1 " + public: public + ":8080",
	} {
		n := newNetwork(t, redirector)
		n.resolve = func(string) string { return answer }
		wantStatus(t, n.guarded(egress.Guard{}), "http://site.example:8080/", 200)
		n.wantDials(t, want)
	}
}

func TestTheNextAddressIsTriedWhenOneFails(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, redirector)
	n.resolve = func(string) string { return "11.0.0.1 " + public }
	config := n.config()
	dial := config.Dial
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == "11.0.0.1:80" {
			return nil, errors.New("unreachable")
		}
		return dial(ctx, network, address)
	}
	wantStatus(t, egress.New(config).Guarded("test", egress.Guard{}), "http://site.example/", 200)
}

func TestEveryHopIsCheckedAgain(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, redirector)
	var lookups atomic.Int32
	n.resolve = func(string) string {
		if lookups.Add(1) == 1 {
			return public
		}
		return "127.0.0.1"
	}
	wantRefused(t, n.guarded(egress.Guard{}), "http://site.example/?to=/next")
	n.wantDials(t, public+":80")
}

func TestAKeptConnectionDoesNotLetAGuardedRequestIn(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, redirector)
	client := n.client()
	wantStatus(t, client.For("test"), n.server.URL, 200)
	wantStatus(t, client.Guarded("test", egress.Guard{TypedURL: n.server.URL}), n.server.URL, 200)
	wantRefused(t, client.Guarded("test", egress.Guard{}), n.server.URL)
}

func TestOnlyTheTypedOriginMayBePrivate(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, redirector)
	doer := n.guarded(egress.Guard{TypedURL: "http://localhost:3000/docs"})
	wantStatus(t, doer, "http://localhost:3000/?to=/next", 200)
	for _, other := range []string{"http://localhost:3001/", "https://localhost:3000/", "http://127.0.0.1:3000/", "http://localhost:3000/?to=https://localhost:3000/"} {
		wantRefused(t, doer, other)
	}
	n.wantDials(t, "localhost:3000", "localhost:3000", "localhost:3000")
}

func TestRedirectsToOtherHostsAreHandedBack(t *testing.T) {
	t.Parallel()
	for _, target := range []string{
		"http://site.example.evil.example/", "http://www.site.example/", "http://site.example:81/", "//other.example",
		"http://site.example@other.example/", "http://user:pass@site.example/", "ftp://site.example/", "file:///etc/hosts",
	} {
		n := newNetwork(t, redirector)
		wantStatus(t, n.guarded(egress.Guard{}), "http://site.example/?to="+url.QueryEscape(target), http.StatusTemporaryRedirect)
		n.wantDials(t, public+":80")
	}
	wantStatus(t, newNetwork(t, redirector).guarded(egress.Guard{}), "http://site.example/?to=http://SITE.example:80/next", 200)
}

func TestEndlessRedirectsStop(t *testing.T) {
	t.Parallel()
	client := newNetwork(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) }).client()
	for _, doer := range []egress.Doer{client.For("test"), client.Guarded("test", egress.Guard{})} {
		if _, err := get(t, doer, "http://site.example/"); !errors.Is(err, egress.ErrRedirects) {
			t.Errorf("got %v", err)
		}
	}
}

func TestSizeIsBoundedAfterDecompression(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		_, _ = packed.Write(make([]byte, 100_000))
	})
	if _, err := get(t, n.guarded(egress.Guard{MaxBytes: 99_999}), "http://site.example/"); !errors.Is(err, egress.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	n.wantRecords(t, egress.Record{Host: "site.example", Purpose: "test", Sent: 1, Received: 99_999, Status: 200, Error: egress.ErrTooLarge.Error()})
	wantStatus(t, n.guarded(egress.Guard{MaxBytes: 100_000}), "http://site.example/", 200)
}

func TestTimeIsBoundedToTheLastByte(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
	for _, path := range []string{"/header", "/body"} {
		_, err := get(t, n.guarded(egress.Guard{Timeout: 100 * time.Millisecond}), "http://site.example"+path)
		if !errors.Is(err, context.DeadlineExceeded) || egress.FailureReason(err).Text != "timed out" || n.records[len(n.records)-1].Error != "timed out" {
			t.Errorf("%s: got %v, audited %+v", path, err, n.records)
		}
	}
}

func TestBehindAProxyWhatIsKnownToBePrivateIsRefused(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, redirector)
	n.resolve = func(name string) string {
		return map[string]string{"inside.example": "10.0.0.1", "site.example": public}[name]
	}
	config := n.config()
	config.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse("http://10.9.9.9:3128") }
	client := egress.New(config)
	doer := client.Guarded("test", egress.Guard{})
	for _, host := range []string{"inside.example", "10.0.0.1", "localhost", "intranet", "wiki.internal", "0x7f.1"} {
		wantRefused(t, doer, "http://"+host)
	}
	wantStatus(t, doer, "http://site.example/", 200)
	wantStatus(t, doer, "http://known-only-to-the-proxy.example/", 200)
	wantStatus(t, client.For("test"), "http://LocalHost:1/", 200)
	wantStatus(t, client.Guarded("test", egress.Guard{TypedURL: "http://127.0.0.2:1"}), "http://127.0.0.2:1/", 200)
	n.wantDials(t, "10.9.9.9:3128", "10.9.9.9:3128", "LocalHost:1", "127.0.0.2:1")
}
