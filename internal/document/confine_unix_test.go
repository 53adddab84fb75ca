//go:build unix

package document

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"ambit/internal/testenv"
)

func TestAConfinedProcessHasNoFilesAndNoSockets(t *testing.T) {
	t.Parallel()
	const variable = "CONFINED_TEST_FILE"
	if file := os.Getenv(variable); file != "" {
		confine()
		_, opening := os.Open(file)
		_, socket := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		if opening == nil || socket == nil || runtime.GOOS == "linux" && os.Remove(file) == nil {
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	child.Env = []string{variable + "=" + testenv.Dir(t, map[string]string{"a": "a"}) + "/a"}
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
