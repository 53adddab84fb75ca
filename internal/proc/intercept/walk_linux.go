package intercept

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is how many links the kernel follows in one path.
const maxLinks = 40

// walker resolves a path one name at a time. The kernel cannot be left to, since it would take "/proc/self" for this process.
type walker struct {
	view   *view
	caller process
	// root is the caller's, and at is what has been reached.
	root, at int
	// rest holds the names that are left.
	rest  []string
	links int
}

// walk is resolve for any path.
func (v *view) walk(caller process, file lookup) (string, error) {
	root := func() (int, error) { return openPath(unix.AT_FDCWD, caller.entry("root"), 0) }
	start := func() (int, error) { return caller.open(file.folder) }
	if file.inFolder {
		root = start
	}
	if path.IsAbs(file.path) {
		start = root
	}
	w := walker{view: v, caller: caller, rest: names(file.path)}
	var err error
	if w.root, err = root(); err != nil {
		return "", unless(err, unix.ENOENT, unix.EBADF)
	}
	defer unix.Close(w.root)
	if w.at, err = start(); err != nil {
		return "", unless(err, unix.ENOENT, unix.EBADF)
	}
	defer func() { unix.Close(w.at) }()
	for len(w.rest) > 0 {
		if len(w.rest) == 1 && !file.follow {
			return v.nameBeneath(w.at, w.rest[0])
		}
		entered, err := w.step()
		switch {
		case errors.Is(err, unix.EACCES) && !caller.mayReachMore():
			return "", nil
		case err != nil:
			return "", unless(err, unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENAMETOOLONG, unix.ESRCH)
		case !entered:
			return v.nameBeneath(w.at, path.Join(w.rest...))
		}
	}
	return v.name(w.at)
}

// step takes the next name. It is false, and leaves the name, if that is the file itself or does not exist.
func (w *walker) step() (entered bool, _ error) {
	name := w.rest[0]
	switch {
	case name == "." || name == ".." && sameFile(w.at, "", w.root):
		return true, w.follow("")
	case name == "..":
		return true, w.enter(0)
	case inProc(w.at):
		return true, w.stepInProc()
	}
	target, err := readLink(w.at, name)
	missing := errors.Is(err, unix.ENOENT)
	switch {
	case err == nil:
		return true, w.follow(target)
	case missing && !slices.Contains(w.rest, ".."):
		return false, nil
	case !errors.Is(err, unix.EINVAL):
		return false, err
	case len(w.rest) == 1:
		return false, nil
	}
	return true, w.enter(unix.O_NOFOLLOW | unix.O_DIRECTORY)
}

// stepInProc lets the kernel follow a link to a process's file, whose text may be no path to it.
func (w *walker) stepInProc() error {
	if w.rest[0] != "self" && w.rest[0] != "thread-self" {
		return w.enter(0)
	}
	target, thread, err := w.caller.self(w.at)
	if err != nil {
		return err
	}
	if w.rest[0] == "thread-self" {
		target = thread
	}
	return w.follow(target)
}

func (w *walker) enter(flags int) error {
	next, err := openPath(w.at, w.rest[0], flags)
	if err != nil {
		return err
	}
	unix.Close(w.at)
	w.at, w.rest = next, w.rest[1:]
	return nil
}

// follow puts a link's target in place of the next name.
func (w *walker) follow(target string) error {
	w.rest = append(names(target), w.rest[1:]...)
	if target != "" {
		w.links++
	}
	if w.links > maxLinks {
		return unix.ELOOP
	}
	if path.IsAbs(target) {
		return unix.Dup3(w.root, w.at, unix.O_CLOEXEC)
	}
	return nil
}

func names(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// unless drops an error on which the call itself will fail too.
func unless(err error, shared ...error) error {
	if slices.Contains(shared, err) {
		return nil
	}
	return err
}
