//go:build !linux

package sandbox

import "ambit/internal/proc/intercept"

// OpenForWriting is only for a command whose changes are intercepted.
func (p *Process) OpenForWriting() []intercept.Call { return nil }
