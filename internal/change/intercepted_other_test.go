//go:build !linux

package change

import (
	"errors"
	"os/exec"
	"testing"
	"time"

	"ambit/internal/proc/intercept"
)

func needInterception(t testing.TB) { t.Skip("only Linux intercepts commands") }

func runIntercepted(*exec.Cmd, intercept.Handler) ([]byte, error) { return nil, errors.ErrUnsupported }

func onInterceptedThread(intercept.Handler, func()) error { return errors.ErrUnsupported }

func killSelfAfter(delay time.Duration) { time.AfterFunc(delay, killSelf) }
