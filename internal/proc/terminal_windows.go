package proc

import "errors"

// HasTerminals says that OpenTerminal works on this system.
const HasTerminals = false

// OpenTerminal fails on Windows.
func OpenTerminal(_, _ uint16) (*Terminal, error) { return nil, errors.ErrUnsupported }

// ReadsKeys is never reached.
func (t *Terminal) ReadsKeys() bool { return false }
