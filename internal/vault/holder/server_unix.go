//go:build unix

package holder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// checkInterval is how soon a holder that nobody asks notices that it has to end.
const checkInterval = 2 * time.Second

// orders are what a new holder is told, before the key.
type orders struct {
	Terms
	Login login
}

// server is a running holder.
type server struct {
	orders
	fingerprint func(dir string) string
	key         []byte
	listener    *net.UnixListener
	socket      os.FileInfo
	// lastUse is by the wall clock, so that the time for which a laptop sleeps counts.
	lastUse atomic.Int64
}

// Main must be called at the start of main. If this process was started as a holder, it does that job and exits.
func Main(fingerprint func(dir string) string) {
	if len(os.Args) != 2 || os.Args[1] != option {
		return
	}
	s := &server{fingerprint: fingerprint}
	if err := s.run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func (s *server) run() error {
	ctx, end := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	defer end()
	if err := json.NewDecoder(os.Stdin).Decode(&s.orders); err != nil {
		return fmt.Errorf("this option is for Ambit's own use: %w", err)
	}
	closeInherited()
	memory, err := protectedMemory()
	if err != nil {
		return err
	}
	if err := s.listen(); err != nil {
		return err
	}
	defer s.removeSocket()
	fmt.Println()
	size, err := io.ReadFull(os.Stdin, memory)
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.Join(errors.New("no key was given"), err)
	}
	s.key = memory[:size]
	s.lastUse.Store(time.Now().UnixNano())
	go s.accept(end)
	for checks := time.Tick(checkInterval); s.wanted(); {
		select {
		case <-checks:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// closeInherited closes what the user's shell had open, such as a lock, or a pipe whose reader would wait for the logout.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd") // they do no harm to the key
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		// All that this process has opened itself is closed on exec.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}

// protectedMemory returns room for the key that reaches neither a debugger, a core file nor the swap.
func protectedMemory() ([]byte, error) {
	if err := errors.Join(denyDebuggers(), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})); err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(-1, 0, maxBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		_ = unix.Mlock(memory) // some containers allow none, and the Ambit that unlocked has the key in ordinary memory too
	}
	return memory, err
}

func (s *server) path() string { return filepath.Join(s.Dir, folderName, s.Login.Name) }

// listen puts the socket in place in one step. An earlier holder of the login then finds its own gone, and ends.
func (s *server) listen() error {
	dir := filepath.Dir(s.path())
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	name := "new-" + strconv.Itoa(os.Getpid())
	temporary := filepath.Join(dir, name)
	defer os.Remove(temporary)
	syscall.Umask(0o177)
	if s.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address(folder, name)}); err != nil {
		return err
	}
	if s.socket, err = os.Lstat(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, s.path())
}

func (s *server) hasSocket() bool {
	now, err := os.Lstat(s.path())
	return err == nil && os.SameFile(now, s.socket)
}

func (s *server) removeSocket() {
	if s.hasSocket() {
		os.Remove(s.path())
	}
}

// wanted reports whether the terms still hold.
func (s *server) wanted() bool {
	idle := time.Since(time.Unix(0, s.lastUse.Load()))
	return idle < s.Idle && !s.Login.over() && s.hasSocket() && s.fingerprint(s.Dir) == s.Fingerprint
}

func (s *server) accept(end func()) {
	defer end()
	for {
		conn, err := s.listener.AcceptUnix()
		if err != nil {
			return
		}
		go s.answer(conn, end)
	}
}

// answer lets whoever reaches the socket end the holder, so that one login can lock another.
func (s *server) answer(conn *net.UnixConn, end func()) {
	defer conn.Close()
	included := s.Login.includes(conn)
	_ = conn.SetDeadline(time.Now().Add(patience)) // it is open
	request := make([]byte, 1)
	if _, err := conn.Read(request); err != nil {
		return
	}
	switch {
	case request[0] == requestEnd:
		s.removeSocket()
		_, _ = conn.Write(request) // it ends whether or not that is heard
		end()
	case !s.wanted():
		end()
	case request[0] == requestKey && included:
		s.lastUse.Store(time.Now().UnixNano())
		_, _ = conn.Write(s.key) // the client then asks for the passphrase
	}
}
