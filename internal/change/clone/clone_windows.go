package clone

import (
	"errors"
	"os"
)

// File always fails.
func File(*os.File, string) error { return errors.ErrUnsupported }

// Possible is never so, since NTFS has no clones.
func Possible(*os.File, string) bool { return false }
