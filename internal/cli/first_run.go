package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ambit/internal/catalog"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/llama"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// errGoBack leads from a question that the user has left empty back to the list of services.
var errGoBack = errors.New("no answer was given")

// serviceSetup asks what a service needs before its key, and returns that as the flags of provider add.
type serviceSetup func(context.Context) (addOptions, error)

// askForModel completes a choice that failed because no model is set up. It returns any other failure as it is.
func (cl *commandLine) askForModel(ctx context.Context, choice *event.ModelChoice, failure error) (store.Provider, error) {
	switch msg.Of(failure).Code {
	case "endpoint.nothing_set_up":
		cl.console.Screen.Say(msg.New("setup.welcome", "No model is set up yet. Bring a key for a service, or run a model on this device and work offline."))
		p, err := cl.setUpProvider(ctx)
		if err == nil {
			err = cl.Providers.SetDefault(ctx, p.Name) // a sign-in that the user went back from is saved too
		}
		if err != nil {
			return p, err
		}
		cl.console.Screen.Say(msg.New("setup.saved", "Saved {provider}, with the model {model}. `ambit provider add` adds another.", p.Name, p.Model))
	case "endpoint.no_model":
		if cl.access.given() { // these are meant for one provider, and must not follow the user to another
			return store.Provider{}, failure
		}
		chosen, err := cl.selectModel(ctx, *choice)
		if err != nil {
			return store.Provider{}, err
		}
		choice.Provider, choice.BaseURL, choice.Model = chosen.Provider, chosen.BaseURL, chosen.Model
	default:
		return store.Provider{}, failure
	}
	return cl.Providers.Choose(ctx, choice, event.ModelChoice{})
}

// setUpProvider walks the user through choosing a service, its key and a model, and saves them.
func (cl *commandLine) setUpProvider(ctx context.Context) (store.Provider, error) {
	services := cl.services(ctx)
	for {
		setup, err := selectFrom(ctx, cl.console, msg.New("setup.choose_service", "Connect a model"), services)
		if err != nil {
			return store.Provider{}, err
		}
		if p, err := cl.connectService(ctx, setup); !errors.Is(err, errGoBack) {
			return p, err
		}
	}
}

// connectService tries one service until it is saved, or the user leaves it.
func (cl *commandLine) connectService(ctx context.Context, setup serviceSetup) (p store.Provider, _ error) {
	var o addOptions
	for prepared := false; ; {
		var err error
		if !prepared {
			o, err = setup(ctx)
			prepared, o.guided = err == nil, true
		}
		if err == nil {
			p, err = cl.saveProvider(ctx, o)
		}
		if err == nil || errors.Is(err, errGoBack) || errors.Is(err, context.Canceled) {
			return p, err
		}
		cl.console.Screen.Say(msg.New("setup.failed", "That did not work: {cause}", err))
		again, err := selectFrom(ctx, cl.console, msg.New("setup.what_next", "What next?"), []menuItem[bool]{
			{label: msg.New("setup.try_again", "Try again"), value: true},
			{label: msg.New("setup.choose_another", "Choose another service")},
		})
		if !again {
			return p, cmp.Or(err, errGoBack)
		}
	}
}

// services lists what is ready on this machine first. None is chosen in advance, so that a key cannot go to the wrong vendor.
func (cl *commandLine) services(ctx context.Context) []menuItem[serviceSetup] {
	var ready, others []menuItem[serviceSetup]
	for _, server := range cl.Providers.Discover(ctx) {
		detail := msg.New("setup.found", "found on this machine, at {url}", server.BaseURL)
		ready = append(ready, menuItem[serviceSetup]{msg.Plain(server.Name), detail, func(ctx context.Context) (addOptions, error) {
			o, err := cl.serverOptions(ctx, server.Name, server.Protocol, server.BaseURL)
			o.keyless = true // it has listed its models without one
			return o, err
		}})
	}
	for _, preset := range cl.Providers.Presets() {
		name := msg.Plain(preset.Name)
		withKey := func(ctx context.Context) (addOptions, error) { return cl.askPresetSettings(ctx, preset) }
		switch variable := cl.Providers.PresetKeyVariable(preset); {
		case variable != "":
			ready = append(ready, menuItem[serviceSetup]{name, msg.New("setup.key_variable", "with the key in {variable}", variable), withKey})
		case len(preset.KeyVariables) > 0:
			others = append(others, menuItem[serviceSetup]{name, msg.New("setup.with_key", "with your API key"), withKey})
		case preset.NeedsKey():
			others = append(others, menuItem[serviceSetup]{name, msg.New("setup.with_command", "with a command that prints a token"), withKey})
		}
		if preset.SignIn != "" {
			others = append(others, menuItem[serviceSetup]{name, msg.New("setup.sign_in", "sign in with a browser"), func(context.Context) (addOptions, error) {
				return addOptions{Provider: store.Provider{Name: preset.Name}, signIn: true}, nil
			}})
		}
	}
	return slices.Concat(ready, others, []menuItem[serviceSetup]{
		{msg.New("setup.on_device", "On this device"), msg.New("setup.on_device_detail", "no key, and it works offline"), cl.askDeviceModel},
		{msg.New("setup.other_server", "Other server"), msg.New("setup.other_server_detail", "by its URL"), cl.askServer},
	})
}

// askPresetSettings asks where a cloud is, and for the command of one that takes no key.
func (cl *commandLine) askPresetSettings(ctx context.Context, preset provider.Preset) (o addOptions, err error) {
	const usualCommand = "gcloud auth print-access-token"
	o.Name = preset.Name
	if preset.BaseURL == "" {
		prompts := map[provider.Setting]*msg.Message{
			provider.Resource: msg.New("setup.ask_resource", "Azure resource:"),
			provider.Region:   msg.New("setup.ask_region", "Region:"),
			provider.Project:  msg.New("setup.ask_project", "Project ID:"),
		}
		place := provider.Location{}
		for _, need := range preset.Cloud.Required {
			if place[need.Setting], err = cl.ask(ctx, prompts[need.Setting]); err != nil || place[need.Setting] == "" {
				return o, cmp.Or(err, errGoBack)
			}
		}
		if o.BaseURL, err = cl.Providers.CloudURL(preset.Name, "", place); err != nil {
			return o, err
		}
	}
	if len(preset.KeyVariables) == 0 {
		o.keyCommand, err = cl.ask(ctx, msg.New("setup.ask_command", "The command that prints a token (Enter for {command}):", usualCommand))
		o.keyCommand = cmp.Or(o.keyCommand, usualCommand)
	}
	return o, err
}

func (cl *commandLine) askServer(ctx context.Context) (addOptions, error) {
	typed, err := cl.ask(ctx, msg.New("setup.ask_url", "Base URL with the version, such as http://127.0.0.1:11434/v1:"))
	if err != nil || typed == "" {
		return addOptions{}, cmp.Or(err, errGoBack)
	}
	baseURL, _, err := provider.CheckURL(typed)
	if err != nil {
		return addOptions{}, err
	}
	protocol, err := selectFrom(ctx, cl.console, msg.New("setup.ask_protocol", "Protocol"), []menuItem[provider.Protocol]{
		{msg.Plain("OpenAI Chat Completions"), msg.New("setup.usual_protocol", "most servers speak this"), provider.Chat},
		{label: msg.Plain("OpenAI Responses"), value: provider.Responses},
		{label: msg.Plain("Anthropic Messages"), value: provider.Anthropic},
		{label: msg.Plain("Gemini"), value: provider.Gemini},
	})
	if err != nil {
		return addOptions{}, err
	}
	return cl.serverOptions(ctx, "custom", protocol, baseURL)
}

// serverOptions numbers the name if need be, so that no saved provider at another address is replaced.
func (cl *commandLine) serverOptions(ctx context.Context, name string, protocol provider.Protocol, baseURL string) (addOptions, error) {
	saved, err := cl.Store.Providers(ctx)
	o := addOptions{Provider: store.Provider{Name: name, BaseURL: baseURL}, protocol: protocol}
	taken := func(p store.Provider) bool { return p.Name == o.Name && p.BaseURL != baseURL }
	for n := 2; slices.ContainsFunc(saved, taken); n++ {
		o.Name = fmt.Sprintf("%s-%d", name, n)
	}
	return o, err
}

// askDeviceModel offers the models on this device, and downloads one from the catalogue if that is chosen.
func (cl *commandLine) askDeviceModel(ctx context.Context) (addOptions, error) {
	o, err := cl.serverOptions(ctx, string(provider.Local), provider.Local, "")
	if err != nil {
		return o, err
	}
	if _, err := llama.Find(cl.Environ); err != nil { // before gigabytes are downloaded
		return o, err
	}
	here, err := cl.Models.Offered(provider.Local)
	if err != nil {
		return o, err
	}
	installed := func(name string) bool {
		return slices.ContainsFunc(here, func(model llm.ModelInfo) bool { return model.ID == name })
	}
	var items []menuItem[string]
	for _, model := range here {
		items = append(items, menuItem[string]{msg.Plain(model.ID), msg.New("setup.installed", "installed"), model.ID})
	}
	for _, entry := range cl.Models.Catalogue(provider.Local) {
		if !installed(entry.Name) {
			items = append(items, menuItem[string]{msg.Plain(entry.Name), downloadDetail(entry), entry.Name})
		}
	}
	if o.Model, err = selectFrom(ctx, cl.console, msg.New("setup.device_model", "Model on this device"), items); err != nil || installed(o.Model) {
		return o, err
	}
	model, err := cl.downloadModel(ctx, o.Model, &meter{screen: cl.console.Screen})
	o.Model = model.Name
	return o, err
}

func downloadDetail(entry ondevice.Entry) *msg.Message {
	var note *msg.Message
	if entry.Recommended {
		note = msg.New("setup.recommended", "recommended")
	} else if !entry.Fits {
		note = msg.New("setup.too_large", "too large for this machine")
	}
	return msg.Join(" · ", msg.New("setup.download", "download {size}", ondevice.Size(entry.Size)), msg.Plain(entry.Licence), note)
}

// selectDefaultModel tests the credentials by listing the provider's models, and has the user choose one.
func (cl *commandLine) selectDefaultModel(ctx context.Context, p *store.Provider, given endpoint.Credentials) error {
	models, err := listedFacts(ctx, cl.Providers.WithCredentials(*p, given), *p)
	var chosen modelTarget
	switch {
	case err == nil && len(models) > 0:
		cl.console.Screen.Say(msg.New("setup.connected", "Connected."))
		items := modelItems(models, cmp.Or(p.Model, catalog.Default(p.BaseURL)), msg.New("setup.recommended", "recommended"))
		if chosen, err = selectFrom(ctx, cl.console, msg.New("cli.model_of", "Model of {provider}", p.Name), items); err != nil {
			return err
		}
	case err == nil:
	case errors.Is(err, llm.ErrUnauthorized) || ctx.Err() != nil || !errors.As(err, new(endpoint.ListingError)):
		return err
	default: // some servers cannot list their models, and work all the same
		cl.console.Screen.Say(notListed(err))
	}
	if chosen.model == "" {
		if chosen.model, err = cl.askModelName(ctx); err != nil || chosen.model == "" {
			return cmp.Or(err, errGoBack)
		}
	}
	if chosen.model != p.Model {
		p.Model, p.ContextWindow = chosen.model, 0
	}
	return nil
}
