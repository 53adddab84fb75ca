package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/agent/textcall"
	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/ondevice/browser"
	"ambit/internal/prompt"
	"ambit/internal/provider"
	"ambit/internal/session"
	"ambit/internal/small"
	"ambit/internal/store"
)

// ErrNoPrice refuses a budget in money for a model whose price is unknown.
var ErrNoPrice = msg.New("app.no_price", "a budget in money needs the model's price")

func noPrice(choice event.ModelChoice) error {
	return msg.New("app.set_price", "{cause}. Set it in the settings, or with: ambit price set {provider} {model} --input DOLLARS --output DOLLARS", ErrNoPrice, choice.Provider, choice.Model)
}

// ChooseModel fills in what a choice leaves open. If the model is to be held to a budget in money, it must have a price.
func (a *App) ChooseModel(ctx context.Context, choice *event.ModelChoice, needsPrice bool) error {
	if _, err := a.Providers.Choose(ctx, choice, event.ModelChoice{}); err != nil {
		return err
	}
	if needsPrice && a.Providers.Facts(ctx, *choice).Price == nil {
		return noPrice(*choice)
	}
	return nil
}

// modelSource is the App whose providers and models this one uses.
func (a *App) modelSource() *App { return cmp.Or(a.parent, a) }

// setup prepares a run with a model, and with the extensions as they are now.
func (rt *toolRuntime) setup(ctx context.Context, choice event.ModelChoice) (session.Setup, error) {
	source, http := rt.app.modelSource(), rt.http
	if source != rt.app {
		http = source.HTTP() // what leaves the machine belongs in the user's own audit trail
	}
	found, err := source.Providers.Choose(ctx, &choice, event.ModelChoice{})
	if err != nil {
		return session.Setup{}, err
	}
	saved, err := source.Store.Providers(ctx)
	if err != nil {
		return session.Setup{}, err
	}
	target, err := source.Providers.InWorkspace(rt.workspace).Unlock(ctx, found)
	if err != nil {
		return session.Setup{}, err
	}
	settings, err := rt.app.Store.Settings(ctx)
	if err != nil {
		return session.Setup{}, err
	}
	isGateway := target.BaseURL != "" && target.BaseURL == settings.SearchGateway
	relayToken, _ := source.Providers.RelayTokenFor(ctx, target.BaseURL) // unlocking the endpoint has reported a failure
	setup := session.Setup{
		Context:          prompt.RunContext{Now: time.Now(), Zone: rt.app.ZoneName(), Workspace: rt.workspace, Trusted: rt.trusted},
		Sandbox:          rt.level,
		ProviderSearches: !settings.ProviderSearchOff && (target.OffersSearch() || isGateway),
		SavedProvider:    slices.ContainsFunc(saved, func(p store.Provider) bool { return p.Name == found.Name && p.BaseURL == found.BaseURL }),
		Secrets:          slices.Concat(source.Providers.Secrets(), target.Secrets(), []string{relayToken}),
		OpenModel: func(ctx context.Context, name string) (session.Model, error) {
			if name == "" || name == choice.Model {
				return source.openModel(ctx, http, target, choice)
			}
			return source.openModel(ctx, http, target, event.ModelChoice{Provider: choice.Provider, BaseURL: choice.BaseURL, Model: name})
		},
	}
	if setup.Model, err = setup.OpenModel(ctx, ""); err != nil {
		return setup, err
	}
	rt.secrets.Store(new(slices.DeleteFunc(slices.Clone(setup.Secrets), func(secret string) bool { return secret == "" })))
	if rt.scratch {
		setup.Context.Scratch = rt.folder.Dir()
	} else if rt.folder != nil {
		setup.Context.Added, setup.Context.Writable = rt.folder.Added(), rt.folder.Writable()
	}
	err = rt.loadExtensions(ctx, &setup)
	return setup, err
}

// ZoneName returns the IANA name of the machine's time zone, or nothing where the system does not give it.
func (a *App) ZoneName() string {
	name := strings.TrimPrefix(a.Getenv("TZ"), ":")
	if name == "" || filepath.IsAbs(name) {
		target, _ := os.Readlink(cmp.Or(name, "/etc/localtime")) // it need not be a link
		_, name, _ = strings.Cut(target, "zoneinfo/")
	}
	if _, err := time.LoadLocation(name); err != nil {
		return ""
	}
	return name
}

// openModel opens a model, with its context size and price as far as they are known.
func (a *App) openModel(ctx context.Context, http *egress.Client, target provider.Endpoint, choice event.ModelChoice) (session.Model, error) {
	info := a.Providers.Describe(ctx, target, choice)
	choice.ContextWindow = info.ContextWindow
	driver, err := a.openDriver(http, target, info)
	if err != nil {
		return session.Model{}, err
	}
	opened := adapt(session.Model{Driver: driver, Choice: choice}, target, info)
	if info.Price != nil {
		opened.Price = info.Price.Cost
	}
	if choice.MaxOutput > 0 {
		opened.Driver = bounded{opened.Driver, choice.MaxOutput}
	}
	return opened, nil
}

// openDriver opens a model with the protocol or the local runtime that suits it.
func (a *App) openDriver(http *egress.Client, target provider.Endpoint, info llm.ModelInfo) (llm.Model, error) {
	if !target.Protocol.OnDevice() {
		return provider.Open(target.For(info), provider.Options{HTTP: http.For("model"), Model: info.ID, ContextWindow: info.ContextWindow, Facts: info})
	}
	file, err := a.Models.Find(info.ID)
	switch {
	case err != nil:
		return nil, err
	case target.Protocol == provider.Local:
		return a.llama.Open(file, info.ContextWindow)
	case !a.workbench.Load():
		return nil, browser.ErrNoWorkbench
	}
	if _, err := a.Models.Describe(provider.Browser, info.ID); err != nil {
		return nil, err
	}
	return a.Tabs.Open(file, info.ContextWindow)
}

// adapt chooses small-model mode for an opened model, and makes up for a chat template without tools.
func adapt(opened session.Model, target provider.Endpoint, info llm.ModelInfo) session.Model {
	opened.Small = small.Enabled(opened.Choice.SmallModel, info.ContextWindow, info.Parameters)
	if opened.Small {
		opened.Driver = small.Bounded(opened.Driver)
		opened.Guided = target.TakesSchema(info)
	}
	switch {
	case opened.Guided:
	case info.NoTools && opened.Small:
		opened.Driver = small.WithExamples(textcall.Describe(opened.Driver))
	case info.NoTools:
		opened.Driver = textcall.Describe(opened.Driver)
	case opened.Small:
		opened.Driver = textcall.Recognise(opened.Driver)
	}
	return opened
}

// bounded holds every reply to the user's limit.
type bounded struct {
	llm.Model
	tokens int
}

func (b bounded) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	request.MaxOutputTokens = b.tokens
	return b.Model.Stream(ctx, request, emit)
}
