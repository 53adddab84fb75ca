package sandbox

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ambit/internal/proc"
)

// firstProxyPort lies above the ports that Linux hands out by itself. A command nearly always
// gets this very one, so that its variables stay the same and do not spoil a build cache.
const firstProxyPort = 61080

// proxyUser is the name that goes with ProxyPort.Password.
const proxyUser = "ambit"

// ProxyPort is where the proxy variables of one command lead. Its owner serves it, and closes it.
type ProxyPort struct {
	net.Listener
	// User and Password are set where the port is on the host's loopback, which others can reach.
	User, Password string

	port    int
	release func()
}

// Close may be called more than once.
func (p *ProxyPort) Close() error {
	defer p.release()
	if p.Listener == nil {
		return nil
	}
	return p.Listener.Close()
}

// newProxyPort listens on the host's loopback. For a private one it only picks a number, on which the helper will listen.
func (s *Sandbox) newProxyPort(private bool, granted []int) (*ProxyPort, error) {
	if !private {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("open a port for the proxy: %w", err)
		}
		return &ProxyPort{Listener: listener, User: proxyUser, Password: rand.Text(), port: listener.Addr().(*net.TCPAddr).Port, release: func() {}}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	port := firstProxyPort
	for slices.Contains(s.proxyPorts, port) || slices.Contains(granted, port) {
		port++
	}
	s.proxyPorts = append(s.proxyPorts, port)
	return &ProxyPort{port: port, release: sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.proxyPorts = slices.DeleteFunc(s.proxyPorts, func(other int) bool { return other == port })
	})}, nil
}

// adopt takes the socket that the helper sent, if it did, and reports whether the port can be served.
func (p *ProxyPort) adopt(socket *os.File) bool {
	if socket != nil {
		defer socket.Close()
		p.Listener, _ = net.FileListener(socket) // without one, the command has no network
	}
	return p.Listener != nil
}

// withProxy returns env with the variables that lead tools to the port.
func (p *ProxyPort) withProxy(env []string) []string {
	const local = "localhost,127.0.0.1,::1,0.0.0.0,.localhost"
	port := strconv.Itoa(p.port)
	address := url.URL{Scheme: "http", Host: "127.0.0.1:" + port}
	if p.Password != "" {
		address.User = url.UserPassword(p.User, p.Password)
	}
	pairs := []string{"no_proxy=" + local, "NO_PROXY=" + local}
	// Yarn ignores the usual variables, and npm and Cargo put their settings files before them.
	for name := range strings.FieldsSeq(`http_proxy https_proxy HTTP_PROXY HTTPS_PROXY
		npm_config_proxy npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY CARGO_HTTP_PROXY`) {
		pairs = append(pairs, name+"="+address.String())
	}
	// Java reads no proxy variable, and announces JAVA_TOOL_OPTIONS at each start.
	var options strings.Builder
	for _, scheme := range []string{"http", "https"} {
		fmt.Fprintf(&options, " -D%[1]s.proxyHost=127.0.0.1 -D%[1]s.proxyPort=%[2]s", scheme, port)
		if p.Password != "" {
			fmt.Fprintf(&options, " -D%[1]s.proxyUser=%[2]s -D%[1]s.proxyPassword=%[3]s", scheme, p.User, p.Password)
		}
	}
	java := options.String()
	const maven = " -Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true"
	pairs = append(pairs,
		"MAVEN_OPTS="+strings.TrimSpace(proc.Getenv(env, "MAVEN_OPTS")+java+maven),
		"GRADLE_OPTS="+strings.TrimSpace(proc.Getenv(env, "GRADLE_OPTS")+java))
	return proc.SetEnv(env, pairs...)
}
