//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github/githubtest"
	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

const relayToken = "plain0relay0token0123"

// teamRelay is a running `ambit relay`, which alone can reach the World.
type teamRelay struct {
	*connecttest.World
	url, home string
	process   *exec.Cmd
	log       bytes.Buffer
	// direct is the user's own way out, which leads nowhere.
	direct *site
}

func (u *user) startRelay() *teamRelay {
	u.Helper()
	r := &teamRelay{World: connecttest.NewWorld(), home: testenv.Dir(u, nil), process: u.command("relay", "--listen", "127.0.0.1:0")}
	u.Cleanup(r.Close)
	model, _ := url.Parse(strings.TrimSuffix(u.model.URL("chat"), "/v1"))
	r.Serve(httputil.NewSingleHostReverseProxy(model), "api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com")
	r.direct = serve(u.T, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	u.env = append(u.env, "HTTPS_PROXY="+r.direct.URL, "HTTP_PROXY="+r.direct.URL)
	r.process.Dir, r.process.Stderr = r.home, &r.log
	r.process.Env = []string{
		"HOME=" + r.home, "AMBIT_RELAY_TOKEN=" + relayToken, "GITHUB_CLIENT_ID=" + connecttest.ClientID, "GITHUB_CLIENT_SECRET=" + connecttest.ClientSecret,
		"HTTPS_PROXY=" + r.ProxyURL(), "SSL_CERT_FILE=" + filepath.Join(testenv.Dir(u, files{"authority.pem": string(r.Authority())}), "authority.pem"),
	}
	out, err := r.process.StdoutPipe()
	if err == nil {
		err = r.process.Start()
	}
	if err != nil {
		u.Fatal(err)
	}
	u.Cleanup(func() { _ = r.process.Wait() }) // the test's context has killed it
	line, _ := bufio.NewReader(out).ReadString('\n')
	r.url = strings.TrimSpace(line)
	return r
}

// stop checks that the relay ends well, has kept and logged nothing, and was never gone round.
func (r *teamRelay) stop(u *user, private ...string) {
	u.Helper()
	if r.process.Process.Signal(syscall.SIGTERM) != nil || r.process.Wait() != nil {
		u.Errorf("the relay did not end well: %s", &r.log)
	}
	if kept, _ := os.ReadDir(r.home); len(kept) > 0 || len(r.direct.requests()) > 0 {
		u.Errorf("the relay kept %v, and the app went to %v itself", kept, r.direct.requests())
	}
	lacks(u.T, r.log.String(), append(private, relayToken, dummyKey, "?")...)
}

// needOwnAuthority skips a test where a process cannot be given a certificate authority.
func needOwnAuthority(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS does not read SSL_CERT_FILE")
	}
}

func TestModelsGoThroughARelayAndNeverRoundIt(t *testing.T) {
	needOwnAuthority(t)
	u := newUser(t, files{"notes.txt": "noted " + relayToken}, say("first answer"), say("second answer"), calls(argv("env"), read("notes.txt")), say("third answer"))
	u.model.RequireKey(dummyKey)
	r := u.startRelay()
	u.pipe("wrong", "relay", "use", r.url).want(1, "nothing was saved", "does not accept the token")
	u.ambit("relay", "use", r.url).want(2, "AMBIT_RELAY_TOKEN")
	u.ambit("relay", "test").want(0, "No relay")
	u.env = append(u.env, "AMBIT_RELAY_TOKEN="+relayToken)
	u.ambit("relay", "use", r.url).want(0, r.url, "OAuth apps that it offers: github", "is refused until")

	for _, vendor := range []struct{ name, host, answer string }{{"openai", "api.openai.com", "first"}, {"gemini", "generativelanguage.googleapis.com", "second"}, {"anthropic", "api.anthropic.com", "third"}} {
		u.ambit("models", "--provider", vendor.name).want(0, modeltest.Model)
		u.ambit("run", "--provider", vendor.name, "--model", modeltest.Model, "--trust", "--sandbox", "off", "--allow", "unsandboxed:env", "--allow", "run:env", "a private prompt").want(0, vendor.answer+" answer")
		u.ambit("audit").want(0, vendor.host)
	}
	u.results("PATH=", "noted ")
	lacks(t, fmt.Sprint(u.lastRequest().Results), relayToken, "AMBIT_RELAY_TOKEN")
	u.ambit("run", "--provider", "openrouter", "--model", "any", "hello").want(1, "openrouter.ai", "AMBIT_RELAY_ALLOWED_HOSTS")

	r.stop(u, "private prompt", "first answer", modeltest.Model)
	u.ambit("models", "--provider", "openai").want(1, "relay", r.url)
	u.storedNowhere(relayToken)
	u.unset("AMBIT_RELAY_TOKEN")
	u.ambit("doctor").want(0, "no  relay: there is no token")
	if len(r.direct.requests()) > 0 {
		t.Errorf("with the relay down, the app went to %v", r.direct.requests())
	}
	u.ambit("relay", "off").want(0, "No relay")
	if u.ambit("models", "--provider", "openai").want(1); len(r.direct.requests()) != 1 {
		t.Errorf("with the relay off, the app went to %v", r.direct.requests())
	}
}

func TestSigningInThroughARelayFromATerminal(t *testing.T) {
	needOwnAuthority(t)
	u := newUser(t, files{"notes.txt": "noted " + relayToken}, calls(read("notes.txt")), say("Read."))
	u.withVault("open sesame")
	r, github := u.startRelay(), githubtest.New()
	r.Serve(github, githubtest.Hosts()...)
	u.pipe(relayToken+"\n", "relay", "use", r.url).want(0)

	s := u.terminal("connect", "github", "--method", "relay", "--set", "host=")
	s.expect("Sign in at:", "paste the text")
	_, ticket, _ := strings.Cut(s.shown, r.url)
	browser := r.Browser()
	browser.Jar, _ = cookiejar.New(nil)
	response, err := browser.Get(r.url + strings.Fields(ticket)[0])
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	before, _, _ := strings.Cut(string(page), "</textarea>")
	s.keys(before[strings.LastIndex(before, ">")+1:]+"\r").expect("connected").end(0, 0)

	first := github.Issuer.Live()[0]
	github.Issuer.Expire()
	u.ambit("connect", "test", "github").want(0, "connected")
	u.ambit("run", "--provider", "openai", "--model", modeltest.Model, "--trust", "go").want(0, "Read.")
	u.results("noted ")
	lacks(t, u.lastRequest().Results[0].Text, relayToken)
	u.storedNowhere(relayToken)
	lacks(t, string(page)+s.shown, first.Access, first.Refresh)
	r.stop(u, first.Access, first.Refresh, connecttest.ClientSecret)
	u.ambit("relay", "off").want(0)
	u.ambit("connect", "github", "--guide").want(0, "personal-access-tokens")
}

func TestARelayRefusesToStartUnprotected(t *testing.T) {
	u := newUser(t, nil)
	u.ambit("relay").want(2, "AMBIT_RELAY_TOKEN")
	u.env = append(u.env, "AMBIT_RELAY_TOKEN=short")
	u.ambit("relay", "--listen", "0.0.0.0:0").want(2, "--tls-cert")
	u.ambit("relay", "--listen", "127.0.0.1:0", "--proxy", "https://relay.example.com").want(2, "at least 16 characters")
	if kept, _ := os.ReadDir(u.home); len(kept) > 0 {
		t.Errorf("it made %v", kept)
	}
}
