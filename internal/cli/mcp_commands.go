package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/connect/mcp"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/terminal"
)

func (cl *commandLine) mcpCommand() *cobra.Command {
	var dir string
	// about makes a command whose first argument names a server.
	about := func(use, short string, args cobra.PositionalArgs, run func(context.Context, mcp.Server, []string) error) *cobra.Command {
		return cl.command(use, short, args, func(ctx context.Context, args []string) error {
			s, err := cl.findServer(ctx, dir, args[0])
			if err == nil {
				err = run(ctx, s, args[1:])
			}
			return serverExit(err)
		})
	}
	one := cobra.ExactArgs(1)
	command := cl.withList("mcp", "Add, inspect and test MCP servers", func(ctx context.Context, _ []string) error { return cl.listServers(ctx, dir) },
		cl.addServerCommand(&dir),
		about("remove NAME", "Remove a server that you added, with its secrets and rules", one, func(ctx context.Context, s mcp.Server, _ []string) error {
			return cl.printUnlessError(cl.MCP().Remove(ctx, s), "Removed "+s.Name+", with its secrets and rules.")
		}),
		about("show NAME", "Show a server's state, errors, tools and prompts, without starting it", one, cl.showServer),
		about("test NAME", "Start a server, and show what it offers or why it fails", one, cl.testServer),
		about("call NAME TOOL [JSON]", "Call a server's tool yourself, with JSON arguments", cobra.RangeArgs(2, 3), cl.callServer),
		about("trust NAME [HASH]", "Review and trust a server in the folder's .mcp.json", cobra.RangeArgs(1, 2), cl.trustServer),
		about("distrust NAME", "Stop trusting a server in the folder's .mcp.json", one, func(ctx context.Context, s mcp.Server, _ []string) error {
			return cl.printUnlessError(cl.MCP().Distrust(ctx, s), s.Name+" is no longer trusted, and its rules are removed.")
		}),
		about("secret NAME VARIABLE", "Store the value of a server's ${VARIABLE} in the vault; type or pipe it in", cobra.ExactArgs(2), cl.setServerSecret),
		about("login NAME", "Sign in to a server in the browser", one, cl.loginServer),
		about("logout NAME", "Sign out of a server", one, func(ctx context.Context, s mcp.Server, _ []string) error {
			return cl.printUnlessError(cl.MCP().SignOut(ctx, s), "Signed out of "+s.Name+".")
		}),
	)
	workspaceFlag(command, &dir)
	return command
}

func serverExit(err error) error {
	if errors.Is(err, mcp.ErrUnknown) || errors.Is(err, mcp.ErrInvalid) {
		return exitError{exitUsage, err}
	}
	return err
}

// printUnlessError prints done unless there is an error, which it returns.
func (cl *commandLine) printUnlessError(err error, done string) error {
	if err == nil {
		cl.out.Line(done)
	}
	return err
}

func (cl *commandLine) findServer(ctx context.Context, dir, name string) (mcp.Server, error) {
	dir, err := realFolder(dir)
	if err != nil {
		return mcp.Server{}, err
	}
	return cl.MCP().Server(ctx, dir, name)
}

func (cl *commandLine) listServers(ctx context.Context, dir string) error {
	dir, err := realFolder(dir)
	if err != nil {
		return err
	}
	servers, err := cl.MCP().Servers(ctx, dir)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, s := range servers {
		from := "you"
		if s.Owner != "" {
			from = mcp.File
		}
		rows = append(rows, []string{s.Name, from, s.Hash, cl.ServerSummary(ctx, s).Text})
	}
	cl.table("There are no MCP servers. Add one with `ambit mcp add`, or in the .mcp.json of a trusted folder.", []string{"NAME", "FROM", "HASH", "STATE"}, rows)
	return nil
}

func (cl *commandLine) showServer(ctx context.Context, s mcp.Server, _ []string) error {
	catalog := cl.MCP().Catalog(ctx, s)
	line := func(label, text string) { cl.out.Line(fmt.Sprintf("  %-9s%s", label, terminal.Name(text))) }
	cl.out.Line(terminal.Name(s.Name + ": " + cl.ServerSummary(ctx, s).Text))
	if s.State != mcp.Invalid {
		line("runs", s.Definition.Runs())
		line("hash", s.Hash)
	}
	for _, v := range cl.MCP().Variables(s) {
		line("variable", v.Name+" ("+v.Source+")")
	}
	for _, warning := range msg.Texts(append(cl.MCP().Warnings(ctx, s), catalog.Dropped...)) {
		line("warning", warning)
	}
	for printed := range strings.Lines(s.Stderr) {
		line("stderr", strings.TrimRight(printed, "\r\n"))
	}
	if catalog.Revision != "" {
		line("protocol", catalog.Revision)
	}
	for _, t := range catalog.Tools {
		first, _, _ := strings.Cut(strings.TrimSpace(t.Description), "\n")
		line("tool", strings.TrimSpace(fmt.Sprintf("%s  %.80s", t.Name, first)))
	}
	for _, p := range catalog.Prompts {
		line("prompt", strings.TrimSpace("/"+p.Command(s)+" "+p.Hint()))
	}
	return nil
}

func (cl *commandLine) testServer(ctx context.Context, s mcp.Server, _ []string) error {
	failure := cl.MCP().Test(ctx, s)
	if failure != nil && !errors.Is(failure, mcp.ErrFailed) {
		return failure
	}
	s, err := cl.MCP().Refresh(ctx, s)
	if err == nil {
		err = cl.showServer(ctx, s, nil)
	}
	if err == nil && failure != nil {
		return exitError{status: exitFailed}
	}
	return err
}

func (cl *commandLine) callServer(ctx context.Context, s mcp.Server, args []string) error {
	arguments, err := mcp.Arguments(strings.Join(args[1:], ""))
	if err != nil {
		return exitError{exitUsage, err}
	}
	result, err := cl.MCP().Call(ctx, s, args[0], arguments, redact.New(nil))
	if err == nil && result.IsError {
		return errors.New(result.Text)
	}
	return cl.printUnlessError(err, result.Text)
}

func (cl *commandLine) trustServer(ctx context.Context, s mcp.Server, args []string) error {
	hash := strings.Join(args, "")
	if hash == "" && s.State == mcp.Untrusted {
		if err := cl.showServer(ctx, s, nil); err != nil {
			return err
		}
		if cl.out.Flush(); cl.console == nil {
			return usageError("nothing was trusted. To trust it as shown: ambit mcp trust %s %s", s.Name, s.Hash)
		}
		if yes, err := cl.console.Confirm(ctx, "Trust it?"); err != nil || !yes {
			return cl.printUnlessError(err, "Nothing was changed.")
		}
	} else if hash == "" && s.State == mcp.Disabled {
		return usageError("the MCP server %s is disabled", s.Name)
	}
	return cl.printUnlessError(cl.MCP().Trust(ctx, s, cmp.Or(hash, s.Hash)), "Trusted "+s.Name+".")
}

func (cl *commandLine) setServerSecret(ctx context.Context, s mcp.Server, args []string) error {
	value, err := cl.readSecret(ctx, "Value of "+args[0]+" (leave it empty to delete the value):")
	if err != nil {
		return err
	}
	done := "Saved " + args[0] + " in the vault."
	if value == "" {
		done = "Forgot " + args[0] + "."
	}
	return cl.printUnlessError(cl.MCP().SetVariable(ctx, s, args[0], value), done)
}

func (cl *commandLine) loginServer(ctx context.Context, s mcp.Server, _ []string) error {
	signIn, err := cl.MCP().SignIn(ctx, s)
	if err != nil {
		return err
	}
	if err := cl.printUnlessError(cl.awaitSignIn(ctx, signIn.URL, pasteAddress, signIn), "Signed in."); err != nil {
		return err
	}
	return cl.testServer(ctx, s, nil)
}
