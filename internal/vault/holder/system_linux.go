package holder

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"ambit/internal/proc/sandbox/helper"
)

// executable names this very binary, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// address goes through the open folder, since a socket's path can have only about 100 bytes.
func address(folder *os.File, name string) string {
	return fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name)
}

// denyDebuggers keeps the user's other processes from reading this one's memory and descriptors.
func denyDebuggers() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// loginOf names the login of a process: its audit session, which spans the terminals opened from
// it, or else its terminal. Commands stay in the audit session, so their mark keeps them out.
func loginOf(pid int) (string, error) {
	if helper.MayBeCommand(pid) {
		return "", errNoLogin
	}
	if session := auditSession(pid); session != "" {
		return "login-" + session, nil
	}
	return terminalOf(pid)
}

// auditSession returns the number that the kernel gave a process's login, or "" if it has none, as in most containers.
func auditSession(pid int) string {
	const unset = "4294967295"
	session, _ := os.ReadFile(fmt.Sprintf("/proc/%d/sessionid", pid)) // a kernel without auditing lacks the file
	if string(session) == unset {
		return ""
	}
	return string(session)
}

// leaderOf returns the oldest ancestor in the login of a process, such as sshd's process for that connection.
func leaderOf(pid int) int {
	session := auditSession(pid)
	if session == "" {
		leader, _ := unix.Getsid(pid) // then it has no start time either
		return leader
	}
	for {
		parent := int(statField(pid, statParent))
		if parent <= 0 || auditSession(parent) != session {
			return pid
		}
		pid = parent
	}
}

// startTime is negative for a process that has ended.
func startTime(pid int) int64 { return statField(pid, statStarted) }

// The places of fields in /proc/PID/stat, after the program's name.
const (
	statState   = 0
	statParent  = 1
	statStarted = 19
)

// statField returns -1 for a process that has ended.
func statField(pid, place int) int64 {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // then there are no fields
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= place || fields[statState] == "Z" {
		return -1
	}
	value, _ := strconv.ParseInt(fields[place], 10, 64) // the kernel wrote it
	return value
}

// peerLogin names the login of the process that connected a socket. It is "" for another user's.
func peerLogin(socket int) string {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || peer.Pid <= 0 || int(peer.Uid) != os.Geteuid() {
		return ""
	}
	name, err := loginOf(int(peer.Pid))
	if err != nil || peerEnded(socket) {
		return ""
	}
	return name
}

// peerEnded reports whether the peer's ID may be another process's by now. A kernel before 6.5 cannot tell.
func peerEnded(socket int) bool {
	process, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_PEERPIDFD)
	if err != nil {
		return !errors.Is(err, unix.ENOPROTOOPT)
	}
	defer unix.Close(process)
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready != 0
		}
	}
}
