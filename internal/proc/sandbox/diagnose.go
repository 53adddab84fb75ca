package sandbox

import (
	"context"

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
		if err := s.selfTest(ctx, backend); err != nil {
			finding.OK, finding.Detail, finding.Fix = false, msg.Of(err), s.remedy(err)
		}
		works[backend.level] = finding.OK
		findings = append(findings, finding)
	}
	return append(findings, s.systemFindings()...)
}
