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
	"ambit/internal/msg"
	"ambit/internal/provider"
	"ambit/internal/store"
)

type addOptions struct {
	store.Provider
	accessOptions
	protocol                  provider.Protocol
	resource, region, project string
	noKey, withKey, signIn    bool
	// guided says that the user is being walked through, so the console is used whatever is piped. keyless then skips the key.
	guided, keyless bool
}

func (cl *commandLine) providerCommand() *cobra.Command {
	var o addOptions
	add := cl.command("add [NAME]", "Save a provider and its key, or change a saved one", nil, func(ctx context.Context, args []string) error {
		o.Name = strings.Join(args, "")
		return cl.addProvider(ctx, o)
	})
	add.Args = func(_ *cobra.Command, args []string) error {
		guided := len(args) == 0 && add.Flags().NFlag() == 0 && cl.stdinIsTerminal()
		if len(args) != 1 && !guided {
			return fmt.Errorf("give one name for the provider: either a name that you choose, or one of the presets %s", endpoint.PresetNames())
		}
		return nil
	}
	for _, preset := range provider.Presets() {
		add.ValidArgs = append(add.ValidArgs, preset.Name)
	}
	add.Long = "Save a provider. Without a name, Ambit lists the services and walks you through one.\n" +
		"Type its API key when asked, or pipe it in. Ambit stores the key in its encrypted vault.\n" +
		"Headers are stored there too. --header Name asks for the value, and --header 'Name:' removes a saved header.\n\nPresets: " + endpoint.PresetNames() + "\nThe name local means a model on this device; see `ambit models list`."
	add.Example = "  ambit provider add anthropic\n  ambit provider add work --protocol chat --base-url https://llm.example.com/v1 --model NAME" + `
  ambit provider add anthropic --header 'anthropic-workspace-id: ID'
  ambit provider add vertex --project ID --region global --key-command 'gcloud auth print-access-token'
  ambit provider add chatgpt`
	add.Flags().Var(oneOf[provider.Protocol]{&o.protocol, provider.Protocols()}, "protocol", "the provider's API, if NAME is not a preset")
	add.Flags().StringVar(&o.BaseURL, "base-url", "", "the provider's `URL`, including the version, such as https://llm.example.com/v1")
	add.Flags().StringVar(&o.Model, "model", "", "the `model` to use by default")
	add.Flags().IntVar(&o.ContextWindow, "context-window", 0, "that model's context window, in `tokens`")
	add.Flags().BoolVar(&o.noKey, "no-key", false, "save the provider without a key")
	add.Flags().BoolVar(&o.withKey, "with-key", false, "ask for a key even though the preset needs none")
	o.addFlags(add)
	add.Flags().BoolVar(&o.signIn, "sign-in", false, "sign in with a browser, for chatgpt and openrouter")
	add.Flags().StringVar(&o.resource, "resource", "", "the `name` of an Azure resource")
	add.Flags().StringVar(&o.region, "region", "", "the `region` of Bedrock or Vertex")
	add.Flags().StringVar(&o.project, "project", "", "the `ID` of a Google Cloud project")
	add.MarkFlagsMutuallyExclusive("no-key", "with-key", "key-command", "sign-in")
	return cl.withList("provider", "List, add and remove model providers", cl.listProviders, add,
		cl.command("remove NAME", "Remove a provider and delete its credentials", cobra.ExactArgs(1), cl.removeProvider),
		cl.command("default NAME", "Choose the default provider", cobra.ExactArgs(1), cl.defaultProvider))
}

func (cl *commandLine) addProvider(ctx context.Context, o addOptions) (err error) {
	var p store.Provider
	if o.Name == "" && cl.stdinIsTerminal() {
		p, err = cl.setUpProvider(ctx)
	} else {
		p, err = cl.saveProvider(ctx, o)
	}
	if err == nil {
		cl.out.Say(msg.New("cli.provider_saved", `Saved {name}. Try: ambit run {flags}"explain this project"`, p.Name, cl.flagsFor(ctx, p)))
	}
	return err
}

// saveProvider asks for the key and the model that o leaves open, and saves the provider.
func (cl *commandLine) saveProvider(ctx context.Context, o addOptions) (store.Provider, error) {
	p, err := cl.draftProvider(ctx, o)
	if err != nil {
		return p, err
	}
	given, err := cl.credentialsToSave(ctx, p, o)
	if err != nil {
		return p, err
	}
	if old, err := cl.Providers.Find(ctx, p.Name, ""); err == nil && old.HasKey && !p.HasKey {
		cl.err.Say(msg.New("cli.key_not_moved", "The key that {name} has for {url} cannot be used at another host, so saving deletes it.", p.Name, old.BaseURL))
	}
	if cl.signsIn(ctx, p, o) {
		p, err = cl.signInTo(ctx, p, o, given)
	} else if !o.noKey && !o.keyless && o.keyCommand == "" {
		given.Key, err = cl.keyToSave(ctx, p, o, given)
	}
	switch {
	case err != nil || o.Model != "":
	case o.guided:
		err = cl.selectDefaultModel(ctx, &p, given)
	case cl.stdinIsTerminal():
		err = cl.pickModel(ctx, &p, given)
	}
	if err != nil {
		return p, err
	}
	return p, cl.Providers.Save(ctx, p, given)
}

func (cl *commandLine) draftProvider(ctx context.Context, o addOptions) (p store.Provider, err error) {
	place := provider.Location{provider.Resource: o.resource, provider.Region: o.region, provider.Project: o.project}
	if o.BaseURL, err = cl.Providers.CloudURL(o.Name, o.BaseURL, place); err != nil {
		return p, err
	}
	o.Protocol = string(o.protocol)
	if p, err = cl.Providers.WithDefaults(ctx, o.Provider); err != nil && cl.Providers.Preset(o.Name).Name == "" {
		err = fmt.Errorf("%w\nFor a service that has no preset: ambit provider add %s --protocol PROTOCOL --base-url URL", err, o.Name)
	}
	return p, err
}

// credentialsToSave reads the flags, and asks for the value of each header that is named alone.
func (cl *commandLine) credentialsToSave(ctx context.Context, p store.Provider, o addOptions) (endpoint.Credentials, error) {
	for i, header := range o.headers {
		if _, _, err := provider.CheckHeader(header, ""); err != nil {
			continue
		}
		asked, err := cl.namedSecrets(ctx, []string{header}, ":")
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
func (cl *commandLine) signsIn(ctx context.Context, p store.Provider, o addOptions) bool {
	if o.signIn || o.noKey || o.withKey || o.keyCommand != "" {
		return o.signIn
	}
	preset := cl.Providers.Preset(p.Name)
	return preset.SignIn != "" && !preset.NeedsKey() && !p.HasKey && !cl.Providers.SavedCredentials(ctx, p).SignedIn
}

// signInTo signs in, which saves the provider, and returns it as it is saved.
func (cl *commandLine) signInTo(ctx context.Context, p store.Provider, o addOptions, given endpoint.Credentials) (store.Provider, error) {
	signIn, err := cl.Providers.SignIn(ctx, p, given)
	if err != nil {
		return p, err
	}
	defer signIn.Cancel()
	screen := cl.out
	if o.guided { // standard output is for the run's answer
		screen = cl.console.Screen
	}
	if err := cl.awaitSignInOn(ctx, screen, signIn.URL, pasteAddress, signIn); err != nil {
		return p, err
	}
	if cl.Providers.SignInFor(p) == provider.ChatGPT {
		cl.err.Say(msg.New("cli.uses_plan", "Requests will use your ChatGPT plan. Its usage is at https://chatgpt.com/settings/usage"))
	}
	return cl.Providers.Find(ctx, p.Name, "")
}

// flagsFor is what a run must add to use a saved provider.
func (cl *commandLine) flagsFor(ctx context.Context, p store.Provider) string {
	var flags string
	if name, _ := cl.Providers.DefaultName(ctx); name != p.Name {
		flags = "--provider " + p.Name + " "
	}
	if p.Model == "" && catalog.Default(p.BaseURL) == "" {
		flags += "--model NAME "
	}
	return flags
}

// keyToSave returns the key that the user gives, or nothing where none is needed.
func (cl *commandLine) keyToSave(ctx context.Context, p store.Provider, o addOptions, given endpoint.Credentials) (string, error) {
	preset, saved := cl.Providers.Preset(p.Name), cl.Providers.SavedCredentials(ctx, p)
	keyless := preset.Name != "" && !preset.NeedsKey() || saved.KeyCommand || saved.SignedIn || endpoint.HoldsKey(given.Header)
	if provider.Protocol(p.Protocol).OnDevice() || keyless && !o.withKey {
		return "", nil
	}
	if preset.NeedsKey() && len(preset.KeyVariables) == 0 && !o.withKey && !p.HasKey {
		return "", endpoint.NoKeyError(preset)
	}
	var without *msg.Message
	switch variable := cl.Providers.KeyVariable(p.BaseURL); {
	case p.HasKey:
		without = msg.New("cli.key_kept", " (Enter keeps the saved one)")
	case variable != "":
		without = msg.New("cli.key_from_variable", " (Enter uses {variable} and saves none)", variable)
	case !preset.NeedsKey() || len(saved.Headers) > 0:
		without = msg.New("cli.key_optional", " (Enter for none)")
	}
	read := cl.readSecret
	if o.guided {
		read = cl.console.Secret
	}
	key, err := read(ctx, cl.err.Text(msg.New("cli.ask_key", "API key for {name}{without}:", p.Name, without)))
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(key) != "" || without != nil:
		return endpoint.CleanKey(key)
	case o.guided:
		return "", errGoBack
	}
	return "", usageError("%s needs a key: type it at the prompt or pipe it in. --no-key saves the provider without one", p.Name)
}

// readKey takes a key from the terminal or from a pipe; never from an argument, which others can see.
func (cl *commandLine) readKey(ctx context.Context, prompt string) (string, error) {
	key, err := cl.readSecret(ctx, prompt)
	if err != nil {
		return "", err
	}
	return endpoint.CleanKey(key)
}

// pickModel tries the key by listing the provider's models, and lets the user choose one.
func (cl *commandLine) pickModel(ctx context.Context, p *store.Provider, given endpoint.Credentials) error {
	models, err := cl.Providers.WithCredentials(*p, given).Models(ctx, *p)
	switch {
	case errors.Is(err, llm.ErrUnauthorized) || ctx.Err() != nil:
		return msg.New("endpoint.not_saved", "nothing was saved: {cause}", err)
	case err != nil:
		cl.err.Say(notListed(err))
	}
	var names []string
	for _, model := range models {
		names = append(names, model.ID)
	}
	prompt := msg.New("cli.pick_model", "Default model (number or name; Enter to skip):")
	if suggested := catalog.Default(p.BaseURL); suggested != "" && p.Model == "" {
		prompt = msg.New("cli.pick_model_or", "Default model (number or name; Enter for {model}):", suggested)
	}
	name, err := cl.console.Pick(ctx, cl.console.Screen.Text(prompt), names)
	if name != "" {
		p.Model, p.ContextWindow = name, 0
	}
	return err
}

func (cl *commandLine) listProviders(ctx context.Context, _ []string) error {
	saved, err := cl.Store.Providers(ctx)
	if err != nil {
		return err
	}
	chosen, _ := cl.Providers.DefaultName(ctx) // having none is no failure here
	var rows [][]string
	for _, p := range saved {
		key := cmp.Or(cl.Providers.KeyVariable(p.BaseURL), "none")
		more := cl.Providers.SavedCredentials(ctx, p)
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
	cl.table("No provider is saved. `ambit provider add NAME` saves one; the presets are "+endpoint.PresetNames()+".", []string{"NAME", "PROTOCOL", "URL", "MODEL", "KEY", "HEADERS"}, rows)
	return nil
}

func (cl *commandLine) removeProvider(ctx context.Context, args []string) error {
	warning, err := cl.Providers.Remove(ctx, args[0])
	if err != nil {
		return err
	}
	cl.out.Line("Removed " + args[0] + " and its key.")
	if warning != "" {
		cl.err.Line(warning)
	}
	return nil
}

func (cl *commandLine) defaultProvider(ctx context.Context, args []string) error {
	if err := cl.Providers.SetDefault(ctx, args[0]); err != nil {
		return err
	}
	cl.out.Line(args[0] + " is now the default provider.")
	return nil
}
