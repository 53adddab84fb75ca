//go:build unix

package sandbox

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
)

// startLimit is how long a helper may take to report that it is ready.
const startLimit = time.Minute

// channel is Ambit's end of the socket to a helper.
type channel struct {
	conn  *net.UnixConn
	lines *bufio.Scanner
	// childPID is the first process of bubblewrap's namespace.
	childPID int
	// attached holds the descriptors that came with a report.
	attached []*os.File
}

func (c *channel) Read(p []byte) (int, error) {
	control := make([]byte, syscall.CmsgSpace(2*4))
	n, controlLength, _, _, err := c.conn.ReadMsgUnix(p, control)
	if messages, _ := syscall.ParseSocketControlMessage(control[:controlLength]); len(messages) > 0 {
		fds, _ := syscall.ParseUnixRights(&messages[0])
		for _, fd := range fds {
			c.attached = append(c.attached, os.NewFile(uintptr(fd), "listener"))
		}
	}
	return max(n, 0), err
}

// openChannel returns a channel and the helper's end of it.
func openChannel(kind int) (*channel, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, kind, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("create a socket pair: %w", err)
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "channel"), os.NewFile(uintptr(fds[1]), "channel")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	c := &channel{conn: conn.(*net.UnixConn)}
	c.lines = bufio.NewScanner(c)
	return c, theirs, nil
}

// begin sends a job's spec and waits until the helper is ready. If it never is, the
// error is whatever it said instead.
func (c *channel) begin(job *job) error {
	_ = c.conn.SetDeadline(time.Now().Add(startLimit))
	defer func() { _ = c.conn.SetDeadline(time.Time{}) }()
	_ = json.NewEncoder(c.conn).Encode(job.spec) // a helper that is gone has left its reason below
	var said []string
	for c.lines.Scan() {
		var line helper.Report
		if json.Unmarshal(c.lines.Bytes(), &line) != nil {
			said = append(said, c.lines.Text())
		}
		if line.Ready {
			if line.Proxy && len(c.attached) > 0 {
				job.proxySocket, c.attached = c.attached[0], c.attached[1:]
			}
			if len(c.attached) > 0 {
				job.listener = c.attached[0]
			}
			return nil
		}
		c.childPID = max(c.childPID, line.ChildPID)
	}
	if len(said) == 0 {
		return errors.Join(msg.New("sandbox.helper_silent", "the sandbox's helper ended without a word"), c.lines.Err())
	}
	return errors.New(strings.Join(said, " "))
}

// exit waits for the command's status. If none comes, the helper was killed, and the command with it.
func (c *channel) exit() proc.Exit {
	for c.lines.Scan() {
		var line helper.Report
		if json.Unmarshal(c.lines.Bytes(), &line) == nil && line.ExitCode != nil {
			return proc.Exit{Code: *line.ExitCode, Signal: line.Signal}
		}
	}
	return proc.Exit{Code: -1, Signal: "SIGKILL"}
}
