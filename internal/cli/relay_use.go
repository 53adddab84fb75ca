package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/connect"
	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/proc/sandbox"
	"ambit/internal/provider"
	"ambit/internal/relay"
	"ambit/internal/terminal"
	"ambit/internal/tools/web"
)

const noRelay = "No relay is in use: requests go straight to their hosts."

func (a *app) relaySettingCommands() []*cobra.Command {
	return []*cobra.Command{
		a.command("use URL", "Send requests through a relay; its token is asked for or piped in", cobra.ExactArgs(1),
			func(ctx context.Context, args []string) error { return a.chooseRelay(ctx, args[0]) }),
		a.command("test", "Try the relay in use, and say what it offers", cobra.NoArgs,
			func(ctx context.Context, _ []string) error { return a.testRelay(ctx) }),
		a.command("off", "Stop using the relay, and delete its token", cobra.NoArgs, func(ctx context.Context, _ []string) error {
			if err := a.providers.SetRelay(ctx, "", ""); err != nil {
				return err
			}
			a.out.Line(noRelay)
			a.err.Line("A connection that was signed in to through a relay needs a new sign-in when its token expires.")
			return nil
		}),
	}
}

func (a *app) chooseRelay(ctx context.Context, address string) error {
	origin, err := endpoint.RelayOrigin(address)
	if err != nil {
		return err
	}
	prompt := "Token for " + origin
	if a.getenv(endpoint.RelayVariable) != "" {
		prompt += " (Enter uses " + endpoint.RelayVariable + " and saves none)"
	}
	token, err := a.readSecret(ctx, prompt+":")
	if err != nil {
		return err
	}
	offer, err := a.useRelay(ctx, origin, token)
	if err == nil {
		a.showRelay(origin, offer)
	}
	return err
}

func (a *app) testRelay(ctx context.Context) error {
	settings, err := a.store.Settings(ctx)
	if err != nil {
		return err
	} else if settings.Relay == "" {
		a.out.Line(noRelay)
		return nil
	}
	offer, err := a.tryRelay(ctx, settings.Relay, "")
	if err == nil {
		a.showRelay(settings.Relay, offer)
	}
	return err
}

func (a *app) showRelay(origin string, offer relay.Offer) {
	list := func(names []string) string { return terminal.Name(cmp.Or(strings.Join(names, ", "), "none")) }
	a.out.Line("Requests go through the relay at " + origin + ", whose operator could read them.")
	a.out.Line("  It carries: the models of Anthropic, OpenAI and Google, MCP servers, web fetch and search, and Solana" +
		map[bool]string{true: " (with its own RPC service)"}[offer.Solana])
	a.out.Line("  Other hosts that it forwards to: " + list(offer.Hosts))
	a.out.Line("  Its apps to sign in with: " + list(offer.Apps))
	a.out.Line("Any other public host, such as another model vendor's or a webhook's, is refused until the operator adds it.")
	a.out.Line("Services on this machine or a private network, commands, local MCP servers and your browser do not use the relay.")
}

// relayFindings makes no request, and does not open the vault.
func (a *app) relayFindings(ctx context.Context) []sandbox.Finding {
	switch settings, err := a.store.Settings(ctx); {
	case err != nil || settings.Relay == "":
		return nil
	case !a.providers.HasRelayToken():
		return []sandbox.Finding{{Name: "relay", Detail: "there is no token for " + settings.Relay, Fix: "ambit relay use " + settings.Relay}}
	default:
		return []sandbox.Finding{{Name: "relay", OK: true, Detail: settings.Relay + " (`ambit relay test` tries the connection)"}}
	}
}

// relayInUse returns nil if there is none. If the settings cannot be read, requests say so.
func (a *app) relayInUse(ctx context.Context) connect.Relay {
	settings, err := a.store.Settings(ctx)
	if err != nil || settings.Relay == "" {
		return nil
	}
	return relay.Caller{URL: settings.Relay, HTTP: a.providers.Client(a.noteRequest).For("relay")}
}

// publicHosts lists those of the connections, the model vendors and the search services.
func publicHosts() []string {
	hosts := relay.ServiceHosts(services())
	add := func(address string, hosted bool) {
		if _, host, err := egress.NormalURL(address); hosted && err == nil {
			hosts = append(hosts, host)
		}
	}
	for _, preset := range provider.Presets() {
		add(preset.BaseURL, len(preset.KeyVariables) > 0)
	}
	for _, search := range web.Services() {
		add(search.BaseURL, search.NeedsKey)
	}
	return hosts
}

// noteRequest audits a request that belongs to no conversation. The answer matters more than its line in the trail.
func (a *app) noteRequest(ctx context.Context, r egress.Record) {
	_ = a.store.AppendAudit(ctx, (*event.Request)(&r))
}

// SetRelay implements server.Machine.
func (a *app) SetRelay(ctx context.Context, address, token string) error {
	_, err := a.useRelay(ctx, address, token)
	return err
}

// useRelay saves a relay once it has answered. Without a token, this process's or the saved one is tried.
func (a *app) useRelay(ctx context.Context, address, token string) (offer relay.Offer, _ error) {
	origin, err := endpoint.RelayOrigin(address)
	if err != nil {
		return offer, err
	}
	if token, err = endpoint.CleanKey(token); err != nil {
		return offer, err
	}
	if offer, err = a.tryRelay(ctx, origin, token); err != nil {
		return offer, fmt.Errorf("nothing was saved: %w", err)
	}
	return offer, a.providers.SetRelay(ctx, origin, token)
}

func (a *app) tryRelay(ctx context.Context, origin, token string) (none relay.Offer, err error) {
	if token == "" {
		if token, err = a.providers.RelayToken(ctx, origin); err != nil {
			return none, err
		}
	}
	candidate := &egress.Relay{Origin: origin, Token: func(context.Context) (string, error) { return token, nil }}
	client := egress.New(egress.Config{Audit: a.noteRequest, Relay: func(context.Context) (*egress.Relay, error) { return candidate, nil }})
	defer client.Close()
	return relay.Caller{URL: origin, HTTP: client.For("relay test")}.Check(ctx)
}
