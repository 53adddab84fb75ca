package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/catalog"
	"ambit/internal/endpoint"
	"ambit/internal/llm"
	"ambit/internal/provider"
	"ambit/internal/store"
)

type addOptions struct {
	store.Provider
	accessOptions
	protocol                  provider.Protocol
	resource, region, project string
	noKey, withKey, signIn    bool
}

func (a *app) providerCommand() *cobra.Command {
	var o addOptions
	add := a.command("add NAME", "Save a provider and its key, or change a saved one", nil, func(ctx context.Context, args []string) error {
		o.Name = args[0]
		return a.addProvider(ctx, o)
	})
	add.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one name: of your own choosing, or one of the presets %s", endpoint.PresetNames())
		}
		return nil
	}
	for _, preset := range provider.Presets() {
		add.ValidArgs = append(add.ValidArgs, preset.Name)
	}
	add.Long = "Save a provider. The key is asked for, or read from standard input, and kept in the vault.\n" +
		"So are headers: --header Name asks for the value, and --header 'Name:' removes a saved one.\n\nPresets: " + endpoint.PresetNames() + "\nThe name local means a model on this device; see `ambit models list`."
	add.Example = "  ambit provider add anthropic\n  ambit provider add work --protocol chat --base-url https://llm.example.com/v1 --model NAME" + `
  ambit provider add anthropic --header 'anthropic-workspace-id: ID'
  ambit provider add vertex --project ID --region global --key-command 'gcloud auth print-access-token'
  ambit provider add chatgpt`
	add.Flags().Var(oneOf[provider.Protocol]{&o.protocol, provider.Protocols()}, "protocol", "what it speaks, unless NAME is a preset")
	add.Flags().StringVar(&o.BaseURL, "base-url", "", "its `URL`, with the version segment")
	add.Flags().StringVar(&o.Model, "model", "", "the `model` to use by default")
	add.Flags().IntVar(&o.ContextWindow, "context-window", 0, "that model's context size in `tokens`")
	add.Flags().BoolVar(&o.noKey, "no-key", false, "save no key")
	add.Flags().BoolVar(&o.withKey, "with-key", false, "take a key although the preset needs none")
	o.addFlags(add)
	add.Flags().BoolVar(&o.signIn, "sign-in", false, "sign in with a browser, for chatgpt and openrouter")
	add.Flags().StringVar(&o.resource, "resource", "", "the `name` of an Azure resource")
	add.Flags().StringVar(&o.region, "region", "", "the `region` of Bedrock or Vertex")
	add.Flags().StringVar(&o.project, "project", "", "the `ID` of a Google Cloud project")
	add.MarkFlagsMutuallyExclusive("no-key", "with-key", "key-command", "sign-in")
	return a.withList("provider", "List, add and remove model providers", a.listProviders, add,
		a.command("remove NAME", "Forget a provider and delete its credentials", cobra.ExactArgs(1), a.removeProvider),
		a.command("default NAME", "Choose the provider used when none is named", cobra.ExactArgs(1), a.defaultProvider))
}

func (a *app) addProvider(ctx context.Context, o addOptions) error {
	p, err := a.draftProvider(ctx, o)
	if err != nil {
		return err
	}
	given, err := a.credentialsToSave(ctx, p, o)
	if err != nil {
		return err
	}
	if a.signsIn(ctx, p, o) {
		if p, err = a.signInTo(ctx, p, given); err != nil {
			return err
		}
	} else if !o.noKey && o.keyCommand == "" {
		if given.Key, err = a.keyToSave(ctx, p, o, given); err != nil {
			return err
		}
	}
	if o.Model == "" && a.typing() {
		if err := a.pickModel(ctx, &p, given); err != nil {
			return err
		}
	}
	if err := a.providers.Save(ctx, p, given); err != nil {
		return err
	}
	a.out.Line(fmt.Sprintf("Saved %s. Try: ambit run %s\"explain this project\"", p.Name, a.flagsFor(ctx, p)))
	return nil
}

func (a *app) draftProvider(ctx context.Context, o addOptions) (p store.Provider, err error) {
	place := provider.Location{provider.Resource: o.resource, provider.Region: o.region, provider.Project: o.project}
	if o.BaseURL, err = a.providers.CloudURL(o.Name, o.BaseURL, place); err != nil {
		return p, err
	}
	o.Protocol = string(o.protocol)
	if p, err = a.providers.WithDefaults(ctx, o.Provider); err != nil && a.providers.Preset(o.Name).Name == "" {
		err = fmt.Errorf("%w\nFor a service that is no preset: ambit provider add %s --protocol PROTOCOL --base-url URL", err, o.Name)
	}
	return p, err
}

// credentialsToSave reads the flags, and asks for the value of each header that is named alone.
func (a *app) credentialsToSave(ctx context.Context, p store.Provider, o addOptions) (endpoint.Credentials, error) {
	for i, header := range o.headers {
		if _, _, err := provider.CheckHeader(header, ""); err != nil {
			continue
		}
		asked, err := a.namedSecrets(ctx, []string{header}, ":")
		if err != nil {
			return endpoint.Credentials{}, err
		}
		o.headers[i] += ":" + asked[strings.TrimSpace(header)]
	}
	given, err := o.credentials(p)
	given.RemoveKey = o.noKey
	return given, err
}

// signsIn reports whether the user has asked for a sign-in, or a preset that has no other way in is still without one.
func (a *app) signsIn(ctx context.Context, p store.Provider, o addOptions) bool {
	if o.signIn || o.noKey || o.withKey || o.keyCommand != "" {
		return o.signIn
	}
	preset := a.providers.Preset(p.Name)
	return preset.SignIn != "" && !preset.NeedsKey() && !p.HasKey && !a.providers.SavedCredentials(ctx, p).SignedIn
}

// signInTo signs in, which saves the provider, and returns it as it is saved.
func (a *app) signInTo(ctx context.Context, p store.Provider, given endpoint.Credentials) (store.Provider, error) {
	signIn, err := a.providers.SignIn(ctx, p, given)
	if err != nil {
		return p, err
	}
	defer signIn.Cancel()
	if err := a.awaitSignIn(ctx, signIn.URL, pasteAddress, signIn); err != nil {
		return p, err
	}
	if a.providers.SignInFor(p) == provider.ChatGPT {
		a.err.Line("Requests will use your ChatGPT plan. Its usage is at https://chatgpt.com/settings/usage")
	}
	return a.providers.Find(ctx, p.Name, "")
}

// flagsFor is what a run must add to use a saved provider.
func (a *app) flagsFor(ctx context.Context, p store.Provider) string {
	var flags string
	if name, _ := a.providers.DefaultName(ctx); name != p.Name {
		flags = "--provider " + p.Name + " "
	}
	if p.Model == "" && catalog.Default(p.BaseURL) == "" {
		flags += "--model NAME "
	}
	return flags
}

// keyToSave returns the key that the user gives, or nothing where none is needed.
func (a *app) keyToSave(ctx context.Context, p store.Provider, o addOptions, given endpoint.Credentials) (string, error) {
	preset, saved := a.providers.Preset(p.Name), a.providers.SavedCredentials(ctx, p)
	keyless := preset.Name != "" && !preset.NeedsKey() || saved.KeyCommand || saved.SignedIn || endpoint.HoldsKey(given.Header)
	if provider.Protocol(p.Protocol).OnDevice() || keyless && !o.withKey {
		return "", nil
	}
	if preset.NeedsKey() && len(preset.KeyVariables) == 0 && !o.withKey && !p.HasKey {
		return "", endpoint.NoKeyError(preset)
	}
	var without string
	switch variable := a.providers.KeyVariable(p.BaseURL); {
	case p.HasKey:
		without = " (Enter keeps the saved one)"
	case variable != "":
		without = " (Enter uses " + variable + " and saves none)"
	case !preset.NeedsKey() || len(saved.Headers) > 0:
		without = " (Enter for none)"
	}
	key, err := a.readKey(ctx, "API key for "+p.Name+without+":")
	if err == nil && key == "" && without == "" {
		err = usageError("%s needs a key: type it at the prompt or pipe it in. --no-key saves the provider without one", p.Name)
	}
	return key, err
}

// readKey takes a key from the terminal or from a pipe; never from an argument, which others can see.
func (a *app) readKey(ctx context.Context, prompt string) (string, error) {
	key, err := a.readSecret(ctx, prompt)
	if err != nil {
		return "", err
	}
	return endpoint.CleanKey(key)
}

// pickModel tries the key by listing the provider's models, and lets the user choose one.
func (a *app) pickModel(ctx context.Context, p *store.Provider, given endpoint.Credentials) error {
	models, err := a.providers.WithCredentials(*p, given).Models(ctx, *p)
	switch {
	case errors.Is(err, llm.ErrUnauthorized) || ctx.Err() != nil:
		return fmt.Errorf("nothing was saved: %w", err)
	case err != nil:
		a.err.Line("Its models could not be listed: " + err.Error())
	}
	var names []string
	for _, model := range models {
		names = append(names, model.ID)
	}
	prompt := "Default model (number or name; Enter to skip):"
	if suggested := catalog.Default(p.BaseURL); suggested != "" && p.Model == "" {
		prompt = "Default model (number or name; Enter for " + suggested + "):"
	}
	name, err := a.console.Pick(ctx, prompt, names)
	if name != "" {
		p.Model, p.ContextWindow = name, 0
	}
	return err
}

func (a *app) listProviders(ctx context.Context, _ []string) error {
	saved, err := a.store.Providers(ctx)
	if err != nil {
		return err
	}
	chosen, _ := a.providers.DefaultName(ctx) // having none is no failure here
	var rows [][]string
	for _, p := range saved {
		key := cmp.Or(a.providers.KeyVariable(p.BaseURL), "none")
		more := a.providers.SavedCredentials(ctx, p)
		switch {
		case p.HasKey:
			key = "in the vault"
		case more.KeyCommand:
			key = "from a command"
		case more.SignedIn:
			key = "signed in"
		}
		if p.Name == chosen {
			p.Name += " (default)"
		}
		rows = append(rows, []string{p.Name, p.Protocol, p.BaseURL, cmp.Or(p.Model, catalog.Default(p.BaseURL)), key, strings.Join(more.Headers, ", ")})
	}
	a.table("No provider is saved. `ambit provider add NAME` saves one; the presets are "+endpoint.PresetNames()+".", []string{"NAME", "PROTOCOL", "URL", "MODEL", "KEY", "HEADERS"}, rows)
	return nil
}

func (a *app) removeProvider(ctx context.Context, args []string) error {
	warning, err := a.providers.Remove(ctx, args[0])
	if err != nil {
		return err
	}
	a.out.Line("Removed " + args[0] + " and its key.")
	if warning != "" {
		a.err.Line(warning)
	}
	return nil
}

func (a *app) defaultProvider(ctx context.Context, args []string) error {
	if err := a.providers.SetDefault(ctx, args[0]); err != nil {
		return err
	}
	a.out.Line(args[0] + " is now the default provider.")
	return nil
}
