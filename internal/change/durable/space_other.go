//go:build !linux

package durable

import "errors"

// FreeSpace is not known on this system.
func FreeSpace(string) (free uint64, known bool) { return 0, false }

// Reserve fails on this system.
func Reserve(string, int64) error { return errors.ErrUnsupported }
