package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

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
		return "", fmt.Errorf("AMBIT_PASSPHRASE_COMMAND: %w", err)
	}
	return passphrase, nil
}

func firstLineOf(ctx context.Context, line string, environ []string) (string, error) {
	argv, err := proc.Split(line)
	if err != nil {
		return "", fmt.Errorf("%w. For pipes or variables, use sh -c '...'", err)
	}
	var stdout firstLine
	exit, err := proc.Run(ctx, proc.Cmd{Argv: argv, Env: environ, Stdout: &stdout, Timeout: commandTimeout})
	switch {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", fmt.Errorf("it did not finish within %s", commandTimeout)
	case exit.Code != 0 || exit.Signal != "":
		// What it printed is left out, since that may hold the passphrase.
		return "", fmt.Errorf("it failed with status %d. Run it by hand to see why; under Ambit it has no terminal to ask on", exit.Code)
	case len(stdout.text) > maxPassphraseBytes:
		return "", fmt.Errorf("its first line is over the limit of %d KB", maxPassphraseBytes>>10)
	}
	passphrase := strings.TrimSuffix(string(stdout.text), "\r")
	if passphrase == "" {
		return "", errors.New("it printed no passphrase on its first line")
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
