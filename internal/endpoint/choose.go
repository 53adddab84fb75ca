package endpoint

import (
	"cmp"
	"context"

	"ambit/internal/catalog"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// leastOutput is the lowest limit on a reply that every protocol takes.
const leastOutput = 16

// Choose fills in what a choice leaves open: from the previous one, then from the provider, whose model is by default the table's choice.
func (r Registry) Choose(ctx context.Context, choice *event.ModelChoice, previous event.ModelChoice) (store.Provider, error) {
	if choice.MaxOutput < 0 || choice.MaxOutput > 0 && choice.MaxOutput < leastOutput {
		return store.Provider{}, BadChoice(msg.New("endpoint.output_too_small", "the limit on a reply (--max-output) must be at least {least} tokens", leastOutput))
	}
	if choice.Provider == "" && previous.Provider != "" {
		choice.Provider, choice.BaseURL = previous.Provider, cmp.Or(choice.BaseURL, previous.BaseURL)
	}
	found, err := r.Find(ctx, choice.Provider, choice.BaseURL)
	if err != nil {
		return found, err
	}
	where := "--provider " + found.Name
	if choice.BaseURL != "" {
		where += " --base-url " + found.BaseURL
	}
	choice.Provider, choice.BaseURL = found.Name, found.BaseURL
	if choice.Provider == previous.Provider && cmp.Or(choice.Model, previous.Model) == previous.Model {
		choice.Model, choice.ContextWindow, choice.Effort = previous.Model, cmp.Or(choice.ContextWindow, previous.ContextWindow), cmp.Or(choice.Effort, previous.Effort)
		choice.SmallModel, choice.MaxOutput = cmp.Or(choice.SmallModel, previous.SmallModel), cmp.Or(choice.MaxOutput, previous.MaxOutput)
	}
	choice.Model = cmp.Or(choice.Model, found.Model, catalog.Default(found.BaseURL))
	if runtime := provider.Protocol(found.Protocol); runtime.OnDevice() {
		if choice.Model, err = r.onDevice(runtime, choice.Model); err != nil {
			return found, err
		}
	}
	if choice.Model == "" {
		return found, BadChoice(msg.New("endpoint.no_model", "no model is chosen for {provider}. Type:\n  ambit models {where}    to see its models, then\n  ambit run {where} --model NAME \"your task\"\nor keep a choice with: ambit provider add {provider} --model NAME", choice.Provider, where, where, choice.Provider))
	}
	if choice.Model == found.Model {
		choice.ContextWindow = cmp.Or(choice.ContextWindow, found.ContextWindow)
	}
	return found, nil
}
