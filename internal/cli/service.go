package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"ambit/internal/automation"
	"ambit/internal/automation/service"
	"ambit/internal/proc"
	"ambit/internal/provider"
	"ambit/internal/terminal"
	"ambit/internal/vault"
)

func (cl *commandLine) serviceCommand() *cobra.Command {
	managed := func(use, short string, run func(context.Context, service.Manager) error) *cobra.Command {
		return cl.command(use, short, cobra.NoArgs, func(ctx context.Context, _ []string) error {
			manager, err := service.For(runtime.GOOS, cl.Environ)
			if err != nil {
				return err
			}
			return run(ctx, manager)
		})
	}
	var (
		o      serveOptions
		unlock string
	)
	install := managed("install", "Start the workbench now, and at each login", func(ctx context.Context, manager service.Manager) error {
		return cl.installService(ctx, manager, o, cmp.Or(unlock, cl.Getenv("AMBIT_PASSPHRASE_COMMAND")))
	})
	o.addFlags(install)
	_ = install.Flags().MarkHidden("no-open") // the flag was just added
	install.Flags().StringVar(&unlock, "passphrase-command", "", "a `command` that prints the vault's passphrase, if there is no OS keyring (default: AMBIT_PASSPHRASE_COMMAND)")
	parent := managed("service", "Start the workbench at login, so that automations can run", cl.serviceStatus)
	parent.AddCommand(install, managed("status", "Show whether the service is installed and running; exit with 3 if it is not running", cl.serviceStatus),
		managed("uninstall", "Stop the service and remove it", func(ctx context.Context, manager service.Manager) error {
			found, err := manager.Uninstall(ctx)
			if err == nil {
				outcome := "No service is installed."
				if found {
					outcome = "The service is stopped and removed."
				}
				cl.out.Line(outcome)
			}
			return err
		}))
	return parent
}

func (cl *commandLine) installService(ctx context.Context, manager service.Manager, o serveOptions, unlock string) error {
	argv, err := cl.serviceArgv(o)
	if err != nil {
		return err
	}
	program := service.Program{Argv: argv, Env: append(cl.variables("PATH", "LANG", "TZ"), "AMBIT_HOME="+cl.Home), Log: filepath.Join(cl.Home, "service.log")}
	if unlock != "" {
		program.Env = append(program.Env, "AMBIT_PASSPHRASE_COMMAND="+unlock)
	}
	fromManager := cl.variables("HOME", "USER", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")
	warning, err := cl.checkUnlocking(ctx, unlock, slices.Concat(program.Env, fromManager))
	if err != nil {
		return err
	}
	other := automation.Served(cl.Home) && !manager.Running(ctx)
	if err := manager.Install(ctx, program); err != nil {
		return err
	}
	cl.out.Line(terminal.Name("Installed " + manager.File))
	cl.out.Line("The workbench now starts at each login, and `ambit` opens it. To see its log: " + manager.Logs)
	cl.out.Flush()
	if other {
		cl.err.Line("A workbench is already running. The service takes over when it stops.")
	}
	if warning != "" {
		cl.err.Line(warning)
	}
	keyed := func(preset provider.Preset) bool { return cl.Providers.KeyVariable(preset.BaseURL) != "" }
	if cl.Getenv("AMBIT_API_KEY") != "" || slices.ContainsFunc(cl.Providers.Presets(), keyed) {
		cl.err.Line("The service does not get the keys in your environment. Save those that it needs with `ambit provider add`.")
	}
	return nil
}

// serviceArgv prefers Ambit's name on the PATH, which outlasts an upgrade that moves the file itself.
func (cl *commandLine) serviceArgv(o serveOptions) ([]string, error) {
	if _, _, err := o.check(""); err != nil {
		return nil, exitError{exitUsage, err}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if named, err := proc.LookPath("ambit", "", cl.Environ); err == nil && filepath.IsAbs(named) {
		first, err := os.Stat(named)
		if second, _ := os.Stat(self); err == nil && os.SameFile(first, second) {
			self = named
		}
	}
	argv := []string{self, "serve"}
	for _, flag := range []struct {
		name, value string
		path        bool
	}{{"listen", o.listen, false}, {"proxy", o.proxy, false}, {"tls-cert", o.certificate, true}, {"tls-key", o.key, true}} {
		if flag.value == "" {
			continue
		}
		if flag.path {
			if flag.value, err = filepath.Abs(flag.value); err != nil {
				return nil, err
			}
		}
		argv = append(argv, "--"+flag.name, flag.value)
	}
	return argv, nil
}

// variables returns those of the named ones that are set, as NAME=value.
func (cl *commandLine) variables(names ...string) (env []string) {
	for _, name := range names {
		if value := cl.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// checkUnlocking tries the passphrase command as the service will run it, or else warns of a vault that will stay locked.
func (cl *commandLine) checkUnlocking(ctx context.Context, line string, environ []string) (warning string, _ error) {
	status, err := cl.Providers.Vault.Status(ctx)
	if line == "" {
		if err == nil && status.Exists && status.Protection == vault.ByPassphrase {
			warning = "The vault needs a passphrase. After each login, runs that need a key will fail until you unlock the vault in the workbench.\n" +
				"To unlock it automatically: ambit service install --passphrase-command 'pass show ambit'"
		}
		return warning, nil
	}
	passphrase, err := vault.PassphraseFromCommand(ctx, line, environ)
	if err == nil && len(status.Names) > 0 {
		trial := vault.Open(vault.Config{Dir: cl.Home, Keyring: vault.SystemKeyring(), Passphrase: func(context.Context, bool) (string, error) { return passphrase, nil }})
		if _, err = trial.Get(ctx, status.Names[0], ""); !errors.Is(err, vault.ErrLocked) {
			err = nil
		}
	}
	if err != nil {
		return "", fmt.Errorf("nothing was installed, since the passphrase command does not unlock the vault: %w", err)
	}
	return "", nil
}

func (cl *commandLine) serviceStatus(ctx context.Context, manager service.Manager) error {
	switch {
	case !manager.Installed():
		cl.out.Line("No service is installed. `ambit service install` starts the workbench at each login.")
	case manager.Running(ctx):
		cl.out.Line(terminal.Name("The service is running: " + manager.File))
		return nil
	default:
		cl.out.Line(terminal.Name("The service is installed, but not running. To see its log: " + manager.Logs))
	}
	if automation.Served(cl.Home) {
		cl.out.Line("A workbench that was started by hand is running, so automations fire until it ends.")
	}
	return exitError{status: exitLimit}
}
