package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/browser"
	"ambit/internal/ondevice/hub"
	"ambit/internal/ondevice/llama"
	"ambit/internal/proc/sandbox"
	"ambit/internal/provider"
	"ambit/internal/provider/fit"
	"ambit/internal/server/api"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

// openDevice sets up the models on this device. It reads and starts nothing.
func (a *app) openDevice() {
	client := a.client(func(request *event.Request) { _ = a.store.AppendAudit(context.Background(), request) })
	a.models = ondevice.New(ondevice.Config{
		Dir: filepath.Join(a.home, "models"), Memory: fit.Memory, FreeSpace: ondevice.FreeSpace,
		Hub:     hub.Client{HTTP: client.For("model download"), Endpoint: strings.TrimSpace(a.getenv("HF_ENDPOINT")), Token: strings.TrimSpace(a.getenv("HF_TOKEN"))},
		Changed: func() { a.announce(api.TopicDevice) },
	})
	a.providers.Device = a.models
	a.tabs = browser.New(func() { a.announce(api.TopicHost) })
	a.runner = llama.New(llama.Config{Environ: a.environ, Dir: filepath.Join(a.home, "run"), Memory: fit.Memory})
}

// closeDevice stops the downloads and llama-server.
func (a *app) closeDevice() {
	a.models.Close()
	a.runner.Close()
}

// drive opens a model with the driver or the runtime that suits it.
func (b *bench) drive(reach provider.Endpoint, info llm.ModelInfo) (llm.Model, error) {
	if !reach.Protocol.OnDevice() {
		return provider.Open(reach.For(info), provider.Options{HTTP: b.http.For("model"), Model: info.ID, ContextWindow: info.ContextWindow, Facts: info})
	}
	file, err := b.app.models.Find(info.ID)
	switch {
	case err != nil:
		return nil, err
	case reach.Protocol == provider.Local:
		return b.app.runner.Open(file, info.ContextWindow)
	case b.app.watchers.Load() == nil:
		return nil, browser.ErrNoWorkbench
	}
	if _, err := b.app.models.Describe(provider.Browser, info.ID); err != nil {
		return nil, err
	}
	return b.app.tabs.Open(file, info.ContextWindow)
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

// RemoveModel implements server.Machine. Providers that had the model as their own are left without one.
func (a *app) RemoveModel(ctx context.Context, text string) (string, error) {
	if file, err := a.models.Find(text); err == nil {
		a.runner.Release(file.Path) // Windows cannot delete a file that is loaded
	}
	name, err := a.models.Remove(text)
	if err != nil {
		return name, err
	}
	saved, err := a.store.Providers(ctx)
	for _, p := range saved {
		if provider.Protocol(p.Protocol).OnDevice() && p.Model == name {
			p.Model, p.ContextWindow = "", 0
			err = errors.Join(err, a.store.SaveProvider(ctx, p))
		}
	}
	return name, err
}

// deviceFindings makes no request and starts nothing.
func (a *app) deviceFindings() []sandbox.Finding {
	program := sandbox.Finding{Name: "llama-server", Detail: "not on PATH, so the provider local does not work; no other needs it", Fix: llama.InstallCommand(a.environ)}
	if path, err := llama.Find(a.environ); err == nil {
		program = sandbox.Finding{Name: program.Name, OK: true, Detail: path}
	}
	models, err := a.models.Models()
	library := sandbox.Finding{Name: "on-device models", OK: err == nil}
	library.Detail = fmt.Sprintf("%s, with %s of memory (`ambit models list`)", terminal.Count(len(models), "model"), ondevice.Size(a.models.Memory()))
	if err != nil {
		library.Detail = err.Error()
	}
	findings := []sandbox.Finding{program, library}
	for _, model := range models {
		if model.Problem != nil {
			findings = append(findings, sandbox.Finding{Name: model.Name, Detail: model.Problem.Error(), Fix: "ambit models remove " + model.Name})
		}
	}
	return findings
}

// checkDeviceModel is checkModel for a provider that runs its model on this device.
func (a *app) checkDeviceModel(ctx context.Context, p store.Provider) sandbox.Finding {
	choice := event.ModelChoice{Provider: p.Name}
	if _, err := a.providers.Choose(ctx, &choice, event.ModelChoice{}); err != nil {
		return sandbox.Finding{Name: "model", Detail: err.Error()}
	}
	return sandbox.Finding{Name: "model", OK: true, Detail: fmt.Sprintf("%s on this device (%s), with a context of %d tokens", choice.Model, p.Protocol, a.providers.ContextWindow(ctx, choice))}
}
