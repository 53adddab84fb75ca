package cli

import (
	"context"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/msg"
	"ambit/internal/vault"
)

func (cl *commandLine) vaultCommand() *cobra.Command {
	command := cl.command("vault", "Show whether the vault of your keys is unlocked, or lock it", cobra.NoArgs, cl.showVault)
	command.Long = command.Short + `.

Without an OS keyring, the vault needs a passphrase. Once you have typed that, the vault stays unlocked until
you log out, lock it, or leave it unused for 8 hours. AMBIT_VAULT_TIMEOUT sets another time, and 0 always asks.`
	command.AddCommand(
		cl.command("unlock", "Ask for the passphrase now, for the editors and scripts of this login", cobra.NoArgs, cl.unlockVault),
		cl.command("lock", "Make Ambit ask for the passphrase again, in all your logins", cobra.NoArgs, cl.lockVault))
	return command
}

func (cl *commandLine) showVault(ctx context.Context, _ []string) error {
	status, err := cl.Providers.Vault.Status(ctx)
	switch {
	case err != nil:
		return err
	case !status.Exists:
		cl.out.Say(msg.New("vault.state_absent", "There is no vault yet. Ambit makes it when you save a key."))
	case status.Protection == vault.ByKeyring:
		cl.out.Say(msg.New("vault.state_keyring", "The OS keyring locks and unlocks the vault."))
	case status.Held:
		cl.out.Say(msg.New("vault.state_held", "The vault is unlocked for this login. To lock it: ambit vault lock"))
	default:
		cl.out.Say(msg.New("vault.state_locked", "The vault is locked. A command that needs a key needs the passphrase."))
	}
	return nil
}

func (cl *commandLine) unlockVault(ctx context.Context, _ []string) error {
	if err := cl.Providers.Vault.Probe(ctx); err != nil {
		return err
	}
	status, err := cl.Providers.Vault.Status(ctx)
	if err == nil && status.Protection == vault.ByPassphrase && !status.Held {
		cl.out.Say(msg.New("vault.opened_once", "The passphrase is right, but the vault does not stay unlocked. That takes a passphrase typed in a login's shell, on Linux or macOS, and an AMBIT_VAULT_TIMEOUT other than 0."))
		return nil
	}
	return cl.showVault(ctx, nil)
}

func (cl *commandLine) lockVault(ctx context.Context, _ []string) error {
	ended, err := cl.Providers.Vault.Lock(ctx)
	if err != nil {
		return err
	}
	if ended == 0 {
		return cl.showVault(ctx, nil)
	}
	cl.out.Say(msg.New("vault.now_locked", "The vault is locked. A workbench or a conversation that already has the key keeps it until it exits."))
	return nil
}

func (cl *commandLine) askPassphrase(ctx context.Context, prompt vault.Prompt) (string, error) {
	if cl.console == nil {
		return "", app.ErrNoPassphrase
	}
	screen := cl.console.Screen
	switch {
	case prompt.Creating:
		return cl.choosePassphrase(ctx)
	case prompt.Mistyped:
		screen.Say(msg.New("vault.mistyped", "That passphrase is wrong. Try again."))
	}
	return cl.console.Secret(ctx, screen.Text(msg.New("vault.ask", "Vault passphrase:")))
}

func (cl *commandLine) choosePassphrase(ctx context.Context) (string, error) {
	screen := cl.console.Screen
	screen.Say(msg.New("vault.choose", "This machine has no OS keyring, so choose a passphrase to encrypt your keys with."))
	for {
		first, err := cl.console.Secret(ctx, screen.Text(msg.New("vault.ask_new", "New passphrase:")))
		if err != nil {
			return "", err
		}
		again, err := cl.console.Secret(ctx, screen.Text(msg.New("vault.ask_repeat", "Repeat the passphrase:")))
		if err != nil || first == again && first != "" {
			return first, err
		}
		screen.Say(msg.New("vault.mismatch", "The two passphrases must match, and cannot be empty."))
	}
}
