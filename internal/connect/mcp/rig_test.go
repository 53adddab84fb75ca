package mcp

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/document"
	"ambit/internal/egress"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
	"ambit/internal/vault"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	document.Main()
	mcptest.Main()
	os.Exit(m.Run())
}

// secret looks like nothing that a pattern would find.
const secret = "plain0dummy0value0123"

type texts = map[string]string

// rig is a Manager with a trusted workspace.
type rig struct {
	*testing.T
	m   *Manager
	dir string
	// changed is nudged at each change of state.
	changed chan struct{}
}

func newRig(t *testing.T, adjust ...func(*Config)) *rig {
	t.Parallel()
	r := &rig{T: t, dir: testenv.Dir(t, nil), changed: make(chan struct{}, 1)}
	home := testenv.Dir(t, nil)
	records, err := store.Open(t.Context(), home)
	r.must(err)
	r.must(records.SaveTrust(t.Context(), store.Trust{Workspace: r.dir, Approval: "ask"}))
	config := Config{
		Store: records, Home: home, HTTP: egress.New(egress.Config{}), Changed: func() { nudge(r.changed) },
		Vault:   vault.Open(vault.Config{Dir: home, WorkFactor: 2, Passphrase: func(context.Context, bool) (string, error) { return "open", nil }}),
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t, nil), "AMBIT_TOKEN=own-token", "VENDOR_KEY=vendor0key0123456", "CITY=Oslo"},
		Secrets: []string{"vendor0key0123456"},
	}
	for _, change := range adjust {
		change(&config)
	}
	r.m = New(config)
	t.Cleanup(func() {
		r.m.Close()
		r.must(records.Close())
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) child(kind string, more ...string) Definition {
	argv := mcptest.Argv(r, kind, more...)
	return Definition{Command: argv[0], Args: argv[1:]}
}

func (r *rig) server(name string) Server {
	r.Helper()
	s, err := r.m.Server(r.Context(), r.dir, name)
	r.must(err)
	return s
}

func (r *rig) add(name string, d Definition) Server {
	r.Helper()
	r.must(r.m.Save(r.Context(), name, d))
	return r.server(name)
}

// declare writes a .mcp.json with the one server "s", and trusts that if asked to.
func (r *rig) declare(d Definition, trust bool) Server {
	const name = "s"
	r.Helper()
	file, err := json.Marshal(map[string]any{"mcpServers": map[string]Definition{name: d}})
	r.must(err)
	testenv.Write(r, r.dir, texts{File: string(file)})
	if s := r.server(name); trust {
		r.must(r.m.Trust(r.Context(), s, s.Hash))
	}
	return r.server(name)
}

func withText(text string) []byte {
	arguments, _ := json.Marshal(texts{"text": text})
	return arguments
}

// call returns what a tool said, or why it could not.
func (r *rig) call(s Server, name, text string) string {
	result, err := r.m.Call(r.Context(), s, name, withText(text), redact.New(nil))
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

func (r *rig) tools() (all []*tool.Tool, names []string) {
	r.Helper()
	all, further, err := r.m.Tools(r.Context(), r.dir, redact.New(nil))
	r.must(err)
	all = append(all, finder.New(further...)...)
	for _, t := range all {
		names = append(names, t.Name)
	}
	return all, names
}

// use runs one of a conversation's tools as the loop would.
func (r *rig) use(name, arguments string) (tool.Result, tool.Effects) {
	r.Helper()
	all, names := r.tools()
	i := slices.Index(names, name)
	if i < 0 {
		r.Fatalf("%s is not among %v", name, names)
	}
	action, err := all[i].Prepare(r.Context(), arguments)
	r.must(err)
	result, err := action.Run(r.Context(), tool.Invocation{})
	r.must(err)
	return result, action.Effects
}

func (r *rig) until(holds func() bool) {
	for !holds() {
		<-r.changed
	}
}

func (r *rig) has(text string, wanted ...string) {
	r.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			r.Errorf("missing %q in: %.1500s", want, text)
		}
	}
}

func (r *rig) lacks(text string, unwanted ...string) {
	r.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			r.Errorf("found %q in: %.1500s", bad, text)
		}
	}
}

func (r *rig) is(name string, want State) Server {
	r.Helper()
	s := r.server(name)
	if s.State != want {
		r.Errorf("%s is %+v, want %s", name, s.Status, want)
	}
	return s
}

func (r *rig) storedNowhere(text string) {
	r.Helper()
	entries, err := os.ReadDir(r.m.config.Home)
	r.must(err)
	for _, entry := range entries {
		if !entry.IsDir() && strings.Contains(testenv.Read(r, r.m.config.Home, entry.Name()), text) {
			r.Errorf("%s holds the secret", entry.Name())
		}
	}
}
