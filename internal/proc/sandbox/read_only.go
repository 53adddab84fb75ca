package sandbox

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"ambit/internal/tool"
)

// EnforcesReadOnly reports whether a Command can have OnlyReads. That takes mounts, since
// Landlock alone lets a file's mode change, and a loopback of its own, since a server could change files for it.
func (s *Sandbox) EnforcesReadOnly(ctx context.Context) bool {
	chosen, err := s.choose(ctx)
	return err == nil && chosen.backend.enforcesReadOnly()
}

// MayEnforceReadOnly is false where EnforcesReadOnly is sure to be, for a Config's Want. It needs no self-test.
func MayEnforceReadOnly(want tool.Sandbox) bool {
	return runtime.GOOS == "linux" && (want == "" || want == tool.SandboxFull)
}

func (b backend) enforcesReadOnly() bool { return b.level == tool.SandboxFull && b.mounts }

// OnlyReads reports whether nothing can be changed through the grant.
func (g Grant) OnlyReads() bool {
	return g.Kind == GrantEnv || g.Kind == GrantFile || g.Kind == GrantFolder
}

// With returns the profile with further grants.
func (p Profile) With(grants ...Grant) Profile { return Profile{slices.Concat(p.grants, grants)} }

// withoutServers leaves out the ports and sockets.
func (p Profile) withoutServers() Profile {
	return Profile{slices.DeleteFunc(slices.Clone(p.grants), func(g Grant) bool { return g.Kind == GrantPort || g.Kind == GrantSocket })}
}

// makeReadOnly leaves a job nothing to write to but its temporary folder and the workspace's caches.
func (s *Sandbox) makeReadOnly(job *job, backend backend, command Command) error {
	if !backend.enforcesReadOnly() || command.Network || command.Proxied || command.Background ||
		slices.ContainsFunc(command.Substitutes, func(s Substitute) bool { return !s.ReadOnly }) {
		return errors.New("this command cannot be made read-only")
	}
	job.ownLoopback = true
	own := s.workspaceData()
	for path, r := range job.layout.rules {
		if r.writes() && !within(path, own) && path != job.base.cache && path != job.private.temp() {
			r.access = ReadOnly
			job.layout.rules[path] = r
		}
	}
	return nil
}
