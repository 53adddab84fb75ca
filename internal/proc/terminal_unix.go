//go:build unix

package proc

import (
	"errors"
	"fmt"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// HasTerminals says that OpenTerminal works on this system.
const HasTerminals = true

// OpenTerminal returns a Terminal of that size.
func OpenTerminal(columns, rows uint16) (*Terminal, error) {
	blocking, device, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a terminal: %w", err)
	}
	defer blocking.Close()
	// Only a file that was non-blocking when it was made has deadlines.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, errors.Join(err, device.Close())
	}
	err = errors.Join(pty.Setsize(device, &pty.Winsize{Cols: columns, Rows: rows}), unix.SetNonblock(fd, true))
	t := &Terminal{ours: os.NewFile(uintptr(fd), "terminal"), device: device}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// ReadsKeys reports whether the process takes single keys, as a line editor or a menu does while it waits, and not whole lines.
func (t *Terminal) ReadsKeys() (keys bool) {
	if conn, err := t.device.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { // a closed terminal reads nothing
			settings, err := unix.IoctlGetTermios(int(fd), getTerminalSettings)
			keys = err == nil && settings.Lflag&unix.ICANON == 0
		})
	}
	return keys
}
