package sandbox

import (
	"context"
	"runtime"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Finding is one thing that works on this machine, or does not.
type Finding struct {
	Name   *msg.Message
	OK     bool
	Detail *msg.Message
	// Aside is for a terminal, which shows it after Detail.
	Aside string
	// Fix is what would fix it.
	Fix *msg.Message
}

// Diagnose runs the self-test of each level, whatever config wants.
func Diagnose(ctx context.Context, config Config) []Finding {
	s := New(config)
	defer s.Close()
	var findings []Finding
	works := map[tool.Sandbox]bool{}
	for _, backend := range s.backends() {
		if works[backend.level] {
			continue
		}
		finding := Finding{Name: msg.New("doctor.full_sandbox", "Sandbox full ({backend})", backend.name), OK: true, Detail: msg.New("doctor.passed", "passed its self-test")}
		if backend.level == tool.SandboxReduced {
			finding.Name = msg.New("doctor.reduced_sandbox", "Sandbox reduced ({backend})", backend.name)
		}
		if _, err := s.selfTest(ctx, backend); err != nil {
			finding.OK, finding.Detail, finding.Fix = false, msg.Of(err), s.remedy(err)
		}
		works[backend.level] = finding.OK
		findings = append(findings, finding)
	}
	if runtime.GOOS == "linux" {
		findings = append(findings, s.interceptionFinding(ctx))
	}
	return append(findings, s.systemFindings()...)
}

func (s *Sandbox) interceptionFinding(ctx context.Context) Finding {
	name := msg.New("doctor.interception", "Undo of ignored and large files")
	if s.Intercepts(ctx) {
		return Finding{Name: name, OK: true, Detail: msg.New("doctor.intercepts", "they are saved just before a sandboxed command changes them")}
	}
	return Finding{
		Name: name, Detail: msg.New("doctor.no_interception", "they are not saved, since a command's changes cannot be intercepted here"),
		Fix: msg.New("doctor.interception_needs", "It needs a sandbox, Linux 5.19, kernel.yama.ptrace_scope below 2, and no other seccomp listener around Ambit."),
	}
}
