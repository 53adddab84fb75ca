// Package clipboard takes the place of github.com/atotto/clipboard, which Bubbles' text fields import.
// That one searches PATH for five programs whenever a process starts, so also for each sandboxed command.
// Ambit binds no key to these functions: text is pasted by the terminal.
package clipboard

import "errors"

// ReadAll fails.
func ReadAll() (string, error) { return "", errors.ErrUnsupported }

// WriteAll fails.
func WriteAll(string) error { return errors.ErrUnsupported }
