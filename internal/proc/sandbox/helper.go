package sandbox

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// The helper's roles, each given as its only argument after helperPrefix.
const (
	helperPrefix  = "--sandbox-helper="
	roleConfine   = "confine"
	roleSupervise = "supervise"
	roleNetns     = "hold"
)

// spec tells a helper what to run. It is sent as one line of JSON.
type spec struct {
	Path string
	Argv []string
	Dir  string
	Env  []string
	// Wrapper, if set, is what the supervisor runs instead, passing this spec on to it.
	Wrapper  []string
	Landlock *landlockRules
	// Mounted lists the paths that must be mount points. A running command may
	// have swapped one for a link while the sandbox was being built.
	Mounted []string
	// Intercept asks for a listener for the command's changes to files, which comes with the report that it is ready.
	Intercept bool
	// Probe, if set, is checked instead of running anything.
	Probe *probe
}

// landlockRules is an allow list.
type landlockRules struct {
	ABI int
	// List is for folders that may only be listed.
	List, Read, Write, Devices, Sockets []string
	// HostNetwork says that the host's abstract sockets are within reach, and must be shut out.
	HostNetwork bool
	// LimitTCP says that a ruleset for TCP follows the command's standard files.
	LimitTCP bool
}

// probe is the self-test.
type probe struct{ Unreadable, Writable string }

// Main must be called first in main, and in TestMain where tests run commands.
// If this process was started as the sandbox's helper, it does that job and exits.
func Main() {
	if len(os.Args) != 2 {
		return
	}
	role, isHelper := strings.CutPrefix(os.Args[1], helperPrefix)
	if !isHelper {
		return
	}
	if err := serve(role); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(exitCannotRun)
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector
}

// exitCannotRun is the status that shells give for a program which could not be started.
const exitCannotRun = 126
