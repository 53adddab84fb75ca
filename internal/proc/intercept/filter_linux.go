package intercept

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Install filters the calling thread and whatever it executes, and returns the listener for Serve. The thread must
// be locked and have given up new privileges. It fails where another listener already filters the process.
// With starts, it also holds each Start.
func Install(starts bool) (*os.File, error) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return nil, errors.ErrUnsupported
	}
	code := filter(starts)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Once a call has been received, only a fatal signal interrupts it.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, os.NewSyscallError("seccomp", errno)
	}
	return os.NewFile(fd, "listener"), nil
}

// filter is the BPF program. It reads a struct seccomp_data.
func filter(starts bool) (code []unix.SockFilter) {
	held := systemCalls()
	if starts {
		held = append(held, startCall())
	}
	const numberAt, abiAt, argsAt = 0, 4, 16
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	give := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	when := func(test uint16, value uint32, then ...unix.SockFilter) []unix.SockFilter {
		return append([]unix.SockFilter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
	}
	allow, notify := give(unix.SECCOMP_RET_ALLOW), give(unix.SECCOMP_RET_USER_NOTIF)
	code = append(code, load(abiAt))
	for i, abi := range abis() {
		block := []unix.SockFilter{load(numberAt), {Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: ^uint32(x32Bit)}}
		// An io_uring changes files without a call for each. Programs do without it, as on older kernels.
		block = append(block, when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, give(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS)))...)
		for _, call := range held {
			verdict := []unix.SockFilter{notify}
			if flags := strings.IndexByte(call.args, 'f'); flags >= 0 {
				verdict = slices.Concat([]unix.SockFilter{load(argsAt + 8*flags)}, when(unix.BPF_JSET, harmless, allow), when(unix.BPF_JSET, changing, notify), []unix.SockFilter{allow})
			} else if call.op == setDates && call.args[0] == 'd' {
				// Without a path it is for a descriptor, as archivers do for each file that they have just written.
				verdict = slices.Concat([]unix.SockFilter{load(argsAt + 8)}, when(unix.BPF_JEQ, 0, allow), []unix.SockFilter{notify})
			} else if call.args == "c" {
				verdict = slices.Concat([]unix.SockFilter{load(argsAt)}, when(unix.BPF_JEQ, socketcallBind, notify), []unix.SockFilter{allow})
			}
			if call.numbers[i] != 0 {
				block = append(block, when(unix.BPF_JEQ, call.numbers[i], verdict...)...)
			}
		}
		code = append(code, when(unix.BPF_JEQ, abi, append(block, allow)...)...)
	}
	return append(code, allow)
}
