package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

// menuItem is one line of a list, and what choosing it gives.
type menuItem[T any] struct {
	label, detail *msg.Message
	value         T
}

// selectFrom asks the user to choose one of the items.
func selectFrom[T any](ctx context.Context, console *terminal.Console, prompt *msg.Message, items []menuItem[T]) (value T, _ error) {
	options := make([]terminal.Option, len(items))
	for i, item := range items {
		options[i] = terminal.Option{Label: console.Screen.Text(item.label), Detail: console.Screen.Text(item.detail)}
	}
	i, err := console.Select(ctx, console.Screen.Text(prompt), options)
	if err != nil {
		return value, cancelledAtEnd(err)
	}
	return items[i].value, nil
}

// modelTarget is where a line of the list of models leads. The zero value asks for a model's name.
type modelTarget struct {
	model, provider string
	addProvider     bool
}

// selectModel lets the user choose a model of the current provider, of another saved one, or of a new one.
func (cl *commandLine) selectModel(ctx context.Context, current event.ModelChoice) (event.ModelChoice, error) {
	next := event.ModelChoice{Provider: current.Provider, BaseURL: current.BaseURL}
	for next.Model == "" {
		items, err := cl.modelMenu(ctx, next, current)
		if err != nil {
			return current, err
		}
		target, err := selectFrom(ctx, cl.console, msg.New("cli.model_of", "Model of {provider}", next.Provider), items)
		switch {
		case err != nil:
		case target.model != "":
			next.Model = target.model
		case target.provider != "":
			next = event.ModelChoice{Provider: target.provider}
		case target.addProvider:
			var added store.Provider
			added, err = cl.setUpProvider(ctx)
			next = event.ModelChoice{Provider: added.Name, Model: added.Model}
		default:
			next.Model, err = cl.askModelName(ctx)
		}
		if err != nil {
			return current, err
		}
	}
	if _, err := cl.Providers.Choose(ctx, &next, current); err != nil {
		return current, err
	}
	return next, nil
}

// modelMenu lists the models of the provider that is shown, and then the ways to any other.
func (cl *commandLine) modelMenu(ctx context.Context, shown, current event.ModelChoice) ([]menuItem[modelTarget], error) {
	saved, err := cl.Store.Providers(ctx)
	if err != nil {
		return nil, err
	}
	var models []endpoint.Facts
	p, err := cl.Providers.Find(ctx, shown.Provider, shown.BaseURL)
	if err == nil {
		models, err = listedFacts(ctx, cl.Providers, p)
	}
	if errors.Is(err, context.Canceled) {
		return nil, err
	} else if err != nil {
		cl.console.Screen.Say(notListed(err))
	}
	first, mark := p.Model, msg.New("cli.model_default", "default")
	if shown.Provider == current.Provider {
		first, mark = current.Model, msg.New("cli.model_current", "current")
	}
	if first != "" && !slices.ContainsFunc(models, func(model endpoint.Facts) bool { return model.ID == first }) {
		shown.Model = first
		models = append(models, cl.Providers.Facts(ctx, shown))
	}
	items := modelItems(models, first, mark)
	for _, other := range saved {
		if other.Name != shown.Provider {
			detail := msg.Join(" · ", msg.New("cli.other_provider", "another provider"), msg.Plain(cmp.Or(other.Model, other.BaseURL)))
			items = append(items, menuItem[modelTarget]{msg.Plain(other.Name), detail, modelTarget{provider: other.Name}})
		}
	}
	return append(items, menuItem[modelTarget]{label: msg.New("cli.add_provider", "Add a provider"), value: modelTarget{addProvider: true}}), nil
}

func listedFacts(ctx context.Context, providers endpoint.Registry, p store.Provider) ([]endpoint.Facts, error) {
	models, err := providers.Models(ctx, p)
	return providers.FactsOfListed(ctx, p, models), err
}

func notListed(cause error) *msg.Message {
	return msg.New("cli.models_not_listed", "Its models could not be listed: {cause}", cause)
}

// modelItems puts the model called first at the top, with mark. The last item is for a model that is not listed.
func modelItems(models []endpoint.Facts, first string, mark *msg.Message) (items []menuItem[modelTarget]) {
	for _, model := range models {
		item := menuItem[modelTarget]{msg.Plain(model.ID), modelDetail(model), modelTarget{model: model.ID}}
		if model.ID == first {
			item.detail = msg.Join(" · ", mark, item.detail)
			items = slices.Insert(items, 0, item)
		} else {
			items = append(items, item)
		}
	}
	return append(items, menuItem[modelTarget]{label: msg.New("cli.type_model", "Type a model's name")})
}

func modelDetail(model endpoint.Facts) *msg.Message {
	var window, price *msg.Message
	if model.ContextWindow > 0 {
		window = msg.New("cli.model_context", "context {tokens}", humanize.Comma(int64(model.ContextWindow)))
	}
	if model.Price != nil {
		price = msg.New("cli.model_price", "{input} in, {output} out per million tokens", rate(model.Price.Input), rate(model.Price.Output))
	}
	return msg.Join(" · ", window, price)
}

func (cl *commandLine) askModelName(ctx context.Context) (string, error) {
	return cl.ask(ctx, msg.New("cli.ask_model", "The model's name at the service (Enter to go back):"))
}

// ask is the console's Ask in the user's language.
func (cl *commandLine) ask(ctx context.Context, prompt *msg.Message) (string, error) {
	answer, err := cl.console.Ask(ctx, cl.console.Screen.Text(prompt))
	return answer, cancelledAtEnd(err)
}

// cancelledAtEnd takes Ctrl-D at a question as cancelling it.
func cancelledAtEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return context.Canceled
	}
	return err
}
