//go:build unix

package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

const ttyIn, ttyOut = "/dev/tty", "/dev/tty"

func enableEscapes(*os.File) bool { return true }

// discardTyped drops what was typed and not yet read.
func discardTyped(in *os.File) {
	if state, err := unix.IoctlGetTermios(int(in.Fd()), getState); err == nil {
		_ = unix.IoctlSetTermios(int(in.Fd()), setStateFlushing, state) // at worst, the keys are read
	}
}
