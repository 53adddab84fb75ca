// Package intercept holds a process and its descendants at each system call that is about to
// change a file, until a Handler has seen it. It uses seccomp's user notification, so only Linux has it.
//
// A Handler sees what a call asks for. The call may still fail, and a signal may make it come twice.
// Writes through a descriptor are not held, since opening it was. Nor are changes of owner, or of date through a descriptor.
//
// It is no security boundary: a thread can change a path after the Handler has seen it. Only MayCreate is proof against that.
package intercept

import (
	"errors"
	"io/fs"
	"os"
)

// Op is what a call is about to do to its Path.
type Op uint8

// The values of Op.
const (
	// Write may change a file in place, or create it.
	Write Op = iota + 1
	// Append is Write through a descriptor that adds only to the end. Truncating it later is a Write of its
	// own. Taking O_APPEND off it, with fcntl or pwritev2, is not seen. Setting a date counts too, since it also keeps what is there.
	Append
	// Create leaves alone whatever is there.
	Create
	Remove
	// Rename moves Path to To, in place of whatever is there.
	Rename
	// Chmod may change the mode of a file or folder.
	Chmod
	// Link gives the file at Path the second name To, through which it can be written. A Create of that name follows.
	Link
	// Unknown may change any file, and has no Path. The caller could not be inspected, or it reached
	// a file by a way that has no name: a mount of its own, or a descriptor whose name has been removed.
	Unknown
	// Start executes the program at Path, and changes nothing. It is held only on request, and only for 64-bit programs.
	Start
)

// Call is one effect of a system call. Its paths are absolute, with links resolved as the call would. They are
// as the first process sees them, whatever the caller's root. They may be longer than PATH_MAX, and
// may lie in a folder that does not exist, since another thread can make it before the call goes on.
type Call struct {
	Op       Op
	Path, To string
	// Caller tells when the call is over. It is zero for a Call that no thread waits on.
	Caller Caller
	// MayCreate says that the call could make a name, judging only by its registers, which no thread can change.
	// Such a call always reaches the Handler, with no Path if it seems to lead to no file.
	MayCreate bool
	// Truncates says that a Write begins by emptying the file.
	Truncates bool
	// Opens says that a Create is an open that must make the file, and Mode has the permissions that it asks for.
	Opens bool
	Mode  fs.FileMode
	// NoReplace says that a Rename fails if something is at To.
	NoReplace bool
	// Exchange says that a Rename is one of two, there and back, which happen at once and destroy nothing.
	Exchange bool
	// Started describes a Start.
	Started *Started
}

// Started is how a program is started.
type Started struct {
	// Argv has the first arguments, and Dir is the working folder.
	Argv []string
	Dir  string
	// Processes has the ID of the process that becomes the program, and then those of its ancestors.
	Processes []int
}

// Handler is called concurrently, and may block. If it returns an error, the call fails with EDQUOT.
type Handler func(Call) error

// ErrDone is what a Handler returns when it has done what the call asks. The call then succeeds without being made.
var ErrDone = errors.New("the call has been carried out")

// OpenedError is ErrDone for a call that Opens. The caller gets a descriptor for File, which is then closed here.
type OpenedError struct{ File *os.File }

func (OpenedError) Error() string { return ErrDone.Error() }

// Caller is a thread in one of its calls. A thread makes one call at a time.
type Caller struct {
	Thread uint32
	// number is the system call's, and id tells this call from the thread's others.
	number uint32
	id     uint64
}

// Progress follows a call that was let through, which the kernel may carry out any time later.
type Progress struct {
	Caller
	// ticks is how much processor time the thread had used when it was first seen running, or -1 before that.
	ticks    int64
	returned bool
}

// Follow begins a Progress.
func (c Caller) Follow() *Progress { return &Progress{Caller: c, ticks: -1, returned: c.Thread == 0} }

// End says that the call has returned, as is known from the thread's next one.
func (p *Progress) End() { p.returned = true }

// HasEnded is HasReturned without looking at the thread.
func (p *Progress) HasEnded() bool { return p.returned }

// HasReturned reports whether the call is known to be over. It may be false for some time after that.
func (p *Progress) HasReturned() bool {
	p.returned = p.returned || p.threadHasMovedOn()
	return p.returned
}
