package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// The versions of Landlock that matter here, by what each added.
const (
	abiRename  = 2
	abiTCP     = 4
	abiScopes  = 6
	abiSockets = 9
)

// landlockABI returns the version to use. The first is of no use, as it forbids
// moving a file to another folder.
func (s *Sandbox) landlockABI() (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0, msg.New("sandbox.no_landlock", "this kernel has no Landlock ({cause})", err)
	}
	if s.config.landlockCap != 0 {
		abi = min(abi, s.config.landlockCap)
	}
	if abi < abiRename {
		return 0, msg.New("sandbox.old_landlock", "this kernel's Landlock is too old; it takes Linux 5.19")
	}
	return min(abi, abiSockets), nil
}

// launchLandlocked enforces as much of the layout as an allow list can.
func (s *Sandbox) launchLandlocked(job *job, stdio []*os.File) (proc.Tree, error) {
	abi, err := s.landlockABI()
	if err != nil {
		return nil, err
	}
	l := job.layout
	if holder := l.above(l.dataHome); holder.writes() {
		return nil, msg.New("sandbox.data_folder_exposed", "Landlock alone cannot hide Ambit's data folder, {folder}, inside a folder that commands can write. Work in another folder, or move it with AMBIT_HOME", l.dataHome)
	}
	rules := &landlockRules{
		ABI: abi, HostNetwork: true, LimitTCP: !job.network && abi >= abiTCP,
		Read: []string{"/proc", "/sys"}, Write: []string{"/dev/shm"}, Devices: beneath("/dev", "null zero full random urandom tty"),
	}
	var holes []string
	for _, r := range l.rules {
		if !r.shows() {
			holes = append(holes, r.path)
		}
	}
	for _, r := range l.sorted() {
		if r.sockets {
			rules.Sockets = append(rules.Sockets, r.path)
		}
		if r.writes() {
			rules.Write = append(rules.Write, r.path)
		} else if r.shows() && !r.guarded {
			rules.allowReadExcept(r.path, holes)
		}
	}
	if rules.LimitTCP {
		ruleset, err := s.tcpRuleset(job.ports)
		if err != nil {
			return nil, err
		}
		stdio = append(slices.Clip(stdio), ruleset)
	}
	job.spec.Landlock, job.spec.Wrapper = rules, []string{"/proc/self/exe", helperPrefix + roleConfine}
	return launchSupervised(job, stdio)
}

// allowReadExcept allows reading all beneath path but the holes, by allowing their neighbours.
func (r *landlockRules) allowReadExcept(path string, holes []string) {
	if !slices.ContainsFunc(holes, func(hole string) bool { return within(hole, path) }) {
		r.Read = append(r.Read, path)
		return
	}
	if slices.Contains(holes, path) {
		return
	}
	r.List = append(r.List, path)
	entries, _ := os.ReadDir(path) // what Ambit cannot list stays closed
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			r.allowReadExcept(filepath.Join(path, entry.Name()), holes)
		}
	}
}

// restrict confines the calling thread, which must be locked.
func restrict(spec spec) error {
	for _, path := range spec.Mounted {
		var stat unix.Statx_t
		if err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, 0, &stat); err != nil || stat.Attributes_mask&^stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 {
			return fmt.Errorf("%s changed while the sandbox was being set up; run the command again", path)
		}
	}
	// Where this is refused, as in containers, the keyring calls are refused altogether.
	_, _, _ = unix.Syscall(unix.SYS_KEYCTL, unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	if spec.Landlock != nil {
		if err := spec.Landlock.enforce(); err != nil {
			return fmt.Errorf("apply Landlock: %w", err)
		}
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return closeInheritedOnExec()
}

// closeInheritedOnExec keeps the helper's descriptors, and any that Ambit's own parent left open, from the command.
func closeInheritedOnExec() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		var fd int
		if _, err := fmt.Sscan(entry.Name(), &fd); err == nil && fd >= firstExtra {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

func (r *landlockRules) enforce() error {
	config := []landlock.Config{
		landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6, landlock.V7, landlock.V8, landlock.V9,
	}[r.ABI-abiRename]
	if !r.HostNetwork {
		config.Scoped &^= ll.ScopeAbstractUnixSocket
	}
	config.HandledAccessNet = 0
	var rules []landlock.Rule
	const (
		read   = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
		never  = ll.AccessFSMakeChar | ll.AccessFSMakeBlock | ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
		onFile = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
	)
	allow := func(paths []string, access landlock.AccessFSSet) {
		for _, path := range paths {
			rights := access & config.HandledAccessFS
			if !isDir(path) {
				rights &= onFile
			}
			rules = append(rules, landlock.PathAccess(rights, path).IgnoreIfMissing())
		}
	}
	allow(r.List, ll.AccessFSReadDir)
	allow(r.Read, read)
	allow(r.Write, config.HandledAccessFS&^never)
	allow(r.Devices, read|ll.AccessFSWriteFile|ll.AccessFSTruncate|ll.AccessFSIoctlDev)
	allow(r.Sockets, ll.AccessFSResolveUnix)
	fd, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := ll.LandlockRestrictSelf(fd, flags); err != nil || !r.LimitTCP {
		return err
	}
	return ll.LandlockRestrictSelf(firstExtra, flags)
}

// tcpRuleset allows connections to the granted ports, and to those that a server
// gets when it asks for any: Landlock knows no addresses, so this is the least
// that lets a test dial its own server. With a rule a port, it is worth keeping.
func (s *Sandbox) tcpRuleset(granted []int) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := fmt.Sprint(granted)
	if ruleset := s.tcpRulesets[key]; ruleset != nil {
		return ruleset, nil
	}
	first, last := 32768, 60999
	limits, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	_, _ = fmt.Sscan(string(limits), &first, &last) // else the kernel's defaults stand
	// Any layer forbids moving files between folders unless it says otherwise.
	rules := []landlock.Rule{landlock.PathAccess(ll.AccessFSRefer, "/")}
	for port := first; port <= last; port++ {
		rules = append(rules, landlock.ConnectTCP(uint16(port)))
	}
	for _, port := range granted {
		rules = append(rules, landlock.ConnectTCP(uint16(port)))
	}
	fd, _, err := landlock.Config{HandledAccessFS: ll.AccessFSRefer, HandledAccessNet: ll.AccessNetConnectTCP}.NewRulesetFD(rules...)
	if err != nil {
		return nil, fmt.Errorf("limit TCP with Landlock: %w", err)
	}
	s.tcpRulesets[key] = os.NewFile(uintptr(fd), "ruleset")
	return s.tcpRulesets[key], nil
}
