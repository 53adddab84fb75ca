package cli

import (
	"context"
	"io"
	"log"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/connect/solana"
	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/proc"
	"ambit/internal/relay"
	"ambit/internal/server/guard"
)

// relayAddress is fixed, since OAuth apps have their redirect URLs registered.
const relayAddress = "127.0.0.1:7071"

// relayCommand alone among the commands opens no data folder. Its subcommands are the app's side.
func (cl *commandLine) relayCommand() *cobra.Command {
	var o serveOptions
	command := &cobra.Command{
		Use: "relay", Short: "Run or use a relay, which shares a team's OAuth apps and outbound access", Args: cobra.NoArgs,
		Long: `Run a relay: a server through which a team shares outbound access, OAuth apps and a Solana RPC key.
It stores nothing, so you can run any number of instances behind a load balancer.

It reads these variables:

  AMBIT_RELAY_TOKEN              the token that clients must send (required)
  GOOGLE_CLIENT_ID, GOOGLE_CLIENT_SECRET
                                 an OAuth app; likewise with SLACK_, GITHUB_ and NOTION_
  AMBIT_RELAY_PROD_ORIGIN        the relay's origins that use the OAuth variables ending in _PROD
  SOLANA_RPC_URL                 the RPC service's URL, including its key
  AMBIT_RELAY_ALLOWED_HOSTS      hosts to forward to, besides the connections' hosts
  AMBIT_RELAY_ALLOWED_ORIGINS    workbenches that may sign in, besides those on loopback
  AMBIT_RELAY_RATE               requests per minute from one address (default: 1200)`,
		Example: `  ambit relay --listen :8080 --proxy https://relay.example.com
  ambit relay use https://relay.example.com`,
		RunE: func(command *cobra.Command, _ []string) error {
			cl.parsed = true
			ctx, stop := interruptible(command.Context())
			defer stop()
			return cl.serveRelay(ctx, o)
		},
	}
	o.addListenFlags(command, "the relay", relayAddress)
	command.AddCommand(cl.relaySettingCommands()...)
	return command
}

func (cl *commandLine) serveRelay(ctx context.Context, o serveOptions) error {
	address, exposure, err := o.check("")
	if err != nil {
		return exitError{exitUsage, err}
	} else if !address.IsValid() {
		address = netip.MustParseAddrPort(relayAddress)
	}
	config := relay.Config{
		Services: app.Services(), SolanaMethods: solana.Methods(), Proxied: o.proxy != "",
		HTTP: egress.New(egress.Config{}), Log: slog.New(slog.NewTextHandler(os.Stderr, nil)), Now: time.Now,
	}
	if config.Settings, err = relay.ReadSettings(func(name string) string { return proc.Getenv(cl.environ, name) }, config.Services); err != nil {
		return exitError{exitUsage, err}
	}
	if exposed := !address.Addr().IsLoopback() || o.proxy != "" || len(config.ProdOrigins) > 0; exposed && len(config.Token) < minExposedToken {
		return usageError("to listen on an address other than loopback, %s needs at least %d characters", endpoint.RelayVariable, minExposedToken)
	}
	listener, err := cl.listen(ctx, address, netip.AddrPort{})
	if err != nil {
		return err
	}
	defer listener.Close()
	if config.Site, err = guard.NewSite(listener.Addr().(*net.TCPAddr).AddrPort(), exposure); err != nil {
		return exitError{exitUsage, err}
	}
	log.SetOutput(io.Discard) // net/http quotes there what a host sends out of turn
	cl.out.Line(config.Site.URL)
	cl.err.Line("The relay is running. To use it, run `ambit relay use " + config.Site.URL + "` on each machine.")
	cl.flush()
	return relay.Serve(ctx, secured(listener, exposure), config)
}
