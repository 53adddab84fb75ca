package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/policy"
	"ambit/internal/proc/sandbox"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/tool"
)

// consent is how a folder is trusted.
type consent struct {
	approval policy.Approval
	sandbox  tool.Sandbox
}

// consentFor returns how a folder is trusted, and whether it is.
func (a *app) consentFor(ctx context.Context, dir string) (consent, bool, error) {
	trust, err := a.store.Trust(ctx, dir)
	if errors.Is(err, store.ErrNotFound) {
		return consent{}, false, nil
	}
	return consent{policy.Approval(trust.Approval), tool.Sandbox(trust.Sandbox)}, err == nil, err
}

func (a *app) saveConsent(ctx context.Context, dir string, c consent) error {
	return a.store.SaveTrust(ctx, store.Trust{Workspace: dir, Approval: string(c.approval), Sandbox: string(c.sandbox)})
}

// settleTrust trusts the folder if the flags or the user say so, and reports whether it is trusted.
func (a *app) settleTrust(ctx context.Context, p *plan) (bool, error) {
	c, trusted, err := a.consentFor(ctx, p.workspace)
	switch {
	case err != nil || trusted || p.workspace == "":
		return trusted, err
	case p.trust:
		c.approval = policy.ApproveAsk
	case a.console != nil:
		if c.approval, err = a.askTrust(ctx, p.workspace); err != nil {
			return false, err
		}
	}
	if c.approval == "" {
		a.err.Line(terminal.Name(p.workspace) + " is not trusted, so the model cannot see it or work in it. --trust changes that.")
		return false, nil
	}
	return true, a.saveConsent(ctx, p.workspace, c)
}

// SandboxLevel implements server.Machine.
func (a *app) SandboxLevel(ctx context.Context, dir string) (tool.Sandbox, string, error) {
	box := sandbox.New(a.sandboxConfig(ctx, dir, ""))
	level, why, err := box.Level(ctx)
	return level, why, errors.Join(err, box.Close())
}

// autoMeans says what the mode auto does with the sandbox that works in dir.
func (a *app) autoMeans(ctx context.Context, dir string) (string, error) {
	level, why, err := a.SandboxLevel(ctx, dir)
	if level != tool.SandboxFull {
		return "the same as edits here, since the full sandbox does not work: " + why, err
	}
	return "change files and run sandboxed commands unasked (recommended)", err
}

// askTrust returns the approval mode that the user trusts dir with, or nothing if they do not.
func (a *app) askTrust(ctx context.Context, dir string) (policy.Approval, error) {
	auto, err := a.autoMeans(ctx, dir)
	if err != nil {
		return "", err
	}
	a.console.Screen.Line(fmt.Sprintf(`Do you trust %s?
Ambit will follow its AGENTS.md, send the model what it reads there, and work in it.
What it changes can be undone.

  1  ask    ask before each change and each command
  2  edits  change files unasked; ask before each command
  3  auto   %s
  n  no     go on without this folder
`, terminal.Name(dir), auto))
	word, _, err := a.console.Choose(ctx, "Trust it? [1/2/3/n]", "", "1", "2", "3", "ask", "edits", "auto", "yes", "no")
	return map[string]policy.Approval{
		"1": policy.ApproveAsk, "ask": policy.ApproveAsk, "yes": policy.ApproveAsk,
		"2": policy.ApproveEdits, "edits": policy.ApproveEdits,
		"3": policy.ApproveAuto, "auto": policy.ApproveAuto,
	}[word], err
}

func (a *app) warnOfWeakSandbox(level tool.Sandbox) {
	switch level {
	case tool.SandboxReduced:
		a.err.Line("Sandbox reduced: commands can read the workspace's secrets, change .git and get data out, and the leak guard does not cover them.")
	case tool.SandboxOff:
		a.err.Line("Sandbox off: commands can do all that you can, with the network, and the leak guard does not cover them.")
	}
}

func (a *app) trustCommand() *cobra.Command {
	var (
		dir    string
		chosen consent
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
	command := a.command("trust [DIR]", "Trust a folder, and manage trusted folders and their sandbox profiles", cobra.MaximumNArgs(1),
		func(ctx context.Context, args []string) error {
			return a.trust(ctx, cmp.Or(strings.Join(args, ""), dir), chosen)
		})
	workspaceFlag(command, &dir)
	consentFlags(command, &chosen.approval, &chosen.sandbox)
	grant := a.command("grant GRANT...", "Let the folder's commands reach something outside the sandbox", cobra.MinimumNArgs(1), inFolder(a.grant))
	grant.Example = "  ambit trust grant port:5432 file:.env env:DATABASE_URL\n  ambit trust grant socket:/run/postgresql/.s.PGSQL.5432 folder:/data folder-rw:/scratch"
	command.AddCommand(
		a.command("list", "List the trusted folders", cobra.NoArgs, a.listTrust),
		a.command("revoke [DIR]", "Stop trusting a folder, and drop its grants and rules", cobra.MaximumNArgs(1),
			func(ctx context.Context, args []string) error {
				return a.revokeTrust(ctx, cmp.Or(strings.Join(args, ""), dir))
			}),
		grant,
		a.command("ungrant GRANT...", "Take grants back", cobra.MinimumNArgs(1), inFolder(a.ungrant)),
	)
	return command
}

func (a *app) trust(ctx context.Context, dir string, chosen consent) error {
	dir, err := realFolder(dir)
	if err != nil {
		return err
	}
	current, _, err := a.consentFor(ctx, dir)
	if err == nil && chosen == (consent{}) && a.console != nil {
		if chosen.approval, err = a.askTrust(ctx, dir); err == nil && chosen.approval == "" {
			a.err.Line("Nothing was changed.")
			return nil
		}
	}
	if err != nil {
		return err
	}
	a.warnOfWeakSandbox(chosen.sandbox)
	chosen = consent{cmp.Or(chosen.approval, current.approval, policy.ApproveAsk), cmp.Or(chosen.sandbox, current.sandbox)}
	if err := a.saveConsent(ctx, dir, chosen); err != nil {
		return err
	}
	a.out.Line(fmt.Sprintf("Trusted %s, with approval mode %s.", terminal.Name(dir), chosen.approval))
	return nil
}

func (a *app) listTrust(ctx context.Context, _ []string) error {
	trusted, err := a.store.Trusted(ctx)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, trust := range trusted {
		grants, err := a.store.Grants(ctx, trust.Workspace)
		if err != nil {
			return err
		}
		rows = append(rows, []string{trust.Workspace, trust.Approval, cmp.Or(trust.Sandbox, "best"), strings.Join(grants, " ")})
	}
	a.table("No folder is trusted.", []string{"FOLDER", "APPROVE", "SANDBOX", "GRANTS"}, rows)
	return nil
}

func (a *app) revokeTrust(ctx context.Context, dir string) error {
	// A folder that is gone is named as it was listed.
	if resolved, err := realFolder(dir); err == nil {
		dir = resolved
	}
	if err := a.store.RevokeTrust(ctx, dir); errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%s is not trusted; `ambit trust list` shows what is", dir)
	} else if err != nil {
		return err
	}
	a.out.Line(terminal.Name(dir) + " is no longer trusted.")
	return nil
}
