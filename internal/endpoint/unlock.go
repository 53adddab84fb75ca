package endpoint

import (
	"context"

	"ambit/internal/msg"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// InWorkspace returns a Registry for work in a workspace, of which a key command then runs nothing.
func (r Registry) InWorkspace(workspace string) Registry {
	r.workspace = workspace
	return r
}

// Unlock returns a provider's endpoint with its credentials, which may need the vault or run a key command.
func (r Registry) Unlock(ctx context.Context, p store.Provider) (provider.Endpoint, error) {
	reach := provider.Endpoint{Protocol: provider.Protocol(p.Protocol)}
	if reach.Protocol.OnDevice() {
		return reach, nil
	}
	reach.BaseURL = p.BaseURL
	if r.givenFor != origin(p.BaseURL) {
		r.given = Credentials{}
	}
	saved := r.SavedCredentials(ctx, p)
	if err := r.findKey(ctx, p, saved, &reach); err != nil {
		return reach, err
	}
	if err := r.findHeaders(ctx, p, saved, &reach); err != nil {
		return reach, err
	}
	if _, err := r.RelayTokenFor(ctx, p.BaseURL); err != nil {
		return reach, err
	}
	var err error
	switch vendor, hosted := r.vendorAt(p.BaseURL); {
	case reach.Tokens != nil:
		reach.Key, err = reach.Tokens.Token(ctx, "")
	case hosted && reach.Key == "" && !HoldsKey(reach.Header):
		err = NoKeyError(vendor)
	}
	return reach, err
}

// NoKeyError says how to give the key that a vendor needs.
func NoKeyError(vendor provider.Preset) error {
	if len(vendor.KeyVariables) == 0 {
		return BadChoice(msg.New("endpoint.needs_access_token", "{name} needs an access token. Add --key-command 'gcloud auth print-access-token'", vendor.Name))
	}
	return BadChoice(msg.New("endpoint.needs_key", "{name} needs a key. Save one with `ambit provider add {name}`, or set {variable}", vendor.Name, vendor.Name, vendor.KeyVariables[0]))
}

// findKey sets the key, or where tokens come from. What is given for this process comes first, and a vendor's variable last.
func (r Registry) findKey(ctx context.Context, p store.Provider, saved SavedCredentials, reach *provider.Endpoint) (err error) {
	line := r.given.KeyCommand
	switch {
	case r.given.Key != "" || line != "":
		reach.Key = r.given.Key
	case r.getenv("AMBIT_API_KEY") != "":
		reach.Key = r.getenv("AMBIT_API_KEY")
	case p.HasKey:
		reach.Key, err = r.Vault.Get(ctx, secretName(p.Name), origin(p.BaseURL))
	case saved.KeyCommand:
		line, err = r.Vault.Get(ctx, commandName(p.Name), origin(p.BaseURL))
	case saved.SignedIn:
		reach.Tokens, reach.ChatGPTPlan = planTokens{r.Tokens, r, p}, true
	case p.Name == string(provider.ChatGPT) && origin(p.BaseURL) == origin(provider.OpenAIURL):
		// OPENAI_API_KEY would be billed in place of the plan.
		return BadChoice(msg.New("endpoint.sign_in_first", "sign in first, with `ambit provider add {name}`", p.Name))
	default:
		variable := r.KeyVariable(p.BaseURL)
		reach.Key, reach.Bearer = r.getenv(variable), variable == "ANTHROPIC_AUTH_TOKEN"
	}
	if err != nil {
		return msg.New("endpoint.no_key", "cannot get the key of {name}: {cause}", p.Name, err)
	}
	if vendor, _ := r.vendorAt(p.BaseURL); vendor.Cloud != nil {
		reach.Bearer = true
	}
	if line != "" {
		// Anthropic takes keys and tokens alike as a bearer; Gemini's own API does not.
		reach.Bearer = reach.Bearer || reach.Protocol == provider.Anthropic
		reach.Tokens, err = r.newKeyCommand(ctx, line, origin(p.BaseURL))
	}
	return err
}

// findHeaders lays the given headers over the saved ones, and those over the vendor's variables.
func (r Registry) findHeaders(ctx context.Context, p store.Provider, saved SavedCredentials, reach *provider.Endpoint) (err error) {
	var vendor string
	for _, preset := range r.vendorsAt(p.BaseURL) {
		if !reach.ChatGPTPlan && (vendor == "" || preset.Protocol == reach.Protocol) {
			vendor = preset.Name
		}
	}
	if reach.Header, err = r.vendorHeaders(vendor); err != nil {
		return err
	}
	own, err := r.savedHeaders(ctx, p, saved.Headers)
	overlay(reach.Header, own)
	overlay(reach.Header, r.given.Header)
	return err
}
