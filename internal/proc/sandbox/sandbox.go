// Package sandbox confines the commands of one conversation.
//
// For each command it draws up a layout: which paths are readable, writable or
// hidden. A backend enforces the layout: bubblewrap with Landlock inside,
// Landlock alone, Seatbelt, or nothing. A backend is used only after it has
// confined a probe with a real layout. docs/sandbox.md says what each one stops.
//
// Some steps must happen in a process of their own, so Ambit's binary runs
// itself as a helper (see Main and package helper), in three roles:
//
//   - confine applies Landlock, then becomes the command;
//   - supervise ends a command's descendants where no PID namespace does;
//   - hold (serveNetns) owns the loopback that a conversation's commands share. It starts
//     only for a background command or a granted port: until then, nothing can
//     tell a fresh loopback from a shared one.
//
// A command's arguments and environment reach the helper over a socket, so they
// cannot influence bubblewrap, Seatbelt or the helper itself.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/intercept"
	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/tool"
)

// Config describes a conversation's sandbox. Its paths are absolute.
type Config struct {
	// Want is the level asked for by name; empty for the best that works.
	Want      tool.Sandbox
	Workspace string
	// Added lists further folders that commands may read, and Writable those that they may change too, by their real paths.
	Added, Writable []string
	// Home is Ambit's data folder. Commands see only the workspace's cache in it.
	Home string
	// Hidden lists further folders that commands must not see, wherever they lie.
	Hidden []string
	// Environ is the user's environment.
	Environ []string
	// Secrets, if set, returns values that no command's environment may hold.
	Secrets func() []string
	// Profile, if set, is read for each command.
	Profile func() (Profile, error)
	// IsolatedDir, if set, is a further writable folder from NewIsolatedDir.
	IsolatedDir string
	// KeptHome, if set, names a folder in Workspace that serves confined commands as their home.
	KeptHome string

	// landlockCap, if not zero, is the newest Landlock ABI to use.
	landlockCap int
}

// Sandbox runs a conversation's commands. It is safe for concurrent use.
type Sandbox struct {
	config   Config
	base     func() (*baseConfig, error)
	loopback loopback
	opens    openWatcher

	choosing sync.Mutex
	choice   *choice

	mu      sync.Mutex
	private *privateDir
	// tcpRulesets holds a Landlock ruleset for each list of granted ports.
	tcpRulesets map[string]*os.File
	// proxyPorts holds the ports of the private loopback that commands' proxies have.
	proxyPorts []int
	closed     bool
}

// backend is one way to enforce a layout.
type backend struct {
	level tool.Sandbox
	name  string
	// mounts says that commands get a root and a loopback of their own.
	mounts bool
	// allowListOnly says that it cannot except anything from a writable folder.
	allowListOnly bool
	launch        func(job *job, stdio []*os.File) (proc.Tree, error)
}

// choice is the outcome of the self-tests.
type choice struct {
	backend backend
	// intercepts says that the self-test got a listener.
	intercepts bool
	weaker     *msg.Message
	err        error
}

// New returns a Sandbox, which starts and creates nothing until it is used.
func New(config Config) *Sandbox {
	s := &Sandbox{config: config, tcpRulesets: map[string]*os.File{}}
	s.base = sync.OnceValues(s.newBaseConfig)
	return s
}

// Level returns the level in force and, unless that is full, why it is weaker.
// The first call runs the self-test. It fails if the level that was asked for
// by name does not work.
func (s *Sandbox) Level(ctx context.Context) (tool.Sandbox, *msg.Message, error) {
	chosen, err := s.choose(ctx)
	return chosen.backend.level, chosen.weaker, err
}

func (s *Sandbox) choose(ctx context.Context) (choice, error) {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	if s.choice == nil {
		chosen := s.firstThatWorks(ctx)
		if err := ctx.Err(); err != nil {
			return choice{}, err
		}
		s.choice = &chosen
	}
	return *s.choice, s.choice.err
}

func (s *Sandbox) firstThatWorks(ctx context.Context) choice {
	want := s.config.Want
	if want == tool.SandboxOff {
		return choice{backend: unconfined(), weaker: msg.New("sandbox.switched_off", "the sandbox was switched off")}
	}
	var why *msg.Message
	for _, candidate := range s.backends() {
		if want != "" && candidate.level != want {
			continue
		}
		intercepts, err := s.selfTest(ctx, candidate)
		if err != nil {
			why = msg.Join("; ", why, msg.New("error.about", "{name}: {cause}", candidate.name, err))
			continue
		}
		if want == tool.SandboxReduced {
			return choice{backend: candidate, intercepts: intercepts, weaker: msg.New("sandbox.reduced_chosen", "the reduced sandbox was asked for")}
		}
		return choice{backend: candidate, intercepts: intercepts, weaker: why}
	}
	if why == nil {
		why = msg.New("sandbox.unsupported", "this operating system has none")
	}
	if want != "" {
		return choice{err: msg.New("sandbox.unavailable", "the {level} sandbox does not work here ({cause}). Run `ambit doctor` to see how to fix it, or choose another level with --sandbox", want, why)}
	}
	return choice{backend: unconfined(), weaker: why}
}

// selfTest starts the helper as a command would be started, and has it check its own confinement.
func (s *Sandbox) selfTest(ctx context.Context, candidate backend) (intercepts bool, _ error) {
	job, err := s.prepare(candidate, Command{}, Profile{})
	if err != nil {
		return false, err
	}
	job.spec.Intercept = true
	job.spec.Probe = &helper.Probe{Unreadable: job.private.canary(), Writable: proc.Getenv(job.spec.Env, "TMPDIR")}
	err = job.try(ctx, candidate)
	return job.listener != nil && job.listener.Close() == nil && intercept.CanInspect(), err
}

// Intercepts reports whether a confined command's BeforeChange is called here.
func (s *Sandbox) Intercepts(ctx context.Context) bool {
	chosen, _ := s.choose(ctx) // Level and Start report a failure
	return chosen.intercepts
}

// DisclosureFile returns where the workspace's record of sensitive files is kept, out of its commands' reach.
func (s *Sandbox) DisclosureFile() string {
	return filepath.Join(s.workspaceData(), "disclosure", "record.json")
}

// Profile returns the workspace's grants as they are now.
func (s *Sandbox) Profile() (Profile, error) {
	if s.config.Profile == nil {
		return Profile{}, nil
	}
	profile, err := s.config.Profile()
	if err != nil {
		return Profile{}, fmt.Errorf("read the workspace's sandbox profile: %w", err)
	}
	return profile, nil
}

// Forward returns the URL at which the user's browser reaches a port of the
// commands' loopback. The way stays open until Close.
func (s *Sandbox) Forward(ctx context.Context, port int) (string, error) {
	if port < 1 || port > maxPort {
		return "", msg.New("sandbox.bad_port", "{port} is not a port: give a number from 1 to {limit}", port, maxPort)
	}
	chosen, err := s.choose(ctx)
	if err == nil && chosen.backend.mounts {
		port, err = s.loopback.forward(port)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("http://127.0.0.1:%d", port), nil
}

// HasServer reports whether a command listens on a port of its own choice, on a loopback that is not the host's.
func (s *Sandbox) HasServer() bool { return s.loopback.hasServer() }

// CloseForwards closes the ports that Forward has opened.
func (s *Sandbox) CloseForwards() { s.loopback.closeForwards() }

// Close ends the shared loopback and removes the temporary folder. Stop the commands first.
func (s *Sandbox) Close() error {
	s.loopback.close()
	s.opens.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ruleset := range s.tcpRulesets {
		ruleset.Close()
	}
	private := s.private
	s.private, s.closed = nil, true
	if private == nil {
		return nil
	}
	return private.remove()
}

var errClosed = msg.New("sandbox.closed", "the sandbox is closed")
