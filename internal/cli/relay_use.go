package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/connect/relayapi"
	"ambit/internal/endpoint"
	"ambit/internal/terminal"
)

const noRelay = "No relay is in use: requests go straight to their hosts."

func (cl *commandLine) relaySettingCommands() []*cobra.Command {
	return []*cobra.Command{
		cl.command("use URL", "Send requests through a relay; type or pipe in its token", cobra.ExactArgs(1),
			func(ctx context.Context, args []string) error { return cl.chooseRelay(ctx, args[0]) }),
		cl.command("test", "Test the current relay, and list what it offers", cobra.NoArgs,
			func(ctx context.Context, _ []string) error { return cl.testRelay(ctx) }),
		cl.command("off", "Stop using the relay, and delete its token", cobra.NoArgs, func(ctx context.Context, _ []string) error {
			if err := cl.Providers.SetRelay(ctx, "", ""); err != nil {
				return err
			}
			cl.out.Line(noRelay)
			cl.err.Line("If you signed in to a connection through the relay, you will have to sign in again when its token expires.")
			return nil
		}),
	}
}

func (cl *commandLine) chooseRelay(ctx context.Context, address string) error {
	origin, err := endpoint.RelayOrigin(address)
	if err != nil {
		return err
	}
	if settings, _ := cl.Store.Settings(ctx); settings.Relay != "" && settings.Relay != origin { // saving reports a failure
		if err := cl.confirmLoss(ctx, "This replaces the relay at "+settings.Relay+", and deletes its token."); err != nil {
			return err
		}
	}
	prompt := "Token for " + origin
	if cl.Getenv(endpoint.RelayVariable) != "" {
		prompt += " (Enter uses " + endpoint.RelayVariable + " and saves none)"
	}
	token, err := cl.readSecret(ctx, prompt+":")
	if err != nil {
		return err
	}
	offer, err := cl.UseRelay(ctx, origin, token)
	if err == nil {
		cl.showRelay(origin, offer)
	}
	return err
}

func (cl *commandLine) testRelay(ctx context.Context) error {
	settings, err := cl.Store.Settings(ctx)
	if err != nil {
		return err
	} else if settings.Relay == "" {
		cl.out.Line(noRelay)
		return nil
	}
	offer, err := cl.TryRelay(ctx, settings.Relay, "")
	if err == nil {
		cl.showRelay(settings.Relay, offer)
	}
	return err
}

func (cl *commandLine) showRelay(origin string, offer relayapi.Offer) {
	list := func(names []string) string { return terminal.Name(cmp.Or(strings.Join(names, ", "), "none")) }
	cl.out.Line("Requests go through the relay at " + origin + ", whose operator could read them.")
	carries := "  It carries: the models of Anthropic, OpenAI and Google, MCP servers, web fetch and search, and Solana"
	if offer.Solana {
		carries += " (with its own RPC service)"
	}
	cl.out.Line(carries)
	cl.out.Line("  Other hosts that it forwards to: " + list(offer.Hosts))
	cl.out.Line("  OAuth apps that it offers: " + list(offer.Apps))
	cl.out.Line("Any other public host, such as another model vendor's or a webhook's, is refused until the operator adds it.")
	cl.out.Line("Services on this machine or a private network, commands, local MCP servers and your browser do not use the relay.")
}
