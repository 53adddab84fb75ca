package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/server"
	"ambit/internal/server/guard"
	"ambit/internal/server/instance"
)

// minExposedToken is the shortest AMBIT_TOKEN that is taken beyond loopback.
const minExposedToken = 16

type serveOptions struct {
	listen, certificate, key, proxy string
	noOpen, endWithStdin            bool
	// workspace is the real path of the folder to open, if any.
	workspace string
	// conversation is the id of the one to open, if any.
	conversation string
}

func (o *serveOptions) addFlags(command *cobra.Command) {
	o.addListenFlags(command, "the workbench", "127.0.0.1, on the same port as last time")
	command.Flags().BoolVar(&o.noOpen, "no-open", false, "do not open a browser")
	command.Flags().BoolVar(&o.endWithStdin, "end-with-stdin", false, "exit when standard input closes, such as when the parent program ends")
}

func (o *serveOptions) addListenFlags(command *cobra.Command, what, usual string) {
	flags := command.Flags()
	flags.StringVar(&o.listen, "listen", "", "the `address` to listen on (default: "+usual+")")
	flags.StringVar(&o.certificate, "tls-cert", "", "serve HTTPS with the certificate in this PEM `file`")
	flags.StringVar(&o.key, "tls-key", "", "the certificate's key `file`")
	flags.StringVar(&o.proxy, "proxy", "", "the `URL` of an encrypting proxy or tunnel in front of "+what)
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func (cl *commandLine) serveCommand() *cobra.Command {
	var o serveOptions
	command := cl.command("serve", "Start the workbench without a browser, and print its sign-in link", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		o.noOpen = true
		return cl.serve(ctx, o)
	})
	o.addFlags(command)
	return command
}

// workbenchCommand is plain `ambit`.
func (cl *commandLine) workbenchCommand() *cobra.Command {
	var o serveOptions
	command := cl.command("ambit [DIR]", "", cobra.MatchAll(cobra.MaximumNArgs(1), folderOrTypo), func(ctx context.Context, args []string) (err error) {
		if o.workspace, err = optionalFolder(strings.Join(args, "")); err != nil {
			return err
		}
		return cl.serve(ctx, o)
	})
	o.addFlags(command)
	command.SuggestionsMinimumDistance = 2
	return command
}

// folderOrTypo refuses a word that is no folder as the mistyped command that it probably is.
func folderOrTypo(command *cobra.Command, args []string) error {
	if len(args) == 0 || strings.ContainsAny(args[0], `/\`) {
		return nil
	}
	if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
		return nil
	}
	if args[0] == "version" {
		return errors.New("there is no such command; use `ambit --version`")
	}
	if near := command.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q, and no folder has that name. Did you mean `ambit %s`?", args[0], near[0])
	}
	return fmt.Errorf("unknown command %q, and no folder has that name. To give a task: ambit run \"your task\"", args[0])
}

// serve starts the workbench, or finds the running one, and invites the user.
func (cl *commandLine) serve(ctx context.Context, o serveOptions) error {
	cl.console = nil // the workbench asks in the browser
	passes := &guard.Tokens{Store: cl.Store, Fixed: strings.TrimSpace(cl.Getenv("AMBIT_TOKEN")), Now: time.Now}
	address, exposure, err := o.check(passes.Fixed)
	if err != nil {
		return exitError{exitUsage, err}
	}
	var (
		listener net.Listener
		site     guard.Site
	)
	record, release, err := instance.Claim(ctx, cl.Home, func(last instance.Record) (record instance.Record, err error) {
		if listener, err = cl.listen(ctx, address, last.Listening); err != nil {
			return record, err
		}
		record.Listening = listener.Addr().(*net.TCPAddr).AddrPort()
		site, err = guard.NewSite(record.Listening, exposure)
		record.URL = site.URL
		return record, err
	})
	if listener != nil {
		defer listener.Close()
	}
	if err != nil {
		return err
	}
	if release == nil {
		return cl.join(ctx, o, address, passes, record)
	}
	defer release() //nolint:errcheck // the lock ends with the process in any case
	listener = secured(listener, exposure)
	if err := cl.showSignInLink(ctx, o, passes, record); err != nil {
		return err
	}
	cl.err.Line("The workbench is running. Ctrl-C stops it, and `ambit` gives a new sign-in link.")
	cl.flush()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if o.endWithStdin {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop()
		}()
	}
	return server.Serve(ctx, listener, server.Config{App: cl.App, Site: site, Tokens: passes})
}

// join invites the user to the running workbench, unless they asked for another kind.
func (cl *commandLine) join(ctx context.Context, o serveOptions, address netip.AddrPort, passes *guard.Tokens, running instance.Record) error {
	elsewhere := address.IsValid() && (address.Addr() != running.Listening.Addr() || address.Port() != 0 && address.Port() != running.Listening.Port())
	if elsewhere || o.certificate != "" || o.proxy != "" {
		return fmt.Errorf("a workbench is already running at %s, and each data folder can have only one. Stop it first, or set AMBIT_HOME to another folder", running.URL)
	}
	cl.err.Line("The workbench is already running.")
	return cl.showSignInLink(ctx, o, passes, running)
}

// check returns the address asked for, which is not valid if there is none.
func (o serveOptions) check(token string) (address netip.AddrPort, exposure guard.Exposure, err error) {
	exposure.Proxy = o.proxy
	if o.certificate != "" {
		certificate, err := tls.LoadX509KeyPair(o.certificate, o.key)
		if err != nil {
			return address, exposure, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		exposure.Certificate = &certificate
	}
	host := loopback()
	if o.listen != "" {
		resolved, err := net.ResolveTCPAddr("tcp", o.listen)
		if err != nil {
			return address, exposure, fmt.Errorf("--listen takes an address such as 127.0.0.1:7070: %w", err)
		}
		if host = resolved.AddrPort().Addr().Unmap(); !host.IsValid() {
			host = netip.IPv6Unspecified()
		}
		address = netip.AddrPortFrom(host, resolved.AddrPort().Port())
	}
	if err := exposure.Check(host); err != nil {
		return address, exposure, err
	}
	if (!host.IsLoopback() || o.proxy != "") && token != "" && len(token) < minExposedToken {
		err = fmt.Errorf("to listen on an address other than loopback, AMBIT_TOKEN needs at least %d characters", minExposedToken)
	}
	return address, exposure, err
}

// secured adds TLS, if there is a certificate.
func secured(listener net.Listener, exposure guard.Exposure) net.Listener {
	if exposure.Certificate == nil {
		return listener
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*exposure.Certificate}, MinVersion: tls.VersionTLS12})
}

func loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

// listen takes the address asked for, or else the last port again, so that open tabs reconnect.
func (cl *commandLine) listen(ctx context.Context, address, last netip.AddrPort) (net.Listener, error) {
	var config net.ListenConfig
	if address.IsValid() {
		listener, err := config.Listen(ctx, "tcp", address.String())
		if err != nil {
			return nil, fmt.Errorf("cannot listen there; choose another address with --listen: %w", err)
		}
		return listener, nil
	}
	listener, err := config.Listen(ctx, "tcp", netip.AddrPortFrom(loopback(), last.Port()).String())
	if err == nil || last.Port() == 0 {
		return listener, err
	}
	// Open tabs may have sent their tokens to whatever has the port now.
	if revokeErr := cl.Store.RevokeAuthTokens(ctx); revokeErr != nil {
		return nil, errors.Join(err, revokeErr)
	}
	cl.err.Line(fmt.Sprintf("Port %d is taken, so the workbench uses another port and all browsers are signed out.", last.Port()))
	return config.Listen(ctx, "tcp", netip.AddrPortFrom(loopback(), 0).String())
}
