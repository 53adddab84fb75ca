// Package app is Ambit's application core. It opens the data folder, assembles models, tools
// and extensions, and is the only way to start a run. So a rule that is kept here holds in
// the terminal, the workbench, editors, goals, automations and evaluations alike.
//
// A client takes a conversation, and makes runs in it:
//
//	h, err := a.Conversation(ctx, record, app.Client{Publish: show, Approver: user})
//	defer h.Close()
//	message, err := a.Compose(ctx, record.Workspace, text, attachments)
//	end, err := h.Run(ctx, app.Request{Message: &message})
//
// Send does the same in the background, for a caller that follows the run with Subscribe.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"ambit/internal/connect"
	"ambit/internal/connect/mcp"
	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/browser"
	"ambit/internal/ondevice/llama"
	"ambit/internal/proc"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/vault"
)

// Config says how to open an App.
type Config struct {
	Version string
	Environ []string
	// Home is the data folder. By default, Environ names it.
	Home string
	// UserHome, if set, is where the user's own extensions are looked for, in place of $HOME.
	UserHome string
	// AskPassphrase, if set, asks a person for the vault's passphrase.
	AskPassphrase func(context.Context, vault.Prompt) (string, error)
	// HoldVault lets a typed passphrase unlock the vault for the whole login. The program must call vault.Main.
	HoldVault bool
	// VaultNotice, if set, is told when that fails.
	VaultNotice func(*msg.Message)
	// Notice, if set, is told what had to be repaired after a crash.
	Notice func(*msg.Message)
	// Services replaces the list of what can be connected.
	Services []connect.Service
	// ScheduleTool, if set, makes the tool with which a conversation's model manages automations, which lie above this package.
	ScheduleTool func(a *App, conversation string) *tool.Tool
	// Vault opens the vault. By default it uses the system's keyring.
	Vault func(vault.Config) *vault.Vault
}

// App is an open data folder. It is safe for concurrent use, also beside other processes.
type App struct {
	Version string
	Environ []string
	// Home is the real path of the data folder.
	Home      string
	Store     *store.Store
	Providers endpoint.Registry
	// Models are those on this device, and Tabs the browser tabs that can run one.
	Models *ondevice.Library
	Tabs   *browser.Bridge
	// MCP and Connections make their managers at first use.
	MCP         func() *mcp.Manager
	Connections func() *connect.Manager

	config Config
	llama  *llama.Runner
	// parent, if set, lends its models, and hidden lists paths that commands cannot see. See Isolated.
	parent *App
	hidden []string

	broker *session.Broker
	// workbench says that this process serves the workbench.
	workbench atomic.Bool
	// life ends with StopRuns, and all runs with it.
	life     context.Context
	end      context.CancelCauseFunc
	watching sync.Once
	watcher  sync.WaitGroup
	// used wakes a watcher that is at rest.
	used chan struct{}

	mutex sync.Mutex
	live  map[string]*liveConversation
	// updating keeps two changes to a conversation's settings from undoing each other.
	updating sync.Mutex
}

// Open opens the data folder. It starts no process and makes no request.
func Open(ctx context.Context, config Config) (*App, error) {
	home, err := dataFolder(config)
	if err != nil {
		return nil, fmt.Errorf("cannot find a folder for Ambit's data; set AMBIT_HOME: %w", err)
	}
	a := &App{Version: config.Version, Environ: config.Environ, config: config, live: map[string]*liveConversation{}, used: make(chan struct{}, 1)}
	if a.Store, err = store.Open(ctx, home); err != nil {
		return nil, err
	}
	if a.Home, err = filepath.EvalSymlinks(home); err != nil {
		return nil, errors.Join(err, a.Store.Close())
	}
	secrets, err := a.openVault()
	if err != nil {
		return nil, errors.Join(err, a.Store.Close())
	}
	a.Providers = endpoint.Registry{
		Store: a.Store, Vault: secrets, Environ: a.Environ, CatalogFile: filepath.Join(a.Home, "models.tsv"),
		PublicHosts: sync.OnceValue(publicHosts), Dir: filepath.Join(a.Home, "providers"), Tokens: new(endpoint.TokenCache),
	}
	a.openDevice()
	a.MCP, a.Connections = sync.OnceValue(a.newMCP), sync.OnceValue(a.newConnections)
	a.broker = session.NewBroker(a.Store)
	a.life, a.end = context.WithCancelCause(context.Background())
	return a, nil
}

// Exists reports whether there is a data folder, so that Open would not create one.
func Exists(config Config) bool {
	home, err := dataFolder(config)
	return err == nil && store.Exists(home)
}

// Isolated opens an empty App in the folder home, which has nothing of the user's but their
// models. Its commands see neither the user's data folder nor the hidden paths.
func (a *App) Isolated(ctx context.Context, home string, hidden []string) (*App, error) {
	isolated, err := Open(ctx, Config{Version: a.Version, Environ: a.Environ, Home: home, UserHome: home, Notice: a.config.Notice})
	if err != nil {
		return nil, err
	}
	isolated.parent, isolated.hidden = a, append([]string{a.Home}, hidden...)
	isolated.Providers.Tokens = a.Providers.Tokens
	return isolated, nil
}

// Close stops all runs and all that Ambit started, and closes the data folder.
func (a *App) Close() error {
	err := a.StopRuns()
	a.MCP().Close()
	a.Connections().Close()
	a.closeDevice()
	return errors.Join(err, a.Store.Close())
}

// Getenv returns a variable of the environment that the App was opened with.
func (a *App) Getenv(name string) string { return proc.Getenv(a.Environ, name) }

// UserHome returns the user's home folder, or nothing if they have none.
func (a *App) UserHome() string {
	if home := cmp.Or(a.config.UserHome, a.Getenv("HOME")); home != "" {
		return home
	}
	home, _ := os.UserHomeDir()
	return home
}

func dataFolder(config Config) (string, error) {
	if home := cmp.Or(config.Home, proc.Getenv(config.Environ, "AMBIT_HOME")); home != "" {
		return filepath.Abs(home)
	}
	base, err := proc.Getenv(config.Environ, "XDG_DATA_HOME"), error(nil)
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

// HTTP returns an outbound client for requests that belong to no conversation. They go into the audit trail.
func (a *App) HTTP() *egress.Client { return a.Providers.Client(a.auditRequest) }

// auditRequest ignores a failure: the answer matters more than its line in the trail.
func (a *App) auditRequest(ctx context.Context, r egress.Record) {
	_ = a.Store.AppendAudit(context.WithoutCancel(ctx), (*event.Request)(&r))
}
