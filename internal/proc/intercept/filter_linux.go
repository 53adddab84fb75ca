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

// abis lists those that a 64-bit kernel runs, in the order of a systemCall's numbers.
func abis() [4]uint32 {
	return [4]uint32{unix.AUDIT_ARCH_X86_64, unix.AUDIT_ARCH_I386, unix.AUDIT_ARCH_AARCH64, unix.AUDIT_ARCH_ARM}
}

const (
	// x32Bit is all that tells the x32 ABI's numbers from those of x86-64, for these calls.
	x32Bit = 0x40000000
	// changing holds the flags with which an open may change a file.
	changing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
)

// systemCall describes one that changes files.
type systemCall struct {
	// numbers has one for each ABI, or 0 where the call does not exist.
	numbers [4]uint32
	op      Op
	// args has a letter for each argument: d is a folder's descriptor for the path p after it, f the flags of
	// an open, h a struct that starts with those, x the flags of a rename, and _ any other. l is p for the source of a link.
	args string
}

func systemCalls() []systemCall {
	return []systemCall{
		{[4]uint32{257, 295, 56, 322}, Write, "dpf"},     // openat
		{[4]uint32{2, 5, 0, 5}, Write, "pf"},             // open
		{[4]uint32{437, 437, 437, 437}, Write, "dph"},    // openat2
		{[4]uint32{85, 8, 0, 8}, Write, "p"},             // creat
		{[4]uint32{76, 92, 45, 92}, Write, "p"},          // truncate
		{[4]uint32{0, 193, 0, 193}, Write, "p"},          // truncate64
		{[4]uint32{87, 10, 0, 10}, Remove, "p"},          // unlink
		{[4]uint32{263, 301, 35, 328}, Remove, "dp"},     // unlinkat
		{[4]uint32{84, 40, 0, 40}, Remove, "p"},          // rmdir
		{[4]uint32{82, 38, 0, 38}, Rename, "pp"},         // rename
		{[4]uint32{264, 302, 38, 329}, Rename, "dpdp"},   // renameat
		{[4]uint32{316, 353, 276, 382}, Rename, "dpdpx"}, // renameat2
		{[4]uint32{83, 39, 0, 39}, Create, "p"},          // mkdir
		{[4]uint32{258, 296, 34, 323}, Create, "dp"},     // mkdirat
		{[4]uint32{88, 83, 0, 83}, Create, "_p"},         // symlink
		{[4]uint32{266, 304, 36, 331}, Create, "_dp"},    // symlinkat
		{[4]uint32{86, 9, 0, 9}, Create, "lp"},           // link
		{[4]uint32{265, 303, 37, 330}, Create, "dldp"},   // linkat
	}
}

// Install filters the calling thread and whatever it executes, and returns the listener for Serve. The thread must
// be locked and have given up new privileges. It fails where another listener already filters the process.
func Install() (*os.File, error) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return nil, errors.ErrUnsupported
	}
	code := filter()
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
func filter() (code []unix.SockFilter) {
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
		for _, call := range systemCalls() {
			verdict := []unix.SockFilter{notify}
			if flags := strings.IndexByte(call.args, 'f'); flags >= 0 {
				verdict = slices.Concat([]unix.SockFilter{load(argsAt + 8*flags)}, when(unix.BPF_JSET, changing, notify), []unix.SockFilter{allow})
			}
			if call.numbers[i] != 0 {
				block = append(block, when(unix.BPF_JEQ, call.numbers[i], verdict...)...)
			}
		}
		code = append(code, when(unix.BPF_JEQ, abi, append(block, allow)...)...)
	}
	return append(code, allow)
}
