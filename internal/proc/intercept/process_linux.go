package intercept

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// process is the thread that made a call.
type process uint32

func (p process) entry(name string) string { return "/proc/" + strconv.Itoa(int(p)) + "/" + name }

// descriptor returns the link in /proc for one of its descriptors, or for AT_FDCWD.
func (p process) descriptor(fd int) string {
	if fd == unix.AT_FDCWD {
		return p.entry("cwd")
	}
	return p.entry("fd/" + strconv.Itoa(fd))
}

// open gives this process a descriptor for what one of the caller's refers to.
func (p process) open(fd int) (int, error) {
	opened, err := openPath(unix.AT_FDCWD, p.descriptor(fd), 0)
	if !errors.Is(err, unix.EACCES) || fd == unix.AT_FDCWD {
		return opened, err
	}
	// One that forbids core dumps closes its descriptors in /proc, but the owner of its user namespace can still take them.
	groups, _ := namespaceIDs(unix.AT_FDCWD, p.entry("status"))
	if len(groups) == 0 {
		return -1, err
	}
	group, _ := strconv.Atoi(groups[0]) // 0 cannot be opened
	handle, err := unix.PidfdOpen(group, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(handle)
	return unix.PidfdGetfd(handle, fd, 0)
}

// read fills as much of a buffer as the memory at an address reaches. A bad address is no error, since the call fails on it too.
func (p process) read(address uint64, into []byte) (int, error) {
	local := unix.Iovec{Base: &into[0]}
	local.SetLen(len(into))
	n, err := unix.ProcessVMReadv(int(p), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	if errors.Is(err, unix.EFAULT) {
		err = nil
	}
	return max(n, 0), err
}

// readPath gives "" for one that the kernel will refuse.
func (p process) readPath(address uint64) (string, error) {
	const usual = 256
	var buffer [unix.PathMax]byte
	for _, size := range [...]int{usual, unix.PathMax} {
		n, err := p.read(address, buffer[:size])
		if end := bytes.IndexByte(buffer[:n], 0); end >= 0 || err != nil {
			return string(buffer[:max(end, 0)]), err
		}
	}
	return "", nil
}

// mayReachMore reports whether it might get through where this process is denied: by the
// capabilities of a user namespace, or into its own entries in /proc, which it can close to others.
func (p process) mayReachMore() bool {
	var held [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3, Pid: int32(p)}, &held[0])
	return err != nil || held[0].Effective != 0 || unix.Access(p.entry("fd"), unix.X_OK) != nil
}

// self returns where "self" and "thread-self" lead it in a mount of /proc, which may count in another PID namespace.
func (p process) self(proc int) (group, thread string, _ error) {
	groups, threads := namespaceIDs(unix.AT_FDCWD, p.entry("status"))
	for level, id := range groups {
		if there, _ := namespaceIDs(proc, id+"/status"); slices.Equal(there, groups[level:]) {
			return id, id + "/task/" + threads[level], nil
		}
	}
	return "", "", errUnnamed
}

// namespaceIDs reads a status file for a thread's IDs in each PID namespace, from that of the mount inwards.
func namespaceIDs(dir int, name string) (groups, threads []string) {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	var status bytes.Buffer
	_, _ = status.ReadFrom(file) // a process that has ended has no IDs
	field := func(key string) []string {
		_, rest, _ := strings.Cut(status.String(), "\n"+key+":")
		line, _, _ := strings.Cut(rest, "\n")
		return strings.Fields(line)
	}
	groups, threads = field("NStgid"), field("NSpid")
	if len(groups) == 0 { // the kernel has no PID namespaces
		return field("Tgid"), field("Pid")
	}
	return groups, threads
}

// CanInspect reports whether the system lets Serve read the arguments of a descendant's calls.
func CanInspect() bool {
	// Yama's levels 2 and 3 forbid that, as do some containers' own filters.
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	root := []byte("/\x00")
	var pinner runtime.Pinner
	pinner.Pin(&root[0])
	defer pinner.Unpin()
	self := process(os.Getpid())
	given, _ := self.readPath(uint64(uintptr(unsafe.Pointer(&root[0]))))
	var v view
	defer v.close()
	path, _ := v.resolve(self, lookup{folder: unix.AT_FDCWD, path: given, follow: true})
	return string(scope) < "2" && path == "/"
}
