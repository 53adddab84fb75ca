package sandbox

import (
	"bytes"
	"fmt"
	"os"
)

// Busy reports whether any of the command's threads is working or waiting for the disk. known is false where that cannot be seen.
func (p *Process) Busy() (busy, known bool) {
	for _, pid := range descendantsOf(p.ancestor) {
		threads, _ := os.ReadDir(fmt.Sprint("/proc/", pid, "/task")) // the process may have ended
		for _, thread := range threads {
			stat, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/task/", thread.Name(), "/stat"))
			state := stat[bytes.LastIndexByte(stat, ')')+1:]
			if bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D")) {
				return true, true
			}
		}
	}
	return false, true
}
