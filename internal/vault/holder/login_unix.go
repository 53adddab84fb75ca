//go:build unix

package holder

import (
	"net"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"ambit/internal/msg"
)

var errNoLogin = msg.New("vault.no_login", "this process belongs to no login, or one of Ambit's commands started it")

// login is a set of processes that no other process can join.
type login struct {
	Name string
	// Leader is the process with which it ends. Started tells that from a later process with the same ID.
	Leader  int
	Started int64
}

func ownLogin() (login, error) {
	name, err := loginOf(os.Getpid())
	if err != nil {
		return login{}, err
	}
	leader := leaderOf(os.Getpid())
	started := startTime(leader)
	if started < 0 {
		return login{}, errNoLogin
	}
	return login{name, leader, started}, nil
}

func (l login) over() bool { return startTime(l.Leader) != l.Started }

// includes reports whether the process that made a connection is this user's, and part of the login.
func (l login) includes(conn *net.UnixConn) (included bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) { included = peerLogin(int(fd)) == l.Name }) // a closed connection is not included
	return included
}

// terminalOf names the session of a process as a login. Package proc starts each process in a new one, and there is no way back.
func terminalOf(pid int) (string, error) {
	session, err := unix.Getsid(pid)
	if err != nil || session <= 0 {
		return "", errNoLogin
	}
	return "terminal-" + strconv.Itoa(session), nil
}
