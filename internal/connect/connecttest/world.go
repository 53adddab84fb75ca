// Package connecttest is what the fakes of outside services, and the tests of connections, share.
//
// A World stands for the internet: it serves the fakes over TLS under their real host
// names, and nothing else. So the product runs as it is, with no address changed for tests.
package connecttest

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/egress"
)

// Seen is a request that reached the World.
type Seen struct {
	Method, Host, Path string
	Query              url.Values
	Header             http.Header
	Body               string
}

// Fault answers one request in place of the fake, which it may call too.
type Fault func(w http.ResponseWriter, request *http.Request, fake http.Handler)

// Answer is a Fault that gives this reply. header holds names and values in turn.
func Answer(status int, body string, header ...string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// JSON writes a fake's reply.
func JSON(w http.ResponseWriter, status int, body any) {
	Answer(status, string(must(json.Marshal(body))))(w, nil, nil)
}

// Cut is a Fault that lets the fake do the work, and then breaks the connection without a reply.
func Cut(_ http.ResponseWriter, request *http.Request, fake http.Handler) {
	fake.ServeHTTP(httptest.NewRecorder(), request)
	panic(http.ErrAbortHandler)
}

type pending struct {
	match string
	fault Fault
}

// World serves fakes by host name. It is safe for concurrent use.
type World struct {
	secure, proxy *httptest.Server
	authority     *x509.Certificate
	key           *ecdsa.PrivateKey

	mu     sync.Mutex
	fakes  map[string]http.Handler
	faults []pending
	seen   []Seen
}

// NewWorld starts an empty World on loopback.
func NewWorld() *World {
	w := &World{fakes: map[string]http.Handler{}, key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	w.authority = w.issue(&x509.Certificate{Subject: pkix.Name{CommonName: "Test authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	w.secure = httptest.NewUnstartedServer(http.HandlerFunc(w.route))
	w.secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	var leaves sync.Map // a browser that lets a certificate pass expects the same one again
	w.secure.TLS = &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		leaf := w.issue(&x509.Certificate{Subject: pkix.Name{CommonName: hello.ServerName}, DNSNames: []string{hello.ServerName}})
		first, _ := leaves.LoadOrStore(hello.ServerName, leaf.Raw)
		return &tls.Certificate{Certificate: [][]byte{first.([]byte)}, PrivateKey: w.key}, nil
	}}
	w.secure.StartTLS()
	w.proxy = httptest.NewServer(http.HandlerFunc(w.tunnel))
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *World) issue(template *x509.Certificate) *x509.Certificate {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	signer := w.authority
	if signer == nil {
		signer = template
	}
	return must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, signer, w.key.Public(), w.key))))
}

// Close stops it.
func (w *World) Close() {
	w.proxy.Close()
	w.secure.CloseClientConnections()
	w.secure.Close()
}

// Serve lets a fake answer for hosts. Any other host gets 502.
func (w *World) Serve(fake http.Handler, hosts ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, host := range hosts {
		w.fakes[host] = fake
	}
}

// Next has faults answer, in turn, the next requests whose "METHOD host/path" holds match.
func (w *World) Next(match string, faults ...Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, fault := range faults {
		w.faults = append(w.faults, pending{match, fault})
	}
}

// Seen returns the requests so far whose "METHOD host/path" holds match.
func (w *World) Seen(match string) []Seen {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.seen), func(s Seen) bool { return !s.matches(match) })
}

func (s Seen) matches(match string) bool { return strings.Contains(s.Method+" "+s.Host+s.Path, match) }

func (w *World) route(out http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	seen := Seen{request.Method, request.Host, request.URL.Path, request.URL.Query(), request.Header.Clone(), string(body)}
	w.mu.Lock()
	w.seen = append(w.seen, seen)
	fake, fault := w.fakes[request.Host], Fault(nil)
	if i := slices.IndexFunc(w.faults, func(p pending) bool { return seen.matches(p.match) }); i >= 0 {
		fault = w.faults[i].fault
		w.faults = slices.Delete(w.faults, i, i+1)
	}
	w.mu.Unlock()
	switch {
	case fault != nil:
		fault(out, request, fake)
	case fake != nil:
		fake.ServeHTTP(out, request)
	default:
		http.Error(out, "no fake serves "+request.Host, http.StatusBadGateway)
	}
}

// tunnel is a proxy that leads every CONNECT to the fakes.
func (w *World) tunnel(out http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodConnect {
		http.Error(out, "only HTTPS is served", http.StatusBadGateway)
		return
	}
	far, err := w.dial(request.Context(), "tcp", request.Host)
	if err != nil {
		http.Error(out, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(out).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, buffered)
	}()
	_, _ = io.Copy(near, far)
}

// dial leads all but loopback addresses to the fakes.
func (w *World) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); host != "127.0.0.1" && host != "localhost" {
		address = w.secure.Listener.Addr().String()
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// Egress sets up Ambit's HTTP client to reach the World.
func (w *World) Egress() egress.Config {
	roots := x509.NewCertPool()
	roots.AddCert(w.authority)
	return egress.Config{Dial: w.dial, Roots: roots, Proxy: func(*url.URL) (*url.URL, error) { return nil, nil }}
}

// Browser returns a client that reaches the World and loopback, and follows redirects between them.
func (w *World) Browser() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: w.dial, TLSClientConfig: &tls.Config{RootCAs: w.Egress().Roots}, DisableKeepAlives: true}}
}

// ProxyURL is the HTTPS_PROXY through which another process reaches the World.
func (w *World) ProxyURL() string { return w.proxy.URL }

// Authority is the content of that process's SSL_CERT_FILE.
func (w *World) Authority() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.authority.Raw})
}
