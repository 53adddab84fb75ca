//go:build !linux

package intercept

import (
	"errors"
	"os"
)

// Install fails on this system.
func Install(bool) (*os.File, error) { return nil, errors.ErrUnsupported }

// Serve is never called on this system, which has no listeners.
func Serve(*os.File, Handler) (stop func()) { return func() {} }

// CanInspect is false on this system.
func CanInspect() bool { return false }

func (*Progress) threadHasMovedOn() bool { return true }
