package intercept

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestALinkIsFollowedOnlyAsTheCallWould(t *testing.T) {
	scene{setup: `mkdir d; touch d/a; ln -s d folder; ln -s folder/a link; ln -s "$PWD/link" absolute; ln -s d/new dangling`, act: func() {
		open("absolute", unix.O_WRONLY)
		fails(tryOpen("link", unix.O_WRONLY|unix.O_NOFOLLOW), unix.ELOOP)
		fails(tryOpen("dangling", unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL), unix.EEXIST)
		open("dangling", unix.O_WRONLY|unix.O_CREAT)
		must(unix.Rename("link", "folder/link"))
		must(unix.Unlink("folder/link"))
	}}.expect(t, "Write d/a", "Write link", "Create dangling +create", "Write d/new +create", "Rename link d/link +create", "Remove d/link")
}

func TestDotsAndSlashes(t *testing.T) {
	scene{setup: "mkdir -p d/inner; touch a d/a; ln -s d/inner link", act: func() {
		open("link/../a", unix.O_WRONLY)
		open("/../.."+get(os.Getwd())+"/d//./inner/../../a", unix.O_WRONLY)
		must(unix.Mkdir("new..//", 0o700))
		must(unix.Rename("new../", "./d/new/"))
		must(unix.Rmdir("d/new/"))
		fails(unix.Rmdir("d/inner/."), unix.EINVAL)
		fails(tryOpen("missing/../a", unix.O_WRONLY), unix.ENOENT)
	}}.expect(t, "Write d/a", "Write a", "Create new.. +create", "Rename new.. d/new +create", "Remove d/new")
}

func TestAPathInAFolderThatAnotherThreadMayYetMakeIsReported(t *testing.T) {
	scene{setup: "ln -s . link", act: func() {
		fails(unix.Mkdir("d/a", 0o700), unix.ENOENT)
		fails(unix.Mkdir("link/d/a", 0o700), unix.ENOENT)
	}}.expect(t, "Create d/a +create", "Create d/a +create")
}

func TestLinksIntoProcLeadToTheCallersFiles(t *testing.T) {
	scene{setup: "touch a; mkdir d; ln -s /proc/self/fd/9 nine; ln -s /proc/self self", act: func() {
		must(unix.Dup3(open("a", unix.O_RDONLY), 9, 0))
		must(unix.Dup3(9, 0, 0))
		for _, path := range []string{
			"/dev/stdin", "/dev/fd/9", "nine", "self/fd/9", "/proc/thread-self/fd/9", "/proc/self/cwd/a", "/proc/self/fd/../../self/fd/9",
			fmt.Sprintf("/proc/%d/fd/9", os.Getpid()), "/proc/self/root" + get(os.Getwd()) + "/a", link(open("d", unix.O_PATH)) + "/../a",
		} {
			open(path, unix.O_WRONLY)
		}
		open("/dev/stdout", unix.O_WRONLY) // a pipe
	}}.expect(t, "Write a", "Write a", "Write a", "Write a", "Write a", "Write a", "Write a", "Write a", "Write a", "Write a")
}

func TestProcIsReadInTheCallersPIDNamespace(t *testing.T) {
	scene{setup: "touch a", namespaces: unix.CLONE_NEWPID | unix.CLONE_NEWNS, act: func() {
		fd := open("a", unix.O_RDONLY)
		open(link(fd), unix.O_WRONLY)
		need(unix.Mount("proc", "/proc", "proc", 0, ""))
		open(link(fd), unix.O_WRONLY)
		open(fmt.Sprint("/proc/1/fd/", fd), unix.O_WRONLY)
	}}.expect(t, "Write a", "Write a", "Write a")
}

func TestAWorkingFolderThatHasBeenRemoved(t *testing.T) {
	scene{setup: "mkdir d 'd (deleted)' 'e (deleted)'; touch a", act: func() {
		must(unix.Chdir("d"))
		must(unix.Rmdir("../d"))
		fails(unix.Mkdir("new", 0o700), unix.ENOENT)
		must(unix.Unlink("../a"))
		must(unix.Chdir("../e (deleted)"))
		must(unix.Mkdir("new", 0o700))
	}}.expect(t, "Remove d", "Create +create", "Remove a", "Create e (deleted)/new +create")
}

func TestAFileReachedAfterItsNameWasRemovedIsUnknownIfItHasAnother(t *testing.T) {
	scene{setup: "touch a b; ln b other", act: func() {
		for _, name := range []string{"a", "b"} {
			fd := open(name, unix.O_RDONLY)
			must(unix.Unlink(name))
			open(link(fd), unix.O_WRONLY)
		}
	}}.expect(t, "Remove a", "Remove b", "Unknown")
}

func TestAPathLongerThanTheKernelGives(t *testing.T) {
	name := strings.Repeat("n", 250)
	var want []string
	for depth := range 20 {
		want = append(want, "Create "+strings.Repeat(name+"/", depth)+name+" +create")
	}
	deep := strings.Repeat(name+"/", 20)
	scene{act: func() {
		for range 20 {
			must(unix.Mkdir(name, 0o700))
			must(unix.Chdir(name))
		}
		open("a", unix.O_WRONLY|unix.O_CREAT)
		open("a", unix.O_WRONLY)
		must(unix.Unlink(strings.Repeat("./", 1000) + "a"))
	}}.expect(t, append(want, "Write "+deep+"a +create", "Write "+deep+"a", "Remove "+deep+"a")...)
}

func TestPathsAreTheFirstProcesssAfterAChroot(t *testing.T) {
	scene{setup: "mkdir -p jail/d; touch jail/a a; ln -s /a jail/link", namespaces: unix.CLONE_NEWUSER, act: func() {
		need(unix.Chroot("jail"))
		open("a", unix.O_WRONLY) // the working folder is still outside
		must(unix.Chdir("/d"))
		open("/link", unix.O_WRONLY)
		must(unix.Unlink("../../../a"))
	}}.expect(t, "Write a", "Write jail/a", "Remove jail/a")
}

func TestAFileUnderTheCallersOwnMountIsUnknown(t *testing.T) {
	scene{setup: "mkdir d elsewhere; touch d/a b", namespaces: unix.CLONE_NEWNS, act: func() {
		need(unix.Unshare(unix.CLONE_FS))
		must(unix.Unlink("b"))
		need(unix.Unshare(unix.CLONE_NEWNS))
		need(unix.Mount("d", "elsewhere", "", unix.MS_BIND, ""))
		must(unix.Mkdir("d/new", 0o700))
		must(unix.Unlink("elsewhere/a"))
	}}.expect(t, "Remove b", "Create d/new +create", "Unknown")
}

func TestAClosedFolderThatTheCallerCanEnterIsNotPassedOver(t *testing.T) {
	calls := scene{setup: "mkdir -p d/inner; touch d/inner/a; chmod 0 d", namespaces: unix.CLONE_NEWUSER, act: func() {
		err := unix.Unlink("d/inner/a")
		must(unix.Chmod("d", 0o700))
		need(err)
	}}.run(t)
	// Root can enter it too.
	if len(calls) != 2 || calls[0] != "Unknown" && calls[0] != "Remove d/inner/a" {
		t.Errorf("the calls were %q", calls)
	}
}
