package endpoint

import (
	"cmp"
	"context"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// Device is the models on this device. Runtime is a protocol that is OnDevice.
type Device interface {
	Offered(runtime provider.Protocol) ([]llm.ModelInfo, error)
	// Describe takes a model's name or file. The ID that it returns means the same model from any folder.
	Describe(runtime provider.Protocol, model string) (llm.ModelInfo, error)
}

// ContextWindow returns the context size of a chosen model, or zero. It makes no request.
func (b Book) ContextWindow(ctx context.Context, choice event.ModelChoice) int {
	p, err := b.Find(ctx, choice.Provider, choice.BaseURL)
	if err != nil {
		return 0
	}
	return b.known(ctx, p, choice).ContextWindow
}

// Describe returns what is known of a chosen model. A size that the choice gives stands.
func (b Book) Describe(ctx context.Context, reach provider.Endpoint, choice event.ModelChoice) llm.ModelInfo {
	p, err := b.Find(ctx, choice.Provider, choice.BaseURL)
	if err != nil {
		return llm.ModelInfo{ID: choice.Model, ContextWindow: choice.ContextWindow}
	}
	return b.known(ctx, p, choice)
}

// known is what a model's file says or a listing gave, with the size that the choice or its provider sets.
func (b Book) known(ctx context.Context, p store.Provider, choice event.ModelChoice) llm.ModelInfo {
	var info llm.ModelInfo
	model := cmp.Or(choice.Model, p.Model)
	if runtime := provider.Protocol(p.Protocol); runtime.OnDevice() {
		info, _ = b.Device.Describe(runtime, model) // opening it will say what is wrong
	} else {
		info, _ = b.Store.Model(ctx, p.BaseURL, model) // a run can do without
	}
	if model == p.Model {
		info.ContextWindow = cmp.Or(p.ContextWindow, info.ContextWindow)
	}
	info.ID, info.ContextWindow = model, cmp.Or(choice.ContextWindow, info.ContextWindow)
	return info
}

// onDevice returns the lasting name of a model on this device. Where none is named and there is only one, it is that.
func (b Book) onDevice(runtime provider.Protocol, model string) (string, error) {
	if model == "" {
		switch all, err := b.Device.Offered(runtime); {
		case err != nil || len(all) > 1:
			return "", err
		case len(all) == 0:
			return "", BadChoice("there is no model on this device yet. `ambit models pull` downloads one that fits, or name a file with --model FILE.gguf")
		default:
			return all[0].ID, nil
		}
	}
	info, err := b.Device.Describe(runtime, model)
	if err != nil {
		return model, ChoiceError{err}
	}
	return info.ID, nil
}
