package helper

import (
	"fmt"
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock that matter here, by what each added.
const (
	ABIRename  = 2
	ABITCP     = 4
	ABIScopes  = 6
	ABISockets = 9
)

// restrict confines the calling thread, which must be locked.
func restrict(spec Spec) error {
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
		if _, err := fmt.Sscan(entry.Name(), &fd); err == nil && fd >= FirstExtra {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

func (r *LandlockRules) enforce() error {
	config := []landlock.Config{
		landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6, landlock.V7, landlock.V8, landlock.V9,
	}[r.ABI-ABIRename]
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
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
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
	return ll.LandlockRestrictSelf(FirstExtra, flags)
}
