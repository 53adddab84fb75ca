package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"

	"ambit/internal/connect"
	"ambit/internal/connect/mcp"
	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/browser"
	"ambit/internal/ondevice/llama"
	"ambit/internal/proc"
	"ambit/internal/server"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/vault"
)

// app is what every command works with.
type app struct {
	environ  []string
	out, err *terminal.Screen
	// console is nil when there is nobody to ask.
	console *terminal.Console
	// parsed says that the command line was understood.
	parsed bool
	// access holds the flags of a command that reaches a model.
	access accessOptions

	home string
	// userHome, if set, is where the user's own extensions are looked for, in place of $HOME.
	userHome  string
	store     *store.Store
	vault     *vault.Vault
	providers endpoint.Registry
	models    *ondevice.Library
	runner    *llama.Runner
	tabs      *browser.Bridge
	// servers and connections make their managers at first use.
	servers     func() *mcp.Manager
	connections func() *connect.Manager
	// watchers is the workbench's hub, if one runs here.
	watchers atomic.Pointer[session.Hub]
}

func newApp() *app {
	environ := os.Environ()
	a := &app{environ: environ, out: terminal.NewScreen(os.Stdout, environ), err: terminal.NewScreen(os.Stderr, environ)}
	a.console = terminal.OpenConsole(os.Stdin, os.Stderr, a.err, environ)
	return a
}

func (a *app) open(ctx context.Context) error {
	var err error
	if a.home, err = a.dataFolder(); err != nil {
		return fmt.Errorf("cannot find a folder for Ambit's data; set AMBIT_HOME: %w", err)
	}
	if a.store, err = store.Open(ctx, a.home); err != nil {
		return err
	}
	if a.home, err = filepath.EvalSymlinks(a.home); err != nil {
		return errors.Join(err, a.store.Close())
	}
	a.vault = vault.Open(vault.Config{Dir: a.home, Passphrase: a.passphrase, Keyring: vault.SystemKeyring()})
	a.providers = endpoint.Registry{
		Store: a.store, Vault: a.vault, Environ: a.environ, CatalogFile: filepath.Join(a.home, "models.tsv"), PublicHosts: sync.OnceValue(publicHosts),
		Dir: filepath.Join(a.home, "providers"), Tokens: new(endpoint.TokenCache),
	}
	a.openDevice()
	a.servers, a.connections = sync.OnceValue(a.newServers), sync.OnceValue(a.newConnections)
	return nil
}

func (a *app) close() error {
	a.servers().Close()
	a.connections().Close()
	a.closeDevice()
	return a.store.Close()
}

// announce tells the workbench's tabs to read something again.
func (a *app) announce(topic api.Topic) {
	if hub := a.watchers.Load(); hub != nil {
		hub.Announce("", &event.Changed{Topic: string(topic)})
	}
}

func (a *app) flush() {
	a.out.Flush()
	a.err.Flush()
}

func (a *app) getenv(name string) string { return proc.Getenv(a.environ, name) }

func (a *app) dataFolder() (string, error) {
	if home := cmp.Or(a.home, a.getenv("AMBIT_HOME")); home != "" {
		return filepath.Abs(home)
	}
	base, err := a.getenv("XDG_DATA_HOME"), error(nil)
	switch {
	case runtime.GOOS == "windows":
		base, err = os.UserCacheDir() // %LocalAppData%, which does not roam
	case runtime.GOOS == "darwin":
		base, err = os.UserConfigDir()
	case !filepath.IsAbs(base):
		base, err = os.UserHomeDir()
		base = filepath.Join(base, ".local", "share")
	}
	return filepath.Join(base, "ambit"), err
}

func (a *app) passphrase(ctx context.Context, creating bool) (string, error) {
	if passphrase := cmp.Or(server.Passphrase(ctx), a.getenv("AMBIT_PASSPHRASE")); passphrase != "" {
		return passphrase, nil
	}
	if line := a.getenv("AMBIT_PASSPHRASE_COMMAND"); line != "" {
		return vault.PassphraseFromCommand(ctx, line, a.environ)
	}
	if a.console == nil {
		return "", errors.New("it needs a passphrase: set AMBIT_PASSPHRASE or AMBIT_PASSPHRASE_COMMAND, or give it in a terminal or the workbench")
	}
	if !creating {
		return a.console.Secret(ctx, "Vault passphrase:")
	}
	a.console.Screen.Line("There is no OS keyring here, so keys are encrypted with a passphrase of your choice.")
	for {
		first, err := a.console.Secret(ctx, "New passphrase:")
		if err != nil {
			return "", err
		}
		again, err := a.console.Secret(ctx, "The same again:")
		if err != nil || first == again && first != "" {
			return first, err
		}
		a.console.Screen.Line("They must be the same, and not empty.")
	}
}

// client returns the outbound HTTP client, which tells record of each request.
func (a *app) client(record func(*event.Request)) *egress.Client {
	return a.providers.Client(func(_ context.Context, r egress.Record) { record((*event.Request)(&r)) })
}

// table prints rows in columns under a heading, or the sentence empty if there are none.
func (a *app) table(empty string, heading []string, rows [][]string) {
	if len(rows) == 0 {
		a.err.Line(empty)
		return
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{heading}, rows...) {
		for i, cell := range row {
			row[i] = terminal.Name(cell)
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	columns.Flush()
	a.out.Line(strings.TrimSuffix(text.String(), "\n"))
}
