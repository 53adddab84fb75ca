//go:build !linux

package sandbox

// Busy is known only on Linux.
func (p *Process) Busy() (busy, known bool) { return false, false }
