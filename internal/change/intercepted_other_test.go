//go:build !linux

package change

import (
	"errors"
	"os/exec"
	"testing"

	"ambit/internal/proc/intercept"
)

func needInterception(t testing.TB) { t.Skip("only Linux intercepts commands") }

func runIntercepted(*exec.Cmd, intercept.Handler) ([]byte, error) { return nil, errors.ErrUnsupported }
