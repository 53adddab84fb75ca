package browser

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"ambit/internal/egress"
	"ambit/internal/kept"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

type (
	args  = map[string]any
	pages = map[string]string
)

// fixture is a real browser in a real sandbox. The test's servers are both its localhost, through
// granted ports, and every outside host. The user allows each host but denied.example.
type fixture struct {
	testing.TB
	*Browser
	dir, local, secure string
	// last is the text of the latest result.
	last  string
	asked []string

	seenMutex sync.Mutex
	seen      []string
}

func newFixture(t testing.TB, content pages, environ ...string) *fixture {
	t.Helper()
	if test, isTest := t.(*testing.T); isTest {
		test.Parallel()
	}
	f := &fixture{TB: t, dir: testenv.Dir(t, nil)}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.seenMutex.Lock()
		f.seen = append(f.seen, r.Host+r.URL.RequestURI())
		f.seenMutex.Unlock()
		page, found := content[r.URL.Path]
		switch {
		case r.URL.Path == "/never":
			<-r.Context().Done()
		case !found:
			http.NotFound(w, r)
		case strings.HasPrefix(page, "redirect "):
			http.Redirect(w, r, strings.TrimPrefix(page, "redirect "), http.StatusFound)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = io.WriteString(w, strings.ReplaceAll(page, "LOCAL", f.local))
		}
	})
	server, secure := httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	var grants []string
	for _, each := range []*httptest.Server{server, secure} {
		t.Cleanup(each.Close)
		_, port, _ := net.SplitHostPort(each.Listener.Addr().String())
		grants = append(grants, "port:"+port)
	}
	f.local, f.secure = server.URL, secure.URL
	home := testenv.Dir(t, nil)
	environ = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}, environ...)
	box := sandbox.New(sandbox.Config{
		Workspace: f.dir, Home: filepath.Join(home, "ambit"), Environ: environ,
		Profile: func() (sandbox.Profile, error) { return sandbox.NewProfile(grants) },
	})
	texts := kept.New(filepath.Join(home, "ambit/kept"))
	f.Browser = New(Config{
		Sandbox: box, Environ: environ, Masker: redact.New([]byte("key")), Kept: texts, CheckWeb: func(context.Context) error { return nil },
		HTTP: egress.New(egress.Config{
			Audit: func(context.Context, egress.Record) {},
			Proxy: func(*url.URL) (*url.URL, error) { return nil, nil },
			Resolve: func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
			},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				if strings.HasSuffix(address, ":443") {
					return net.Dial("tcp", secure.Listener.Addr().String())
				}
				return net.Dial("tcp", server.Listener.Addr().String())
			},
		}),
	})
	// On a loaded machine, nothing but a test of a limit may reach one.
	f.timeouts.start *= 4
	f.timeouts.answer *= 4
	f.timeouts.load *= 4
	f.timeouts.requests *= 2
	t.Cleanup(func() {
		for _, err := range []error{f.Close(), box.Close(), texts.Close()} {
			if err != nil {
				t.Error(err)
			}
		}
	})
	if _, err := Program(t.Context(), box, environ); err != nil {
		testenv.Missing(t, err.Error())
	}
	return f
}

func (f *fixture) action(arguments args) (*tool.Action, error) {
	encoded, _ := json.Marshal(arguments)
	return f.Tool().Prepare(f.Context(), string(encoded))
}

// do makes a call, whose result must hold the texts. An error is a result here, as it is for a model.
func (f *fixture) do(arguments args, wanted ...string) (result tool.Result) {
	f.Helper()
	action, err := f.action(arguments)
	if err == nil {
		ctx, cancel := context.WithCancel(f.Context())
		defer cancel()
		result, err = action.Run(ctx, tool.Invocation{Ask: func(_ context.Context, _ string, effects tool.Effects) bool {
			f.asked = append(f.asked, effects.HostAccess.Host)
			return effects.HostAccess.Host != "denied.example"
		}})
	}
	if err != nil {
		result = tool.Result{IsError: true, Text: err.Error()}
	}
	f.last = result.Text
	for _, text := range wanted {
		if !strings.Contains(result.Text, text) {
			f.Fatalf("%v lacks %q:\n%.3000s", arguments, text, result.Text)
		}
	}
	return result
}

func (f *fixture) open(path string, wanted ...string) tool.Result {
	f.Helper()
	return f.do(args{"action": "open", "url": f.local + path}, wanted...)
}

// refs maps the names in the latest result to their refs.
func (f *fixture) refs() map[string]string {
	refs := map[string]string{}
	for _, match := range regexp.MustCompile(`"(.*)" \[(e\d+)\]`).FindAllStringSubmatch(f.last, -1) {
		refs[match[1]] = match[2]
	}
	return refs
}

func (f *fixture) click(ref string, wanted ...string) {
	f.Helper()
	f.do(args{"action": "click", "ref": ref}, wanted...)
}

func (f *fixture) lacks(unwanted ...string) {
	f.Helper()
	for _, text := range unwanted {
		if strings.Contains(f.last, text) {
			f.Errorf("%q is in:\n%.3000s", text, f.last)
		}
	}
}

// requests returns those that the server has had and that hold the text.
func (f *fixture) requests(text string) []string {
	f.seenMutex.Lock()
	defer f.seenMutex.Unlock()
	return slices.DeleteFunc(slices.Clone(f.seen), func(request string) bool { return !strings.Contains(request, text) })
}
