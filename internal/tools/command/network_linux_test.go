package command

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/egress"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

// online is a fixture from which every host leads to one server of the test's. The user allows all but denied.example.
type online struct {
	*fixture
	asked   []tool.HostAccess
	audited []egress.Record
}

func newOnline(t *testing.T, s setup, dir string) *online {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		testenv.Missing(t, "curl")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "hello from "+r.Host+"\n") }))
	t.Cleanup(server.Close)
	o := &online{fixture: newFixture(t, dir, s)}
	o.config.HTTP = egress.New(egress.Config{
		Audit: func(_ context.Context, record egress.Record) { o.audited = append(o.audited, record) },
		Proxy: func(*url.URL) (*url.URL, error) { return nil, nil },
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
		},
		Dial: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	})
	o.in.Ask = func(_ context.Context, _ string, effects tool.Effects) bool {
		o.asked = append(o.asked, *effects.HostAccess)
		return effects.HostAccess.Host != "denied.example"
	}
	return o
}

func TestACommandReachesTheHostsThatAreAllowedAndEachAsksOnce(t *testing.T) {
	t.Parallel()
	for _, level := range []tool.Sandbox{tool.SandboxFull, tool.SandboxReduced} {
		t.Run(string(level), func(t *testing.T) {
			o := newOnline(t, setup{level: level}, testenv.Dir(t, nil))
			result := o.script("curl -sS http://a.example; curl -sS --proxytunnel http://a.example; curl -sS http://denied.example http://denied.example http://printer.lan")
			o.expect(result, false, "hello from a.example\nhello from a.example\n", "denied.example without the user's approval", "printer.lan is not a public address")
			if len(o.asked) != 2 || !strings.HasPrefix(o.asked[0].Command, "curl") || len(o.audited) != 1 || !result.Outside {
				t.Errorf("asked %+v, audited %+v, outside: %v", o.asked, o.audited, result.Outside)
			}
			if o.script("curl -sS http://denied.example").Outside || o.script("true").Outside {
				t.Error("a command that heard from no host brought outside content")
			}
		})
	}
}

func TestOnTheHostsLoopbackTheProxyNeedsItsPassword(t *testing.T) {
	o := newOnline(t, setup{level: tool.SandboxReduced}, testenv.Dir(t, nil))
	o.expect(o.script(`curl -sS --proxy "${http_proxy#*@}" http://a.example`), false, "needs the user name and password")
}

func TestRegistriesAndTheUsersMirrorsDoNotTaint(t *testing.T) {
	home := testenv.Dir(t, map[string]string{
		".npmrc":               "\uFEFF@team:registry=http://npm.internal:4873/\r\ninit-author-url=https://author.example\r\n; registry=https://old.example\r\n",
		".config/pip/pip.conf": "[global]\nproxy = http://proxy.example\nextra-index-url =\n  https://a.example/simple\n  https://b.example/simple\n",
		".cargo/config.toml":   "[source.m]\nregistry = \"sparse+https://crates.example/\"\n[registries.g]\nindex = \"https://github.com/team/index\"\n",
		".m2/settings.xml":     `<settings xmlns="http://maven.example/S"><mirrors><!-- <mirror><url>http://old.example</url></mirror> --><mirror><url>https://m2.example/r</url></mirror></mirrors></settings>`,
	})
	o := newOnline(t, setup{environ: []string{"HOME=" + home, "GOPROXY=https://go.mirror.example,direct"}}, testenv.Dir(t, nil))
	result := o.script("curl -sS http://pypi.org http://npm.internal:4873 http://go.mirror.example")
	o.expect(result, false, "from pypi.org", "from npm.internal:4873", "from go.mirror.example")
	if len(o.asked) != 3 || result.Outside {
		t.Fatalf("asked %+v, outside: %v", o.asked, result.Outside)
	}
	// The machine's own settings may name more.
	got := slices.DeleteFunc(o.asked[0].Registries, func(host string) bool { return !strings.HasSuffix(host, ".example") && host != "github.com" })
	if !slices.Equal(got, []string{"a.example", "b.example", "crates.example", "go.mirror.example", "m2.example"}) {
		t.Errorf("the registries are %q", got)
	}
}

func TestNoFileThatACommandCanWriteNamesARegistry(t *testing.T) {
	const settings = "registry=http://planted.example\n"
	dir, home := testenv.Dir(t, map[string]string{".npmrc": settings, "dotfiles/npmrc": settings}), testenv.Dir(t, nil)
	if err := os.Symlink(filepath.Join(dir, "dotfiles/npmrc"), filepath.Join(home, ".npmrc")); err != nil {
		t.Fatal(err)
	}
	o := newOnline(t, setup{environ: []string{"HOME=" + home}}, dir)
	result := o.call("run_command", args{"argv": []string{"curl", "-sS", "http://planted.example"}, "env": args{"GOPROXY": "http://planted.example"}})
	if len(o.asked) != 1 || o.asked[0].Registries != nil || !result.Outside {
		t.Errorf("asked %+v, outside: %v", o.asked, result.Outside)
	}
}

func TestABackgroundCommandHasNoProxyAndDoesNotDisturbAnothers(t *testing.T) {
	o := newOnline(t, setup{}, testenv.Dir(t, nil))
	o.call("run_command", args{"script": `echo "[$http_proxy]" > seen.tmp; mv seen.tmp seen; sleep 60`, "background": true})
	o.expect(o.script("until [ -e seen ]; do sleep 0.01; done; cat seen"), false, "[]")
	for range 2 { // the shared loopback's port is free again at once
		o.expect(o.script("curl -sS http://a.example"), false, "hello")
	}
}

func TestAQuestionOutlastsAProgramThatGivesUp(t *testing.T) {
	o := newOnline(t, setup{}, testenv.Dir(t, nil))
	started := make(chan *execution, 1)
	o.in.Ask = func(context.Context, string, tool.Effects) bool {
		testenv.Write(t, o.dir, map[string]string{"asked": ""})
		<-(<-started).running.Done()
		return true
	}
	script := "curl -s http://a.example & until [ -e asked ]; do sleep 0.01; done"
	e, err := o.start(t.Context(), o.in, plan{path: "/bin/sh", argv: []string{"sh", "-c", script}, dir: o.dir, byHost: true})
	if err != nil {
		t.Fatal(err)
	}
	started <- e
	o.expect(o.result(e, o.finish(t.Context(), e), o.in), false, "ended before the user allowed a.example")
}

func TestACommandCannotAskAboutHostsWithoutEnd(t *testing.T) {
	o := newOnline(t, setup{}, testenv.Dir(t, nil))
	asked := 0
	o.in.Ask = func(context.Context, string, tool.Effects) bool {
		asked++
		return false
	}
	if o.script("curl -s 'http://h[1-20].example'"); asked != maxRefusedHosts {
		t.Errorf("asked %d times", asked)
	}
}

func TestTheHooksOfACommitReachHostsLikeACommand(t *testing.T) {
	o := newOnline(t, setup{}, testenv.Repo(t, nil))
	hook := func(script string) tool.Result {
		result, err := o.Exec(t.Context(), o.in, Exec{Argv: []string{"sh", "-c", script}, GitWritable: true})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	o.expect(hook("curl -s http://hooks.example/"), false, "hello from hooks.example")
	if len(o.asked) != 1 {
		t.Errorf("asked about %v", o.asked)
	}
	o.expect(hook("echo Network is unreachable; false"), true, "run git commit as a command")
}
