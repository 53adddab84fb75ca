package connecttest

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/egress"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/vault"
)

// Rig is a Manager for one service, with a real store and vault. Its sleeps only move its clock.
type Rig struct {
	*connect.Manager
	Config  connect.Config
	Service connect.Service
	// World is nil unless NewRig made it.
	World *World
	// Files are those of the conversation, by path.
	Files map[string]string
	// Zone is the machine's, if set.
	Zone *time.Location

	t     testing.TB
	slept atomic.Int64
}

// NewRig returns a Rig with an empty World.
func NewRig(t testing.TB, service connect.Service) *Rig {
	t.Helper()
	r := &Rig{Service: service, World: NewWorld(), t: t}
	t.Cleanup(r.World.Close)
	r.Config.Now = func() time.Time { return time.Now().Add(r.Slept()).In(cmp.Or(r.Zone, time.Local)) }
	r.Config.Sleep = func(ctx context.Context, d time.Duration) error {
		r.slept.Add(int64(d))
		return ctx.Err()
	}
	return r.open(r.World.Egress())
}

// LiveRig returns a Rig that reaches the real service. It skips the test unless each of the variables is set.
func LiveRig(t testing.TB, service connect.Service, variables ...string) *Rig {
	t.Helper()
	if slices.ContainsFunc(variables, func(name string) bool { return os.Getenv(name) == "" }) {
		t.Skipf("the live %s needs %s", service.Title, strings.Join(variables, ", "))
	}
	return (&Rig{Service: service, t: t}).open(egress.Config{})
}

// RigWith returns a Rig for a service whose servers the test runs itself.
func RigWith(t testing.TB, service connect.Service, reach egress.Config) *Rig {
	t.Helper()
	return (&Rig{Service: service, t: t}).open(reach)
}

const databaseFile = "ambit.db"

// emptyDatabase is made once: under the race detector, migrating takes longer than most tests.
var emptyDatabase = sync.OnceValue(func() []byte {
	dir := must(os.MkdirTemp("", "ambit-rig"))
	defer os.RemoveAll(dir)
	if err := must(store.Open(context.Background(), dir)).Close(); err != nil {
		panic(err)
	}
	return must(os.ReadFile(filepath.Join(dir, databaseFile)))
})

func (r *Rig) open(reach egress.Config) *Rig {
	r.t.Helper()
	c := &r.Config
	c.Services, c.Home, c.HTTP = []connect.Service{r.Service}, r.t.TempDir(), egress.New(reach)
	c.Vault = vault.Open(vault.Config{Dir: c.Home, WorkFactor: 2, Passphrase: func(context.Context, bool) (string, error) { return "test passphrase", nil }})
	err := os.WriteFile(filepath.Join(c.Home, databaseFile), emptyDatabase(), 0o600)
	if err != nil {
		r.t.Fatal(err)
	}
	if c.Store, err = store.Open(r.t.Context(), c.Home); err != nil {
		r.t.Fatal(err)
	}
	r.Manager = connect.New(*c)
	r.t.Cleanup(func() {
		r.Close()
		c.HTTP.Close()
		c.Store.Close()
	})
	return r
}

// Slept returns how long the Manager has waited so far.
func (r *Rig) Slept() time.Duration { return time.Duration(r.slept.Load()) }

// Advance moves the Manager's clock.
func (r *Rig) Advance(d time.Duration) { r.slept.Add(int64(d)) }

// Try connects the service, visiting the sign-in page if there is one. A device's code goes along as ?user_code.
func (r *Rig) Try(choice connect.Choice) error {
	signIn, err := r.Connect(r.t.Context(), r.Service, choice)
	if err != nil {
		return err
	}
	if page := signIn.URL; page != "" {
		if signIn.Code != "" {
			page += "?user_code=" + signIn.Code
		}
		response, err := r.World.Browser().Get(page)
		if err != nil {
			return err
		}
		if response.Body.Close(); response.StatusCode != 200 {
			r.t.Fatalf("the sign-in page gave %s", response.Status)
		}
	}
	return signIn.Wait(r.t.Context())
}

// SignIn is Try that must succeed.
func (r *Rig) SignIn(method string, values connect.Values) {
	r.t.Helper()
	if err := r.Try(connect.Choice{Method: method, Values: values}); err != nil {
		r.t.Fatal(err)
	}
}

// Tools returns what a conversation would be offered.
func (r *Rig) Tools() []*tool.Tool {
	r.t.Helper()
	tools, err := r.Manager.Tools(r.t.Context(), r.Config.HTTP, redact.New(nil))
	if err != nil {
		r.t.Fatal(err)
	}
	connect.WithFiles(tools, func(_ context.Context, name string, _ int64) (tool.File, error) {
		content, found := r.Files[name]
		if !found {
			return tool.File{}, os.ErrNotExist
		}
		return tool.File{Path: name, Content: []byte(content)}, nil
	})
	return tools
}

// Args are the arguments of a call.
type Args map[string]any

// Prepare prepares a call.
func (r *Rig) Prepare(name string, args Args) (*tool.Action, error) {
	r.t.Helper()
	tools := r.Tools()
	i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name })
	if i < 0 {
		r.t.Fatalf("the tool %s is not offered", name)
	}
	if args == nil {
		args = Args{}
	}
	return tools[i].Prepare(r.t.Context(), string(must(json.Marshal(args))))
}

// Run prepares a call and runs it, as if it were allowed.
func (r *Rig) Run(name string, args Args) (tool.Result, error) {
	r.t.Helper()
	action, err := r.Prepare(name, args)
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(r.t.Context(), tool.Invocation{})
}

// Text runs a call that must succeed and whose text must hold each of wanted, and returns the text.
func (r *Rig) Text(name string, args Args, wanted ...string) string {
	r.t.Helper()
	result, err := r.Run(name, args)
	if err != nil {
		r.t.Fatalf("%s: %v", name, err)
	}
	r.holds(name, result.Text, wanted)
	return result.Text
}

// Fails runs a call that must fail with an error that holds each of wanted, and returns the error.
func (r *Rig) Fails(name string, args Args, wanted ...string) error {
	r.t.Helper()
	result, err := r.Run(name, args)
	if err == nil {
		r.t.Fatalf("%s did not fail: %s", name, result.Text)
	}
	r.holds(name, err.Error(), wanted)
	return err
}

func (r *Rig) holds(name, text string, wanted []string) {
	r.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			r.t.Errorf("%s lacks %q in:\n%s", name, want, text)
		}
	}
}

// Fetched returns the path of something that test/specs/fetch provides, such as gmail.json.
func Fetched(t testing.TB, name string) string {
	t.Helper()
	root := must(os.Getwd())
	for _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil && root != filepath.Dir(root); _, err = os.Stat(filepath.Join(root, "go.mod")) {
		root = filepath.Dir(root)
	}
	path := filepath.Join(root, ".cache", "specs", name)
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, name+", which test/specs/fetch provides")
	}
	return path
}
