// Package helper is the side of the sandbox that runs in a second process of Ambit's binary: what
// that process is told, what it reports, and the role in which it confines itself and becomes a command.
//
// That role runs for every confined command, so it runs from this package's init, before most of the binary's other
// packages have been initialised. Each further import here delays it, by that package's init and all that go before.
package helper

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// The helper's roles, each given as its only argument after Prefix.
const (
	Prefix        = "--sandbox-helper="
	RoleConfine   = "confine"
	RoleSupervise = "supervise"
	RoleNetns     = "hold"
)

// A helper's standard files are all one socket, so that whatever goes wrong
// before the command starts is told to Ambit. The command's own come after them.
const (
	CommandStdio = 3
	// FirstExtra is the first descriptor after the command's standard files.
	FirstExtra = 6
)

// ExitCannotRun is the status that shells give for a program which could not be started.
const ExitCannotRun = 126

// Spec tells a helper what to run. It is sent as one line of JSON.
type Spec struct {
	Path string
	Argv []string
	Dir  string
	Env  []string
	// Wrapper, if set, is what the supervisor runs instead, passing this spec on to it.
	Wrapper  []string
	Landlock *LandlockRules
	// Mounted lists the paths that must be mount points. A running command may
	// have swapped one for a link while the sandbox was being built.
	Mounted []string
	// Intercept asks for a listener for the command's changes to files, which comes with the report that it is ready.
	Intercept bool
	// InterceptStarts has that listener told of each program that is started, too.
	InterceptStarts bool
	// ProxyPort, if set, asks for a socket that listens on this port of the command's loopback. It comes with that report too.
	ProxyPort int
	// Terminal, if set, names the device that the command's standard files are. It becomes its controlling terminal.
	Terminal string
	// Probe, if set, is checked instead of running anything.
	Probe *Probe
}

// LandlockRules is an allow list.
type LandlockRules struct {
	ABI int
	// List is for folders that may only be listed.
	List, Read, Write, Devices, Sockets []string
	// HostNetwork says that the host's abstract sockets are within reach, and must be shut out.
	HostNetwork bool
	// LimitTCP says that a ruleset for TCP follows the command's standard files.
	LimitTCP bool
}

// Probe is the self-test.
type Probe struct{ Unreadable, Writable string }

// Report is a line from a helper, or from bubblewrap, whose field names these are.
type Report struct {
	Ready    bool   `json:"ready,omitempty"`
	ChildPID int    `json:"child-pid,omitempty"`
	ExitCode *int   `json:"exit-code,omitempty"`
	Signal   string `json:"signal,omitempty"`
	// Proxy says that the first of the attached descriptors is the socket for Spec.ProxyPort.
	Proxy bool `json:"proxy,omitempty"`
}

// Send tells Ambit.
func (r Report) Send() error { return json.NewEncoder(os.Stdout).Encode(r) }

// Role returns the one in which this process was started, or "" if it is no helper.
func Role() string {
	if len(os.Args) != 2 || !strings.HasPrefix(os.Args[1], Prefix) {
		return ""
	}
	return os.Args[1][len(Prefix):]
}

// Exit ends a helper with the outcome of its role.
func Exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(ExitCannotRun)
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector
}

// Receive reads the Spec in a helper.
func Receive() (Spec, *bufio.Reader, error) {
	var received Spec
	input := bufio.NewReader(os.Stdin)
	line, err := input.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &received)
	}
	if err != nil {
		return Spec{}, nil, fmt.Errorf("this option is for Ambit's own use: %w", err)
	}
	return received, input, nil
}
