package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
)

// netnsOwner is the process that owns a conversation's network namespace, which
// neither bubblewrap nor a Go program can join from outside. It starts programs
// there, and makes sockets there for Ambit to use.
type netnsOwner struct {
	mu   sync.Mutex
	conn *net.UnixConn
	tree proc.Tree
}

// request asks the namespace's owner to start Argv with the attached files or, without
// Argv, to listen on or dial Address. With Serving, it only asks whether there is a server.
type request struct {
	Argv    []string
	Address string
	Listen  bool
	Serving bool
	// Granted are the ports that lead out of the namespace, and so are no servers of its own.
	Granted []int
}

// firstEphemeralPort begins those that Linux hands out by itself in a new namespace, as to the servers of tests.
const firstEphemeralPort = 32768

// answerOK is the answer to a request that was met. Any other is the reason why not.
const answerOK = "ok"

// underOwnProfile reports whether AppArmor lets Ambit make namespaces by itself.
func underOwnProfile() bool {
	label, _ := os.ReadFile("/proc/self/attr/apparmor/current") // most systems have none
	return strings.HasPrefix(string(label), "ambit (")
}

// startNetnsOwner has bubblewrap make the namespace, unless direct is set. Ubuntu's own profile
// for bubblewrap denies capabilities to all that it starts, so a second bubblewrap would fail inside.
func startNetnsOwner(bwrap string, direct bool) (*netnsOwner, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	channel, theirs, err := openChannel(syscall.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	argv := []string{bwrap, "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"}
	if os.Geteuid() != 0 {
		argv = append(argv, "--cap-add", "CAP_NET_BIND_SERVICE") // for a granted port below 1024
	}
	argv = append(argv, "/proc/self/fd/"+strconv.Itoa(helper.CommandStdio), helper.Prefix+helper.RoleNetns)
	cmd := proc.Cmd{Path: bwrap, Argv: argv, Dir: "/"}
	if direct {
		cmd = proc.Cmd{Path: "/proc/self/exe", Argv: []string{"ambit", helper.Prefix + helper.RoleNetns}, Dir: "/", OwnNetwork: true}
	}
	tree, err := proc.Spawn(cmd, []*os.File{theirs, theirs, theirs, self})
	theirs.Close()
	if err != nil {
		channel.conn.Close()
		return nil, err
	}
	h := &netnsOwner{conn: channel.conn, tree: tree}
	if err := channel.begin(&job{}); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// ask makes a request, and returns the socket that came with the answer, if any.
func (o *netnsOwner) ask(req request, files []*os.File) (*os.File, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	message, _ := json.Marshal(req) // it holds only strings, numbers and booleans
	if err := sendMessage(o.conn, message, files); err != nil {
		return nil, fmt.Errorf("%w: %w", errNetnsOwnerGone, err)
	}
	answer, attached, err := receiveMessage(o.conn)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNetnsOwnerGone, err)
	case string(answer) != answerOK:
		return nil, errors.New(string(answer))
	case len(attached) == 0:
		return nil, nil
	}
	return attached[0], nil
}

var errNetnsOwnerGone = errors.New("the process that holds the commands' loopback has ended")

// alive reports whether the namespace's owner still answers.
func (o *netnsOwner) alive() bool {
	_, err := o.ask(request{}, nil)
	return !errors.Is(err, errNetnsOwnerGone)
}

func (o *netnsOwner) close() {
	o.conn.Close()
	o.tree.Kill()
	o.tree.Wait()
}

// serveNetns serves requests until Ambit closes the channel or dies.
func serveNetns() error {
	unix.CloseOnExec(helper.CommandStdio)
	// Bubblewrap refuses to start with capabilities that it did not expect.
	if err := ll.AllThreadsPrctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return fmt.Errorf("keep capabilities from commands: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring up the loopback interface: %w", err)
	}
	if _, _, err := helper.Receive(); err != nil {
		return err
	}
	if err := (helper.Report{Ready: true}).Send(); err != nil {
		return err
	}
	conn, err := net.FileConn(os.Stdin)
	if err != nil {
		return err
	}
	for ambit := conn.(*net.UnixConn); ; {
		message, files, err := receiveMessage(ambit)
		if err != nil {
			return err
		}
		sockets, err := handleRequest(message, files)
		answer := answerOK
		if err != nil {
			answer = err.Error()
		}
		err = sendMessage(ambit, []byte(answer), sockets)
		for _, file := range append(files, sockets...) {
			file.Close()
		}
		if err != nil {
			return err
		}
	}
}

// raiseLoopback does nothing where bubblewrap has done it.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	device, _ := unix.NewIfreq("lo") // the name is short enough
	if err := unix.IoctlIfreq(fd, unix.SIOCGIFFLAGS, device); err != nil || device.Uint16()&unix.IFF_UP != 0 {
		return err
	}
	device.SetUint16(device.Uint16() | unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, device)
}

func handleRequest(message []byte, files []*os.File) ([]*os.File, error) {
	var req request
	if err := json.Unmarshal(message, &req); err != nil {
		return nil, err
	}
	if req.Argv != nil {
		return nil, spawnDetached(req.Argv, files)
	}
	if req.Serving {
		if !slices.ContainsFunc(listeningPorts(), func(port int) bool { return port < firstEphemeralPort && !slices.Contains(req.Granted, port) }) {
			return nil, errors.New("nothing listens")
		}
		return nil, nil
	}
	var socket io.Closer
	var err error
	if req.Listen {
		socket, err = net.Listen("tcp", req.Address)
	} else {
		socket, err = net.DialTimeout("tcp", req.Address, time.Second)
	}
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	file, err := socket.(interface{ File() (*os.File, error) }).File()
	if err != nil {
		return nil, err
	}
	return []*os.File{file}, nil
}

func sendMessage(conn *net.UnixConn, message []byte, files []*os.File) error {
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	_, _, err := conn.WriteMsgUnix(message, rights, nil)
	return err
}

func receiveMessage(conn *net.UnixConn) ([]byte, []*os.File, error) {
	message, control := make([]byte, 2*unix.PathMax), make([]byte, unix.CmsgSpace(4*(argumentsFD+1)))
	n, controlled, _, _, err := conn.ReadMsgUnix(message, control)
	if err != nil {
		return nil, nil, err
	}
	parts, err := unix.ParseSocketControlMessage(control[:controlled])
	if err != nil || len(parts) == 0 {
		return message[:n], nil, err
	}
	fds, err := unix.ParseUnixRights(&parts[0])
	var files []*os.File
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "attached"))
	}
	return message[:n], files, err
}
