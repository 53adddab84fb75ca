//go:build unix

package holder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// Start starts a holder of key for this process's login, in place of any that it has. It
// does nothing if the login would end with this process. The program must call Main.
func Start(ctx context.Context, terms Terms, key string) error {
	login, err := ownLogin()
	if err != nil || login.Leader == os.Getpid() {
		return err
	}
	conn, err := spawn()
	if err != nil {
		return err
	}
	defer conn.Close()
	defer limit(ctx, conn)()
	if err := json.NewEncoder(conn).Encode(orders{terms, login}); err != nil {
		return err
	}
	// The key is sent only once the holder has protected its memory, and says so with an empty line.
	first := make([]byte, 1)
	if _, err := conn.Read(first); err != nil {
		return err
	}
	if first[0] != '\n' {
		rest, _ := io.ReadAll(io.LimitReader(conn, maxBytes)) // a part of the reason is better than none
		return errors.New(strings.TrimSpace(string(first) + string(rest)))
	}
	_, err = io.WriteString(conn, key)
	return err
}

// spawn starts a holder with an empty environment, and returns the other end of its standard files.
func spawn() (net.Conn, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	syscall.ForkLock.RLock() // no command may inherit an end
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "holder"), os.NewFile(uintptr(pair[1]), "holder")
	defer ours.Close()
	defer theirs.Close()
	cmd := proc.Cmd{Path: self, Argv: []string{"ambit", option}, Dir: "/", SurvivesParent: true}
	if _, err := proc.Spawn(cmd, []*os.File{theirs, theirs, theirs}); err != nil {
		return nil, err
	}
	return net.FileConn(ours)
}

// Key returns what the holder of this process's login gives, or "".
func Key(ctx context.Context, dir string) string {
	login, err := loginOf(os.Getpid())
	if err != nil {
		return ""
	}
	key, _ := exchange(ctx, dir, login, requestKey) // without a holder, the caller needs the passphrase
	return key
}

// EndAll ends the holders of all logins, and returns how many there were.
func EndAll(ctx context.Context, dir string) (ended int, failure error) {
	sockets, err := os.ReadDir(filepath.Join(dir, folderName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	for _, socket := range sockets {
		answer, err := exchange(ctx, dir, socket.Name(), requestEnd)
		if answer == string(requestEnd) {
			ended++
			continue
		}
		// A holder that was killed has left its socket. One that is stopped gives nothing out once that is gone.
		if removal := os.Remove(filepath.Join(dir, folderName, socket.Name())); removal != nil && !errors.Is(removal, fs.ErrNotExist) {
			failure = cmp.Or(failure, removal)
		} else if errors.Is(err, os.ErrDeadlineExceeded) {
			failure = cmp.Or[error](failure, msg.New("vault.holder_silent", "a key holder does not answer. It gives the key to nobody now, but still has it in memory until you end the process `ambit {option}`", option))
		}
	}
	return ended, failure
}

func exchange(ctx context.Context, dir, login string, request byte) (string, error) {
	folder, err := os.Open(filepath.Join(dir, folderName))
	if err != nil {
		return "", err
	}
	defer folder.Close()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", address(folder, login))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer limit(ctx, conn)()
	if _, err := conn.Write([]byte{request}); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(io.LimitReader(conn, maxBytes))
	return string(answer), err
}

// limit makes the use of conn fail after patience, or when ctx ends.
func limit(ctx context.Context, conn net.Conn) (stop func() bool) {
	_ = conn.SetDeadline(time.Now().Add(patience)) // it fails only once conn is closed
	return context.AfterFunc(ctx, func() { conn.Close() })
}
