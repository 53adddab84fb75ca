package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

const ttyIn, ttyOut = "CONIN$", "CONOUT$"

func enableEscapes(out *os.File) bool {
	var mode uint32
	handle := windows.Handle(out.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// discardTyped drops what was typed and not yet read.
func discardTyped(in *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(in.Fd())) // at worst, the keys are read
}
