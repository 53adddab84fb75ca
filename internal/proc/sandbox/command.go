package sandbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/intercept"
	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/tool"
)

// Command is a process to confine. The Env of its Cmd is added to the sandbox's
// environment, its Dir defaults to the workspace, and its Path is required.
type Command struct {
	proc.Cmd
	Guard
	// Network gives it the host's network.
	Network bool
	// Proxied gives a confined command without Network a port for a proxy, and the variables that lead there.
	Proxied bool
	// Unsandboxed runs it unconfined, with the user's environment less Ambit's secrets.
	Unsandboxed bool
	// Background says that later commands must be able to reach its ports.
	Background bool
	// Profile, if set, is used in place of the Config's.
	Profile *Profile
	// OnlyReads keeps it from changing the user's files and from reaching any server. OnWatchlist and BeforeChange are then not called.
	OnlyReads bool
	// Bare, if set, gives it none of the user's files or variables. Of the other fields, only Cmd, Proxied and Profile count.
	Bare *Bare
	// OnWatchlist, if set, gets the Watchlist of a confined command before that starts.
	OnWatchlist func(Watchlist) error
	// BeforeChange, if set, sees each change to a file before a confined command makes it, where Intercepts says so.
	BeforeChange intercept.Handler
	// OnStart, if set, is told of each program that the command starts, wherever BeforeChange is called. Its calls may be concurrent.
	OnStart func(program string, how intercept.Started)
}

// Process is a running Command.
type Process struct {
	*proc.Process
	// Proxy is set for a Proxied command. The caller serves it and closes it.
	Proxy  *ProxyPort
	layout *layout // nil if unconfined
	env    []string
	// base is nil if layout is.
	base *baseConfig
	// partial says that the layout's guarded rules are not enforced.
	partial bool
	// stopListening is nil unless the command's changes are intercepted.
	stopListening func()
	// ancestor is as in job.
	ancestor int
	// standIns is nil if it has none.
	standIns *standIns
	// replacer is nil unless a single file has a Substitute.
	replacer *replacer
	// passedOver is nil unless the Guard asks for it.
	passedOver *passedOver
}

// Wait returns when the command has ended, and its last call of BeforeChange has returned.
func (p *Process) Wait() (proc.Exit, error) {
	defer p.standIns.close()
	if p.stopListening != nil {
		defer p.stopListening()
	}
	return p.Process.Wait()
}

// job is all that a backend needs to start a command.
type job struct {
	spec    helper.Spec
	layout  *layout
	base    *baseConfig
	private *privateDir
	ports   []int
	network bool
	// shared says that the command needs the conversation's loopback to last.
	shared bool
	// ownLoopback keeps it off the conversation's.
	ownLoopback bool
	// bwrap is set if the layout cannot tell where commands may have planted one.
	bwrap string
	// listener is set by the launch if spec.Intercept was granted.
	listener *os.File
	// proxied says that the command gets proxy. The launch sets proxySocket if spec.ProxyPort was granted.
	proxied     bool
	proxy       *ProxyPort
	proxySocket *os.File
	// ancestor is set by the launch, to the ID of the process beneath which all the command's stay.
	ancestor int
}

// Start starts a command at the level in force.
func (s *Sandbox) Start(ctx context.Context, command Command) (started *Process, _ error) {
	chosen, err := s.choose(ctx)
	if err != nil {
		return nil, err
	}
	backend := chosen.backend
	if command.Unsandboxed {
		backend = unconfined()
	}
	if command.Profile == nil {
		profile, err := s.Profile()
		if err != nil {
			return nil, err
		}
		command.Profile = &profile
	}
	if command.OnlyReads {
		command.Profile, command.OnWatchlist, command.BeforeChange, command.Removable = new(command.Profile.withoutServers()), nil, nil, nil
	}
	job, err := s.prepare(backend, command, *command.Profile)
	if err != nil {
		return nil, err
	}
	defer func() {
		if job.proxy != nil && (started == nil || started.Proxy == nil) {
			job.proxy.Close()
		}
	}()
	if job.layout != nil && command.OnWatchlist != nil {
		if err := command.OnWatchlist(s.watchlist(job.layout)); err != nil {
			return nil, msg.New("sandbox.not_started", "the command did not start: {cause}", err)
		}
	}
	job.spec.Intercept = command.BeforeChange != nil && chosen.intercepts && !command.Unsandboxed
	job.spec.InterceptStarts = command.OnStart != nil
	var standIns *standIns
	if backend.mounts && len(command.StandIns) > 0 {
		if standIns, err = s.newStandIns(job, command.StandIns); err != nil {
			return nil, msg.New("sandbox.not_started", "the command did not start: {cause}", err)
		}
		if command.Removable != nil {
			command.BeforeChange = (&remover{layout: job.layout, standIns: standIns, removable: command.Removable}).after(command.BeforeChange)
		}
	}
	replacer := newReplacer(job.layout, command.Substitutes)
	if replacer != nil && command.BeforeChange != nil {
		command.BeforeChange = replacer.after(command.BeforeChange)
	}
	process, err := proc.Supervise(ctx, command.Cmd, func(stdio []*os.File) (proc.Tree, error) { return backend.launch(job, stdio) })
	if err != nil {
		standIns.close()
		return nil, msg.New("sandbox.not_started", "the command did not start: {cause}", err)
	}
	started = &Process{Process: process, layout: job.layout, env: job.spec.Env, partial: backend.allowListOnly, ancestor: job.ancestor, standIns: standIns}
	started.base, started.replacer = job.base, replacer
	if job.proxy != nil && job.proxy.adopt(job.proxySocket) {
		started.Proxy = job.proxy
	}
	if job.listener != nil && len(command.GitPassesOver) > 0 {
		started.passedOver = &passedOver{places: command.GitPassesOver, paths: map[string]bool{}}
		command.BeforeChange = started.passedOver.after(command.BeforeChange)
	}
	if job.listener != nil {
		started.stopListening = intercept.Serve(job.listener, command.handle)
	}
	return started, nil
}

func (c Command) handle(call intercept.Call) error {
	if call.Op != intercept.Start {
		return c.BeforeChange(call)
	}
	c.OnStart(call.Path, *call.Started)
	return nil
}

// Env returns the environment that the command got.
func (p *Process) Env() []string { return p.env }

func (s *Sandbox) prepare(backend backend, command Command, profile Profile) (*job, error) {
	if command.Bare != nil {
		return s.prepareBare(backend, command, profile)
	}
	job := &job{
		spec:    helper.Spec{Path: command.Path, Argv: command.Argv, Dir: cmp.Or(command.Dir, s.config.Workspace)},
		ports:   profile.ports(),
		network: command.Network,
		proxied: command.Proxied && !command.Network && backend.level != tool.SandboxOff,
	}
	if command.Terminal != nil {
		job.spec.Terminal = command.Terminal.Path()
	}
	job.shared = command.Background || len(job.ports) > 0
	env := s.environment(command, backend.level == tool.SandboxOff)
	if backend.level != tool.SandboxOff {
		ground, err := s.base()
		if err != nil {
			return nil, err
		}
		job.base, job.private = ground, ground.private
		if job.layout, err = ground.layout(command.Guard, profile, backend.mounts); err != nil {
			return nil, err
		}
		env = proc.SetEnv(env, ground.environment(job, backend.mounts)...)
	}
	if command.OnlyReads {
		if err := s.makeReadOnly(job, backend, command); err != nil {
			return nil, err
		}
	}
	env = proc.SetEnv(env, s.granted(profile)...)
	if job.proxied {
		var err error
		if job.proxy, err = s.newProxyPort(backend.mounts, job.ports); err != nil {
			return nil, err
		}
		if backend.mounts {
			job.spec.ProxyPort = job.proxy.port
		}
		env = job.proxy.withProxy(env)
	}
	job.spec.Env = proc.SetEnv(proc.SetEnv(env, "PWD="+job.spec.Dir), command.Env...)
	return job, nil
}

// try runs a job that is expected to succeed in silence.
func (j *job) try(ctx context.Context, backend backend) error {
	var output strings.Builder
	cmd := proc.Cmd{Stdout: &output, Stderr: &output}
	process, err := proc.Supervise(ctx, cmd, func(stdio []*os.File) (proc.Tree, error) { return backend.launch(j, stdio) })
	if err != nil {
		return err
	}
	exit, err := process.Wait()
	if err == nil && exit.Code != 0 {
		err = msg.New("sandbox.self_test", "the self-test ended with status {status}: {output}", exit.Code, strings.TrimSpace(output.String()))
	}
	return err
}

// Access is what a command may do with a path.
type Access int

// The values of Access.
const (
	// Absent: the path is not part of the sandbox.
	Absent Access = iota
	// Hidden: the path is kept from commands on purpose.
	Hidden
	ReadOnly
	Writable
)

// Access says what the command could do with an absolute path of the host.
func (p *Process) Access(path string) Access {
	if p.layout == nil {
		return Writable
	}
	path, _ = resolve(filepath.Clean(path))
	rule := p.layout.at(path)
	switch {
	case rule.guarded && p.partial:
		return Writable
	case rule.shows() || rule.substitute:
	case within(path, p.layout.dataHome):
		return Hidden
	case rule.source != "":
		return Absent
	}
	return rule.access
}
