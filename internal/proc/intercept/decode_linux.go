package intercept

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// decode says what a held call is about to do. It leaves out a path that does not resolve, on which the call fails too.
func decode(n *notification) (calls []Call) {
	all, known := systemCalls(), abis()
	abi := slices.Index(known[:], n.abi)
	described := all[slices.IndexFunc(all, func(call systemCall) bool { return call.numbers[abi] == n.number&^x32Bit })]
	caller, op, exchanges := process(n.pid), described.op, false
	for i, kind := range described.args {
		switch kind {
		case 'f':
			op = opOfOpen(n.args[i])
		case 'h':
			flags := make([]byte, 8)
			caller.read(n.args[i], flags)
			op = opOfOpen(binary.NativeEndian.Uint64(flags))
		case 'x':
			exchanges = n.args[i]&unix.RENAME_EXCHANGE != 0
		}
	}
	var paths []string
	folder := unix.AT_FDCWD
	for i, kind := range described.args {
		switch {
		case op == 0:
			return nil
		case kind == 'd':
			folder = int(int32(n.args[i]))
		case kind == 'l': // the new name is another way to write to the file
			calls = append(calls, Call{Op: Write, Path: caller.resolve(folder, n.args[i], false)})
		case kind == 'p':
			paths = append(paths, caller.resolve(folder, n.args[i], op == Write || op == Append))
		}
	}
	switch {
	case op != Rename:
		calls = append(calls, Call{Op: op, Path: paths[0]})
	case paths[1] == "":
	case exchanges:
		calls = []Call{{Rename, paths[0], paths[1]}, {Rename, paths[1], paths[0]}}
	default:
		calls = []Call{{Rename, paths[0], paths[1]}}
	}
	return slices.DeleteFunc(calls, func(call Call) bool { return call.Path == "" })
}

// opOfOpen returns 0 for one that changes nothing.
func opOfOpen(flags uint64) Op {
	switch {
	case flags&changing == 0:
		return 0
	case flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL:
		return Create
	case flags&(unix.O_APPEND|unix.O_TRUNC) == unix.O_APPEND:
		return Append
	}
	return Write
}

// process is the thread that made a call.
type process uint32

func (p process) entry(name string) string { return "/proc/" + strconv.Itoa(int(p)) + "/" + name }

// read fills as much of a buffer as the memory at an address reaches.
func (p process) read(address uint64, into []byte) int {
	local := unix.Iovec{Base: &into[0]}
	local.SetLen(len(into))
	n, _ := unix.ProcessVMReadv(int(p), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	return max(n, 0)
}

// resolve turns a path argument into a real absolute path, or gives "".
func (p process) resolve(folder int, address uint64, follow bool) string {
	var buffer [unix.PathMax]byte
	given, _, whole := bytes.Cut(buffer[:p.read(address, buffer[:])], []byte{0})
	if !whole || len(given) == 0 {
		return ""
	}
	path := p.absolute(folder, string(given))
	root, err := unix.Open(p.entry("root"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(root)
	if follow {
		if resolved := realPath(root, path); resolved != "" {
			return resolved
		}
	}
	path = strings.TrimRight(path, "/")
	cut := strings.LastIndexByte(path, '/') + 1
	parent, name := realPath(root, path[:cut]), path[cut:]
	if parent == "" || name == "." || name == ".." {
		return ""
	}
	return strings.TrimSuffix(parent, "/") + "/" + name
}

// absolute also replaces the links in /proc that mean something else to each process.
func (p process) absolute(folder int, path string) string {
	through := func(entry, rest string) string {
		target, err := os.Readlink(p.entry(entry))
		if err != nil || !strings.HasPrefix(target, "/") {
			return ""
		}
		return target + rest
	}
	switch {
	case path[0] == '/':
	case folder == unix.AT_FDCWD:
		return through("cwd", "/"+path)
	default:
		return through("fd/"+strconv.Itoa(folder), "/"+path)
	}
	for _, link := range [][2]string{{"/dev/fd/", "fd/"}, {"/proc/self/fd/", "fd/"}, {"/proc/thread-self/fd/", "fd/"}, {"/proc/self/", ""}} {
		if rest, is := strings.CutPrefix(path, link[0]); is {
			name, _, _ := strings.Cut(rest, "/")
			return through(link[1]+name, rest[len(name):])
		}
	}
	return path
}

// realPath resolves a path as a process with this root would.
func realPath(root int, path string) string {
	for {
		fd, err := unix.Openat2(root, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT})
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) { // a rename or a mount elsewhere came between
			continue
		} else if err != nil {
			return ""
		}
		resolved, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
		unix.Close(fd)
		return resolved
	}
}

// CanInspect reports whether the system lets Serve read the arguments of a descendant's calls.
func CanInspect() bool {
	// Yama's levels 2 and 3 forbid that, as do some containers' own filters.
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	path := []byte("/\x00")
	var pinner runtime.Pinner
	pinner.Pin(&path[0])
	defer pinner.Unpin()
	return string(scope) < "2" && process(os.Getpid()).resolve(unix.AT_FDCWD, uint64(uintptr(unsafe.Pointer(&path[0]))), true) == "/"
}
