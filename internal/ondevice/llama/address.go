package llama

import (
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// socketExt is how llama-server knows a host for a Unix socket.
const socketExt = ".sock"

// address is where a server listens.
type address struct {
	network, name string
	// remove deletes what is left of it.
	remove func()
}

// newAddress returns a socket in a folder that only this user can enter, or else a port on loopback.
func newAddress(dir string) (address, error) {
	const longest = 103 // the bytes of a socket's path on macOS
	if runtime.GOOS == "windows" {
		return loopback()
	}
	file := strings.ToLower(rand.Text()[:8]) + socketExt
	if path := filepath.Join(dir, file); len(path) <= longest {
		removeStaleSockets(dir)
		return address{"unix", path, func() { os.Remove(path) }}, os.MkdirAll(dir, 0o700)
	}
	if dir, err := os.MkdirTemp("", "ambit-"); err == nil {
		if path := filepath.Join(dir, file); len(path) <= longest {
			return address{"unix", path, func() { os.RemoveAll(dir) }}, nil
		}
		os.Remove(dir)
	}
	return loopback()
}

func loopback() (address, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return address{}, err
	}
	return address{"tcp", listener.Addr().String(), func() {}}, listener.Close()
}

// removeStaleSockets removes the sockets of servers that were killed with their Ambit.
func removeStaleSockets(dir string) {
	entries, _ := os.ReadDir(dir) // what stays takes no room
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if conn, err := net.Dial("unix", path); err == nil {
			conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			os.Remove(path)
		}
	}
}

func (a address) flags() []string {
	if a.network == "unix" {
		return []string{"--host", a.name}
	}
	host, port, _ := net.SplitHostPort(a.name)
	return []string{"--host", host, "--port", port}
}
