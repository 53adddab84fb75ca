package sandbox

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// Bare confines a program that handles hostile input and needs none of the user's files, such as a browser. It sees
// the system's folders and its own installation, and can write only to /var/tmp, which is in memory and ends with it.
type Bare struct {
	// Program is the installed program that the command runs.
	Program string
	// OwnLoopback keeps it off the conversation's loopback, which it otherwise shares as a background command does.
	OwnLoopback bool
}

// RunsBare reports whether a Command can be Bare, which takes a root and a loopback of its own.
func (s *Sandbox) RunsBare(ctx context.Context) bool { return s.EnforcesReadOnly(ctx) }

func (s *Sandbox) prepareBare(backend backend, command Command, profile Profile) (*job, error) {
	if !backend.enforcesReadOnly() {
		return nil, errors.New("a bare command needs the full sandbox on Linux")
	}
	base, err := s.base()
	if err != nil {
		return nil, err
	}
	job := &job{base: base, private: base.private, ownLoopback: command.Bare.OwnLoopback, shared: true, ports: profile.ports(), proxied: command.Proxied}
	job.spec.Path, job.spec.Argv, job.spec.Dir = command.Path, command.Argv, "/var/tmp"
	job.spec.Env = proc.SetEnv([]string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/var/tmp", "TMPDIR=/var/tmp"}, command.Env...)
	usual, err := base.layout(Guard{}, profile, backend.mounts)
	if err != nil {
		return nil, err
	}
	program, links := resolve(filepath.Clean(command.Bare.Program))
	if usual.at(program).writes() || usual.hasWritableLink(links) {
		return nil, msg.New("sandbox.program_writable", "{program} is not run, since it lies where commands can change it", command.Bare.Program)
	}
	// The launch looks for bubblewrap, which must not be one that a command has planted.
	if job.bwrap, _ = usual.program("bwrap", s.config.Environ); job.bwrap == "" {
		return nil, errors.New("bwrap is no longer installed")
	}
	job.layout = s.bareLayout(base, command.Bare.Program)
	if job.proxied {
		if job.proxy, err = s.newProxyPort(true, job.ports); err != nil {
			return nil, err
		}
		job.spec.ProxyPort = job.proxy.port
	}
	return job, nil
}

func (s *Sandbox) bareLayout(base *baseConfig, program string) *layout {
	l := &layout{rules: map[string]rule{}, links: map[string]string{}, dataHome: base.layoutBase.dataHome}
	(&baseConfig{layoutBase: l}).openSystem()
	l.open("/var/cache/fontconfig", ReadOnly) // without it, each start reads every font
	private := slices.Concat(base.writable, s.config.Added, s.config.Hidden, []string{base.home, l.dataHome, base.private.path})
	for _, dir := range private {
		if dir != "" {
			target, _ := resolve(filepath.Clean(dir))
			l.hide(target)
		}
	}
	target, _ := l.open(program, ReadOnly)
	installation := filepath.Dir(target)
	if !slices.ContainsFunc(private, func(dir string) bool { return dir != "" && within(dir, installation) }) {
		l.open(installation, ReadOnly)
	}
	return l
}
