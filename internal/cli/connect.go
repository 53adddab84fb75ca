package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/connect"
	"ambit/internal/terminal"
)

func (cl *commandLine) connectCommand() *cobra.Command {
	// about makes a command whose first argument names a service.
	about := func(use, short string, args cobra.PositionalArgs, run func(context.Context, connect.Service, []string) error) *cobra.Command {
		return cl.command(use, short, args, func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return cl.listConnections(ctx, nil)
			}
			service, err := cl.Connections().Service(args[0])
			if err == nil {
				err = run(ctx, service, args[1:])
			}
			return connectionExit(service, err)
		})
	}
	one := cobra.ExactArgs(1)
	adjust := func(use, short string, change connect.Change) *cobra.Command {
		return about(use+" SERVICE", short, one, func(ctx context.Context, service connect.Service, _ []string) error {
			return cl.thenShow(ctx, service, cl.Connections().Update(ctx, service, change))
		})
	}
	var (
		o       connectOptions
		parting connect.DisconnectOptions
	)
	command := about("connect [SERVICE]", "Connect Google, a mailbox, Slack, GitHub, Notion or Solana", cobra.MaximumNArgs(1),
		func(ctx context.Context, service connect.Service, _ []string) error {
			return cl.connect(ctx, service, o)
		})
	command.Example = `  ambit connect slack
  ambit connect google:work      # a further account, with a name that you choose
  gh auth token | ambit connect github --method token --read-only
  ambit connect set solana network=mainnet`
	o.addFlags(command)
	remove := about("remove SERVICE", "Revoke a connection's token, and delete its secrets and rules", one, func(ctx context.Context, service connect.Service, _ []string) error {
		return cl.disconnect(ctx, service, parting)
	})
	remove.Flags().BoolVar(&parting.Keep, "keep-token", false, "do not revoke the token, for example because you also use it elsewhere")
	remove.Flags().BoolVar(&parting.Discard, "discard", false, discardHelp)
	command.AddCommand(
		cl.listCommand(cl.listConnections),
		about("show SERVICE", "Show a connection's account, settings and tools, or its sign-in methods", one, func(ctx context.Context, service connect.Service, _ []string) error {
			return cl.showConnection(ctx, service)
		}),
		about("test SERVICE", "Check that a connection's sign-in still works", one, func(ctx context.Context, service connect.Service, _ []string) error {
			return cl.thenShow(ctx, service, cl.Connections().Test(ctx, service))
		}),
		about("set SERVICE FIELD[=VALUE]...", "Change a connection's settings; for a secret, give only its name, then type or pipe in the value", cobra.MinimumNArgs(2), cl.setConnection),
		about("backup SERVICE FILE", "Back up a connection's key to a file, encrypted with a passphrase that you type or pipe in", cobra.ExactArgs(2), cl.backUpConnection),
		adjust("on", "Give the model a connection's tools again", connect.Change{Enabled: new(true)}),
		adjust("off", "Hide a connection's tools from the model, but stay signed in", connect.Change{Enabled: new(false)}),
		adjust("read-only", "Give the model only the tools that read", connect.Change{ReadOnly: new(true)}),
		adjust("read-write", "Give the model the tools that write too", connect.Change{ReadOnly: new(false)}),
		remove,
	)
	return command
}

const discardHelp = "delete the saved key. Without a backup, its funds are lost"

func connectionExit(service connect.Service, err error) error {
	switch {
	case errors.Is(err, connect.ErrOnlyCopy):
		return usageError("%w with `ambit connect backup %s FILE`, or give --discard", err, service.Name)
	case errors.Is(err, connect.ErrUnknown), errors.Is(err, connect.ErrInvalid):
		return exitError{exitUsage, err}
	}
	return err
}

func (cl *commandLine) listConnections(ctx context.Context, _ []string) error {
	var rows [][]string
	accounts, err := cl.Connections().Accounts(ctx)
	if err != nil {
		return err
	}
	for _, service := range accounts {
		switch saved, err := cl.Connections().Saved(ctx, service); {
		case errors.Is(err, connect.ErrNotConnected):
			rows = append(rows, []string{service.Name, "not connected", ""})
		case err != nil:
			return err
		default:
			rows = append(rows, []string{service.Name, app.ConnectionSummary(saved).Text, saved.Account.Name})
		}
	}
	cl.table("", []string{"SERVICE", "STATE", "ACCOUNT"}, rows)
	return nil
}

// thenShow shows a connection unless there is an error, which it returns.
func (cl *commandLine) thenShow(ctx context.Context, service connect.Service, err error) error {
	if err != nil {
		return err
	}
	return cl.showConnection(ctx, service)
}

func (cl *commandLine) showConnection(ctx context.Context, service connect.Service) error {
	line := func(label, text string) { cl.out.Line(fmt.Sprintf("  %-9s%s", label, terminal.Name(text))) }
	saved, err := cl.Connections().Saved(ctx, service)
	if errors.Is(err, connect.ErrNotConnected) {
		cl.out.Line(service.Title + ": not connected. " + service.About.En)
		for _, method := range cl.Connections().Methods(ctx, service) {
			line("method", fmt.Sprintf("%s: %s (fields: %s)", method.Name, method.Title.En, connect.FieldNames(service.FieldsOf(method))))
		}
		return nil
	} else if err != nil {
		return err
	}
	cl.out.Line(service.Title + ": " + app.ConnectionSummary(saved).Text)
	line("account", saved.Account.Name)
	line("method", saved.Method)
	for _, scope := range saved.Account.Scopes {
		line("scope", scope)
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Settings)) {
		line("setting", name+"="+saved.Settings[name])
	}
	for _, name := range saved.Secrets {
		line("secret", name)
	}
	var reads, writes []string
	for _, t := range service.Tools() {
		if t.Writes() {
			writes = append(writes, t.Name)
		} else {
			reads = append(reads, t.Name)
		}
	}
	line("reads", strings.Join(reads, ", "))
	if !saved.ReadOnly {
		line("writes", strings.Join(writes, ", "))
	}
	if saved.OnlyCopy {
		cl.out.Line("Ambit has the only copy of this key. Before you fund it: ambit connect backup " + service.Name + " FILE")
	}
	return nil
}

func (cl *commandLine) setConnection(ctx context.Context, service connect.Service, pairs []string) error {
	saved, err := cl.Connections().Saved(ctx, service)
	if err != nil {
		return err
	}
	values, named, err := givenValues(service.FieldsOf(service.MethodOf(saved)), pairs)
	if err == nil {
		err = cl.readValues(ctx, named, values, saved)
	}
	if err != nil {
		return err
	} else if len(values) == 0 {
		return usageError("no value was given, so nothing was changed. To clear a setting, write FIELD=")
	}
	return cl.thenShow(ctx, service, cl.Connections().Update(ctx, service, connect.Change{Values: values}))
}

func (cl *commandLine) backUpConnection(ctx context.Context, service connect.Service, args []string) error {
	passphrase, err := cl.readSecret(ctx, "Choose a passphrase for the backup:")
	if err != nil {
		return err
	}
	if cl.stdinIsTerminal() {
		if again, err := cl.readSecret(ctx, "Repeat the passphrase:"); err != nil || again != passphrase {
			return errors.Join(err, usageError("the passphrases differ, so nothing was written"))
		}
	}
	err = cl.Connections().Backup(ctx, service, passphrase, args[0])
	return cl.printUnlessError(err, "Wrote "+terminal.Name(args[0])+". Store the file and its passphrase somewhere other than this machine. Ambit can import the file, and `age -d` decrypts it.")
}

func (cl *commandLine) disconnect(ctx context.Context, service connect.Service, how connect.DisconnectOptions) error {
	saved, _ := cl.Connections().Saved(ctx, service) // Disconnect reports a failure
	unrevoked, err := cl.Connections().Disconnect(ctx, service, how)
	if err = cl.printUnlessError(err, "Disconnected "+service.Title+", and deleted its secrets and rules."); err != nil || unrevoked == nil {
		return err
	}
	cl.out.Line("Its token was not revoked: " + unrevoked.Text + ".")
	if service.RevokeAt != nil {
		cl.out.Line("Revoke it at " + service.RevokeAt(saved.Settings))
	}
	return nil
}
