package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/vault"
)

// The kinds of a Manager's errors.
var (
	ErrUnknown      = errors.New("there is no such connection")
	ErrNotConnected = errors.New("it is not connected")
	ErrInvalid      = errors.New("the connection's settings are not valid")
	ErrNoSignIn     = msg.New("connect.no_sign_in", "no sign-in is under way; begin one again").Wrapping(ErrNotConnected)
	// ErrChanged says that another tab or process got in between.
	ErrChanged = msg.New("connect.changed", "the connection was changed meanwhile. Check it, and try again")
	// ErrOnlyCopy refuses to lose a key that has no backup.
	ErrOnlyCopy = errors.New("the key has no backup")
)

// Config is what a Manager works with.
type Config struct {
	Services []Service
	Store    *store.Store
	Vault    *vault.Vault
	// Home is Ambit's data folder.
	Home string
	// HTTP makes the requests that belong to no conversation.
	HTTP *egress.Client
	// Relay, if set, returns the relay that the user has chosen, or nil.
	Relay func(context.Context) Relay
	// Changed, if set, is called when a connection's state changes by itself.
	Changed func()
	// Now and Sleep are the real clock's if nil.
	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error
}

// Manager keeps the user's connections. Several, in any processes, may share a data folder.
type Manager struct {
	config Config
	limits limits
	caches sync.Map

	mu sync.Mutex
	// signIns holds each service's latest sign-in, under way or ended.
	signIns map[string]*SignIn
}

// New returns a Manager. It reads nothing.
func New(config Config) *Manager {
	if config.Relay == nil {
		config.Relay = func(context.Context) Relay { return nil }
	}
	if config.Changed == nil {
		config.Changed = func() {}
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Sleep == nil {
		config.Sleep = sleep
	}
	return &Manager{config: config, signIns: map[string]*SignIn{}}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close gives up the sign-ins under way.
func (m *Manager) Close() {
	for _, name := range m.signingIn() {
		m.CancelSignIn(name)
	}
}

// Services lists the services that can be connected.
func (m *Manager) Services() []Service { return m.config.Services }

// Service returns the one of that name, which may be a further account's, or ErrUnknown.
func (m *Manager) Service(name string) (Service, error) {
	var names []string
	kind, label, _ := strings.Cut(name, labelSeparator)
	for _, service := range m.config.Services {
		if strings.EqualFold(service.Name, kind) {
			return service.labelled(label)
		}
		names = append(names, service.Name)
	}
	return Service{}, msg.New("connect.unknown", "there is no connection {name:.40q}; there are {names}", name, names).Wrapping(ErrUnknown)
}

// Saved returns a service's connection, or ErrNotConnected.
func (m *Manager) Saved(ctx context.Context, service Service) (store.Connection, error) {
	saved, err := m.config.Store.Connection(ctx, service.Name)
	if errors.Is(err, store.ErrNotFound) {
		err = msg.New("connect.not_connected", "{service} is not connected. The Connections page or `ambit connect {name}` connects it", service.Title, service.Name).Wrapping(ErrNotConnected)
	}
	return saved, err
}

// State says how a saved connection stands.
func State(c store.Connection) string {
	switch {
	case c.Disabled:
		return "off"
	case c.NeedsSignIn:
		return "needs_sign_in"
	}
	return "connected"
}

// enabled returns a Client for a connection that is switched on.
func (m *Manager) enabled(ctx context.Context, service Service, http *egress.Client, masker *redact.Masker) (*Client, error) {
	saved, err := m.Saved(ctx, service)
	if err != nil {
		return nil, err
	} else if saved.Disabled {
		return nil, msg.New("connect.switched_off", "the connection to {service} is switched off. The Connections page or `ambit connect on {name}` switches it on", service.Title, service.Name).Wrapping(ErrNotConnected)
	}
	return m.client(service, saved, http, masker), nil
}

// Tools returns what the enabled connections give a conversation. It opens neither the vault nor a connection.
func (m *Manager) Tools(ctx context.Context, http *egress.Client, masker *redact.Masker) (tools []*tool.Tool, _ error) {
	all, err := m.config.Store.Connections(ctx)
	for _, service := range m.config.Services {
		accounts := slices.DeleteFunc(slices.Clone(all), func(c store.Connection) bool { return c.Disabled || !service.isKindOf(c) })
		if len(accounts) == 0 {
			continue
		}
		for _, t := range service.Tools() {
			t.Connection = service.Name
			var bound []accountTool
			for _, c := range accounts {
				account, invalid := service.labelled(labelOf(c))
				open := func(ctx context.Context) (*Client, error) { return m.enabled(ctx, account, http, masker) }
				if invalid == nil && (!t.Writes() || !c.ReadOnly) {
					bound = append(bound, accountTool{t.bind(t.Spec, open), c})
				}
			}
			if len(bound) > 0 && len(accounts) > 1 {
				tools = append(tools, chooseAccount(bound))
			} else if len(bound) > 0 {
				tools = append(tools, bound[0].Tool)
			}
		}
	}
	return tools, err
}

// Version changes whenever Tools would give other tools.
func (m *Manager) Version(ctx context.Context) (version string) {
	all, _ := m.config.Store.Connections(ctx) // Tools reports a failure
	for _, c := range all {
		if !c.Disabled {
			version += fmt.Sprint(c.Name, c.ReadOnly, c.Account.Name)
		}
	}
	return version
}

// Trigger returns the trigger of that name and its service, or ErrUnknown.
func (m *Manager) Trigger(name string) (Service, Trigger, error) {
	var names []string
	kind, label, _ := strings.Cut(name, labelSeparator)
	for _, service := range m.config.Services {
		for i, trigger := range service.Triggers {
			if trigger.Name == kind {
				account, err := service.labelled(label)
				return account, account.Triggers[i], err
			}
			names = append(names, trigger.Name)
		}
	}
	return Service{}, Trigger{}, msg.New("connect.unknown_trigger", "no connection has the trigger {name:.40q}; there are {names}", name, names).Wrapping(ErrUnknown)
}

// Poll asks for what a trigger has seen since a time. The items' texts are masked, and cut to a page.
func (m *Manager) Poll(ctx context.Context, name, query string, since time.Time) ([]Item, error) {
	service, trigger, err := m.Trigger(name)
	if err != nil {
		return nil, err
	}
	c, err := m.enabled(ctx, service, m.config.HTTP, redact.New(nil))
	if err != nil {
		return nil, err
	}
	items, err := trigger.Poll(ctx, c, query, since)
	for i, item := range items {
		items[i].Load = func(ctx context.Context) (string, error) {
			text, err := item.Load(ctx)
			if err != nil {
				return "", err
			}
			result, err := page(c.masker.Mask(strings.ToValidUTF8(text, "\uFFFD")), nil)
			return result.Text, err
		}
	}
	return items, err
}
