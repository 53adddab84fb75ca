package vault_test

import (
	"os"
	"strings"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/vault"
)

func TestThePassphraseIsACommandsFirstLine(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "sh")
	environ := []string{"PATH=" + os.Getenv("PATH"), "STORE=from the store"}
	for line, want := range map[string]string{
		`printf ' two words \r\nuser: me\n'`: " two words ",
		`printf bare`:                        "bare",
		`sh -c 'echo "$STORE"'`:              "from the store",
	} {
		if got, err := vault.PassphraseFromCommand(t.Context(), line, environ); err != nil || got != want {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
	for line, want := range map[string]string{
		` `:               "AMBIT_PASSPHRASE_COMMAND",
		`true`:            "no passphrase",
		`echo a | cat`:    "sh -c",
		`no-such-program`: "no-such-program",
		`printf %9000s x`: "limit of 4 KB",
		`sh -c 'echo hunter2; echo hunter2 >&2; exit 3'`: "status 3",
	} {
		_, err := vault.PassphraseFromCommand(t.Context(), line, environ)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
