package intercept

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// workTicks is how much processor time shows that a running thread is past the start of its call.
const workTicks = 3

func (p *Progress) threadHasMovedOn() bool {
	thread := fmt.Sprintf("/proc/%d/task/%[1]d/", p.Thread)
	state, err := os.ReadFile(thread + "syscall")
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH)
	}
	// It starts with the number of the call in which the thread waits, or is "running".
	if number, _, waits := strings.Cut(string(state), " "); waits {
		return number != strconv.FormatUint(uint64(p.number), 10)
	}
	stat, _ := os.ReadFile(thread + "stat") // if it has ended since, the next look says so
	const userTime, systemTime = 11, 12
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= systemTime {
		return false
	}
	user, _ := strconv.ParseInt(fields[userTime], 10, 64)
	system, _ := strconv.ParseInt(fields[systemTime], 10, 64)
	if p.ticks < 0 {
		p.ticks = user + system
	}
	return user+system >= p.ticks+workTicks
}
