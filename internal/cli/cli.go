// Package cli holds Ambit's commands and flags. It asks and prints; the work is done in package app.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/endpoint"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/workspace/attachment"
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

// isUsageError reports whether an error from below is the fault of the command line.
func isUsageError(err error) bool {
	for _, cause := range []error{extension.ErrCommand, extension.ErrInvalid, extension.ErrUnknown, app.ErrNoPrice, app.ErrEmptyMessage} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return errors.As(err, new(endpoint.ChoiceError)) || errors.As(err, new(app.FolderError)) || errors.As(err, new(app.FileError)) ||
		errors.As(err, new(app.SensitiveError)) || errors.As(err, new(app.AttachmentError)) || errors.As(err, new(attachment.TooLarge))
}

// Main runs a command line and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	cl := newCommandLine()
	defer cl.flush()
	root := cl.root()
	root.SetArgs(args)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		cl.addCompletions(root)
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status, message := exitFailed, cl.err.Text(msg.Of(err))
	var exit exitError
	switch {
	case !cl.parsed:
		status, message = exitUsage, strings.TrimSpace(message)+"\n"+cl.err.Text(msg.New("cli.see_help", "See `{command} --help`.", command.CommandPath()))
	case errors.As(err, &exit):
		status = exit.status
	case isUsageError(err):
		status = exitUsage
	case errors.Is(err, context.Canceled):
		status, message = exitInterrupted, cl.err.Text(msg.New("cli.interrupted", "interrupted"))
	}
	if message = strings.TrimSpace(message); message != "" {
		cl.out.Flush()
		cl.err.Line("ambit: " + message)
	}
	return status
}

func (cl *commandLine) root() *cobra.Command {
	root := cl.workbenchCommand()
	root.Short = "An AI assistant that you can leave alone: sandboxed, undoable and local-first"
	root.Long = root.Short + ".\n\nWithout a command, Ambit opens the workbench, its web app, in your browser."
	root.Example = `  ambit provider add anthropic      # set up a model
  ambit run "make the tests pass"   # do a task in the current folder
  ambit undo                        # restore the files that it changed
  ambit .                           # work on this folder in the browser`
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	addGroup(root, "Everyday work",
		cl.runCommand(), cl.restoreCommand(false), cl.restoreCommand(true), cl.changesCommand(), cl.worktreeCommand(), cl.historyCommand(), cl.doctorCommand())
	addGroup(root, "Models", cl.providerCommand(), cl.modelsCommand(), cl.priceCommand(), cl.evalCommand())
	addGroup(root, "Unattended work", cl.goalCommand(), cl.automationCommand(), cl.serviceCommand())
	addGroup(root, "Permissions", cl.trustCommand(), cl.rulesCommand(), cl.vaultCommand(), cl.auditCommand())
	addGroup(root, "Outside services", cl.connectCommand(), cl.mcpCommand(), cl.lspCommand(), cl.webCommand(), cl.relayCommand())
	addGroup(root, "Customising", cl.extensionCommands()...)
	addGroup(root, "Moving to another machine", cl.exportCommand(), cl.importCommand())
	addGroup(root, "For other programs", cl.serveCommand(), cl.acpCommand())
	return root
}

// Help lists commands in the order in which they are added, so add the most used first.
func init() { cobra.EnableCommandSorting = false }

// addGroup adds commands that the parent's help lists under one heading.
func addGroup(parent *cobra.Command, heading string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: heading, Title: heading + ":"})
	for _, command := range commands {
		command.GroupID = heading
	}
	parent.AddCommand(commands...)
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
func (cl *commandLine) command(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
	return cl.commandWithOwnInterrupt(use, short, args, func(ctx context.Context, args []string) error {
		ctx, stop := interruptible(ctx)
		defer stop()
		return run(ctx, args)
	})
}

// commandWithOwnInterrupt is command for one that decides for itself what Ctrl-C stops.
func (cl *commandLine) commandWithOwnInterrupt(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(command *cobra.Command, args []string) error {
		cl.parsed = true
		if err := cl.open(command.Context()); err != nil {
			return err
		}
		failure := run(command.Context(), args)
		return errors.Join(failure, cl.Close())
	}}
}

// withList makes a command that lists things, and has "list" among its subcommands to do the same.
func (cl *commandLine) withList(use, short string, list func(context.Context, []string) error, subcommands ...*cobra.Command) *cobra.Command {
	parent := cl.command(use, short, cobra.NoArgs, list)
	parent.AddCommand(cl.listCommand(list))
	parent.AddCommand(subcommands...)
	return parent
}

func (cl *commandLine) listCommand(list func(context.Context, []string) error) *cobra.Command {
	return cl.command("list", "Show the list (the default subcommand)", cobra.NoArgs, list)
}

// interruptible ends its context at the first Ctrl-C. A second one ends the process at once.
func interruptible(ctx context.Context) (context.Context, func()) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
