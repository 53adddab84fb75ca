package sandbox

import (
	"os"
	"strconv"
	"strings"
)

// HostPorts lists the TCP ports on which something listens outside the sandbox.
// It reads the kernel's table and dials nothing. Only Linux keeps commands from them, so elsewhere it is empty.
func HostPorts() []int { return listeningPorts() }

// listeningPorts lists those of the caller's own network.
func listeningPorts() []int {
	const listening = "0A"
	var ports []int
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		content, _ := os.ReadFile(table)
		for line := range strings.Lines(string(content)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listening {
				_, hex, _ := strings.Cut(fields[1], ":")
				if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
					ports = append(ports, int(port))
				}
			}
		}
	}
	return ports
}
