package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/app"
	"ambit/internal/modeltest"
	"ambit/internal/ondevice/devicetest"
	"ambit/internal/proc/sandbox"
	"ambit/internal/server/guard"
	"ambit/internal/testenv"
	"ambit/internal/vault"
)

const (
	testToken = "dummy-token-0123456789"
	dummyKey  = "plain0dummy0value0123"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	devicetest.Main()
	os.Exit(m.Run())
}

type (
	object = map[string]any
	texts  = map[string]string
	turn   = modeltest.Turn
)

// workbench is the whole app, served in this process, with a repository and a fake model service.
type workbench struct {
	*testing.T
	app   *app.App
	model *modeltest.Server
	// base is the URL without a final slash, and link the sign-in link.
	base, link, dir string
	// names are replaced in paths, bodies and expectations.
	names texts
}

func newWorkbench(t *testing.T, content texts, environ ...string) *workbench {
	t.Helper()
	w := &workbench{T: t, model: modeltest.New(t), dir: testenv.Repo(t, content)}
	environ = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t, nil), "AMBIT_HOME=" + testenv.Dir(t, nil), "AMBIT_TOKEN=" + testToken, "AMBIT_DISCOVER="}, environ...)
	var err error
	w.app, err = app.Open(t.Context(), app.Config{Version: "test", Environ: environ, Vault: quickVault})
	w.must(err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	w.must(err)
	site, err := guard.NewSite(listener.Addr().(*net.TCPAddr).AddrPort(), guard.Exposure{})
	w.must(err)
	passes := &guard.Tokens{Store: w.app.Store, Fixed: testToken, Now: time.Now}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- Serve(ctx, listener, Config{App: w.app, Site: site, Tokens: passes}) }()
	t.Cleanup(func() {
		stop()
		w.must(errors.Join(<-served, w.app.Close()))
	})
	w.base = site.URL
	w.link, err = passes.Link(t.Context(), site.URL)
	w.must(err)
	w.names = texts{"DIR": w.dir, "WS": "workspace=" + url.QueryEscape(w.dir), "MODELS": w.model.URL("chat"), "KEY": dummyKey}
	return w
}

// quickVault has no keyring, and takes next to no time over a passphrase.
func quickVault(config vault.Config) *vault.Vault {
	config.WorkFactor = 10
	return vault.Open(config)
}

// ready is newWorkbench with a provider, and the repository trusted.
func ready(t *testing.T, approval string, content texts, turns ...turn) *workbench {
	t.Helper()
	w := newWorkbench(t, content)
	w.model.Add(turns...)
	w.play(
		row{"PUT /providers/fake", `{"protocol":"chat","base_url":"$MODELS","model":"test-model"}`, nil},
		row{"PUT /workspaces/trust?$WS", `{"approval":"` + approval + `"}`, nil},
	)
	return w
}

func (w *workbench) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workbench) expand(text string, inJSON bool) string {
	for name, value := range w.names {
		if inJSON {
			value = strings.ReplaceAll(value, `\`, `\\`)
		}
		text = strings.ReplaceAll(text, "$"+name, value)
	}
	return text
}

// request makes a request, given as "METHOD /path", that has the token.
func (w *workbench) request(route, body string) *http.Request {
	method, path, _ := strings.Cut(w.expand(route, false), " ")
	request, err := http.NewRequestWithContext(w.Context(), method, w.base+"/api/v1"+path, strings.NewReader(w.expand(body, true)))
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+testToken)
	request.Header.Set("Content-Type", "application/json")
	return request
}

type answer struct {
	gjson.Result
	status int
	header http.Header
	text   string
}

func (w *workbench) do(request *http.Request) answer {
	w.Helper()
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	w.must(err)
	if bytes.Contains(body, []byte(dummyKey)) {
		w.Errorf("%s %s gave away a key: %.500s", request.Method, request.URL.Path, body)
	}
	if refusal := gjson.ParseBytes(body); refusal.Get("code").Exists() && response.StatusCode >= http.StatusBadRequest && !coded(refusal.Get("message_msg")) {
		w.Errorf("%s %s is refused in words that have no code, so they cannot be translated: %.500s", request.Method, request.URL.Path, body)
	}
	return answer{gjson.ParseBytes(body), response.StatusCode, response.Header, string(body)}
}

// coded reports whether a message has a code of its own, and not only a cause that has one.
func coded(message gjson.Result) bool {
	return !slices.Contains([]string{"", "wrapped"}, message.Get("code").Str)
}

// row is a request, and the values that its answer has at some gjson paths. It succeeds unless a code is among them.
type row struct {
	route, body string
	want        texts
}

func fails(code string) texts { return texts{"code": code} }

func (w *workbench) play(rows ...row) (last answer) {
	w.Helper()
	for _, r := range rows {
		last = w.do(w.request(r.route, r.body))
		if (last.status >= http.StatusBadRequest) != (r.want["code"] != "") {
			w.Fatalf("%s: status %d: %.500s", r.route, last.status, last.text)
		}
		for path, want := range r.want {
			if got := last.Get(path).String(); got != w.expand(want, false) {
				w.Errorf("%s: %s is %.300q, want %q, in %.500s", r.route, path, got, w.expand(want, false), last.text)
			}
		}
	}
	return last
}

// watcher reads the event stream.
type watcher struct {
	*workbench
	lines *bufio.Reader
	close func() error
}

func (w *workbench) open(query string) watcher {
	w.Helper()
	response, err := http.DefaultClient.Do(w.request("GET /events"+query, ""))
	w.must(err)
	w.Cleanup(func() { response.Body.Close() })
	return watcher{w, bufio.NewReader(response.Body), response.Body.Close}
}

// watch returns a stream that misses nothing from now on.
func (w *workbench) watch() watcher {
	w.Helper()
	stream := w.open("")
	stream.until("changed")
	return stream
}

func (s watcher) next() (gjson.Result, error) {
	for {
		line, err := s.lines.ReadString('\n')
		if data, ok := strings.CutPrefix(line, "data: "); ok || err != nil {
			return gjson.Parse(data), err
		}
	}
}

// until returns the next event of a type, or the next status with that state.
func (s watcher) until(kind string) gjson.Result {
	s.Helper()
	for {
		e, err := s.next()
		s.must(err)
		if e.Get("type").Str == kind || e.Get("data.state").Str == kind {
			return e
		}
	}
}

// start begins a conversation in the repository, which becomes $ID.
func (w *workbench) start(text string) {
	w.Helper()
	w.names["ID"] = w.play(row{"POST /conversations", fmt.Sprintf(`{"workspace":"$DIR","message":{"text":%q}}`, text), nil}).Get("id").Str
}

// say sends a message to $ID and waits for its run to end. It returns the message's event.
func (s watcher) say(text string) gjson.Result {
	s.Helper()
	if s.names["ID"] == "" {
		s.start(text)
	} else {
		s.play(row{"POST /conversations/$ID/messages", encode(object{"text": text}), nil})
	}
	message := s.until("user_message")
	s.until("idle")
	return message
}

func (w *workbench) has(want texts) {
	w.Helper()
	for name, content := range want {
		if got, _ := os.ReadFile(w.dir + "/" + name); string(got) != content {
			w.Errorf("%s holds %q, want %q", name, got, content)
		}
	}
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func calling(tool string, arguments object) turn {
	return turn{Calls: []modeltest.Call{{Name: tool, Args: arguments}}}
}

func writing(path, content string) turn {
	return calling("write_file", object{"path": path, "content": content})
}
