package endpoint

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/catalog"
	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/provider"
	"ambit/internal/provider/wire"
	"ambit/internal/store"
)

// probeTimeout is how long a service on this machine has to list its models.
const probeTimeout = 2 * time.Second

// ListingError is a provider's failure to list its models.
type ListingError struct{ error }

func (e ListingError) Unwrap() error { return e.error }

// Models asks a provider for its models, and keeps what it tells of them.
func (r Registry) Models(ctx context.Context, p store.Provider) ([]llm.ModelInfo, error) {
	if runtime := provider.Protocol(p.Protocol); runtime.OnDevice() {
		return r.Device.Offered(runtime)
	}
	reach, err := r.Unlock(ctx, p)
	if err != nil {
		return nil, err
	}
	return r.list(ctx, reach)
}

func (r Registry) list(ctx context.Context, reach provider.Endpoint) ([]llm.ModelInfo, error) {
	return r.learn(ctx, reach.BaseURL, func(client egress.Doer) ([]llm.ModelInfo, error) { return provider.ListModels(ctx, reach, client) })
}

// learn keeps what ask finds out about an endpoint's models, also if its time has run out by then.
func (r Registry) learn(ctx context.Context, baseURL string, ask func(egress.Doer) ([]llm.ModelInfo, error)) ([]llm.ModelInfo, error) {
	var (
		models []llm.ModelInfo
		err    error
	)
	auditErr := r.audited(func(client *egress.Client) { models, err = ask(client.For("model list")) })
	if err != nil {
		return nil, ListingError{err}
	}
	return models, errors.Join(auditErr, r.Store.SaveModelInfo(context.WithoutCancel(ctx), baseURL, models))
}

// audited calls use with a client whose requests go into the audit trail, and returns the failure to record one.
func (r Registry) audited(use func(*egress.Client)) (auditErr error) {
	var mutex sync.Mutex
	client := r.Client(func(ctx context.Context, record egress.Record) {
		mutex.Lock()
		defer mutex.Unlock()
		auditErr = errors.Join(auditErr, r.Store.AppendAudit(ctx, (*event.Request)(&record)))
	})
	defer client.Close()
	use(client)
	return auditErr
}

// Local is a model service on this machine.
type Local struct {
	provider.Preset
	Models []llm.ModelInfo
}

// Discover asks the services that usually run on this machine for their models,
// without any key, and returns those that answer.
func (r Registry) Discover(ctx context.Context) []Local {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	candidates := r.candidates()
	found := make([]Local, len(candidates))
	var probes sync.WaitGroup
	for i, preset := range candidates {
		probes.Go(func() {
			if models, err := r.list(ctx, provider.Endpoint{Protocol: preset.Protocol, BaseURL: preset.BaseURL}); err == nil {
				found[i] = Local{preset, models}
			}
		})
	}
	probes.Wait()
	return slices.DeleteFunc(found, func(local Local) bool { return local.Name == "" })
}

// candidates returns the usual services or, if AMBIT_DISCOVER is set, the loopback URLs that it lists.
func (r Registry) candidates() []provider.Preset {
	for _, pair := range slices.Backward(r.Environ) {
		if list, ok := strings.CutPrefix(pair, "AMBIT_DISCOVER="); ok {
			return listed(list)
		}
	}
	return usualServers()
}

func usualServers() []provider.Preset {
	return slices.DeleteFunc(provider.Presets(), func(preset provider.Preset) bool {
		return !slices.Contains([]string{"ollama", "lmstudio", "llamacpp"}, preset.Name)
	})
}

func listed(list string) (presets []provider.Preset) {
	for base := range strings.SplitSeq(list, ",") {
		base, _, _ = provider.CheckURL(base) // empty if it cannot be used
		if parsed, err := url.Parse(base); err == nil && wire.Loopback(parsed.Hostname()) {
			presets = append(presets, provider.Preset{Name: "local-" + parsed.Port(), Protocol: provider.Chat, BaseURL: base})
		}
	}
	return presets
}

// KnownModels names a provider's models without a request or a key: its default, those that it
// last listed, and the table's. A name may come twice, and a source that cannot be read is left out.
func (r Registry) KnownModels(ctx context.Context, p store.Provider) (names []string) {
	if p.Model != "" {
		names = append(names, p.Model)
	}
	if runtime := provider.Protocol(p.Protocol); runtime.OnDevice() {
		offered, _ := r.Device.Offered(runtime)
		for _, model := range offered {
			names = append(names, model.ID)
		}
		return names
	}
	listed, _ := r.Store.ListedModels(ctx, p.BaseURL)
	return slices.Concat(names, listed, catalog.Open(r.CatalogFile).IDs(p.BaseURL))
}
