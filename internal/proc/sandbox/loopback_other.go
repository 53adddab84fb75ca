//go:build !linux

package sandbox

// loopback is the host's own here, so there is nothing to hold or to bridge.
type loopback struct{}

func (loopback) forward(port int) (int, error) { return port, nil }
func (loopback) hasServer() bool               { return false }
func (loopback) closeForwards()                {}
func (loopback) close()                        {}
