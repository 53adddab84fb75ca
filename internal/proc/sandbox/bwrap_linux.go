package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/tool"
)

// The descriptors that bubblewrap gets after the command's standard files.
const (
	helperFD = helper.FirstExtra + iota
	statusFD
	argumentsFD
)

func (s *Sandbox) backends() []backend {
	return []backend{
		{level: tool.SandboxFull, name: "bubblewrap with Landlock", mounts: true, launch: func(job *job, stdio []*os.File) (proc.Tree, error) {
			abi, err := s.landlockABI()
			if err != nil {
				return nil, err
			}
			job.spec.Landlock = landlockOverMounts(job, abi)
			return s.launchMounted(job, stdio)
		}},
		{level: tool.SandboxReduced, name: "Landlock alone", allowListOnly: true, launch: s.launchLandlocked},
		{level: tool.SandboxReduced, name: "bubblewrap alone", mounts: true, launch: s.launchMounted},
	}
}

var errNoBubblewrap = msg.New("sandbox.no_bwrap", "bwrap is not installed")

// landlockOverMounts leaves reading to the mounts. It adds a second lock on writing, and shuts out sockets and signals.
func landlockOverMounts(job *job, abi int) *helper.LandlockRules {
	rules := &helper.LandlockRules{ABI: abi, HostNetwork: job.network, Read: []string{"/"}, Write: []string{"/dev/shm", "/var/tmp"}, Devices: []string{"/dev"}}
	if job.spec.Terminal != "" {
		rules.Devices = append(rules.Devices, "/dev/console") // also for /dev/stdout, which leads to it outside /dev
	}
	for _, r := range job.layout.rules {
		if r.access == Writable {
			rules.Write = append(rules.Write, r.path)
		}
		if r.sockets {
			rules.Sockets = append(rules.Sockets, socketPlaces(job.layout, r)...)
		}
	}
	return rules
}

// socketPlaces is the rule's path, unless folders of the host are mounted in
// it, whose sockets it would take in. Then it is the entries beside those.
func socketPlaces(l *layout, r rule) []string {
	all := l.sorted()
	holdsMount := func(dir string) bool {
		return slices.ContainsFunc(all, func(other rule) bool { return other.path != r.path && within(other.path, dir) })
	}
	if r.source == "" || !holdsMount(r.path) {
		return []string{r.path}
	}
	var places []string
	entries, _ := os.ReadDir(r.source) // a command may have closed it, to its own loss
	for _, entry := range entries {
		if path := filepath.Join(r.path, entry.Name()); entry.Type()&(os.ModeDir|os.ModeSocket) != 0 && !holdsMount(path) {
			places = append(places, path)
		}
	}
	return places
}

func (s *Sandbox) launchMounted(job *job, stdio []*os.File) (proc.Tree, error) {
	bwrap, found := job.layout.program("bwrap", s.config.Environ)
	if bwrap = cmp.Or(job.bwrap, bwrap); !found {
		return nil, errNoBubblewrap
	}
	var holder *netnsOwner
	var err error
	if !job.network && !job.ownLoopback {
		if holder, err = s.loopback.join(bwrap, job.shared, job.ports); err != nil {
			return nil, msg.New("sandbox.no_loopback", "set up the commands' loopback: {cause}", err)
		}
	}
	args := []string{"--unshare-pid", "--unshare-ipc", "--unshare-uts", "--die-with-parent", "--new-session", "--cap-drop", "ALL"}
	if !job.network && holder == nil {
		args = append(args, "--unshare-net")
	}
	args = append(append(args, mountArguments(job)...), "--chdir", "/", "--json-status-fd", strconv.Itoa(statusFD))
	for _, r := range job.layout.rules {
		if r.guarded {
			job.spec.Mounted = append(job.spec.Mounted, r.path)
		}
	}
	channel, err := startBubblewrap(bwrap, args, stdio, holder)
	if err != nil {
		return nil, err
	}
	err = channel.begin(job)
	tree := newNamespace(channel)
	job.ancestor = channel.childPID
	if err != nil {
		tree.Kill()
		tree.release()
		return nil, err
	}
	return tree, nil
}

// mountArguments builds the root.
func mountArguments(job *job) []string {
	l := job.layout.clone()
	blankParents(l)
	args := []string{"--proc", "/proc", "--dev", "/dev", "--dir", "/run", "--tmpfs", "/var/tmp"}
	if job.spec.Terminal != "" {
		args = append(args, "--dev-bind", job.spec.Terminal, "/dev/console") // some programs look for their terminal's name
	}
	last := []string{"--remount-ro", "/"}
	for _, r := range l.sorted() {
		switch {
		case r.source == blankFolder || r.access == Hidden && isDir(r.path):
			args = append(args, "--tmpfs", r.path)
			if r.access != Writable {
				last = append(last, "--remount-ro", r.path)
			}
		case r.access == Hidden:
			if exists(r.path) {
				args = append(args, "--ro-bind", cmp.Or(r.standIn, job.private.blank()), r.path)
			}
		case r.source != "" && r.access == ReadOnly:
			args = append(args, "--ro-bind-try", r.source, r.path)
		case r.source != "":
			args = append(args, "--bind", r.source, r.path)
		case r.access == Writable:
			args = append(args, "--bind", r.path, r.path)
		default:
			args = append(args, "--ro-bind-try", r.path, r.path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(l.links)) {
		if _, mounted := l.rules[path]; !mounted && !l.above(path).shows() {
			args = append(args, "--symlink", l.links[path], path)
		}
	}
	return append(args, last...)
}

// blankParents keeps bubblewrap from making mount points in the private /tmp,
// where an earlier command may have left links. What is mounted deeper than its
// top goes into a blank folder, and a link at the top is removed.
func blankParents(l *layout) {
	temp := l.rules["/tmp"].source
	if temp == "" {
		return
	}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(l.rules)), slices.Collect(maps.Keys(l.links))) {
		rest, found := strings.CutPrefix(path, "/tmp/")
		if !found {
			continue
		}
		name, _, deeper := strings.Cut(rest, "/")
		if _, err := os.Readlink(filepath.Join(temp, name)); err == nil {
			_ = os.Remove(filepath.Join(temp, name)) // if it stays, the mount fails
		}
		if _, mounted := l.rules["/tmp/"+name]; deeper && !mounted {
			l.rules["/tmp/"+name] = rule{path: "/tmp/" + name, access: ReadOnly, source: blankFolder}
		}
	}
}

// startBubblewrap starts the helper in a sandbox, as a child of the namespace's owner if there is one.
func startBubblewrap(bwrap string, args []string, stdio []*os.File, holder *netnsOwner) (*channel, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	fd, err := unix.MemfdCreate("arguments", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create a file in memory: %w", err)
	}
	arguments := os.NewFile(uintptr(fd), "arguments")
	defer arguments.Close()
	if _, err := arguments.WriteAt([]byte(strings.Join(args, "\x00")+"\x00"), 0); err != nil {
		return nil, err
	}
	channel, theirs, err := openChannel(syscall.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	argv := []string{bwrap, "--args", strconv.Itoa(argumentsFD), "/proc/self/fd/" + strconv.Itoa(helperFD), helper.Prefix + helper.RoleConfine}
	files := slices.Concat([]*os.File{theirs, theirs, theirs}, stdio, []*os.File{self, theirs, arguments})
	if holder != nil {
		_, err = holder.ask(request{Argv: argv}, files)
	} else {
		err = spawnDetached(argv, files)
	}
	if err != nil {
		channel.conn.Close()
		return nil, err
	}
	return channel, nil
}

// spawnDetached starts bubblewrap, which reports for itself, and reaps it.
func spawnDetached(argv []string, files []*os.File) error {
	tree, err := proc.Spawn(proc.Cmd{Path: argv[0], Argv: argv, Dir: "/"}, files)
	if err == nil {
		go tree.Wait()
	}
	return err
}
