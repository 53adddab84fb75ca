package app

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"ambit/internal/event"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/browser"
	"ambit/internal/ondevice/hub"
	"ambit/internal/ondevice/llama"
	"ambit/internal/provider"
	"ambit/internal/provider/fit"
)

// openDevice sets up the models on this device. It reads and starts nothing.
func (a *App) openDevice() {
	client := a.HTTP()
	a.Models = ondevice.New(ondevice.Config{
		Dir: filepath.Join(a.Home, "models"), Memory: fit.Memory, FreeSpace: ondevice.FreeSpace,
		Hub:     hub.Client{HTTP: client.For("model download"), Endpoint: strings.TrimSpace(a.Getenv("HF_ENDPOINT")), Token: strings.TrimSpace(a.Getenv("HF_TOKEN"))},
		Changed: func() { a.Announce(event.TopicDevice) },
	})
	a.Providers.Device = a.Models
	a.Tabs = browser.New(func() { a.Announce(event.TopicHost) })
	a.llama = llama.New(llama.Config{Environ: a.Environ, Dir: filepath.Join(a.Home, "run"), Memory: fit.Memory})
}

// closeDevice stops the downloads and llama-server.
func (a *App) closeDevice() {
	a.Models.Close()
	a.llama.Close()
}

// RemoveModel takes a model off this device. Providers that had the model as their own are left without one.
func (a *App) RemoveModel(ctx context.Context, text string) (string, error) {
	if file, err := a.Models.Find(text); err == nil {
		a.llama.Release(file.Path) // Windows cannot delete a file that is loaded
	}
	name, err := a.Models.Remove(text)
	if err != nil {
		return name, err
	}
	saved, err := a.Store.Providers(ctx)
	for _, p := range saved {
		if provider.Protocol(p.Protocol).OnDevice() && p.Model == name {
			p.Model, p.ContextWindow = "", 0
			err = errors.Join(err, a.Store.SaveProvider(ctx, p))
		}
	}
	return name, err
}
