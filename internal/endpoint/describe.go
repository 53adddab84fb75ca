package endpoint

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/provider"
	"ambit/internal/provider/wire"
	"ambit/internal/store"
)

const (
	// describeTimeout is how long a run waits to hear about its model.
	describeTimeout = 5 * time.Second
	// otherServer is kept as the Server of a model that is on none of the known ones.
	otherServer = "other"
)

// Device is the models on this device. Runtime is a protocol that is OnDevice.
type Device interface {
	Offered(runtime provider.Protocol) ([]llm.ModelInfo, error)
	// Describe takes a model's name or file. The ID that it returns means the same model from any folder.
	Describe(runtime provider.Protocol, model string) (llm.ModelInfo, error)
}

// ContextWindow returns the working window of a chosen model, or zero. It makes no request.
func (r Registry) ContextWindow(ctx context.Context, choice event.ModelChoice) int {
	return r.Facts(ctx, choice).WorkingWindow()
}

// forRun returns a chosen model's facts, with the working window as its size.
func (r Registry) forRun(ctx context.Context, choice event.ModelChoice) llm.ModelInfo {
	facts := r.Facts(ctx, choice)
	facts.ContextWindow = facts.WorkingWindow()
	return facts.ModelInfo
}

// Describe returns what a run needs to know of a chosen model. A model server on this machine is asked each time, since
// it may have been started anew with other settings. A size in the choice stands, unless it is only what was learnt before.
func (r Registry) Describe(ctx context.Context, reach provider.Endpoint, choice event.ModelChoice) llm.ModelInfo {
	p, err := r.Find(ctx, choice.Provider, choice.BaseURL)
	if err != nil {
		return llm.ModelInfo{ID: choice.Model, ContextWindow: choice.ContextWindow}
	}
	before, _ := r.Store.Model(ctx, p.BaseURL, choice.Model) // a run can do without
	if !r.mayBeLocalServer(ctx, p, before) {
		return r.forRun(ctx, choice)
	}
	limited, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	// If the server is down, the run's own request will say so.
	_, _ = r.learn(ctx, p.BaseURL, func(client egress.Doer) ([]llm.ModelInfo, error) {
		watched := &listingWatch{Doer: client}
		info, err := provider.Describe(limited, reach, watched, choice.Model)
		if watched.absent.Load() {
			err = nil
		}
		switch {
		case info.Server != "":
		case before.Server == "" || before.Server == otherServer:
			info = llm.ModelInfo{ID: choice.Model, Server: otherServer}
		default: // it may have been replaced, or only have missed an answer: it is asked once more
			info = llm.ModelInfo{ID: choice.Model, ContextWindow: before.ContextWindow}
		}
		return []llm.ModelInfo{info}, err
	})
	if choice.ContextWindow == before.ContextWindow {
		choice.ContextWindow = 0
	}
	return r.forRun(ctx, choice)
}

// listingWatch notes a server that is up but has no list of models, and so is none of the known ones.
type listingWatch struct {
	egress.Doer
	absent atomic.Bool
}

func (w *listingWatch) Do(request *http.Request) (*http.Response, error) {
	response, err := w.Doer.Do(request)
	if err == nil && slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, response.StatusCode) {
		w.absent.Store(true)
	}
	return response, err
}

// mayBeLocalServer reports whether p may be Ollama, LM Studio or llama.cpp: it was before, or has the name or the
// port of one. Another saved provider on this machine is asked once.
func (r Registry) mayBeLocalServer(ctx context.Context, p store.Provider, known llm.ModelInfo) bool {
	address, err := url.Parse(p.BaseURL)
	if protocol := provider.Protocol(p.Protocol); err != nil || !wire.Loopback(address.Hostname()) || protocol != provider.Chat && protocol != provider.Responses {
		return false
	}
	if known.Server != "" && known.Server != otherServer {
		return true
	}
	return slices.ContainsFunc(slices.Concat(usualServers(), r.candidates()), func(usual provider.Preset) bool {
		return usual.Name == p.Name || strings.Contains(usual.BaseURL, ":"+address.Port()+"/v1")
	}) || known.Server == "" && r.requireSaved(ctx, p.Name) == nil
}

// onDevice returns the lasting name of a model on this device. Where none is named and there is only one, it is that.
func (r Registry) onDevice(runtime provider.Protocol, model string) (string, error) {
	if model == "" {
		switch all, err := r.Device.Offered(runtime); {
		case err != nil || len(all) > 1:
			return "", err
		case len(all) == 0:
			return "", BadChoice(msg.New("endpoint.no_device_model", "there is no model on this device yet. `ambit models pull` downloads one that fits, or name a file with --model FILE.gguf"))
		default:
			return all[0].ID, nil
		}
	}
	info, err := r.Device.Describe(runtime, model)
	if err != nil {
		return model, ChoiceError{err}
	}
	return info.ID, nil
}
