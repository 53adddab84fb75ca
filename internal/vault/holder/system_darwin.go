package holder

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func executable() (string, error) { return os.Executable() }

func address(folder *os.File, name string) string { return filepath.Join(folder.Name(), name) }

func denyDebuggers() error { return unix.PtraceDenyAttach() }

// loginOf takes each terminal for a login, since nothing else would keep commands out. A desktop has the keychain.
func loginOf(pid int) (string, error) { return terminalOf(pid) }

func leaderOf(pid int) int {
	leader, _ := unix.Getsid(pid) // then it has no start time either
	return leader
}

// startTime is negative for a process that has ended.
func startTime(pid int) int64 {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || info.Proc.P_stat == zombie {
		return -1
	}
	return info.Proc.P_starttime.Nano()
}

// peerLogin names the login of the process at the other end of a socket. It is "" for another user's.
func peerLogin(socket int) string {
	peer, err := unix.GetsockoptXucred(socket, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil || int(peer.Uid) != os.Geteuid() {
		return ""
	}
	pid, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil || pid <= 0 {
		return ""
	}
	name, _ := loginOf(pid) // it is empty then
	return name
}
