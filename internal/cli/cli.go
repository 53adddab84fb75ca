// Package cli holds Ambit's commands and flags. It is the one place where the parts are put together.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ambit/internal/endpoint"
)

// The exit statuses, which scripts rely on.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitLimit       = 3
	exitDenied      = 4
	exitInterrupted = 130
)

// exitError ends Ambit with a status other than exitFailed. Without a cause, all has been said.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// Main runs a command line and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := newApp()
	defer a.flush()
	root := a.root()
	root.SetArgs(args)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		completeChoices(root)
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status, message := exitFailed, err.Error()
	var exit exitError
	switch {
	case !a.parsed:
		status, message = exitUsage, fmt.Sprintf("%s\nSee `%s --help`.", strings.TrimSpace(message), command.CommandPath())
	case errors.As(err, &exit):
		status = exit.status
	case errors.As(err, new(endpoint.ChoiceError)):
		status = exitUsage
	case errors.Is(err, context.Canceled):
		status, message = exitInterrupted, "interrupted"
	}
	if message = strings.TrimSpace(message); message != "" {
		a.out.Flush()
		a.err.Line("ambit: " + message)
	}
	return status
}

func (a *app) root() *cobra.Command {
	root := a.workbenchCommand()
	root.Short = "An AI assistant that you can leave alone: sandboxed, undoable and local-first"
	root.Long = root.Short + ".\n\nWithout a command, Ambit starts the workbench, or finds the running one, and opens it in the browser."
	root.Example = `  ambit .
  ambit provider add anthropic
  ambit run "make the tests pass"
  ambit undo`
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	root.AddCommand(
		a.serveCommand(), a.runCommand(), a.acpCommand(), a.restoreCommand(false), a.restoreCommand(true), a.changesCommand(),
		a.historyCommand(), a.auditCommand(), a.providerCommand(), a.modelsCommand(), a.evalCommand(), a.priceCommand(),
		a.trustCommand(), a.rulesCommand(), a.webCommand(), a.connectCommand(), a.relayCommand(), a.doctorCommand(),
	)
	root.AddCommand(slices.Concat(a.extensionCommands(), a.mcpCommands(), a.goalCommands(), a.automationCommands())...)
	return root
}

// stamp is the version and the commit, which the Makefile sets.
var stamp string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(stamp, info.Main.Version, "(devel)")
	}
	return cmp.Or(stamp, "(devel)")
}

// command makes a command that runs with the store open, and that Ctrl-C stops.
func (a *app) command(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
	return a.patientCommand(use, short, args, func(ctx context.Context, args []string) error {
		ctx, stop := interruptible(ctx)
		defer stop()
		return run(ctx, args)
	})
}

// patientCommand is command for one that decides for itself what Ctrl-C stops.
func (a *app) patientCommand(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(command *cobra.Command, args []string) error {
		a.parsed = true
		if err := a.open(command.Context()); err != nil {
			return err
		}
		failure := run(command.Context(), args)
		return errors.Join(failure, a.close())
	}}
}

// withList makes a command that lists things, and has "list" among its subcommands to do the same.
func (a *app) withList(use, short string, list func(context.Context, []string) error, subcommands ...*cobra.Command) *cobra.Command {
	parent := a.command(use, short, cobra.NoArgs, list)
	parent.AddCommand(append(subcommands, a.command("list", "List them", cobra.NoArgs, list))...)
	return parent
}

// interruptible ends its context at the first Ctrl-C. A second one ends the process at once.
func interruptible(ctx context.Context) (context.Context, func()) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
