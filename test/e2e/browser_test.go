//go:build unix

package e2e

import (
	"testing"

	"ambit/internal/ondevice/devicetest"
)

func TestTheBrowserProviderSendsATerminalToTheWorkbench(t *testing.T) {
	u := newUser(t, files{"own.gguf": string(devicetest.GGUF(nil))})
	u.ambit("run", "--provider", "browser", "--model", "own.gguf", "hello").want(1, "Run `ambit` and ask there", "--provider local")
}
