package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/proc"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/tool"
)

// ensureTrust trusts a folder if the flag or the user says so, and returns how it is trusted.
func (cl *commandLine) ensureTrust(ctx context.Context, dir string, byFlag bool) (app.Trust, error) {
	trust, err := cl.Trust(ctx, dir)
	switch {
	case err != nil || trust.Trusted() || dir == "":
		return trust, err
	case byFlag:
		trust.Approval = policy.ApproveAsk
	case cl.console != nil:
		if trust.Approval, err = cl.askTrust(ctx, dir); err != nil {
			return app.Trust{}, err
		}
	}
	if !trust.Trusted() {
		cl.err.Say(msg.New("trust.declined", "{folder} is not trusted, so the model cannot see it or work in it. To trust it, pass --trust.", terminal.Name(dir)))
		return trust, nil
	}
	if err := cl.SetTrust(ctx, dir, trust); err != nil || byFlag {
		return trust, err
	}
	return trust, cl.offerRepository(ctx, dir)
}

// offerRepository asks, when a folder has just been trusted, whether its runs may change the whole repository that it is in.
func (cl *commandLine) offerRepository(ctx context.Context, dir string) error {
	top := cl.RepositoryToOffer(ctx, dir)
	if top == "" {
		return nil
	}
	screen := cl.console.Screen
	screen.Say(msg.New("trust.repository", "This folder is part of the repository {top}.\n"+
		"With all of it, Ambit can change its other folders too, and use Git in the sandbox. You can undo the changes.", terminal.Name(top)))
	if yes, err := cl.console.Confirm(ctx, screen.Text(msg.New("trust.ask_repository", "Work in the whole repository?"))); !yes || err != nil {
		cl.repositoryDeclined = true
		return err
	}
	return cl.Store.AddGrant(ctx, dir, app.WriteDirGrant(top))
}

// mentionRepository is the offer for a user who has not just been asked.
func (cl *commandLine) mentionRepository(ctx context.Context, dir string) {
	if top := cl.RepositoryToOffer(ctx, dir); top != "" && !cl.repositoryDeclined {
		cl.err.Say(msg.New("trust.mention_repository", "This folder is part of a repository. To work in all of it, pass --write-dir {top}, or keep that with `{command}`.",
			terminal.Name(proc.Join([]string{top})), terminal.Name(proc.Join([]string{"ambit", "trust", "grant", app.WriteDirGrant(top)}))))
	}
}

// askTrust returns the approval mode that the user trusts dir with, or nothing if they do not.
func (cl *commandLine) askTrust(ctx context.Context, dir string) (policy.Approval, error) {
	auto, err := cl.DescribeAuto(ctx, dir)
	if err != nil {
		return "", err
	}
	cl.console.Screen.Say(msg.New("trust.ask", `Do you trust {folder}?
If you do, Ambit follows its AGENTS.md, sends the files that it reads to the model, and can change them.
You can undo the changes.

  1  ask    ask before each change and each command
  2  edits  change files without asking; ask before each command
  3  auto   {auto}
  n  no     continue without this folder
`, terminal.Name(dir), auto))
	prompt := cl.console.Screen.Text(msg.New("trust.prompt", "Trust it? [1/2/3/n]"))
	word, _, err := cl.console.Choose(ctx, prompt, "", "1", "2", "3", "ask", "edits", "auto", "yes", "no")
	return map[string]policy.Approval{
		"1": policy.ApproveAsk, "ask": policy.ApproveAsk, "yes": policy.ApproveAsk,
		"2": policy.ApproveEdits, "edits": policy.ApproveEdits,
		"3": policy.ApproveAuto, "auto": policy.ApproveAuto,
	}[word], err
}

func (cl *commandLine) warnOfWeakSandbox(level tool.Sandbox) {
	switch level {
	case tool.SandboxReduced:
		cl.err.Say(msg.New("trust.sandbox_reduced", "Sandbox reduced: commands can read the workspace's secrets, change .git and get data out, and the leak guard does not cover them."))
	case tool.SandboxOff:
		cl.err.Say(msg.New("trust.sandbox_off", "Sandbox off: commands can do anything that you can, including using the network, and the leak guard does not cover them."))
	}
}

func (cl *commandLine) trustCommand() *cobra.Command {
	var (
		dir    string
		chosen app.Trust
	)
	inFolder := func(do func(ctx context.Context, dir string, args []string) error) func(context.Context, []string) error {
		return func(ctx context.Context, args []string) error {
			dir, err := realFolder(dir)
			if err != nil {
				return err
			}
			return do(ctx, dir, args)
		}
	}
	command := cl.command("trust [DIR]", "Trust a folder, or change what its commands can access", cobra.MaximumNArgs(1),
		func(ctx context.Context, args []string) error {
			return cl.trust(ctx, cmp.Or(strings.Join(args, ""), dir), chosen)
		})
	workspaceFlag(command, &dir)
	command.Long = "Trust a folder, so that the model can read it, change it and follow its AGENTS.md.\nWithout DIR, this trusts the current folder."
	command.Example = "  ambit trust --approve auto\n  ambit trust grant port:5432\n  ambit trust revoke"
	consentFlags(command, &chosen.Approval, &chosen.Sandbox)
	grant := cl.command("grant GRANT...", "Let the folder's commands reach something outside the sandbox", cobra.MinimumNArgs(1), inFolder(cl.grant))
	grant.Long = grant.Short + `. A grant is one of:

  port:5432             a TCP port on this machine
  socket:PATH           a Unix socket
  env:DATABASE_URL      one of your environment variables
  file:.env             a sensitive file or folder in the workspace
  folder:/data          a folder or file outside the workspace, read-only
  folder-rw:/data/out   the same, writable; undo does not cover it
  write-dir:../web      another folder that the model and its commands can change, with undo`
	grant.Example = "  ambit trust grant port:5432 file:.env env:DATABASE_URL\n  ambit trust grant socket:/run/postgresql/.s.PGSQL.5432 folder:/data folder-rw:/scratch"
	command.AddCommand(
		cl.command("list", "List the trusted folders", cobra.NoArgs, cl.listTrust),
		cl.command("revoke [DIR]", "Stop trusting a folder, and delete its grants and rules", cobra.MaximumNArgs(1),
			func(ctx context.Context, args []string) error {
				return cl.revokeTrust(ctx, cmp.Or(strings.Join(args, ""), dir))
			}),
		grant,
		cl.command("ungrant GRANT...", "Remove grants", cobra.MinimumNArgs(1), inFolder(cl.ungrant)),
	)
	return command
}

func (cl *commandLine) trust(ctx context.Context, dir string, chosen app.Trust) error {
	dir, err := realFolder(dir)
	if err != nil {
		return err
	}
	current, err := cl.Trust(ctx, dir)
	asks := chosen == (app.Trust{}) && cl.console != nil
	if err == nil && asks {
		if chosen.Approval, err = cl.askTrust(ctx, dir); err == nil && chosen.Approval == "" {
			cl.err.Say(msg.New("trust.unchanged", "Nothing was changed."))
			return nil
		}
	}
	if err != nil {
		return err
	}
	cl.warnOfWeakSandbox(chosen.Sandbox)
	chosen = app.Trust{Approval: cmp.Or(chosen.Approval, current.Approval, policy.ApproveAsk), Sandbox: cmp.Or(chosen.Sandbox, current.Sandbox)}
	if err := cl.SetTrust(ctx, dir, chosen); err != nil {
		return err
	}
	cl.out.Say(msg.New("trust.trusted", "Trusted {folder}, with approval mode {mode}.", terminal.Name(dir), chosen.Approval))
	if asks {
		return cl.offerRepository(ctx, dir)
	}
	return nil
}

func (cl *commandLine) listTrust(ctx context.Context, _ []string) error {
	trusted, err := cl.Store.Trusted(ctx)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, trust := range trusted {
		grants, err := cl.Store.Grants(ctx, trust.Workspace)
		if err != nil {
			return err
		}
		rows = append(rows, []string{trust.Workspace, trust.Approval, cmp.Or(trust.Sandbox, "best"), strings.Join(grants, " ")})
	}
	cl.table("No folder is trusted.", []string{"FOLDER", "APPROVE", "SANDBOX", "GRANTS"}, rows)
	return nil
}

func (cl *commandLine) revokeTrust(ctx context.Context, dir string) error {
	// A folder that is gone is named as it was listed.
	if resolved, err := realFolder(dir); err == nil {
		dir = resolved
	}
	if err := cl.RevokeTrust(ctx, dir); errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%s is not trusted; `ambit trust list` lists the trusted folders", dir)
	} else if err != nil {
		return err
	}
	cl.out.Say(msg.New("trust.revoked", "{folder} is no longer trusted.", terminal.Name(dir)))
	return nil
}
