package intercept

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestReadingIsNotHeld(t *testing.T) {
	scene{setup: "echo a >a; mkdir d", act: func() { open("a", unix.O_PATH|unix.O_WRONLY) }, script: "cat a; ls -lR"}.expect(t)
}

func TestAnOpenIsToldByItsFlags(t *testing.T) {
	scene{setup: "touch a", act: func() {
		open("a", unix.O_WRONLY)
		open("a", unix.O_RDONLY|unix.O_TRUNC)
		open("a", unix.O_RDWR|unix.O_CREAT)
		open("a", unix.O_WRONLY|unix.O_APPEND)
		open("a", unix.O_WRONLY|unix.O_APPEND|unix.O_TRUNC)
		open("a", unix.O_RDWR|unix.O_APPEND)
		open("a", unix.O_RDONLY|unix.O_CREAT)
		open("b", unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	}}.expect(t, "Write a", "Write a", "Write a +create", "Append a", "Write a", "Write a", "Create a +create", "Create b +create")
}

func TestOpenat2IsAlwaysReportedAndMayHaveItsOwnRoot(t *testing.T) {
	scene{setup: "mkdir d; touch a d/a; ln -s /a d/link", act: func() {
		get(unix.Openat2(cwd, "a", &unix.OpenHow{Flags: unix.O_RDONLY}))
		get(unix.Openat2(cwd, "a", &unix.OpenHow{Flags: unix.O_WRONLY}))
		for _, path := range []string{"/a", "../a", "link"} {
			get(unix.Openat2(open("d", unix.O_PATH), path, &unix.OpenHow{Flags: unix.O_WRONLY, Resolve: unix.RESOLVE_IN_ROOT}))
		}
	}}.expect(t, "Create +create", "Write a +create", "Write d/a +create", "Write d/a +create", "Write d/a +create")
}

func TestADescriptorForReadingCannotChangeContent(t *testing.T) {
	scene{setup: "echo a >a; echo b >b", act: func() {
		fd := open("a", unix.O_RDONLY)
		_, mapped := unix.Mmap(fd, 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)
		fails(mapped, unix.EACCES)
		fails(unix.Ftruncate(fd, 0), unix.EINVAL)
		fails(unix.Fallocate(fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, 1), unix.EBADF)
		fails(unix.IoctlFileClone(fd, open("b", unix.O_RDONLY)), unix.EBADF)
	}}.run(t)
}

func TestTruncatingAFileThatWasOpenedToAppendIsAWrite(t *testing.T) {
	scene{setup: "echo a >a; echo b >b", act: func() {
		fd := open("a", unix.O_WRONLY|unix.O_APPEND)
		fails(unix.IoctlFileClone(fd, open("b", unix.O_RDONLY)), unix.EBADF)
		_ = unix.Fallocate(fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, 1) // not every file system can
		must(unix.Ftruncate(fd, 0))
		must(unix.Truncate("b", 0))
	}}.expect(t, "Append a", "Write a", "Write a", "Write b")
}

func TestEveryWayToMakeAName(t *testing.T) {
	scene{setup: "mkdir d", act: func() {
		d := open("d", unix.O_PATH)
		must(unix.Mkdirat(d, "folder", 0o700))
		must(unix.Symlinkat("anywhere", d, "link"))
		must(unix.Mknodat(d, "pipe", unix.S_IFIFO|0o600, 0))
		must(unix.Mknodat(d, "file", unix.S_IFREG|0o600, 0))
		must(unix.Bind(get(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)), &unix.SockaddrUnix{Name: "d/socket"}))
		must(unix.Bind(get(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)), &unix.SockaddrUnix{}))
		must(unix.Bind(get(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)), &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	}}.expect(t, "Create d/folder +create", "Create d/link +create", "Create d/pipe +create", "Create d/file +create", "Create d/socket +create",
		"Create +create", "Create +create")
}

func TestAHardLinkNamesItsSource(t *testing.T) {
	scene{setup: "touch a; ln -s a link", act: func() {
		must(unix.Linkat(cwd, "a", cwd, "b", 0))
		must(unix.Linkat(cwd, "link", cwd, "c", 0))
		must(unix.Linkat(cwd, "link", cwd, "d", unix.AT_SYMLINK_FOLLOW))
		must(unix.Linkat(cwd, link(open("a", unix.O_RDONLY)), cwd, "e", unix.AT_SYMLINK_FOLLOW))
		_ = unix.Linkat(open("a", unix.O_RDONLY), "", cwd, "f", unix.AT_EMPTY_PATH) // before Linux 6.10, only root can
	}}.expect(t, "Link a b", "Create b +create", "Link link c", "Create c +create", "Link a d", "Create d +create", "Link a e", "Create e +create",
		"Link a f", "Create f +create")
}

func TestATemporaryFileAppearsWhenItIsLinked(t *testing.T) {
	scene{act: func() {
		fd, err := unix.Open(".", unix.O_TMPFILE|unix.O_WRONLY, 0o600)
		need(err)
		must(unix.Linkat(cwd, link(fd), cwd, "a", unix.AT_SYMLINK_FOLLOW))
		_ = unix.Linkat(fd, "", cwd, "b", unix.AT_EMPTY_PATH) // before Linux 6.10, only root can
		must(unix.Fchmod(fd, 0o644))
	}}.expect(t, "Create a +create", "Create b +create")
}

func TestSettingADateByNameCountsAsAnAppend(t *testing.T) {
	scene{setup: "touch a; ln -s a link", act: func() {
		must(unix.UtimesNanoAt(cwd, "link", nil, 0))
		must(unix.UtimesNanoAt(cwd, "link", nil, unix.AT_SYMLINK_NOFOLLOW))
		_, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(open("a", unix.O_RDONLY)), 0, 0, 0, 0, 0)
		fails(errno, unix.Errno(0))
	}}.expect(t, "Append a", "Append link")
}

func TestEveryWayToChangeAMode(t *testing.T) {
	scene{setup: "touch a; mkdir d; ln -s a link; ln -s d folder", act: func() {
		must(unix.Fchmodat(cwd, "link", 0o700, 0))
		must(unix.Fchmodat(cwd, ".", 0o700, 0))
		must(unix.Fchmodat(cwd, "d/..", 0o700, 0))
		must(unix.Fchmod(open("d", unix.O_RDONLY), 0o700))
		must(unix.Fchmodat(cwd, link(open("a", unix.O_PATH)), 0o700, 0))
		// These are held even where the kernel or the file system lacks them.
		_ = unix.Fchmodat(cwd, "link", 0o700, unix.AT_SYMLINK_NOFOLLOW)
		_ = unix.Fchmodat(cwd, "folder/", 0o700, unix.AT_SYMLINK_NOFOLLOW)
		_ = unix.Fchmodat(open("a", unix.O_PATH), "", 0o700, unix.AT_EMPTY_PATH)
		_ = unix.Setxattr("link", "system.posix_acl_access", nil, 0)
		_ = unix.Fsetxattr(open("d", unix.O_RDONLY), "system.posix_acl_access", nil, 0)
	}}.expect(t, "Chmod a", "Chmod .", "Chmod .", "Chmod d", "Chmod a", "Chmod link", "Chmod d", "Chmod a", "Chmod a", "Chmod d")
}

func TestARenameCarriesItsFlags(t *testing.T) {
	scene{setup: "touch a b; mkdir d", act: func() {
		fails(unix.Renameat2(cwd, "a", cwd, "b", unix.RENAME_NOREPLACE), unix.EEXIST)
		need(unix.Renameat2(cwd, "a", cwd, "b", unix.RENAME_EXCHANGE))
		must(unix.Renameat(cwd, "a", open("d", unix.O_PATH), "a"))
	}}.expect(t, "Rename a b +create +noreplace", "Rename a b +create +exchange", "Rename b a +create +exchange", "Rename a d/a +create")
}

func TestACallThatLeadsNowhereIsReportedOnlyIfItCouldCreate(t *testing.T) {
	scene{setup: "touch a; ln -s loop loop", act: func() {
		fails(unix.Unlink("a/b"), unix.ENOTDIR)
		fails(unix.Unlink(""), unix.ENOENT)
		fails(unix.Fchmod(999, 0), unix.EBADF)
		fails(tryOpen("loop", unix.O_WRONLY), unix.ELOOP)
		fails(tryOpen("loop", unix.O_WRONLY|unix.O_CREAT), unix.ELOOP)
		fails(unix.Mkdir("a/b", 0o700), unix.ENOTDIR)
		fails(unix.Mkdirat(999, "b", 0o700), unix.EBADF)
		fails(unix.Rename("a", "a/b"), unix.ENOTDIR)
		fails(unix.Link("a", "a/b"), unix.ENOTDIR)
		_, _, errno := unix.Syscall(unix.SYS_MKDIRAT, uintptr(open(".", unix.O_PATH)), 1, 0)
		fails(errno, unix.EFAULT)
	}}.expect(t, "Write +create", "Create +create", "Create +create", "Rename +create", "Create +create", "Create +create")
}

func TestACallerThatCannotBeInspectedIsNotLetThroughUnseen(t *testing.T) {
	// Root may inspect any process.
	want := []string{"Unknown", "Unknown +create"}
	var held [2]unix.CapUserData
	must(unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]))
	if held[0].Effective&(1<<unix.CAP_SYS_PTRACE) != 0 {
		want = []string{"Remove a", "Create b +create"}
	}
	scene{setup: "touch a", act: func() {
		must(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
		must(os.Remove("a"))
		must(os.Mkdir("b", 0o700))
	}}.expect(t, want...)
}

func TestACallerThatForbidsCoreDumpsIsStillSeenInAUserNamespace(t *testing.T) {
	// Its memory belongs to the namespace in which it was executed, as in a sandbox.
	scene{setup: "mkdir d; touch d/a", namespaces: unix.CLONE_NEWUSER, act: func() {
		must(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
		must(unix.Ftruncate(get(unix.MemfdCreate("shared", 0)), 1))
		must(unix.Fchmod(open("d/a", unix.O_RDONLY), 0o700))
		must(unix.Unlinkat(open("d", unix.O_PATH), "a", 0))
		must(unix.Mkdir("b", 0o700))
	}}.expect(t, "Chmod d/a", "Remove d/a", "Create b +create")
}

func TestThereIsNoIOUring(t *testing.T) {
	scene{act: func() {
		_, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, 0, 0)
		fails(errno, unix.ENOSYS)
	}}.expect(t)
}
