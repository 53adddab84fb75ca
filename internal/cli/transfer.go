package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/terminal"
	"ambit/internal/transfer"
)

func (cl *commandLine) exportCommand() *cobra.Command {
	return cl.command("export FILE", "Save all your data but saved keys and undo data in a new file", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error { return cl.exportData(ctx, args[0]) })
}

func (cl *commandLine) exportData(ctx context.Context, name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return msg.New("export.exists", "{file} exists already; give another name", name)
	} else if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	leftOut, err := cl.Export(ctx, buffer)
	if err == nil {
		err = errors.Join(buffer.Flush(), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	cl.out.Say(msg.New("export.saved", "Saved {file}. It is not encrypted. Saved keys and undo data are left out. Conversations are as you wrote them, and a password that Ambit cannot recognise may remain anywhere. On the other machine, run: ambit import FILE", name))
	cl.listLeftOut(leftOut)
	return nil
}

func (cl *commandLine) importCommand() *cobra.Command {
	var options transfer.ImportOptions
	command := cl.command("import FILE", "Add an export to your data, after a preview", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error { return cl.importData(ctx, args[0], options) })
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "only show the preview")
	command.Flags().BoolVar(&options.Permissions, "permissions", false, "also add providers, servers, trusted folders and rules; only for an export of your own")
	return command
}

func (cl *commandLine) importData(ctx context.Context, name string, options transfer.ImportOptions) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	preview, err := cl.Import(ctx, file, transfer.ImportOptions{DryRun: true})
	if err != nil {
		return err
	}
	if cl.showImport(preview); options.DryRun {
		return nil
	}
	offersPermissions := len(preview.Permissions) > 0 && !options.Permissions
	if cl.out.Flush(); cl.stdinIsTerminal() {
		if yes, err := cl.console.Confirm(ctx, cl.out.Text(msg.New("import.ask", "Import it?"))); err != nil || !yes {
			return errors.Join(err, transfer.ErrBadExport)
		}
		if offersPermissions {
			if options.Permissions, err = cl.console.Confirm(ctx, cl.out.Text(msg.New("import.ask_permissions", "Also add the permissions?"))); err != nil {
				return err
			}
		}
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := cl.Import(ctx, file, options); err != nil {
		return err
	}
	if offersPermissions && !options.Permissions {
		cl.out.Say(msg.New("import.done_without", "Imported, without the permissions. To add them, import the file again with --permissions."))
	} else {
		cl.out.Say(msg.New("import.done", "Imported."))
	}
	return nil
}

func (cl *commandLine) showImport(report transfer.Report) {
	cl.out.Say(msg.New("import.counts", "New conversations: {conversations} ({existing} are here already). Goals: {goals}. Automations, which come paused: {automations}. Prices: {prices}.",
		report.Conversations, report.Existing, report.Goals, report.Automations, report.Prices))
	cl.listItems(msg.New("import.added", "Also new:"), report.Added, func(kind string) *msg.Message {
		if kind == extension.PortableHooks {
			return msg.New("import.review_hooks", "they run once you trust them with `ambit hooks`")
		}
		return nil
	})
	var permissions []transfer.Item
	for _, p := range report.Permissions {
		if p.Workspace != "" {
			p.What += " (" + p.Workspace + ")"
		}
		permissions = append(permissions, transfer.Item{Kind: p.Kind, Name: p.What})
	}
	cl.listItems(msg.New("import.permissions", "Permissions, which run programs, allow actions or send data. Add them only if the export is your own:"), permissions, nil)
	cl.listItems(msg.New("import.kept", "Not added, because what you have here stays:"), report.Kept, nil)
	cl.listItems(msg.New("import.sign_in", "To sign in or set up again:"), report.SignIn, signInCommand)
	cl.listLeftOut(report.LeftOut)
}

func signInCommand(kind string) *msg.Message {
	return msg.Plain(map[string]string{
		transfer.KindProvider: "ambit provider add NAME", transfer.KindModel: "ambit models pull NAME", transfer.KindSearch: "ambit web search NAME",
		transfer.KindMCP: "ambit mcp", transfer.KindConnection: "ambit connect NAME", transfer.KindRelay: "ambit relay use URL",
		transfer.KindWebhook: "ambit automation notify", transfer.KindAutomation: "ambit automation edit NAME",
	}[kind])
}

func (cl *commandLine) listLeftOut(items []transfer.Item) {
	cl.listItems(msg.New("export.left_out", "Not in the export. Copy these by hand if you need them:"), items, func(kind string) *msg.Message {
		if kind == transfer.KindWallet {
			return msg.New("export.wallet", "its key has no backup; make one on the old machine with `ambit connect backup SERVICE FILE`")
		}
		return nil
	})
}

// listItems writes a list, if there is one. advice, if set, may add a few words for each kind.
func (cl *commandLine) listItems(heading *msg.Message, items []transfer.Item, advice func(kind string) *msg.Message) {
	if len(items) == 0 {
		return
	}
	cl.out.Say(heading)
	for _, item := range items {
		line := "  " + terminal.Name(strings.TrimSpace(strings.ReplaceAll(item.Kind, "_", " ")+"  "+item.Name))
		if advice != nil && advice(item.Kind) != nil {
			line += "  → " + cl.out.Text(advice(item.Kind))
		}
		cl.out.Line(line)
	}
}
