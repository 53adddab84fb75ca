package git

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/proc"
)

// Sign writes a signed copy of a commit, with the user's key, and returns its id. It moves no ref and runs no hook.
//
// The repository may choose the format and the key. The programs that sign come only from the
// user's and the system's configuration. They get no terminal, so a passphrase must come from an agent.
func (c *Client) Sign(ctx context.Context, commit string) (string, error) {
	object, err := c.Output(ctx, "--no-replace-objects", "cat-file", "commit", commit)
	if err != nil {
		return "", err
	}
	args, err := c.signingPrograms(ctx)
	if err != nil {
		return "", err
	}
	args = append(args, "commit-tree", "-S")
	env := c.agentVariables()
	header, message, _ := strings.Cut(string(object), "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		switch field, value, _ := strings.Cut(line, " "); field {
		case "tree":
			args = append(args, value)
		case "parent":
			args = append(args, "-p", value)
		case "author", "committer":
			name, rest, _ := strings.Cut(value, " <")
			email, date, _ := strings.Cut(rest, "> ")
			prefix := "GIT_" + strings.ToUpper(field)
			env = append(env, prefix+"_NAME="+name, prefix+"_EMAIL="+email, prefix+"_DATE=@"+date)
		}
	}
	var signed strings.Builder
	err = c.RunWith(ctx, env, strings.NewReader(message), &signed, args...)
	return strings.TrimSpace(signed.String()), err
}

// signingPrograms returns options that outrank both the overrides and the repository's configuration.
func (c *Client) signingPrograms(ctx context.Context) ([]string, error) {
	options := []string{"-c", "gpg.program=gpg", "-c", "gpg.x509.program=gpgsm", "-c", "gpg.ssh.program=ssh-keygen", "-c", "gpg.ssh.defaultKeyCommand=false"}
	listing, err := c.Output(ctx, "config", "--null", "--show-scope", "--get-regexp", `^gpg\.(.*\.)?(program|defaultkeycommand)$`)
	for fields := strings.Split(string(listing), "\x00"); len(fields) >= 2; fields = fields[2:] {
		if fields[0] == "global" || fields[0] == "system" {
			options = append(options, "-c", strings.Replace(fields[1], "\n", "=", 1))
		}
	}
	return options, err
}

// agentVariables are those of the user's by which a signing program finds its keys and its agent, and can open a dialogue.
func (c *Client) agentVariables() []string {
	names := strings.Fields("SSH_AUTH_SOCK GNUPGHOME DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR")
	return slices.DeleteFunc(slices.Clone(c.environ), func(pair string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return proc.Getenv([]string{pair}, name) != "" })
	})
}
