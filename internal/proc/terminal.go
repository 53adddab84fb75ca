package proc

import (
	"errors"
	"os"
	"time"
)

// Terminal is a new pseudo-terminal for one process. It is never the user's own. Starting the process takes it over.
type Terminal struct {
	// ours gives what the process prints and takes what is typed. device is the process's end.
	ours, device *os.File
}

// Path names the terminal's device.
func (t *Terminal) Path() string { return t.device.Name() }

// Type sends input. It gives up once the process has left the terminal's buffer full for that long.
func (t *Terminal) Type(input []byte, patience time.Duration) (int, error) {
	_ = t.ours.SetWriteDeadline(time.Now().Add(patience)) // if it is closed, Write says so
	return t.ours.Write(input)
}

// Close is harmless if the terminal is closed already.
func (t *Terminal) Close() error { return errors.Join(t.ours.Close(), t.device.Close()) }
