//go:build linux

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"ambit/internal/testenv"
)

// screen is a desktop of the test's own: an X server and a session bus. Its browser only notes what it is asked to open.
type screen struct {
	*testing.T
	home string
	env  []string
	bus  *dbus.Conn
	// notices gets the body of each notification.
	notices chan string
}

const (
	noticeService = "org.freedesktop.Notifications"
	noticePath    = "/org/freedesktop/Notifications"
)

func newScreen(t *testing.T) *screen {
	s := &screen{T: t, notices: make(chan string, 8), home: testenv.Dir(t, map[string]string{
		"xdg-open": "#!/bin/sh\necho \"$1\" >>\"$HOME/opened\"\n",
		"bus.conf": `<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default"><allow own="*"/><allow user="*"/>
			<allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`,
	})}
	s.must(os.Chmod(filepath.Join(s.home, "xdg-open"), 0o755))
	s.env = []string{"PATH=" + s.home + ":" + os.Getenv("PATH"), "HOME=" + s.home, "LANG=C.UTF-8", "NO_AT_BRIDGE=1", "GSETTINGS_BACKEND=memory", "WEBKIT_DISABLE_COMPOSITING_MODE=1"}
	display := s.daemon("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x840x24")
	address := s.daemon("dbus-daemon", "--print-address", "--config-file", filepath.Join(s.home, "bus.conf"))
	s.env = append(s.env, "DISPLAY=:"+display, "DBUS_SESSION_BUS_ADDRESS="+address)

	var err error
	s.bus, err = dbus.Connect(address)
	s.must(err)
	t.Cleanup(func() { s.bus.Close() })
	s.must(s.bus.ExportMethodTable(map[string]any{
		"GetCapabilities":   func() ([]string, *dbus.Error) { return []string{"actions", "body", "body-markup"}, nil },
		"CloseNotification": func(uint32) *dbus.Error { return nil },
		"Notify": func(_ string, _ uint32, _, _, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
			s.notices <- body
			return 1, nil
		},
	}, noticePath, noticeService))
	_, err = s.bus.RequestName(noticeService, 0)
	s.must(err)
	return s
}

func (s *screen) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *screen) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), testenv.Program(s, program), args...)
	command.Env, command.Dir, command.Stderr, command.WaitDelay = s.env, s.home, s.Output(), 10*time.Second
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return command
}

func (s *screen) start(command *exec.Cmd) {
	s.must(command.Start())
	s.Cleanup(func() { _ = command.Wait() })
}

// daemon starts a program and returns the line with which it says that it is ready.
func (s *screen) daemon(program string, args ...string) string {
	command := s.command(program, args...)
	output, err := command.StdoutPipe()
	s.must(err)
	s.start(command)
	line, err := bufio.NewReader(output).ReadString('\n')
	s.must(err)
	return strings.TrimSpace(line)
}

// xdotool returns what that program prints, whether or not it succeeds.
func (s *screen) xdotool(args ...string) string {
	output, _ := s.command("xdotool", args...).Output()
	return string(output)
}

func (s *screen) windows(title string) []string {
	return strings.Fields(s.xdotool("search", "--onlyvisible", "--name", title))
}

// press sends keys to a window, and says whether that was there.
func (s *screen) press(title string, keys ...string) bool {
	found := s.windows(title)
	if len(found) > 0 {
		s.xdotool(append([]string{"windowfocus", found[0], "key", "--delay", "200"}, keys...)...)
	}
	return len(found) > 0
}

// soon repeats a step until it succeeds or the time is up, since nothing announces what a window has drawn.
func soon(limit time.Duration, step func() bool) bool {
	for deadline := time.Now().Add(limit); !step(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (s *screen) until(what string, step func() bool) {
	if s.Helper(); !soon(2*time.Minute, step) {
		s.photograph()
		s.Fatal("waited in vain for " + what)
	}
}

// photograph saves the screen where AMBIT_SCREENSHOT says.
func (s *screen) photograph() {
	if path := os.Getenv("AMBIT_SCREENSHOT"); path != "" {
		s.must(s.command("import", "-window", "root", path).Run())
	}
}
