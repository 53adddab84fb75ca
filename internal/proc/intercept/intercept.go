// Package intercept holds a process and its descendants at each system call that is about to
// change a file, until a Handler has seen it. It uses seccomp's user notification, so only Linux has it.
//
// It is no security boundary: a thread can change a path after the Handler has seen it.
package intercept

// Op is what a call is about to do to its Path.
type Op uint8

// The values of Op.
const (
	// Write may change a file in place, or create it.
	Write Op = iota + 1
	// Append is Write that adds only to the end.
	Append
	// Create fails if something is there.
	Create
	Remove
	// Rename moves Path to To, in place of whatever is there.
	Rename
)

// Call is one system call. Its paths are absolute, as the process sees them, with links resolved as the call would.
type Call struct {
	Op       Op
	Path, To string
}

// Handler is called concurrently. If it returns an error, the call fails with EDQUOT.
type Handler func(Call) error
