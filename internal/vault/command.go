package vault

import (
	"bytes"
	"context"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

const (
	// commandTimeout allows for a password manager's own dialog.
	commandTimeout     = 2 * time.Minute
	maxPassphraseBytes = 4 << 10
)

// PassphraseFromCommand runs the command line of AMBIT_PASSPHRASE_COMMAND, without
// a shell or a terminal, and returns the first line that it prints. It is the
// user's own command, so it gets environ whole.
func PassphraseFromCommand(ctx context.Context, line string, environ []string) (string, error) {
	passphrase, err := firstLineOf(ctx, line, environ)
	if err != nil {
		return "", msg.New("vault.command", "AMBIT_PASSPHRASE_COMMAND: {cause}", err)
	}
	return passphrase, nil
}

func firstLineOf(ctx context.Context, line string, environ []string) (string, error) {
	argv, err := proc.Split(line)
	if err != nil {
		return "", msg.New("vault.command_syntax", "{cause}. For pipes or variables, use sh -c '...'", err)
	}
	var stdout firstLine
	exit, err := proc.Run(ctx, proc.Cmd{Argv: argv, Env: environ, Stdout: &stdout, Timeout: commandTimeout})
	switch {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", msg.New("command.timeout", "it did not finish within {time}", commandTimeout)
	case exit.Code != 0 || exit.Signal != "":
		// What it printed is left out, since that may hold the passphrase.
		return "", msg.New("command.failed", "it failed with status {status}. Run it by hand to see why; when Ambit runs it, it has no terminal to ask on", exit.Code)
	case len(stdout.text) > maxPassphraseBytes:
		return "", msg.New("vault.command_line_too_long", "its first line is over the limit of {limit} KB", maxPassphraseBytes>>10)
	}
	passphrase := strings.TrimSuffix(string(stdout.text), "\r")
	if passphrase == "" {
		return "", msg.New("vault.command_silent", "it printed no passphrase on its first line")
	}
	return passphrase, nil
}

// firstLine keeps the first line written to it, or enough of it to show that it is too long.
type firstLine struct {
	text  []byte
	ended bool
}

func (f *firstLine) Write(p []byte) (int, error) {
	if !f.ended && len(f.text) <= maxPassphraseBytes {
		line, _, ended := bytes.Cut(p, []byte("\n"))
		f.text, f.ended = append(f.text, line...), ended
	}
	return len(p), nil
}
