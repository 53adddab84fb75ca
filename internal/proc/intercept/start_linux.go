package intercept

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// maxStartWords is how many of a program's arguments are read, and maxAncestors how many of its ancestors.
	maxStartWords = 64
	maxAncestors  = 64
)

// startCall is execve, for the ABIs with 64-bit pointers.
func startCall() systemCall { return systemCall{[4]uint32{59, 0, 221, 0}, Start, "P"} }

// decodeStart appends nothing if the caller cannot be read, or the program is not there.
func (d *decoder) decodeStart(n *notification, calls []Call) []Call {
	caller := process(n.pid)
	name, err := caller.readPath(n.args[0])
	if err != nil {
		return calls
	}
	program, err := d.view.resolve(caller, lookup{folder: unix.AT_FDCWD, path: name})
	if err != nil || program == "" {
		return calls
	}
	started := &Started{Processes: caller.lineage()}
	started.Dir, _ = d.view.resolve(caller, lookup{folder: unix.AT_FDCWD, path: ".", follow: true}) // it may have been removed
	var pointers [maxStartWords * 8]byte
	size, _ := caller.read(n.args[1], pointers[:]) // what cannot be read is left out
	for at := 0; at+8 <= size; at += 8 {
		address := binary.NativeEndian.Uint64(pointers[at:])
		if address == 0 {
			break
		}
		word, _ := caller.readPath(address)
		started.Argv = append(started.Argv, word)
	}
	return append(calls, Call{Op: Start, Path: program, Started: started})
}

// lineage lists the thread's process and then its ancestors below this one.
func (p process) lineage() (ids []int) {
	for len(ids) < maxAncestors {
		status, err := os.ReadFile(p.entry("status"))
		if err != nil {
			break
		}
		number := func(key string) int {
			_, rest, _ := strings.Cut(string(status), "\n"+key+":")
			line, _, _ := strings.Cut(rest, "\n")
			id, _ := strconv.Atoi(strings.TrimSpace(line))
			return id
		}
		ids = append(ids, number("Tgid"))
		parent := number("PPid")
		if parent <= 1 || parent == os.Getpid() {
			break
		}
		p = process(parent)
	}
	return ids
}
