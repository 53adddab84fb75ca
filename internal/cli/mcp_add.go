package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/connect/mcp"
	"ambit/internal/terminal"
	"ambit/internal/workspace/attachment"
)

type serverOptions struct {
	mcp.Definition
	env, headers         []string
	clientSecret, noTest bool
}

func (cl *commandLine) addServerCommand(dir *string) *cobra.Command {
	var o serverOptions
	add := cl.command("add NAME (URL | -- COMMAND [ARGUMENT...])", "Add a server for all your folders, or replace one with the same name", cobra.MinimumNArgs(2),
		func(ctx context.Context, args []string) error {
			return serverExit(cl.addServer(ctx, *dir, args[0], args[1:], o))
		})
	add.Example = `  ambit mcp add notes -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  ambit mcp add tracker https://mcp.example.com/mcp
  ambit mcp add search --env SEARCH_KEY -- uvx some-search-server`
	add.SetFlagErrorFunc(dashHint("a command that has flags of its own"))
	flags := add.Flags()
	flags.StringArrayVarP(&o.env, "env", "e", nil, "set a variable, as `NAME[=VALUE]`, stored in the vault; without a value, type or pipe it in (repeatable)")
	flags.StringArrayVarP(&o.headers, "header", "H", nil, "send a header, as `NAME[: VALUE]`, stored in the vault; without a value, type or pipe it in (repeatable)")
	flags.StringVar(&o.Dir, "cwd", "", "the `folder` to start the command in (default: the workspace)")
	flags.StringArrayVar(&o.Grants, "grant", nil, "give the command more access, with a `grant` such as folder-rw:/data (repeatable)")
	flags.BoolVar(&o.Unsandboxed, "unsandboxed", false, "run the command outside the sandbox")
	flags.StringVar(&o.OAuth.ID, "client-id", "", "the `ID` of an OAuth client that you registered")
	flags.BoolVar(&o.clientSecret, "client-secret", false, "the OAuth client has a secret, which you type or pipe in")
	flags.IntVar(&o.OAuth.CallbackPort, "callback-port", 0, "the `PORT` in the OAuth client's redirect URL, http://localhost:PORT/callback")
	flags.IntVar(&o.TimeoutSeconds, "timeout", 0, "how many `seconds` a call may take (default: 120)")
	flags.BoolVar(&o.noTest, "no-test", false, "do not start the server now to test it")
	return add
}

// dashHint adds to a complaint about an unknown flag how to give what was not meant as one.
func dashHint(what string) func(*cobra.Command, error) error {
	return func(_ *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown") {
			return fmt.Errorf("%w. Put -- before %s", err, what)
		}
		return err
	}
}

func (cl *commandLine) addServer(ctx context.Context, dir, name string, words []string, o serverOptions) (err error) {
	if _, missing := cl.MCP().Server(ctx, "", name); missing == nil {
		if err := cl.confirmLoss(ctx, "This replaces your server "+terminal.Name(name)+", with the variables and headers that it has."); err != nil {
			return err
		}
	}
	d := o.Definition
	if strings.Contains(words[0], "://") {
		d.URL, d.Args = strings.TrimSpace(words[0]), words[1:]
	} else {
		// It will be started from other folders too.
		for i, word := range words {
			if info, err := os.Stat(word); err == nil && (word == "." || filepath.Base(word) != word || i > 0 && !info.IsDir()) && d.Dir == "" {
				words[i], _ = filepath.Abs(word)
			}
		}
		d.Command, d.Args = words[0], words[1:]
	}
	if d.Dir != "" {
		if d.Dir, err = realFolder(d.Dir); err != nil {
			return err
		}
	}
	if d.Env, err = cl.namedSecrets(ctx, o.env, "="); err != nil {
		return err
	}
	if d.Headers, err = cl.namedSecrets(ctx, o.headers, ":"); err != nil {
		return err
	}
	if o.clientSecret {
		if d.OAuth.Secret, err = cl.readKey(ctx, "Client secret:"); err != nil {
			return err
		}
	}
	if err := cl.printUnlessError(cl.MCP().Save(ctx, name, d), "Saved "+name+"."); err != nil || o.noTest {
		return err
	}
	s, err := cl.findServer(ctx, dir, name)
	if err != nil {
		return err
	}
	err = cl.testServer(ctx, s, nil)
	if s, _ = cl.MCP().Refresh(ctx, s); s.State == mcp.NeedsSignIn {
		return nil
	}
	return err
}

// namedSecrets reads pairs of a name and a value, and asks for each value that is left out.
func (cl *commandLine) namedSecrets(ctx context.Context, pairs []string, between string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, given := strings.Cut(pair, between)
		if !given {
			var err error
			if value, err = cl.readSecret(ctx, "Value of "+name+":"); err != nil {
				return nil, err
			} else if value == "" {
				return nil, usageError("no value was given for %.40q. Type it when asked or pipe it in; only one can be piped", name)
			}
		}
		values[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return values, nil
}

// readSecret takes any text from the terminal, unseen, or from a pipe.
func (cl *commandLine) readSecret(ctx context.Context, prompt string) (string, error) {
	if cl.stdinIsTerminal() {
		secret, err := cl.console.Secret(ctx, prompt)
		return strings.TrimSpace(secret), err
	}
	piped, err := cl.piped(ctx)
	if err != nil {
		return "", err
	}
	decoded, err := attachment.New(standardInput, piped)
	if errors.As(err, new(attachment.TooLarge)) {
		return "", usageError("standard input is over the limit of %d MB. Pipe in only the secret", attachment.MaxText>>20)
	} else if err != nil {
		return "", exitError{exitUsage, err}
	}
	return strings.TrimSpace(decoded.Text), nil
}
